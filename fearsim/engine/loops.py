"""The loop of each kind of step."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import reduce, singledispatch
from operator import and_

from fearsim.engine import noise
from fearsim.engine.idle import hoist_row_terms, is_gate, loop_gates
from fearsim.engine.memory import Memory
from fearsim.engine.program import (
    Affine,
    Appended,
    Code,
    Grid,
    Integrate,
    Operand,
    Statement,
    Step,
    Sum,
    Update,
)
from fearsim.engine.statements import Element, Key, Scope
from fearsim.engine.values import Local, Number, Value

_MOST_SUMS_IN_REGISTERS = 20
_SHORTEST_ROW_WORTH_SKIPPING = 6
_LONGEST_UNROLLED_CODE = 120  # characters; longer code keeps the processor busy by itself


class Elements:
    """Gives a Scope for any element of a step, in which what holds for many is worked out once."""

    def __init__(self, step: Step, memory: Memory, key: Key) -> None:
        self.memory, self.emit, self.grid = memory, memory.emit, step.grid
        self.rearranged = isinstance(step, Integrate) and step.rearranged
        count = step.grid.count
        self.columns = self.emit.value(step.grid.columns) if count is None else memory.get(count)
        long_rows = step.grid.rows > 1 and step.grid.columns >= _SHORTEST_ROW_WORTH_SKIPPING
        self._row_terms, self.code = hoist_row_terms(step.code) if long_rows else ((), step.code)
        term = step.term if isinstance(step, Sum) else None
        self._row_gates = [s.target for s in self._row_terms if is_gate(self.code, s.target, term)]
        self._row = self.emit.value(0)
        self._known: dict[str, Value] = {}
        self._key = lambda: noise.derive(key(), 0)
        self.shared = self._remember(step.code.once)
        self._key = lambda: noise.derive(key(), 1)

    def at(self, column: Number, run: int = 1) -> Scope:
        """For `run` columns of the present row."""
        column = self.emit.value(column)
        overruns = run > 1 and (self.grid.count is not None or self.grid.columns % run)
        only = column + self.emit.ramp(run) < self.columns if overruns else None
        element = Element(self.grid, self._row, column, self.columns, run, only)
        return Scope(self.memory, self.code, element, self._key, self._known)

    def run(self, column: Number, run: int = 1) -> Scope:
        scope = self.at(column, run)
        self.emit.contract = self.rearranged
        scope.run(self.code.each)
        self.emit.contract = False
        return scope

    def run_row(self) -> None:
        run = self.vector_length
        with self.emit.count(0, self.columns, run) as column:
            self.run(column, run)

    @property
    def vector_length(self) -> int:
        """The columns that one pass of `run_row` takes."""
        run = _vector_length(self.grid, self.memory) if is_parallel(self.code) else 1
        # Two chains of arithmetic hide each other's latency, if there are registers for both.
        roomy = run > 4 or (run > 1 and not (self.rearranged and self.code.is_long))
        return 2 * run if roomy and self.grid.columns >= 4 * self.memory.layout.widest else run

    @contextmanager
    def active_row(self, row: Value) -> Iterator[None]:
        self._row = row
        with unless_idle(self._remember(self._row_terms), self._row_gates):
            yield
        self._row = self.emit.value(0)

    @contextmanager
    def active_rows(self) -> Iterator[None]:
        with self.emit.count(0, self.grid.rows) as row, self.active_row(row):
            yield

    def _remember(self, statements: tuple[Statement, ...]) -> Scope:
        scope = self.at(0)
        scope.run(statements)
        self._known |= {statement.target: scope[statement.target] for statement in statements}
        return scope


def unless_idle(scope: Scope, gates: list[str]) -> AbstractContextManager[None]:
    return scope.emit.when(reduce(and_, (scope[g].any() for g in gates), scope.emit.value(True)))


@singledispatch
def write_step(step: Step, memory: Memory, key: Key) -> None:
    """Emit one tick of `step`. `key` emits the seed of this tick's random numbers."""
    raise NotImplementedError(type(step))


@write_step.register
def _write_update(step: Update, memory: Memory, key: Key) -> None:
    elements = Elements(step, memory, key)
    gates = [] if elements.rearranged and step.code.is_long else loop_gates(step.code)
    with unless_idle(elements.shared, gates), elements.active_rows():
        elements.run_row()


@write_step.register
def _write_sum(step: Sum, memory: Memory, key: Key) -> None:
    emit, dense = memory.emit, _with_targets_as_columns(step)
    if dense is None or dense.grid.columns < step.stop - step.start:
        with emit.count(step.start, step.stop) as cell:
            memory.set(step.target.array, 0.0, cell)
    if dense is not None:
        _write_dense_sum(dense, memory, key)
        return
    elements = Elements(step, memory, key)
    with elements.active_rows(), emit.count(0, elements.columns) as column:
        scope = elements.run(column)
        scope.store(step.target, scope.load(step.target) + scope[step.term])


def _write_dense_sum(step: Sum, memory: Memory, key: Key) -> None:
    """Several targets' sums stay in registers while their sources stream by, in Brian2's order."""
    emit, elements = memory.emit, Elements(step, memory, key)
    run = _vector_length(step.grid, memory)
    vectors = -(-step.grid.columns // run)
    short = elements.code.length <= _LONGEST_UNROLLED_CODE
    most = _MOST_SUMS_IN_REGISTERS // (1 if memory.layout.subjects > 4 else 2) if short else 1
    tile = -(-vectors // -(-vectors // most))

    def write_tile(first: Value, size: int) -> None:
        sums = [Local(emit.value(0.0).widen(run * memory.layout.subjects)) for _ in range(size)]
        with elements.active_rows():
            for offset, total in enumerate(sums):
                total.value += elements.run(first + offset * run, run)[step.term]
        for offset, total in enumerate(sums):
            elements.at(first + offset * run, run).store(step.target, total.value)

    whole = vectors // tile * tile
    with emit.count(0, whole * run, tile * run) as first:
        write_tile(first, tile)
    if vectors > whole:
        write_tile(emit.value(whole * run), vectors - whole)


def _with_targets_as_columns(step: Sum) -> Sum | None:
    """The same sum, on a grid with one column for each target cell, if it has such a grid."""
    indices = [operand.index for operand in (step.target, *step.code.operands.values())]
    if step.grid.count is not None or not step.grid.columns:
        return None
    if not all(isinstance(index, Affine) for index in indices):
        return None
    for candidate in (step, _transposed(step)):
        target = candidate.target.index
        assert isinstance(target, Affine)
        if target.per_row == 0 and (target.per_column == 1 or candidate.grid.columns == 1):
            return candidate
    return None


def _transposed(step: Sum) -> Sum:
    def turn(operand: Operand) -> Operand:
        index = operand.index
        assert isinstance(index, Affine)
        return Operand(operand.array, Affine(index.start, index.per_column, index.per_row))

    operands = {name: turn(operand) for name, operand in step.code.operands.items()}
    return replace(
        step,
        grid=Grid(step.grid.columns, step.grid.rows),
        code=replace(step.code, operands=operands),
        target=turn(step.target),
    )


def _vector_length(grid: Grid, memory: Memory) -> int:
    return 1 if grid.count is None and grid.columns == 1 else memory.layout.cells


def is_parallel(code: Code) -> bool:
    """Whether neighbouring elements write neighbouring places, and read none of each other's."""
    return all(
        isinstance(output.index, Appended)
        or (
            isinstance(output.index, Affine)
            and output.index.per_column == 1
            and all(
                other == output for other in code.operands.values() if other.array == output.array
            )
        )
        for output in code.outputs(code.each)
    )
