"""Read a Brian2 network as a Program. Only this and `translator` use Brian2's internals."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import brian2
import numpy as np
from brian2.core.variables import ArrayVariable
from brian2.devices.device import RuntimeDevice
from brian2.groups.group import CodeRunner
from brian2.groups.neurongroup import StateUpdater
from numpy.typing import NDArray

from fearsim.engine.folding import fold
from fearsim.engine.patterns import by_source
from fearsim.engine.program import (
    Affine,
    Appended,
    Buffer,
    Clock,
    Code,
    Connections,
    Cursor,
    Deliver,
    End,
    Events,
    Grid,
    Integrate,
    Listed,
    Operand,
    Program,
    Queue,
    React,
    Recording,
    Replay,
    Slot,
    Statement,
    Step,
    Sum,
    Threshold,
    Transmit,
    UnsupportedError,
    Update,
)
from fearsim.engine.routing import InFlight, still_in_flight
from fearsim.engine.translator import Translator

_EACH = Affine(per_column=1)
_LEAST_SPIKES = 4096  # that a monitor has room for at first


@contextmanager
def numpy_target() -> Iterator[None]:
    """Keep Brian2 from compiling Cython for code that runs only once."""
    previous = brian2.prefs.codegen.target
    brian2.prefs.codegen.target = "numpy"
    try:
        yield
    finally:
        brian2.prefs.codegen.target = previous


class Reading:
    """A network, read for a run of `duration` seconds from its present time.

    The Synapses named in `rewired` can be given other wiring later, by `run_subjects`.
    """

    def __init__(
        self,
        network: Any,
        duration: float,
        namespace: Mapping[str, Any],
        rewired: Collection[str] = (),
    ) -> None:
        if not isinstance(brian2.get_device(), RuntimeDevice):
            raise UnsupportedError("a network built for a standalone device", network.name)
        self.in_flight: dict[Queue, InFlight] = {}
        self._network = network
        self._end = network.t_ + duration
        self._translator = translator = Translator(rewired)
        self._add, self._slot = translator.add, translator.slot
        self._recordings: dict[str, Recording] = {}
        self._monitors: dict[str, Any] = {}
        self._queues: dict[Queue, Any] = {}  # each with Brian2's own
        self._buffers: list[Buffer] = []
        self._clocks: dict[Any, Clock] = {}

        for item in network.sorted_objects:
            _require_translatable(item)
        # A run of no length has Brian2 check units, integrate the equations and resolve names.
        with numpy_target():
            network.run(0 * brian2.second, namespace=namespace)
        objects = network.sorted_objects
        for clock in sorted((item.clock for item in objects), key=lambda clock: clock.dt_):
            self._read_clock(clock)
        steps = [step for item in objects if item.active for step in self._read_object(item)]
        written = {slot for step in steps for slot in step.written()}
        steps = [self._streamed(s, written) if isinstance(s, Deliver) else s for s in steps]
        for item in objects:
            for name in sorted(getattr(getattr(item, "equations", None), "names", ())):
                if isinstance(variable := item.variables.get(name), ArrayVariable):
                    self._slot(variable)
        connections = {name: self._read_connections(network[name]) for name in rewired}
        seed = self._add(np.zeros(1, np.int64))
        self.program = Program(
            tuple(self._clocks.values()),
            tuple(steps),
            seed,
            tuple(self._buffers),
            translator.sizes,
            tuple(translator.arrays),
            translator.names,
            tuple(translator.gathers),
            self._recordings,
            connections,
        )
        for variable, where in translator.index_variables.items():
            if translator.slots.get(variable) in written:
                raise UnsupportedError(f"the changing index {variable.name!r}", where)

    def write_back(self, arrays: list[NDArray[Any]]) -> None:
        """Leave the network as its own run would have, given the arrays after the kernel's."""
        for step in self.program.steps:
            if isinstance(step, Threshold):
                arrays[step.events.cells][-1] = 0
        changed = self.program.written.union(*((c.t, c.timestep) for c in self._clocks.values()))
        for variable, slot in self._translator.slots.items():
            if slot in changed:
                variable.set_value(arrays[slot])
        for name, recording in self._recordings.items():
            monitor, added = self._monitors[name], int(arrays[recording.rows][0])
            before = int(monitor.variables["N"].get_value()[0])
            monitor.resize(before + added)
            monitor.variables["N"].set_value(before + added)
            for column, (slot, _) in recording.columns.items():
                new_rows = monitor.variables[column].get_value()[before:]
                new_rows[:] = arrays[slot][: new_rows.size].reshape(new_rows.shape)
        for queue, stock in self._queues.items():
            stock._restore_from_full_state((0, still_in_flight(queue, arrays)))
        self._network.t_ = self._end

    def _read_clock(self, clock: Any) -> None:
        if clock not in self._clocks:
            t, dt, timestep = (
                self._slot(clock.variables[name]) for name in ("t", "dt", "timestep")
            )
            end = self._add(np.int64(clock._calc_timestep(self._end)))
            self._clocks[clock] = Clock(t, dt, timestep, end)

    def _read_object(self, item: Any) -> list[Step]:
        if not item.code_objects:
            return []
        if not isinstance(item, CodeRunner):
            raise UnsupportedError(f"a {type(item).__name__}", item.name)
        return _READERS[item.template](self, item, list(self._clocks).index(item.clock))

    def _read_update(self, runner: Any, clock: int) -> list[Step]:
        grid, code = self._translator.code(runner)
        if not isinstance(runner, StateUpdater):
            return [Update(clock, grid, code)]
        # Other code rounds as NumPy does, which settles a ramp that just meets its threshold.
        rearranged = code.is_long or "exp" in code.functions
        return [Integrate(clock, grid, fold(code) if rearranged else code, rearranged)]

    def _read_sum(self, runner: Any, clock: int) -> list[Step]:
        keywords = runner.template_kwds
        start = keywords["_target_start"]
        stop = start + len(runner.target)
        extra = {"_target": (keywords["_target_var"], (keywords["_index_var"],))}
        grid, code = self._translator.code(runner, extra=extra)
        operands = dict(code.operands)
        target = operands.pop("_target")
        step = Sum(
            clock, grid, replace(code, operands=operands), "_synaptic_var", target, start, stop
        )
        if all(operand.array != target.array for operand in operands.values()):
            return [step]
        # The sum reads its own target, which must keep its old values until all is added up.
        scratch = self._add(np.zeros_like(self._translator.arrays[target.array]))
        cells = Affine(start, per_column=1)
        copy = _code(
            "total = scratch", total=Operand(target.array, cells), scratch=Operand(scratch, cells)
        )
        return [
            replace(step, target=replace(target, array=scratch)),
            Update(clock, Grid(columns=stop - start), copy),
        ]

    def _read_threshold(self, runner: Any, clock: int) -> list[Step]:
        events = self._events(runner.template_kwds["eventspace_variable"])
        grid, code = self._translator.code(runner)
        steps: list[Step] = [Threshold(clock, grid, code, events)]
        if runner.template_kwds["_uses_refractory"]:
            free, last, t = (
                self._slot(runner.group.variables[name])
                for name in ("not_refractory", "lastspike", "t")
            )
            code = _code(
                "free = False; last = t",
                free=Operand(free, _EACH),
                last=Operand(last, _EACH),
                t=Operand(t),
            )
            steps.append(React(clock, Grid(), code, events, 0, events.size))
        return steps

    def _read_reset(self, runner: Any, clock: int) -> list[Step]:
        events = self._events(runner.template_kwds["eventspace_variable"])
        return [React(clock, *self._translator.code(runner), events, 0, events.size)]

    def _read_generator(self, group: Any, clock: int) -> list[Step]:
        cells, timesteps, period, played = (
            self._slot(group.variables[name])
            for name in ("neuron_index", "_timebins", "_period_bins", "_lastindex")
        )
        code = Code((), (), {"timestep": Operand(self._clocks[group.clock].timestep)}, {})
        events, count = self._events(group.variables["_spikespace"]), self._counter()
        return [Replay(clock, Grid(), code, events, cells, timesteps, count, period, played)]

    def _read_pathway(self, pathway: Any, clock: int) -> list[Step]:
        def lists(count: int) -> list[Slot]:
            return [self._add(np.zeros(0, np.int32)) for _ in range(count)]

        state = pathway.queue._full_state()
        if len(state) != 2:
            raise UnsupportedError("the spike queue of a Brian2 built without C++", pathway.name)
        offset, due = state
        events = self._events(pathway.source.variables[pathway.eventspace_name])
        queued = any(map(len, due)) or pathway.variables["delay"].get_value().any()
        if not queued and pathway.group.name not in self._translator.rewired:
            cells = pathway.synapse_sources.get_value()
            if (synapses := by_source(cells)) is not None:
                code = self._translator.code(pathway, synapses.ravel(), rows=len(synapses))
                return [Transmit(clock, *code, events, int(cells.min()))]

        order, bounds, lags, first, tails = lists(5)
        ring, now, free = (self._counter() for _ in range(3))
        nodes = Buffer(tuple(lists(3)), self._counter(), self._counter(), self._counter())
        sources = self._slot(pathway.synapse_sources)
        delays = self._slot(pathway.variables["delay"], pathway.name)
        queue = Queue(sources, delays, order, bounds, lags, first, ring, now, tails, free, nodes)
        self.in_flight[queue], self._queues[queue] = due[offset:] + due[:offset], pathway.queue
        self._buffers.append(nodes)
        return [Deliver(clock, *self._translator.code(pathway, order=order), events, queue)]

    def _streamed(self, step: Deliver, written: Collection[Slot]) -> Deliver:
        """The step, reading what never changes from copies that lie in its order of delivery."""
        order = step.queue.order
        copies = {
            name: Operand(self._translator.gather(order, operand.array), _EACH)
            for name, operand in step.code.operands.items()
            if operand.index == Listed(order) and operand.array not in written
        }
        return replace(step, code=replace(step.code, operands={**step.code.operands, **copies}))

    def _read_connections(self, synapses: Any) -> Connections:
        variables = synapses.variables
        source, target = (
            End(
                self._slot(variables[cells]),
                getattr(group, "start", 0),
                len(group),
                self._slot(variables[degrees]),
            )
            for group, cells, degrees in (
                (synapses.source, "_synaptic_pre", "N_outgoing"),
                (synapses.target, "_synaptic_post", "N_incoming"),
            )
        )
        slots = self._translator.slots
        sized = {slots[each] for each in synapses._registered_variables if each in slots}
        per_synapse = tuple(sorted(sized - {source.cells, target.cells}))
        return Connections(source, target, self._slot(variables["N"]), per_synapse)

    def _read_state_monitor(self, monitor: Any, clock: int) -> list[Step]:
        widths = {**dict.fromkeys(monitor.recorded_variables, monitor.n_indices), "t": 1}
        rows, columns = self._record(monitor, widths, self._ticks(monitor), 1)
        times = Operand(columns.pop("t"), Appended(rows))
        grid, code = self._translator.code(monitor, monitor.variables["_indices"].get_value())
        outputs = {f"_to_record_{n}": Operand(slot, Appended(rows)) for n, slot in columns.items()}
        record = replace(
            code, once=(), each=code.once + code.each, operands={**code.operands, **outputs}
        )
        t = Operand(self._clocks[monitor.clock].t)
        stamp = _code("times = t; rows += 1", times=times, t=t, rows=Operand(rows))
        return [Update(clock, grid, record), Update(clock, Grid(columns=1), stamp)]

    def _read_event_monitor(self, monitor: Any, clock: int) -> list[Step]:
        events = self._events(monitor.template_kwds["eventspace_variable"])
        start, stop = _source_range(monitor)
        widths = dict.fromkeys(sorted(monitor.record_variables), 1)
        rows, columns = self._record(monitor, widths, 2 * events.size + _LEAST_SPIKES, events.size)
        _, code = self._translator.code(monitor, np.arange(events.size))
        outputs = {f"_to_record_{n}": Operand(slot, Cursor(rows)) for n, slot in columns.items()}
        count = Operand(self._slot(monitor.variables["count"]), Affine(-start, per_column=1))
        kept = Operand(self._add(np.int64(1), f"{monitor.name}.record"))
        tally = _code("_count += 1; _rows += _kept", _count=count, _rows=Operand(rows), _kept=kept)
        operands = {**code.operands, **outputs, **tally.operands}
        record = replace(code, once=(), each=code.once + code.each + tally.each, operands=operands)
        return [React(clock, Grid(), record, events, start, stop)]

    def _read_rate_monitor(self, monitor: Any, clock: int) -> list[Step]:
        events, (start, stop) = (
            self._events(monitor.variables["_spikespace"]),
            _source_range(monitor),
        )
        rows, columns = self._record(monitor, {"rate": 1, "t": 1}, self._ticks(monitor), 1)
        ticks, spikes = self._clocks[monitor.clock], Operand(self._counter())
        stamp = _code(
            f"rate = spikes/dt/{stop - start}; times = t; rows += 1; spikes = 0",
            rate=Operand(columns["rate"], Cursor(rows)),
            times=Operand(columns["t"], Cursor(rows)),
            t=Operand(ticks.t),
            dt=Operand(ticks.dt),
            rows=Operand(rows),
            spikes=spikes,
        )
        return [
            React(clock, Grid(), _code("spikes += 1", spikes=spikes), events, start, stop),
            Update(clock, Grid(columns=1), stamp),
        ]

    def _record(
        self, monitor: Any, widths: Mapping[str, int], capacity: int, margin: int
    ) -> tuple[Slot, dict[str, Slot]]:
        """The counter of a recording's rows, and its columns, which as yet take no memory."""
        rows, columns = self._counter(), {}
        for name, width in widths.items():
            zero = np.zeros((), monitor.variables[name].dtype)
            columns[name] = self._add(np.broadcast_to(zero, capacity * width))
        self._monitors[monitor.name] = monitor
        self._recordings[monitor.name] = Recording(
            rows, {n: (columns[n], widths[n]) for n in widths}
        )
        limits = self._counter(capacity), self._counter(margin)
        self._buffers.append(Buffer(tuple(columns.values()), rows, *limits))
        return rows, columns

    def _ticks(self, item: Any) -> int:
        """With spares: a clock may tick at its end, if that is within a hair of another's tick."""
        clock, arrays = self._clocks[item.clock], self._translator.arrays
        return int(arrays[clock.end][0] - arrays[clock.timestep][0]) + 2

    def _events(self, space: Any) -> Events:
        return Events(self._slot(space), space.size - 1)

    def _counter(self, value: int = 0) -> Slot:
        return self._add(np.int64(value))


