"""The loop of each kind of step that makes or answers spikes. Vectors run across cells."""

from collections.abc import Iterator
from contextlib import contextmanager

from fearsim.engine.idle import loop_gates
from fearsim.engine.loops import Elements, unless_idle, write_step
from fearsim.engine.memory import Memory
from fearsim.engine.program import Deliver, Events, Queue, React, Replay, Threshold, Transmit
from fearsim.engine.statements import Key
from fearsim.engine.values import Local, Value

_LONGEST_WIDE_CONDITION = 200  # characters
_WORD = 64  # cells, whose spikes are the bits of one integer
_SPIKES_ALWAYS_LISTED = 2  # of a word, which costs less than a branch that is hard to predict


@write_step.register
def write_threshold(
    step: Threshold, memory: Memory, key: Key, integration: Elements | None = None
) -> None:
    """With an `integration` of the same cells, each is advanced just before it is tested."""
    emit, events, elements = memory.emit, step.events, Elements(step, memory, key)
    layout, count = memory.layout, Local(emit.value(0))
    wide = events.size >= layout.widest and step.code.length <= _LONGEST_WIDE_CONDITION
    run = (integration or elements).vector_length if integration or not wide else layout.widest
    gates = [] if integration else loop_gates(step.code, "_cond")

    def test(first: Value) -> Value:
        word = Local(emit.value(0))
        with emit.count(first, (first + _WORD).at_most(events.size), run) as column:
            if integration:
                integration.run(column, run)
            fired = elements.run(column, run)["_cond"].to("bool").widen(run)
            word.value |= fired.lane_bits() << (column - first)
        return word.value

    words = -(-events.size // _WORD)
    with unless_idle(elements.shared, gates):
        # A word is listed one pass late, so that no branch waits on the arithmetic before it.
        waiting = Local(emit.value(0))
        with emit.count(0, words * _WORD, _WORD) as first:
            word = test(first)
            if words > 1:
                _list_spikes(events, waiting, first - _WORD, count, memory)
            waiting.value = word
        if events.size % _WORD:
            waiting.value &= (1 << events.size % _WORD) - 1
        _list_spikes(events, waiting, emit.value((words - 1) * _WORD), count, memory)
    memory.set(events.cells, count.value, events.size)


def _list_spikes(events: Events, word: Local, first: Value, count: Local, memory: Memory) -> None:
    """What is written beyond the last spike is never read."""
    place = Local(count.value)
    count.value += word.value.bit_count()

    def list_next() -> None:
        memory.set(events.cells, first + word.value.lowest_bit(), place.value)
        place.value += 1
        word.value &= word.value - 1

    for _ in range(min(_SPIKES_ALWAYS_LISTED, events.size)):
        list_next()
    if events.size > _SPIKES_ALWAYS_LISTED:
        with memory.emit.repeat_while(lambda: word.value.differs(0)):
            list_next()


@write_step.register
def _write_replay(step: Replay, memory: Memory, key: Key) -> None:
    emit, get, events = memory.emit, memory.get, step.events
    period, played = get(step.period), Local(get(step.played))
    now = Local(Elements(step, memory, key).shared["timestep"])
    with emit.when(period > 0):
        now.value = now.value.remainder(period)
        with (
            emit.when(played.value > 0),
            emit.when(get(step.timesteps, played.value - 1) >= now.value),
        ):
            played.value = 0
    first = played.value
    stop = Local(get(step.count).at_most(first + events.size))
    with emit.repeat_while(lambda: played.value < stop.value):
        due = get(step.timesteps, played.value) <= now.value
        memory.set(events.cells, get(step.cells, played.value), played.value - first)
        played.value += due
        stop.value = due.select(stop.value, 0)
    memory.set(events.cells, played.value - first, events.size)
    memory.set(step.played, played.value)


@write_step.register
def _write_reaction(step: React, memory: Memory, key: Key) -> None:
    emit, events = memory.emit, step.events
    with emit.when(memory.get(events.cells, events.size) > 0):
        elements = Elements(step, memory, key)
        with _each_cell(events, memory, step.start, step.stop) as cell:
            elements.run(cell)


@write_step.register
def _write_transmission(step: Transmit, memory: Memory, key: Key) -> None:
    emit, events, rows = memory.emit, step.events, step.grid.rows
    with emit.when(memory.get(events.cells, events.size) > 0):
        elements = Elements(step, memory, key)
        with (
            _each_cell(events, memory, step.start, step.start + rows) as cell,
            elements.active_row(cell - step.start),
        ):
            elements.run_row()


@write_step.register
def _write_delivery(step: Deliver, memory: Memory, key: Key) -> None:
    """As in Brian2, synapses are reached by the time of their spike, then by its cell."""
    emit, get, queue = memory.emit, memory.get, step.queue
    starts, stops, links = queue.nodes.arrays
    _enqueue(step.events, queue, memory)
    now = get(queue.now)
    node, tail = Local(now), get(queue.tails, now)
    with emit.when(tail.differs(now)):
        elements = Elements(step, memory, key)
        with emit.repeat_while(lambda: node.value.differs(tail)):
            node.value = get(links, node.value)
            with emit.count(get(starts, node.value), get(stops, node.value)) as synapse:
                elements.run(synapse)
        memory.set(links, get(queue.free), tail)
        memory.set(queue.free, get(links, now))
        memory.set(queue.tails, now, now)
    memory.set(queue.now, _around(now + 1, get(queue.ring)))


def _enqueue(events: Events, queue: Queue, memory: Memory) -> None:
    emit, get = memory.emit, memory.get
    starts, stops, links = queue.nodes.arrays
    now, ring, free = get(queue.now), get(queue.ring), Local(get(queue.free))
    with (
        _each_cell(events, memory, 0, events.size) as cell,
        emit.count(get(queue.first, cell), get(queue.first, cell + 1)) as segment,
    ):
        node = Local(free.value)
        with emit.when(node.value.equals(0)):
            node.value = get(queue.nodes.used)
            memory.set(queue.nodes.used, node.value + 1)
        free.value = get(links, node.value)  # which is 0 in a node that was never used
        memory.set(starts, get(queue.bounds, segment), node.value)
        memory.set(stops, get(queue.bounds, segment + 1), node.value)
        place = _around(now + get(queue.lags, segment), ring)
        memory.set(links, node.value, get(queue.tails, place))
        memory.set(queue.tails, node.value, place)
    memory.set(queue.free, free.value)


def _around(place: Value, ring: Value) -> Value:
    return (place < ring).select(place, place - ring)


@contextmanager
def _each_cell(events: Events, memory: Memory, start: int, stop: int) -> Iterator[Value]:
    with memory.emit.count(0, memory.get(events.cells, events.size)) as position:
        cell = memory.get(events.cells, position)
        with memory.emit.when((cell >= start) & (cell < stop) | (stop - start == events.size)):
            yield cell
