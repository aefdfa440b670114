"""One run of a circuit: its subjects are prepared, run and recorded in batches."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fearsim.circuits import checks, engines, recording
from fearsim.circuits.plan import Plan
from fearsim.circuits.timeline import Period, Stretches, Timeline, interleave
from fearsim.circuits.treatments import treatment_rows, treatment_table
from fearsim.circuits.wiring import identifier
from fearsim.contract import Output, ParameterValues, RunOptions, Trace
from fearsim.engine.cohort import Batch
from fearsim.errors import InputError
from fearsim.parameters import Choice
from fearsim.randomness import Streams
from fearsim.tasks.schedule import Schedule
from fearsim.threads import mapped

if TYPE_CHECKING:
    from fearsim.circuits.circuit import Circuit

MOST_RECORDED_BYTES = 8 * 2**30
_FAST_BATCH, _STOCK_BATCH, _VECTOR = 64, 1024, 8  # subjects
_STEPS_PER_BATCH = 2_000_000


class Job:
    most_steps = 2_000_000  # for one subject

    def __init__(
        self,
        circuit: "Circuit",
        schedule: Schedule,
        parameters: ParameterValues,
        random: Streams,
        options: RunOptions,
    ) -> None:
        self.circuit, self.schedule, self.options = circuit, schedule, options
        self.parameters, self.random = parameters, random.child(circuit.name)
        choices = [key for key, item in circuit.declared.items() if isinstance(item, Choice)]
        # One kernel serves every design, whereas stock Brian2 is spared what this one leaves out.
        self.plan = _general_plan(type(circuit)(**{key: circuit.settings[key] for key in choices}))
        tables = circuit.tables(schedule)
        checks.check_plan(self.plan, tables, circuit.name)
        checks.check_trial(circuit.trial(schedule[:1]), self.plan.wiring.signals, circuit.name)
        entries = (*circuit.usual_records * options.traces, *options.record)
        self.recordings = recording.recordings(self.plan.wiring, entries, circuit.tuned)
        self._times = {each.when for each in self.recordings}
        if options.engine == "brian2":
            manipulated = {manipulation.target for manipulation in schedule.manipulations}
            probes = "sweep" in self._times or bool(schedule.table["probe"].any())
            self.plan = circuit.plan(manipulated, probes)
        treatments = treatment_table(schedule.conditions, self.plan.manipulated)
        self._tables = {**tables, "treatments": treatments}

    def run(self) -> Output:
        stock = self.options.engine == "brian2"
        size = self._batch_size(stock)
        batches = [slice(start, start + size) for start in range(0, len(self.schedule), size)]
        joined: dict[str, Trace] = {}
        cohort = len(self.schedule)
        with mapped(self._run_batch, batches, 1 if stock else self.options.threads) as answers:
            for batch, traces in zip(batches, answers, strict=True):
                for name, trace in traces.items():
                    joined[name] = recording.insert(joined.get(name), trace, batch.start, cohort)
                self.options.progress(len(traces["response"].values))
        response, baseline = (joined.pop(name).values for name in ("response", "baseline"))
        # Where trials follow one another with no step between, nothing precedes the cue.
        baseline[np.isnan(baseline) & self.schedule.valid] = 0
        return Output(response, baseline, joined)

    def batch(self, subjects: slice) -> tuple[Batch, Timeline]:
        """All that an engine needs for these subjects."""
        schedule, random, wiring = self.schedule[subjects], self.random[subjects], self.plan.wiring
        timeline = self._timeline(schedule, random)
        own = {f"{name}_input": timeline[name] for name in self.plan.signals if name != "noise"}
        if "noise" in self.plan.signals:
            own["noise_input"] = random.child("noise").uniform_at(timeline.lived)

        values = {name: self.parameters[name][subjects] for name in self.plan.parameters}
        own["parameters"] = np.stack([*values.values()] or [np.zeros((len(random), 1))], axis=2)
        first = (np.arange(len(random)), schedule.column("condition")[:, 0])
        starting = {name: value[first] for name, value in values.items()}
        for place in wiring.places:
            attributes = wiring.attributes(place)
            for name, draw in attributes["initial"].items():
                if callable(draw):
                    stream = random.child(f"{attributes.get('stream') or place} {name}")
                    own[f"{identifier(place)}.{name}"] = draw(stream, starting, wiring.shape(place))

        trials, tones = schedule.order.shape[1], len(self.circuit.sweep_frequencies)
        taps = recording.taps(self.recordings, timeline, trials, tones)
        return Batch(timeline.ticks, random.keys, own, self._tables, taps), timeline

    def _run_batch(self, subjects: slice) -> dict[str, Trace]:
        batch, timeline = self.batch(subjects)
        run = engines.run_stock if self.options.engine == "brian2" else engines.run_fast
        return self._traces(run(self.plan, batch, self.circuit.step), timeline)

    def _traces(
        self, tapped: Sequence[NDArray[np.float64]], timeline: Timeline
    ) -> dict[str, Trace]:
        answers = zip(self.recordings, tapped, strict=True)
        frequencies = self.circuit.sweep_frequencies
        traces = {each.name: each.trace(means, frequencies) for each, means in answers}
        return traces | (recording.step_traces(timeline) if "step" in self._times else {})

    def _timeline(self, schedule: Schedule, random: Streams) -> Timeline:
        condition, valid = schedule.column("condition"), schedule.valid
        first = condition[:, :1]
        last = np.take_along_axis(condition, valid.sum(axis=1, keepdims=True) - 1, axis=1)
        previous = np.hstack([first, condition[:, :-1]])
        number = np.arange(1, valid.shape[1] + 1)
        probe = number * schedule.column("probe")
        parts = []
        usual: Stretches = {} if "span" in self.plan.signals else {"span": self.circuit.step}
        for part in self.circuit.trial(schedule):
            period = part.get("period", Period.OTHER)
            # A wait comes before its trial's phase begins, and passes even before a probe.
            away = np.equal(period, Period.AWAY)
            during = np.where(away, previous, condition)
            marks: Stretches = {
                "ticks": part["ticks"] * valid,
                "trial": number,
                "probe": probe * ~away,
                "condition": during,
                "treatment": treatment_rows(schedule.conditions, during, period),
            }
            parts.append(usual | part | marks)
        blocks = [interleave(parts)]
        if "sweep" in self._times:
            tones = len(self.circuit.sweep_frequencies)
            sweep, tone = self.circuit.sweep(), np.arange(1, tones + 1)
            lesions = treatment_rows(schedule.conditions, last, Period.AWAY)
            before, after = (
                interleave(
                    [part | {"probe": number[-1] + marks["sweep"]} | marks for part in sweep]
                )
                for marks in (
                    {"sweep": tone, "condition": first},
                    {"sweep": tones + tone, "condition": last, "treatment": lesions},
                )
            )
            blocks = [before, *blocks, after]
        upbringing = self.circuit.upbringing(random.child("upbringing"))
        return Timeline(
            len(random), [*(each | {"condition": first} for each in upbringing), *blocks]
        )

    def _longest(self) -> int:
        """The most steps that a subject takes."""
        table, order = self.schedule.table, self.schedule.order
        each_once = replace(self.schedule, order=np.arange(len(table), dtype=np.int32)[None])
        ticks = sum(np.asarray(part["ticks"], float) for part in self.circuit.trial(each_once))
        by_row = np.append(np.broadcast_to(ticks, (1, len(table))), 0)
        return int(by_row[order].sum(axis=1).max())

    def _batch_size(self, stock: bool) -> int:
        """Also refuses a job that is too large, before it starts."""
        order, steps = self.schedule.order, self._longest()
        if steps > self.most_steps:
            raise InputError(
                f"This protocol takes {self.circuit.name} {steps:,} steps a subject, and the limit "
                f"is {self.most_steps:,}. Use fewer or shorter trials."
            )
        recorded = sum(each.bytes_per_subject(order.shape[1], steps) for each in self.recordings)
        if recorded * len(order) > MOST_RECORDED_BYTES:
            raise InputError(
                f"These recordings would need {recorded * len(order) / 2**30:,.0f} GiB, and the "
                f"limit is {MOST_RECORDED_BYTES // 2**30}. Record less, or use fewer subjects."
            )
        if stock:
            return _STOCK_BATCH
        share = -(-len(order) // self.options.threads)
        return -(-min(_FAST_BATCH, share, _STEPS_PER_BATCH // max(steps, 1)) // _VECTOR) * _VECTOR


@lru_cache(maxsize=32)
def _general_plan(circuit: "Circuit") -> Plan:
    return circuit.plan(circuit.wiring().places, probes=True)
