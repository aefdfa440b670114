"""Translate Brian2's abstract statements, for one element or one vector of elements."""

import ast
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

from fearsim.engine import functions, noise
from fearsim.engine.memory import Memory, Position
from fearsim.engine.program import (
    LEVEL,
    Affine,
    Appended,
    Binomial,
    Code,
    Cursor,
    Function,
    Grid,
    Listed,
    Operand,
    Statement,
    Table,
)
from fearsim.engine.values import Local, Value

Key = Callable[[], Value]  # called only where a random number is drawn

_OPERATORS: dict[type, Callable[..., Value]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: functions.multiply,
    ast.Div: operator.truediv,
    ast.FloorDiv: functions.floor_divide,
    ast.Mod: functions.modulo,
    ast.Pow: functions.power,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: Value.equals,
    ast.NotEq: Value.differs,
    ast.And: operator.and_,
    ast.Or: operator.or_,
    ast.Not: operator.invert,
    ast.USub: operator.neg,
    ast.UAdd: lambda value: value,
}


@dataclass(frozen=True)
class Element:
    """A place in a step's grid: `run` adjacent columns, of which only those in `only` exist."""

    grid: Grid
    row: Value
    column: Value
    columns: Value
    run: int = 1
    only: Value | None = None

    @property
    def number(self) -> Value:
        return self.row * self.columns + self.column


class Scope:
    """The names of one element. As in Brian2, variables are read once, and written last."""

    def __init__(
        self, memory: Memory, code: Code, element: Element, key: Key, known: dict[str, Value]
    ) -> None:
        self.memory = memory
        self.emit = memory.emit
        self.code = code
        self.element = element
        self.known = dict(known)
        self._key = key
        self._draws = 0

    def run(self, statements: tuple[Statement, ...]) -> None:
        for statement in statements:
            result = self._evaluate(statement.result)
            self.known[statement.target] = result.to(statement.kind or result.kind)
        for name in dict.fromkeys(statement.target for statement in statements):
            if operand := self.code.operands.get(name):
                self.store(operand, self.known[name])

    def __getitem__(self, name: str) -> Value:
        if name not in self.known:
            self.known[name] = self.load(self.code.operands[name])
        return self.known[name]

    def load(self, operand: Operand) -> Value:
        run, index, get = self.element.run, operand.index, self.memory.get
        if not isinstance(index, Listed) or index.levels is None or run == 1:
            return self.memory.load(operand.array, self._position(operand))
        start = self.element.number >> LEVEL.bit_length() - 1
        level, *others = (get(index.levels, start + k) for k in range(-(-run // LEVEL)))
        value = Local(get(operand.array, level.at_least(0)).widen(run))
        with self.emit.when(reduce(operator.or_, map(level.differs, others), level < 0), False):
            value.value = self.memory.load(operand.array, self._position(operand))
        return value.value

    def store(self, operand: Operand, value: Value) -> None:
        only = None if self._overruns_into_spares(operand) else self.element.only
        self.memory.store(operand.array, self._position(operand), value, only)

    def _overruns_into_spares(self, operand: Operand) -> bool:
        size, columns = (
            self.memory.layout.program.sizes.get(operand.array),
            self.element.grid.columns,
        )
        return size is not None and operand.index == Affine(size - columns, per_column=1)

    def _position(self, operand: Operand) -> Position:
        element = self.element
        match operand.index:
            case Affine(start, per_row, per_column):
                first = element.row * per_row + start
                if per_column in (0, 1) or element.run == 1:
                    run = element.run if per_column else 1
                    return Position(first + element.column * per_column, run)
                columns = (element.column + self.emit.ramp(element.run)).at_most(
                    element.columns - 1
                )
                return Position(first + columns * per_column)
            case Listed(positions, _):
                return Position(self.memory.load(positions, Position(element.number, element.run)))
            case Appended(rows):
                filled = self.memory.get(rows).lanes()[0] * element.columns
                return Position(filled + element.column, element.run)
            case Cursor(counter):
                return Position(self.memory.get(counter))

    def _evaluate(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(value=int() | float() as number):
                return self.emit.value(number if abs(number) < 2**63 else float(number))
            case ast.Name(id=name):
                return self[name]
            case ast.BinOp(left, ast.Pow(), right) if (exponent := _literal(right)) is not None:
                return functions.literal_power(self._evaluate(left), exponent)
            case ast.BinOp(left, op, right):
                return _OPERATORS[type(op)](self._evaluate(left), self._evaluate(right))
            case ast.Compare(left, [comparison], [right]):
                return _OPERATORS[type(comparison)](self._evaluate(left), self._evaluate(right))
            case ast.UnaryOp(unary, operand):
                return _OPERATORS[type(unary)](self._evaluate(operand))
            case ast.BoolOp(logical, parts):
                return reduce(
                    _OPERATORS[type(logical)], (self._evaluate(x).to("bool") for x in parts)
                )
            case ast.IfExp(test, body, otherwise):
                return self._evaluate(test).select(self._evaluate(body), self._evaluate(otherwise))
            case ast.Call(ast.Name(id=name), arguments):
                return self._call(self.code.functions[name], *map(self._evaluate, arguments))
        raise AssertionError(f"Brian2 does not allow {ast.unparse(node)}")

    def _call(self, function: Function, *arguments: Value) -> Value:
        if isinstance(function, Table):
            return self._look_up(function, *arguments)
        if isinstance(function, str) and function in functions.FUNCTIONS:
            return functions.FUNCTIONS[function](*arguments)
        self._draws += 1
        element, stream = self.element, noise.derive(self._key(), self._draws)
        bits = noise.derive(stream, element.number, element.run)
        if isinstance(function, Binomial):
            law = partial(self.memory.get, function.law)
            if function.normal:
                return law(0) + law(1) * noise.normal(bits)
            even_start = element.number + element.row * (element.columns & 1)
            return noise.tabulated(noise.coarse_uniform(stream, even_start, element.run), law)
        return noise.DISTRIBUTIONS[function](bits, *arguments)

    def _look_up(self, table: Table, time: Value, column: Value | None = None) -> Value:
        get = self.memory.get
        quanta = self.emit.intrinsic("rint", time / get(table.timing, 0))
        row = (quanta * get(table.timing, 1)).at_most(2.0**62).to("int")
        row = row.at_least(0).at_most(get(table.shape, 0) - 1)
        if column is None:
            return get(table.values, row)
        columns, column = get(table.shape, 1), column.to("int")
        exists = (column >= 0) & (column < columns)
        return exists.select(get(table.values, row * columns + exists.select(column, 0)), math.nan)


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except ValueError:
        return None