_READERS: dict[str, Callable[[Reading, Any, int], list[Step]]] = {
    "stateupdate": Reading._read_update,
    "summed_variable": Reading._read_sum,
    "threshold": Reading._read_threshold,
    "reset": Reading._read_reset,
    "spikegenerator": Reading._read_generator,
    "synapses": Reading._read_pathway,
    "statemonitor": Reading._read_state_monitor,
    "spikemonitor": Reading._read_event_monitor,
    "ratemonitor": Reading._read_rate_monitor,
}


def _require_translatable(item: Any) -> None:
    if not isinstance(item.clock, brian2.Clock):
        raise UnsupportedError("a clock with irregular steps (run_at)", item.name)
    if not item.active:
        return
    if type(item).run is not brian2.BrianObject.run:
        raise UnsupportedError(f"Python code ({type(item).__name__})", item.name)
    if isinstance(item, CodeRunner) and item.template not in _READERS:
        raise UnsupportedError(f"a {type(item).__name__}", item.name)
    if str(getattr(item, "method_choice", "")).startswith("gsl"):
        raise UnsupportedError("a GSL integrator", item.name)


def _source_range(monitor: Any) -> tuple[int, int]:
    start, stop = (int(monitor.variables[f"_source_{end}"].value) for end in ("start", "stop"))
    return start, stop


def _code(statements: str, **operands: Operand) -> Code:
    """Our own statements, as "target operator expression; ...", for each element."""
    parts = (statement.split(maxsplit=2) for statement in statements.split(";"))
    each = tuple(Statement(target, operator, value) for target, operator, value in parts)
    return Code((), each, operands, {})
