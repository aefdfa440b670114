"""A network as plain data: numbered arrays, and the steps that one tick runs on them.

Steps hold only structure. Every value, from a time constant to the run's length, is in an array,
so changing one compiles nothing.
"""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fearsim.errors import InputError

Slot = int  # a position in Program.arrays
Kind = Literal["bool", "int", "float"]
LEVEL = 8  # elements


class UnsupportedError(InputError):
    """The network uses something that the fast engine does not translate."""

    def __init__(self, what: str, where: str) -> None:
        super().__init__(
            f"The fast engine cannot translate {what} in {where!r}. "
            "Use --engine brian2, or the network's own run()."
        )


class DivergenceError(InputError):
    """A state became NaN or infinite."""

    def __init__(self, variable: str) -> None:
        super().__init__(
            f"{variable} became NaN or infinite. Check its equation and parameters, "
            "or shorten the time step."
        )


@dataclass(frozen=True)
class Affine:
    """The position `start + row * per_row + column * per_column`, as in all-to-all wiring."""

    start: int = 0
    per_row: int = 0
    per_column: int = 0


@dataclass(frozen=True)
class Listed:
    """Positions read from an array.

    Where neighbours mostly share one, `levels` has that of every LEVEL elements, or else -1.
    """

    positions: Slot
    levels: Slot | None = None


@dataclass(frozen=True)
class Appended:
    """The next free row of a recording, of which `rows` counts those that are filled."""

    rows: Slot


@dataclass(frozen=True)
class Cursor:
    """The position that a counter holds, as in a list of spikes."""

    counter: Slot


@dataclass(frozen=True)
class Operand:
    array: Slot
    index: Affine | Listed | Appended | Cursor = Affine()


@dataclass(frozen=True)
class Table:
    """A TimedArray: its flat values, (rows, columns), and (time quantum, rows per quantum)."""

    values: Slot
    shape: Slot
    timing: Slot


@dataclass(frozen=True)
class Binomial:
    """A BinomialFunction: its mean and deviation if taken as `normal`, else `binomial_table`."""

    law: Slot
    normal: bool


Function = str | Table | Binomial  # a string names one of Brian2's own


@dataclass(frozen=True)
class Statement:
    target: str
    operator: str  # "=", "+=", ...
    expression: str
    kind: Kind | None = None  # what the result is converted to; temporaries keep their own

    @property
    def result(self) -> ast.expr:
        """The target's new value."""
        source = f"({self.expression})"
        if self.operator != "=":
            source = f"{self.target} {self.operator[:-1]} {source}"
        return ast.parse(source, mode="eval").body


@dataclass(frozen=True)
class Code:
    """Statements that run once, then statements that run for each element."""

    once: tuple[Statement, ...]
    each: tuple[Statement, ...]
    operands: Mapping[str, Operand]
    functions: Mapping[str, Function]

    @property
    def length(self) -> int:
        """Characters in the statements for each element, as a measure of their work."""
        return sum(len(statement.expression) for statement in self.each)

    @property
    def is_long(self) -> bool:
        """As are RK4's stages, which fill the processor's registers by themselves."""
        return self.length >= 300

    def outputs(self, statements: tuple[Statement, ...]) -> list[Operand]:
        return [self.operands[s.target] for s in statements if s.target in self.operands]


@dataclass(frozen=True)
class Grid:
    """The elements of a step, row by row. A `count` replaces the columns with a run-time number."""

    rows: int = 1
    columns: int = 0
    count: Slot | None = None


@dataclass(frozen=True)
class Step:
    clock: int  # a position in Program.clocks
    grid: Grid
    code: Code

    def written(self) -> Iterator[Slot]:
        """The arrays that the step may change."""
        return (operand.array for operand in self.code.outputs(self.code.once + self.code.each))


@dataclass(frozen=True)
class Update(Step):
    """Run the code on each element: `run_regularly`, a PoissonInput, or a recording."""


@dataclass(frozen=True)
class Integrate(Update):
    """Advance differential equations. If `rearranged`, a product and a sum may share a rounding."""

    rearranged: bool


@dataclass(frozen=True)
class Sum(Step):
    """Add each element's `term` to `target`, whose range `start:stop` begins at zero."""

    term: str
    target: Operand
    start: int
    stop: int

    def written(self) -> Iterator[Slot]:
        yield self.target.array


@dataclass(frozen=True)
class Events:
    """The cells, of a group of `size`, that fired on this tick. Element `size` counts them."""

    cells: Slot
    size: int


@dataclass(frozen=True)
class Threshold(Step):
    """List the cells for which the code's `_cond` holds."""

    events: Events

    def written(self) -> Iterator[Slot]:
        yield self.events.cells


@dataclass(frozen=True)
class Replay(Step):
    """List the `cells` whose `timesteps` have come, of `count` in all: a SpikeGeneratorGroup."""

    events: Events
    cells: Slot
    timesteps: Slot
    count: Slot
    period: Slot
    played: Slot

    def written(self) -> Iterator[Slot]:
        yield from (self.events.cells, self.played)


