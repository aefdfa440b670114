"""Run one subject's program for many subjects, with vectors across them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fearsim.engine.compiler import doubles_per_vector
from fearsim.engine.layout import Layout
from fearsim.engine.machine import Machine
from fearsim.engine.program import Program
from fearsim.engine.taps import FIELDS


@dataclass(frozen=True, eq=False)
class Tap:
    """Asks for the mean of `variable`, a float64, over the ticks that share a bin.

    `bins` has shape (subjects, ticks), and is -1 for a tick to leave out.
    """

    variable: str
    bins: NDArray[np.int32]
    count: int

    def means(self, totals: NDArray[np.float64]) -> NDArray[np.float64]:
        """From the totals, of shape (subjects, count, elements). An empty bin gives NaN."""
        subjects, ticks = np.nonzero(self.bins >= 0)
        places = subjects * self.count + self.bins[subjects, ticks]
        sizes = np.bincount(places, minlength=len(self.bins) * self.count)
        return totals / np.where(sizes, sizes, np.nan).reshape(len(self.bins), self.count, 1)


@dataclass(frozen=True, eq=False)
class Batch:
    """What differs between runs of a network with one clock.

    `own` has each subject's values, on the first axis, for variables ("group.variable") and
    TimedArrays (by name; rows, then columns). `shared` has TimedArrays that all subjects read.
    """

    ticks: NDArray[np.integer]
    keys: NDArray[np.uint64]  # seeds of the network's own noise
    own: Mapping[str, NDArray[Any]]
    shared: Mapping[str, NDArray[Any]]
    taps: Sequence[Tap]


def run_cohort(program: Program, batch: Batch) -> list[NDArray[np.float64]]:
    """Each tap's means, with shape (subjects, bins, elements). Releases the GIL while it runs."""
    subjects, lanes = len(batch.ticks), doubles_per_vector()
    blocks = -(-subjects // lanes)

    def padded(array: NDArray[Any]) -> NDArray[Any]:
        """Spare lanes repeat the last subject."""
        spare = np.repeat(array[-1:], blocks * lanes - subjects, axis=0)
        return np.concatenate([array, spare]) if len(spare) else array

    def in_blocks(array: NDArray[Any]) -> NDArray[Any]:
        return padded(array).reshape(blocks, lanes, -1).transpose(0, 2, 1)

    # The program holds only the tables that some equation reads.
    own = {program.names[name]: a for name, a in batch.own.items() if name in program.names}
    shared = {program.names[name]: a for name, a in batch.shared.items() if name in program.names}
    own[program.seed] = batch.keys.view(np.int64)
    values = list(program.arrays)
    for slot, array in own.items():
        values[slot] = in_blocks(array)
    for slot, array in shared.items():
        values[slot] = array.ravel()
    for slot, lookup in program.tables.items():
        if slot in own or slot in shared:
            shape = own[slot].shape[1:] if slot in own else shared[slot].shape
            values[lookup.shape] = np.array([*shape, 1][:2])
    (clock,) = program.clocks
    values[clock.end] = in_blocks(batch.ticks).max(axis=2, keepdims=True)

    tapped = [program.names[tap.variable] for tap in batch.taps]
    per_subject = program.written.union(own, tapped)
    machine = Machine(Layout(program, lanes, 1, per_subject), values, blocks)

    taps = [replace(tap, bins=padded(tap.bins)) for tap in batch.taps]
    return [means[:subjects] for means in run_tapped(machine, taps)]


def run_tapped(machine: Machine, taps: Sequence[Tap]) -> list[NDArray[np.float64]]:
    """Run every block, and give each tap's means."""
    program, blocks, lanes = machine.program, machine.blocks, machine.layout.subjects
    tapped = [program.names[tap.variable] for tap in taps]
    bins = [np.ascontiguousarray(tap.bins, np.int32) for tap in taps]
    totals = [
        np.zeros((blocks * lanes, tap.count, machine.arrays[slot].shape[1]))
        for tap, slot in zip(taps, tapped, strict=True)
    ]
    used = [each for each in zip(tapped, bins, totals, strict=True) if (each[1] >= 0).any()]
    table = np.empty((blocks, 1 + FIELDS * len(used)), np.int64)
    table[:, 0] = len(used)
    first_subjects = np.arange(blocks) * lanes
    for number, (slot, chosen, total) in enumerate(used):
        fields = table[:, 1 + FIELDS * number :][:, :FIELDS]
        fields[:, 0] = machine.addresses(slot)
        fields[:, 1] = chosen.ctypes.data + first_subjects * chosen.strides[0]
        fields[:, 2] = total.ctypes.data + first_subjects * total.strides[0]
        fields[:, 3:] = chosen.shape[1], *total.shape[1:]
    for block in range(blocks):
        machine.run(block, table[block])
    machine.require_finite()
    return [tap.means(total) for tap, total in zip(taps, totals, strict=True)]
