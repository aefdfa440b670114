"""LLVM IR written as arithmetic. A Value is a scalar or a vector, and the two mix as in NumPy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from llvmlite import ir

from fearsim.engine.program import Kind

TYPES: dict[Kind, Any] = {"bool": ir.IntType(1), "int": ir.IntType(64), "float": ir.DoubleType()}
LANE = ir.IntType(32)

Number: TypeAlias = "Value | float"


def shaped(element: Any, width: int) -> Any:
    return element if width == 1 else ir.VectorType(element, width)


def _arithmetic(on_ints: str, on_floats: str | None, swap: bool = False) -> Callable[..., Value]:
    def method(self: Value, other: Number) -> Value:
        least: Kind = "float" if not on_ints else "int" if on_floats else "bool"
        left, right = self.emit.unify(*((other, self) if swap else (self, other)), least=least)
        name = on_floats if on_floats and left.kind == "float" else on_ints
        flags = ("contract",) if self.emit.contract and left.kind == "float" else ()
        return Value(self.emit, getattr(self.emit.builder, name)(left.raw, right.raw, flags=flags))

    return method


def _comparison(symbol: str) -> Callable[..., Value]:
    def method(self: Value, other: Number) -> Value:
        left, right = self.emit.unify(self, other, least="int")
        builder = self.emit.builder
        on_floats = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
        compare = on_floats if left.kind == "float" else builder.icmp_signed
        return Value(self.emit, compare(symbol, left.raw, right.raw))

    return method


class Value:
    """A bool, a 64-bit integer or a double. `>>` shifts zeros in."""

    def __init__(self, emit: Emitter, raw: Any) -> None:
        self.emit = emit
        self.raw = raw
        is_vector = isinstance(raw.type, ir.VectorType)
        self.width: int = raw.type.count if is_vector else 1
        bits = getattr(raw.type.element if is_vector else raw.type, "width", None)
        self.kind: Kind = "float" if bits is None else "bool" if bits == 1 else "int"

    __add__ = __radd__ = _arithmetic("add", "fadd")
    __mul__ = __rmul__ = _arithmetic("mul", "fmul")
    __sub__, __rsub__ = _arithmetic("sub", "fsub"), _arithmetic("sub", "fsub", swap=True)
    __truediv__, __rtruediv__ = _arithmetic("", "fdiv"), _arithmetic("", "fdiv", swap=True)
    __and__ = _arithmetic("and_", None)
    __or__ = _arithmetic("or_", None)
    __xor__ = _arithmetic("xor", None)
    __lshift__ = _arithmetic("shl", None)
    __rshift__ = _arithmetic("lshr", None)
    remainder = _arithmetic("srem", "frem")  # with the sign of the dividend, as in C
    quotient = _arithmetic("sdiv", "fdiv")  # of integers, rounded toward zero
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    equals, differs = _comparison("=="), _comparison("!=")

    def __neg__(self) -> Value:
        return (
            Value(self.emit, self.emit.builder.fneg(self.raw)) if self.kind == "float" else 0 - self
        )

    def __invert__(self) -> Value:
        return self.to("bool") ^ True

    def to(self, kind: Kind) -> Value:
        """Converted as in C."""
        if kind == self.kind:
            return self
        if kind == "float" and isinstance(self.raw, ir.Constant) and self.width == 1:
            return self.emit.value(float(self.raw.constant))
        if kind == "bool":
            return self.differs(0)
        if self.kind == "bool":
            return self.select(*((1.0, 0.0) if kind == "float" else (1, 0)))
        builder, target = self.emit.builder, shaped(TYPES[kind], self.width)
        if kind == "float":
            return Value(self.emit, builder.sitofp(self.raw, target))
        # Out of range, the conversion is undefined: `freeze` makes it merely arbitrary.
        converted = builder.fptosi(self.raw, target)
        frozen = _Freeze(builder.block, target, "freeze", [converted])
        builder._insert(frozen)
        return Value(self.emit, frozen)

    def bits_as(self, kind: Kind) -> Value:
        target = shaped(TYPES[kind], self.width)
        return Value(self.emit, self.emit.builder.bitcast(self.raw, target))

    def halves(self) -> Value:
        """Twice the lanes, with the low and the high 32 bits of each in turn, as signed numbers."""
        builder, width = self.emit.builder, 2 * self.width
        halves = builder.bitcast(self.raw, shaped(LANE, width))
        return Value(self.emit, builder.sext(halves, shaped(TYPES["int"], width)))

    def widen(self, width: int) -> Value:
        if self.width == width:
            return self
        if isinstance(self.raw, ir.Constant):
            return Value(self.emit, shaped(self.raw.type, width)([self.raw] * width))
        builder, empty = self.emit.builder, shaped(self.raw.type, width)(ir.Undefined)
        first = builder.insert_element(empty, self.raw, LANE(0))
        return Value(self.emit, builder.shuffle_vector(first, empty, shaped(LANE, width)(None)))

    def select(self, if_true: Number, if_false: Number) -> Value:
        yes, no = self.emit.unify(if_true, if_false, width=self.width)
        return Value(self.emit, self.emit.builder.select(self.raw, yes.raw, no.raw))

    def at_least(self, floor: Number) -> Value:
        """NaN stays NaN, here and in `at_most`."""
        return (self < floor).select(floor, self)

    def at_most(self, ceiling: Number) -> Value:
        return (self > ceiling).select(ceiling, self)

    def lane_bits(self) -> Value:
        """An integer whose kth bit is this bool's kth lane."""
        builder = self.emit.builder
        packed = builder.bitcast(self.raw, ir.IntType(self.width))
        return Value(self.emit, builder.zext(packed, TYPES["int"]))

    def lowest_bit(self) -> Value:
        """The position of the lowest bit that is set, or 64."""
        return Value(self.emit, self.emit.builder.cttz(self.raw, TYPES["bool"](False)))

    def bit_count(self) -> Value:
        return Value(self.emit, self.emit.builder.ctpop(self.raw))

    def any(self) -> Value:
        return self.to("bool").lane_bits().differs(0)

    def lanes(self) -> list[Value]:
        if self.width == 1:
            return [self]
        extract = self.emit.builder.extract_element
        return [Value(self.emit, extract(self.raw, LANE(lane))) for lane in range(self.width)]


