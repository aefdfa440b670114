"""The spiking circuit as a model."""

from dataclasses import dataclass, replace
from typing import Any

from fearsim.circuits.amygdala.model import Amygdala
from fearsim.circuits.amygdala_spiking import anatomy, cells
from fearsim.circuits.amygdala_spiking.job import SpikingJob
from fearsim.circuits.amygdala_spiking.plan import SpikingPlan
from fearsim.circuits.timeline import Stretches
from fearsim.circuits.wiring import Wiring
from fearsim.errors import InputError
from fearsim.parameters import Choice, Parameter

FEWEST_CELLS, MOST_CELLS = 1000, 200_000
_WINDOWS_PER_TONE = 8


@dataclass(frozen=True)
class Size(Choice):
    """A number of cells, the same for every subject."""

    def validate(self, value: Any, name: str) -> str:
        digits = str(value).removesuffix(".0")
        if not (digits.isdecimal() and FEWEST_CELLS <= float(digits) <= MOST_CELLS):
            raise InputError(
                f"{name} ({self.meaning}) must be a whole number in range, not {value}."
            )
        return str(int(digits))


def _scaled(name: str, factor: float) -> Parameter:
    """One of the rate circuit's parameters, with a multiple of its default."""
    inherited = vars(Amygdala)[name]
    return replace(
        inherited, default=min(float(f"{factor * inherited.default:.3g}"), inherited.high)
    )


class SpikingAmygdala(Amygdala):
    """The amygdala circuit in 4,000 leaky integrate-and-fire cells, with interneurons.

    Each unit of `amygdala` is a pool of cells, and each of its steps, whatever its span, is 60 ms
    of network time. The spikes of the last 40 ms set the eligibility traces, and those of VTA and
    PAG gate learning. `response` is tanh(output_gain * CeM's firing / 50 Hz), averaged over the
    cue up to the shock.
    """

    name = "amygdala-spiking"
    source = "Our own spiking form of amygdala"
    step = cells.WINDOW * cells.TICK
    planner, job = SpikingPlan, SpikingJob

    size = Size(
        (str(anatomy.USUAL_CELLS),),
        f"least number of cells, from {FEWEST_CELLS:,} to {MOST_CELLS:,}",
    )
    interneuron_gain = Parameter(0.5, 0, 5, "weight from a sensory layer to its interneurons")
    veto_efficacy = Parameter(0.97, 0.8, 1.2, "effect of hippocampal spikes on IL")
    recall_efficacy = Parameter(0.2, 0, 2, "effect of perirhinal spikes on perirhinal cortex")
    vta_dead_zone = Parameter(0.1, 0, 1, "change in VTA's firing that teaches nothing")
    pag_dead_zone = Parameter(0.02, 0, 1, "firing in PAG that teaches nothing")

    # Pools flatten strong input, and dead zones take a little from every error.
    sensory_gain = _scaled("sensory_gain", 1.1)
    mu = _scaled("mu", 1.3)
    fear_learning = _scaled("fear_learning", 1.1)
    sensitisation = _scaled("sensitisation", 1.4)
    output_gain = _scaled("output_gain", 1.1)
    # Stray spikes in IL would otherwise shunt and erase fear while it is being learned.
    naive_safety = _scaled("naive_safety", 0.6)
    erasure = _scaled("erasure", 0.6)
    # Effects that spike noise would otherwise hide.
    context_learning = _scaled("context_learning", 0.7)
    reinstatement = _scaled("reinstatement", 1.5)
    ba_inhibition = _scaled("ba_inhibition", 1.5)
    safety_learning = _scaled("safety_learning", 1.6)
    il_gain = _scaled("il_gain", 1.25)

    def wiring(self) -> Wiring:
        return anatomy.wiring(int(self.settings["size"]))

    def sweep(self) -> list[Stretches]:
        """Each tone lasts several windows, which one window's few spikes could not measure."""
        rest, tone = super().sweep()
        return [rest, tone | {"ticks": _WINDOWS_PER_TONE}]


SpikingAmygdala.held = (
    *Amygdala.held,
    *(x for x in SpikingAmygdala.declared if x not in Amygdala.declared),
)
