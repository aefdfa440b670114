"""The spiking circuit as a model. tools/tune_amygdala.py finds its default parameters."""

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


def _retuned(name: str, default: float) -> Parameter:
    """One of the rate circuit's parameters, with another default."""
    return replace(vars(Amygdala)[name], default=default)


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
    interneuron_gain = Parameter(0.744, 0, 5, "weight from a sensory layer to its interneurons")
    veto_efficacy = Parameter(0.928, 0.8, 1.2, "effect of hippocampal spikes on IL")
    recall_efficacy = Parameter(0.356, 0, 2, "effect of perirhinal spikes on perirhinal cortex")
    vta_dead_zone = Parameter(0.0879, 0, 1, "change in VTA's firing that teaches nothing")
    pag_dead_zone = Parameter(0.0372, 0, 1, "firing in PAG that teaches nothing")

    # Spikes add noise, and dead zones take a little from every error.
    sensory_gain = _retuned("sensory_gain", 1.48)
    mu = _retuned("mu", 0.171)
    fear_learning = _retuned("fear_learning", 0.261)
    sensitisation = _retuned("sensitisation", 6.27)
    output_gain = _retuned("output_gain", 1.14)
    naive_safety = _retuned("naive_safety", 0.344)
    erasure = _retuned("erasure", 2.18)
    context_learning = _retuned("context_learning", 0.0619)
    reinstatement = _retuned("reinstatement", 1.49)
    ba_inhibition = _retuned("ba_inhibition", 3.06)
    safety_learning = _retuned("safety_learning", 3.66)
    il_gain = _retuned("il_gain", 3.75)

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
