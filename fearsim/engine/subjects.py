"""Run one program for a subject at a time: vectors across cells, threads across subjects."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fearsim.engine.cohort import Batch, run_tapped
from fearsim.engine.compiler import doubles_per_vector
from fearsim.engine.layout import Layout
from fearsim.engine.machine import Machine
from fearsim.engine.program import Connections, Program
from fearsim.engine.routing import route
from fearsim.threads import mapped

Values = Mapping[str, ArrayLike]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One subject's run."""

    taps: list[NDArray[np.float64]]  # each tap's means, with shape (bins, elements)
    recorded: dict[str, NDArray[Any]]  # by "monitor.variable", as "spikes.i" and "spikes.t"


def run_subjects(
    program: Program, batch: Batch, draw: Callable[[int], Values], threads: int = 1
) -> Iterator[Outcome]:
    """The subjects' outcomes, in order. `batch.ticks` and the taps count the fastest clock's ticks.

    `draw(k)` is called as subject k starts, for those of its values that differ in length or are
    too large to hold for all. Synapses that were read as `rewired` take "name.i" and "name.j";
    their other variables, and "name_pre.delay", then take a value for each synapse or one for all.
    A SpikeGeneratorGroup takes "name.neuron_index" and "name._timebins", in order of time, and a
    BinomialFunction's name takes a `binomial_table`. A SpikeMonitor's "name.record" can be 0.
    """
    layout = Layout(program, subjects=1, cells=doubles_per_vector())

    def run(subject: int) -> Outcome:
        own = {name: values[subject] for name, values in batch.own.items()}
        arrays = _arrays(program, {**batch.shared, **own, **draw(subject)})
        return _run(layout, route(program, arrays, {}), batch, slice(subject, subject + 1))

    with mapped(run, range(len(batch.ticks)), threads) as outcomes:
        yield from outcomes


def _arrays(program: Program, values: Values) -> list[NDArray[Any]]:
    """The program's, with other wiring, variables and tables. Unknown names are passed over."""
    arrays, given = list(program.arrays), dict(values)
    for name, connections in program.connections.items():
        if f"{name}.i" in given:
            _rewire(arrays, connections, given.pop(f"{name}.i"), given.pop(f"{name}.j"))
    for name in given.keys() & program.names.keys():
        slot = program.names[name]
        array = np.asarray(given[name], arrays[slot].dtype)
        if table := program.tables.get(slot):
            arrays[table.shape] = np.array([*array.shape, 1][:2], np.int64)
        array = array.reshape(-1)
        fits = slot in program.of_any_length or array.shape == arrays[slot].shape
        arrays[slot] = array if fits else np.broadcast_to(array, arrays[slot].shape)
    return arrays


def _rewire(arrays: list[NDArray[Any]], connections: Connections, *ends: ArrayLike) -> None:
    """Every synapse starts with the values of the first one that was read, or with zeros."""
    for end, cells in zip(
        (connections.source, connections.target), np.broadcast_arrays(*ends), strict=True
    ):
        if cells.size and not 0 <= cells.min() <= cells.max() < end.size:
            raise ValueError(f"Cells are numbered from 0 to {end.size - 1}.")
        arrays[end.cells] = np.add(cells, end.start, dtype=np.int32, casting="unsafe")
        degrees = np.bincount(arrays[end.cells], minlength=end.start + end.size)
        arrays[end.degrees] = degrees.astype(np.int32)
    arrays[connections.count] = np.array([cells.size], np.int32)
    for slot in connections.per_synapse:
        first = arrays[slot][:1] if arrays[slot].size else np.zeros(1, arrays[slot].dtype)
        arrays[slot] = np.broadcast_to(first, cells.size)


def _run(layout: Layout, arrays: list[NDArray[Any]], batch: Batch, subject: slice) -> Outcome:
    program = layout.program
    arrays[program.seed] = batch.keys[subject].view(np.int64)
    duration = batch.ticks[subject] * arrays[program.clocks[0].dt]
    for clock in program.clocks:
        arrays[clock.end] = np.ceil((duration / arrays[clock.dt]).round(4)).astype(np.int64)
    machine = Machine(layout, arrays)
    means = run_tapped(machine, [replace(tap, bins=tap.bins[subject]) for tap in batch.taps])
    recorded = {}
    for monitor, recording in program.recordings.items():
        rows = int(machine.arrays[recording.rows][0, 0, 0])
        for name, (slot, width) in recording.columns.items():
            recorded[f"{monitor}.{name}"] = machine.arrays[slot][0, : rows * width, 0].copy()
    return Outcome([each[0] for each in means], recorded)