class _Freeze(ir.Instruction):
    """An instruction that llvmlite has no method for."""


class Local:
    """A variable that a loop may change."""

    def __init__(self, initial: Value) -> None:
        self._emit = initial.emit
        self._like = initial
        builder = self._emit.builder
        with builder.goto_entry_block():
            self._address = builder.alloca(initial.raw.type)
        self.value = initial

    @property
    def value(self) -> Value:
        return Value(self._emit, self._emit.builder.load(self._address))

    @value.setter
    def value(self, value: Number) -> None:
        converted = self._emit.value(value).to(self._like.kind).widen(self._like.width)
        self._emit.builder.store(converted.raw, self._address)


class Emitter:
    """Writes the body of one function."""

    def __init__(self, function: Any) -> None:
        self.contract = False  # whether a product and a sum may become one instruction
        self.builder = ir.IRBuilder(function.append_basic_block())
        body = function.append_basic_block()
        self.builder.branch(body)
        self.builder.position_at_end(body)

    def value(self, number: Number) -> Value:
        if isinstance(number, Value):
            return number
        kind: Kind = (
            "bool" if isinstance(number, bool) else "int" if isinstance(number, int) else "float"
        )
        return Value(self, TYPES[kind](number))

    def unify(self, *numbers: Number, least: Kind = "bool", width: int = 1) -> list[Value]:
        """The numbers, all with the widest kind and width among them."""
        values = [self.value(number) for number in numbers]
        kind = max(least, *(value.kind for value in values), key=list(TYPES).index)
        width = max(width, *(value.width for value in values))
        return [value.to(kind).widen(width) for value in values]

    def vector(self, lanes: list[Value]) -> Value:
        if len(lanes) == 1:
            return lanes[0]
        raw = shaped(lanes[0].raw.type, len(lanes))(ir.Undefined)
        for position, lane in enumerate(lanes):
            raw = self.builder.insert_element(raw, lane.raw, LANE(position))
        return Value(self, raw)

    def ramp(self, width: int) -> Value:
        """0, 1, 2, ... across the lanes."""
        return self.vector([self.value(lane) for lane in range(width)])

    def call(self, name: str, returns: Any, *arguments: Any) -> Any:
        """Call an LLVM intrinsic or a function of the C library."""
        module = self.builder.module
        signature = ir.FunctionType(returns, [argument.type for argument in arguments])
        function = module.globals.get(name) or ir.Function(module, signature, name)
        return self.builder.call(function, arguments)

    def intrinsic(self, name: str, *arguments: Number) -> Value:
        """LLVM's own function of doubles, lane by lane."""
        raws = [value.raw for value in self.unify(*arguments, least="float")]
        lanes = f"v{raws[0].type.count}" if isinstance(raws[0].type, ir.VectorType) else ""
        return Value(self, self.call(f"llvm.{name}.{lanes}f64", raws[0].type, *raws))

    @contextmanager
    def when(self, condition: Value, likely: bool | None = None) -> Iterator[None]:
        with self.builder.if_then(condition.raw, likely):
            yield

    @contextmanager
    def repeat_while(self, condition: Callable[[], Value]) -> Iterator[None]:
        test, body, after = (self.builder.append_basic_block() for _ in range(3))
        self.builder.branch(test)
        self.builder.position_at_end(test)
        self.builder.cbranch(condition().raw, body, after)
        self.builder.position_at_end(body)
        yield
        self.builder.branch(test)
        self.builder.position_at_end(after)

    @contextmanager
    def count(self, start: Number, stop: Number, step: int = 1) -> Iterator[Value]:
        """As `for position in range(start, stop, step)`."""
        counter = Local(self.value(start))
        with self.repeat_while(lambda: counter.value < stop):
            position = counter.value
            yield position
            counter.value = position + step