@dataclass(frozen=True)
class React(Step):
    """Run the code on each cell in `start:stop` that fired: a reset, or a recording."""

    events: Events
    start: int
    stop: int


@dataclass(frozen=True)
class Transmit(Step):
    """Run the code at once on the synapses of each cell that fired: row r for cell `start` + r."""

    events: Events
    start: int


@dataclass(frozen=True)
class Buffer:
    """Arrays with `capacity` rows, which grow when one tick's `margin` might not fit in them."""

    arrays: tuple[Slot, ...]
    used: Slot
    capacity: Slot
    margin: Slot


@dataclass(frozen=True)
class Queue:
    """A pathway's spikes in flight. `routing` fills these arrays from `sources` and `delays`.

    Synapses are put in `order` by source, then delay. Those that share both form a segment:
    segment s is `bounds[s]:bounds[s + 1]` and takes `lags[s]` ticks, and cell c has the segments
    `first[c]:first[c + 1]`. The `nodes` (start, stop, link) form a list for each place in a ring
    of ticks. The list at place r hangs from node r, which is empty, and ends at `tails[r]`.
    """

    sources: Slot
    delays: Slot
    order: Slot
    bounds: Slot
    lags: Slot
    first: Slot
    ring: Slot  # its length
    now: Slot
    tails: Slot
    free: Slot  # the first of a list of spent nodes, or 0
    nodes: Buffer


@dataclass(frozen=True)
class Deliver(Step):
    """Queue this tick's spikes, then run the code on each synapse that one reaches now."""

    events: Events
    queue: Queue


@dataclass(frozen=True)
class Gather:
    """An array made before a run: each array of the `chain` is indexed by the one before it."""

    target: Slot
    chain: tuple[Slot, ...]


@dataclass(frozen=True)
class Recording:
    """What a monitor adds in a run: `rows` counts the rows of each of its `columns`."""

    rows: Slot
    columns: Mapping[str, tuple[Slot, int]]  # each with the elements in a row


@dataclass(frozen=True)
class End:
    """The source or target of synapses: their `cells`, from `start` on, and each cell's number."""

    cells: Slot
    start: int
    size: int
    degrees: Slot


@dataclass(frozen=True)
class Connections:
    """The arrays that change with the wiring of a Synapses."""

    source: End
    target: End
    count: Slot
    per_synapse: tuple[Slot, ...]


@dataclass(frozen=True)
class Clock:
    t: Slot
    dt: Slot
    timestep: Slot
    end: Slot  # the timestep at which the run stops


@dataclass(frozen=True, eq=False)
class Program:
    """`arrays` has the values as they were read, and a run may bring others.

    `names` finds an array by "group.variable", or by a TimedArray's name.
    """

    clocks: tuple[Clock, ...]  # the fastest first
    steps: tuple[Step, ...]
    seed: Slot
    buffers: tuple[Buffer, ...]
    sizes: Mapping[Slot, int]  # of the arrays that keep their length in every run
    arrays: tuple[NDArray[Any], ...] = field(repr=False)
    names: Mapping[str, Slot] = field(repr=False)
    gathers: tuple[Gather, ...] = field(repr=False)
    recordings: Mapping[str, Recording] = field(repr=False)  # by the monitor's name
    connections: Mapping[str, Connections] = field(repr=False)  # of the Synapses to be rewired

    @cached_property
    def structure(self) -> str:
        """Equal for programs that can share a kernel."""
        return repr((self, self.dtypes))

    @cached_property
    def written(self) -> frozenset[Slot]:
        return frozenset(slot for step in self.steps for slot in step.written())

    @cached_property
    def vectorised(self) -> frozenset[Slot]:
        """The arrays that a loop may read a vector at a time, and so past their end."""
        loops = (step for step in self.steps if not isinstance(step, React | Deliver))
        operands = [operand for step in loops for operand in step.code.operands.values()]
        listed = (each.index.positions for each in operands if isinstance(each.index, Listed))
        return frozenset(operand.array for operand in operands).union(listed)

    @cached_property
    def tables(self) -> dict[Slot, Table]:
        used = (function for step in self.steps for function in step.code.functions.values())
        return {table.values: table for table in used if isinstance(table, Table)}

    @cached_property
    def of_any_length(self) -> frozenset[Slot]:
        """The tables and lists of spikes."""
        used = (function for step in self.steps for function in step.code.functions.values())
        laws = (function.law for function in used if isinstance(function, Binomial))
        replays = (step for step in self.steps if isinstance(step, Replay))
        spikes = (slot for step in replays for slot in (step.cells, step.timesteps))
        return frozenset(self.tables).union(laws, spikes)

    @cached_property
    def dtypes(self) -> tuple[np.dtype[Any], ...]:
        return tuple(array.dtype for array in self.arrays)
