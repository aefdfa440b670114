"""Fear and extinction cells in a spiking basal amygdala, after Vlachos and colleagues."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fearsim.circuits.circuit import first_subject
from fearsim.circuits.spiking import engines
from fearsim.circuits.spiking.draws import random_pairs
from fearsim.circuits.spiking.traces import BYTES_PER_SPIKE, spike_traces
from fearsim.circuits.wiring import Wiring
from fearsim.contract import Model, Output, ParameterValues, RunOptions, Trace
from fearsim.engine.capacity import require_memory
from fearsim.engine.cohort import Batch
from fearsim.engine.subjects import Values
from fearsim.errors import NotApplicableError, unknown
from fearsim.parameters import Parameter
from fearsim.randomness import Streams
from fearsim.tasks.schedule import Schedule

STEP, FRAME = 1e-4, 0.05  # seconds; a pulse of the CS is one frame
TRIAL_FRAMES, GAP_FRAMES = 4, 2

CELLS = {"fear": 680, "extinction": 680, "excitatory": 2040, "inhibitory": 600}
_EDGES = [0, *np.cumsum(list(CELLS.values())).tolist()]
SPANS = {name: (_EDGES[k], _EDGES[k + 1]) for k, name in enumerate(CELLS)}
SPANS |= {"e": (0, _EDGES[-2]), "i": SPANS["inhibitory"]}
# The chance of a synapse, and its mean weight in nS.
PROJECTIONS = {
    ("e", "e"): (0.01, 1.25),
    ("e", "i"): (0.15, 1.25),
    ("i", "e"): (0.15, 2.5),
    ("i", "i"): (0.10, 2.5),
}
INPUTS = {"cs": ("e", "i"), "context_a": ("fear",), "context_b": ("extinction",)}
# For each frame: the inputs' rates, the share of each population that is cut out, the learning
# rate, and whether to keep a copy of the weights or to go back to it.
SIGNALS = (*INPUTS, *CELLS, "learning", "keep", "undo")
BLUEPRINT = engines.Blueprint(
    "fearsim.circuits.spiking.vlachos_network", tuple(f"{a}_to_{b}" for a, b in PROJECTIONS)
)

_SPIKES_PER_SECOND = 10_000  # of the intact network


class Vlachos2011(Model):
    """4,000 spiking cells of the basal amygdala, where contexts make fear and extinction cells.

    The CS drives every cell. The first context drives the fear cells and the second the extinction
    cells, and a cell's inputs strengthen where CS and context coincide. There is no shock input, so
    it runs only designs like `[A] 5X+ | [B] 6X- | [A] X?`. A trial is a 50 ms pulse and 150 ms of
    context, whatever its duration; 100 ms with no input comes first, and at each change of context
    or wait. `response` is F/(F + E + half_rate), from the fear and extinction cells' mean rates in
    the pulse. silence() and lesion() cut out that share of a population, or of an input's rate.
    """

    name = "vlachos2011"
    source = (
        "Vlachos et al. 2011, PLoS Comput Biol, with the constants of Carvalho et al. 2021 "
        "(a replication; the map to `response` is our own)"
    )

    learning_rate = Parameter(0.0016, 0, 0.02, "weight change at each input spike during the CS")
    cs_rate = Parameter(500, 0, 2000, "rate of each cell's CS input, in Hz")
    context_rate = Parameter(300, 0, 2000, "rate of a context's input to its cells, in Hz")
    half_rate = Parameter(1, 0.01, 100, "fear cells' rate that alone gives 0.5, in Hz", "log")

    def wiring(self) -> Wiring:
        c = Wiring()
        c.population("context_a", CELLS["fear"], "the conditioning context", at=(0, 2))
        c.population("cs", sum(CELLS.values()), "the cue", at=(0, 1))
        c.population("context_b", CELLS["extinction"], "the extinction context", at=(0, 0))
        c.population("fear", CELLS["fear"], "excitatory cells of context A", at=(1, 2))
        c.population("extinction", CELLS["extinction"], "excitatory cells of context B", at=(1, 0))
        c.population("excitatory", CELLS["excitatory"], "other excitatory cells", at=(1.2, 1))
        c.population("inhibitory", CELLS["inhibitory"], "interneurons", at=(2.2, 1))
        for node in c.nodes.values():
            node["cells"] = node["size"]
        for source in CELLS:
            for target in CELLS:
                c.project(source, target, sign=-1 if source == "inhibitory" else 1)
        inputs = [("context_a", "fear"), ("context_b", "extinction"), *(("cs", x) for x in CELLS)]
        for source, target in inputs:
            c.project(source, target)
            c.edges[source, target]["plastic"] = target != "inhibitory"
        return c

    def check(self, schedule: Schedule) -> None:
        for each in schedule.manipulations:
            if each.target not in (*CELLS, *INPUTS):
                place = f"{self.name}, for {each.kind}()"
                error = unknown("population", each.target, [*CELLS, *INPUTS], place)
                raise NotApplicableError(str(error))
            if each.kind == "stimulate" or each.period == "outcome":
                raise NotApplicableError(
                    f"{self.name} can only silence or lesion, throughout or during the cue."
                )
        if problem := _misfit(schedule):
            raise NotApplicableError(
                f"{self.name} cannot run {problem}. It has no shock input: the context decides "
                "which cells learn. Use a design like '[A] 5X+ | [B] 6X- | [A] X?'."
            )

    def run(
        self, schedule: Schedule, parameters: ParameterValues, random: Streams, options: RunOptions
    ) -> Output:
        for entry in set(options.record) - {"spikes"}:
            raise unknown("recording", entry, ["spikes"], self.name)
        batch, draw, pulses = self.prepare(schedule, parameters, random)
        durations, keep_spikes = batch.ticks * STEP, options.traces or bool(options.record)
        if keep_spikes:
            spikes = len(schedule) * durations.max() * _SPIKES_PER_SECOND
            require_memory(spikes * BYTES_PER_SPIKE, f"The spikes of {len(schedule):,} subjects")

        times, cells = [], []
        rates = np.empty((*batch.own["signals"].shape[:2], len(CELLS)))
        for subject, outcome in enumerate(engines.run(BLUEPRINT, batch, draw, options)):
            t, i = outcome.recorded["spikes.t"], outcome.recorded["spikes.i"]
            edges = np.arange(rates.shape[1] + 1) * FRAME - STEP / 2
            counts = np.histogramdd((t, i), [edges, np.array(_EDGES)])[0]
            rates[subject] = counts / np.diff(_EDGES) / FRAME
            if keep_spikes:
                times.append(t)
                cells.append(i)
            options.progress(1)

        subjects = np.arange(len(schedule))[:, None]
        during, before = (
            np.where(schedule.valid[..., None], rates[subjects, frame], np.nan)
            for frame in (pulses, pulses - 1)
        )
        half = parameters["half_rate"][subjects, schedule.column("condition")]
        response, baseline = (x[..., 0] / (x[..., 0] + x[..., 1] + half) for x in (during, before))
        if not keep_spikes:
            return Output(response, baseline)
        spans = (np.where(schedule.valid, pulses, np.nan)[..., None] + [0, 1]) * FRAME
        traces = spike_traces(times, cells, CELLS, spans, durations)
        names = {"population": np.array(list(CELLS))}
        traces["rate"] = Trace(("trial", "population"), during, "Hz during the cue", names)
        return Output(response, baseline, traces)

    def network(self, protocol: Any, seed: int = 0, **table_options: Any) -> Any:
        """The first subject of a protocol, as a plain `brian2.Network` that has not yet run.

        The cells are `network["ba"]`. Running it for `network.duration` fills `network["spikes"]`.
        """
        batch, draw, _ = self.prepare(*first_subject(self, protocol, seed, table_options))
        network = BLUEPRINT.build(engines.values_of(batch, draw, 0))
        network.duration = batch.ticks[0] * network["ba"].clock.dt
        return network

    def prepare(
        self, schedule: Schedule, parameters: ParameterValues, random: Streams
    ) -> tuple[Batch, Callable[[int], Values], NDArray[np.int64]]:
        """What an engine needs, and the frame of each trial's pulse."""
        valid, context, condition = schedule.valid, *map(schedule.column, ("context", "condition"))
        gaps = (np.diff(context, prepend=-1) != 0) | (schedule.column("away") > 0)
        ends = np.cumsum((TRIAL_FRAMES + GAP_FRAMES * gaps) * valid, axis=1)
        pulses = ends - TRIAL_FRAMES
        signals = np.zeros((len(schedule), ends.max(), len(SIGNALS)))
        for subject, table in enumerate(signals):
            frames = np.arange(ends[subject, -1])
            trial = np.searchsorted(ends[subject], frames, "right")
            since, held = frames - pulses[subject, trial], condition[subject, trial]
            own = {name: values[subject, held] for name, values in parameters.items()}
            cs, first = since == 0, context[subject, trial] == context[subject, 0]
            probe = schedule.table["probe"][schedule.order[subject, trial]]
            columns = {
                "cs": own["cs_rate"] * cs,
                "context_a": own["context_rate"] * (since >= 0) * first,
                "context_b": own["context_rate"] * (since >= 0) * ~first,
                "learning": own["learning_rate"] * cs,
                "keep": probe & cs,
                "undo": probe & (since == 1),
            }
            for name in (*INPUTS, *CELLS):
                spared = _spared(schedule, name)[held, cs.astype(int)]
                columns[name] = columns[name] * spared if name in INPUTS else 1 - spared
            table[frames] = np.stack([columns[name] for name in SIGNALS], axis=1)

        random = random.child(self.name)
        seeds = random.child("anatomy").keys
        batch = Batch(ends[:, -1] * round(FRAME / STEP), random.keys, {"signals": signals}, {}, [])
        return batch, lambda subject: anatomy(np.random.default_rng(seeds[subject])), pulses


