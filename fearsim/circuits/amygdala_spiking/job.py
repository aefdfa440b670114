"""One run of the spiking circuit, whose steps are windows of many ticks."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fearsim.circuits import engines
from fearsim.circuits.amygdala_spiking import cells
from fearsim.circuits.job import Job
from fearsim.circuits.plan import SUBJECT
from fearsim.circuits.spiking.traces import BYTES_PER_SPIKE, spike_traces
from fearsim.circuits.timeline import Period, Timeline
from fearsim.contract import Output, ParameterValues, RunOptions, Trace
from fearsim.engine.capacity import require_memory
from fearsim.engine.cohort import Batch, Tap
from fearsim.engine.subjects import run_subjects
from fearsim.randomness import Streams
from fearsim.tasks.schedule import Schedule

if TYPE_CHECKING:
    from fearsim.circuits.circuit import Circuit


Tapped = list[NDArray[np.float64]]
Spikes = tuple[NDArray[Any], NDArray[Any]]  # times and cells

_USUAL_RATE = 6  # Hz, over all cells and all of a protocol
_STOCK_BATCH = 64  # subjects
_CELL_STEPS_PER_BATCH = 10**7  # about half a second


class SpikingJob(Job):
    most_steps = 200_000

    def __init__(
        self,
        circuit: "Circuit",
        schedule: Schedule,
        parameters: ParameterValues,
        random: Streams,
        options: RunOptions,
    ) -> None:
        self._keeps_spikes = "spikes" in options.record
        self._spikes: dict[int, tuple[Any, ...]] = {}
        others = tuple(entry for entry in options.record if entry != "spikes")
        super().__init__(circuit, schedule, parameters, random, replace(options, record=others))

    def run(self) -> Output:
        output = super().run()
        if not self._keeps_spikes:
            return output
        by_subject = (self._spikes[subject] for subject in range(len(self.schedule)))
        times, fired, spans, durations = zip(*by_subject, strict=True)
        spikes = spike_traces(
            times, fired, self._populations(), np.array(spans), np.array(durations)
        )
        return replace(output, traces={**output.traces, **spikes})

    def batch(self, subjects: slice) -> tuple[Batch, Timeline]:
        """One window longer, since a step is known only once the next begins."""
        batch, timeline = super().batch(subjects)
        # A probe's last step is read after its state is restored, which `fired` is no part of.
        taps = [
            Tap(tap.variable.replace(".rate", ".fired"), np.roll(tap.bins, 1, axis=1), tap.count)
            for tap in batch.taps
        ]
        # The first tick closes an empty window, before any parameter has been taken in.
        first = batch.own["condition_input"][:, 0].astype(int)
        starting = batch.own["parameters"][np.arange(len(first)), first].T
        names = (f"{SUBJECT}.{name}" for name in self.plan.parameters)
        own = {**batch.own, **dict(zip(names, starting, strict=True))}
        return replace(batch, ticks=batch.ticks + 1, own=own, taps=taps), timeline

    def _run_batch(self, subjects: slice) -> dict[str, Trace]:
        batch, timeline = self.batch(subjects)
        run = self._run_stock if self.options.engine == "brian2" else self._run_fast
        tapped, spikes = run(batch)
        if self._keeps_spikes:
            step = self.circuit.step
            spans, durations = self._cue_steps(timeline) * step, timeline.ticks * step
            for k, (times, fired) in enumerate(spikes):
                lived = times < durations[k] - cells.TICK / 2
                self._spikes[subjects.start + k] = (
                    times[lived],
                    fired[lived],
                    spans[k],
                    durations[k],
                )
        return self._traces(tapped, timeline)

    def _run_fast(self, batch: Batch) -> tuple[Tapped, list[Spikes]]:
        program = engines.program(self.plan, self.circuit.step)
        recording = {"spikes.record": self._keeps_spikes}
        outcomes = list(run_subjects(program, in_ticks(batch), lambda _: recording))
        spikes = [(each.recorded["spikes.t"], each.recorded["spikes.i"]) for each in outcomes]
        return [*map(np.stack, zip(*(each.taps for each in outcomes), strict=True))], spikes

    def _run_stock(self, batch: Batch) -> tuple[Tapped, list[Spikes]]:
        spikes: list[Spikes] = []

        def run(built: Any) -> Tapped:
            built.network["spikes"].active = self._keeps_spikes
            tapped = built.run()
            spikes.extend(built.spikes() if self._keeps_spikes else [])
            return tapped

        return engines.run_stock(self.plan, batch, self.circuit.step, run), spikes

    def _cue_steps(self, timeline: Timeline) -> NDArray[np.float64]:
        """The step at which each cue starts, and at which its outcome does."""
        trial = timeline["trial"] - 1
        subjects, steps = np.nonzero((timeline["period"] == Period.CUE) & (trial >= 0))
        spans = np.full((len(trial), self.schedule.order.shape[1], 2), np.nan)
        np.fmin.at(spans[..., 0], (subjects, trial[subjects, steps]), steps)
        np.fmax.at(spans[..., 1], (subjects, trial[subjects, steps]), steps + 1)
        return spans

    def _batch_size(self, stock: bool) -> int:
        super()._batch_size(stock)
        cell_steps = self._longest() * sum(self._populations().values())
        if self._keeps_spikes:
            spikes = len(self.schedule) * cell_steps * self.circuit.step * _USUAL_RATE
            require_memory(
                spikes * BYTES_PER_SPIKE, f"The spikes of {len(self.schedule):,} subjects"
            )
        share = -(-len(self.schedule) // self.options.threads)
        fast = max(1, min(share, _CELL_STEPS_PER_BATCH // cell_steps))
        return _STOCK_BATCH if stock else fast

    def _populations(self) -> dict[str, int]:
        return dict(self.plan.wiring.nodes(data="cells"))


def in_ticks(batch: Batch) -> Batch:
    """From a batch that counts windows. Each is tapped on its first tick."""

    def spread(tap: Tap) -> Tap:
        bins = np.full((len(tap.bins), tap.bins.shape[1] * cells.WINDOW), -1, np.int32)
        bins[:, :: cells.WINDOW] = tap.bins
        return replace(tap, bins=bins)

    return replace(batch, ticks=batch.ticks * cells.WINDOW, taps=[*map(spread, batch.taps)])
