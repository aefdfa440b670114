"""Work out, from a Program's wiring and delays, the arrays by which its kernel delivers spikes."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fearsim.engine.capacity import require_memory
from fearsim.engine.program import Deliver, Program, Queue, Replay, Slot
from fearsim.errors import InputError

# The synapses that spikes will reach on the next tick, on the one after, and so on.
InFlight = Sequence[Sequence[int]]

_BYTES_PER_SYNAPSE = 48  # while a pathway is sorted
_BYTES_PER_TICK_OF_DELAY = 128  # most of it in handing the queue back to Brian2
_LONGEST_DELAY = 2**30  # ticks


def route(
    program: Program, given: Sequence[NDArray[Any]], in_flight: Mapping[Queue, InFlight]
) -> list[NDArray[Any]]:
    """The arrays, ready to run."""
    arrays = list(given)
    replays = [step for step in program.steps if isinstance(step, Replay)]
    for replay in replays:
        arrays[replay.count] = np.array([len(arrays[replay.cells])])
    for step in program.steps:
        if isinstance(step, Deliver):
            dt = float(arrays[program.clocks[step.clock].dt][0])
            repeats = any(replay.events == step.events for replay in replays)
            lags = _lags(program, arrays, step.queue, dt)
            made = _queue(step, lags, arrays, in_flight.get(step.queue, ()), repeats)
            for slot, values in made.items():
                arrays[slot] = np.atleast_1d(values).astype(arrays[slot].dtype, copy=False)
    copied = (len(arrays[each.chain[0]]) * arrays[each.target].itemsize for each in program.gathers)
    require_memory(sum(copied), "This network's synapses")
    for gather in program.gathers:
        chain = (arrays[slot] for slot in gather.chain)
        arrays[gather.target] = reduce(lambda positions, array: array.take(positions), chain)
    return arrays


def still_in_flight(queue: Queue, arrays: Sequence[NDArray[Any]]) -> InFlight:
    """What a queue holds after a run."""
    used, now, order = arrays[queue.nodes.used][0], int(arrays[queue.now][0]), arrays[queue.order]
    starts, stops, links = (arrays[slot][:used].tolist() for slot in queue.nodes.arrays)
    lists = []
    for node, tail in enumerate(arrays[queue.tails].tolist()):
        synapses = []
        while node != tail:
            node = links[node]
            synapses += order[starts[node] : stops[node]].tolist()
        lists.append(synapses)
    return lists[now:] + lists[:now]


def _lags(
    program: Program, arrays: Sequence[NDArray[Any]], queue: Queue, dt: float
) -> NDArray[np.int64]:
    """Each synapse's delay in ticks, rounded as Brian2 does."""
    count = len(arrays[queue.sources])
    require_memory(count * _BYTES_PER_SYNAPSE, "This network's synapses")
    lags = np.divide(arrays[queue.delays], dt, dtype=np.float64)
    lags += 0.5
    if lags.size and not (lags.min() > -1 and lags.max() < _LONGEST_DELAY):
        name = next(name for name, slot in program.names.items() if slot == queue.delays)
        raise InputError(f"{name} must be from 0 to {_LONGEST_DELAY * dt:g} seconds.")
    return np.broadcast_to(lags.astype(np.int64), count)


def _queue(
    step: Deliver,
    lags: NDArray[np.int64],
    arrays: Sequence[NDArray[Any]],
    in_flight: InFlight,
    repeats: bool,
) -> dict[Slot, Any]:
    """`repeats` tells whether a cell may be listed twice in one tick, as a replay can do."""
    queue, cells = step.queue, step.events.size
    ring = max(int(lags.max(initial=0)) + 1, len(in_flight))
    require_memory(ring * _BYTES_PER_TICK_OF_DELAY, "This network's longest delay")
    keys, order = _sort_stably(arrays[queue.sources] * np.int64(ring) + lags)
    heads = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    sources, segment_lags = np.divmod(keys[heads], ring)
    first = np.searchsorted(sources, np.arange(cells + 1))
    margin = cells * int(np.diff(first).max()) if repeats else len(heads)

    used = ring + sum(map(len, in_flight))
    capacity = used + 2 * margin
    starts, stops, links = (np.zeros(capacity, np.int32) for _ in range(3))
    tails = np.arange(ring)
    if used > ring:
        # Each synapse that is due gets a node of its own.
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        starts[ring:used] = places[np.concatenate([due for due in in_flight if len(due)])]
        stops[ring:used] = starts[ring:used] + 1
        links[ring:used] = np.arange(ring, used) + 1
        sizes = np.array([len(due) for due in in_flight])
        filled, ends = np.flatnonzero(sizes), ring + np.cumsum(sizes)
        links[filled], tails[filled] = (ends - sizes)[filled], ends[filled] - 1
    return {
        queue.order: order,
        queue.bounds: np.append(heads, len(order)),
        queue.lags: segment_lags,
        queue.first: first,
        queue.ring: ring,
        queue.tails: tails,
        queue.nodes.used: used,
        queue.nodes.capacity: capacity,
        queue.nodes.margin: margin,
        **dict(zip(queue.nodes.arrays, (starts, stops, links), strict=True)),
    }


def _sort_stably(keys: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.integer]]:
    """The keys in order, and where each came from."""
    if (keys[1:] >= keys[:-1]).all():
        return keys, np.arange(len(keys), dtype=np.int32)
    shift = len(keys).bit_length()
    if int(keys.max()).bit_length() + shift > 63:
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    # NumPy sorts plain numbers several times faster than it finds their stable order.
    keys <<= shift
    keys |= np.arange(len(keys))
    keys.sort()
    return keys >> shift, keys & (2**shift - 1)