def anatomy(rng: np.random.Generator) -> Values:
    """One subject's synapses and starting values, in volts, siemens and seconds."""
    cells = sum(CELLS.values())
    values: dict[str, Any] = {
        "ba.v": rng.normal(-70e-3, 3e-3, cells),
        "ba.w_cs": rng.normal(0.9e-9, 0.1e-9, cells),
        "ba.w_context": rng.normal(0.4e-9, 0.05e-9, cells),
    }
    for (source, target), (chance, weight) in PROJECTIONS.items():
        sources, targets = (SPANS[end][1] - SPANS[end][0] for end in (source, target))
        name = f"{source}_to_{target}"
        pre, post = random_pairs(rng, sources, targets, chance, recurrent=source == target)
        values[f"{name}.i"], values[f"{name}.j"] = pre, post
        values[f"{name}.w"] = rng.normal(weight * 1e-9, 0.1e-9, len(pre))
        values[f"{name}_pre.delay"] = rng.normal(2e-3, 0.1e-3, len(pre))
    return values


def _spared(schedule: Schedule, population: str) -> NDArray[np.float64]:
    """The share that works in each condition, between pulses and during them."""
    shares = np.ones((len(schedule.conditions), 2))
    for row, condition in zip(shares, schedule.conditions, strict=True):
        for each in condition.manipulations:
            if each.target == population:
                row[int(each.period == "cue") :] *= 1 - each.strength
    return shares


def _misfit(schedule: Schedule) -> str:
    """What, if anything, takes a design out of the model's reach."""
    valid = schedule.valid
    context, probe, us = map(schedule.column, ("context", "probe", "us"))
    first, taught = context == context[:, :1], valid & ~probe
    second = np.where(valid & ~first, context, -1).max(axis=1, keepdims=True)
    stimuli = np.array([len(each) == 1 and len(each[0]) == 1 for each in schedule.stimuli])
    stimulus = schedule.column("stimulus")
    problems = {
        "anything but one cue, alone, on every trial": valid
        & ((stimulus != stimulus[:, :1]) | ~stimuli[stimulus]),
        "more than two contexts": valid & ~first & (context != second),
        "trials in the first context without the usual shock": taught & first & (us != 1),
        "shocks in the second context": taught & ~first & (us != 0),
        "trace conditioning": taught & (us > 0) & (schedule.column("trace") > 0),
        "a probe before other trials": taught & (np.cumsum(probe, axis=1) > 0),
    }
    return next((problem for problem, found in problems.items() if found.any()), "")
