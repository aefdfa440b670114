"""How the kernel reaches its arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir

from fearsim.engine.layout import Layout
from fearsim.engine.program import Slot
from fearsim.engine.values import TYPES, Emitter, Number, Value, shaped

POINTER = ir.PointerType()


@dataclass(frozen=True)
class Position:
    """`run` elements from `first` on; or, if `first` is a vector, one element for each lane."""

    first: Value
    run: int = 1


class Memory:
    """Loads and stores, in a function whose first argument is the address of a block."""

    def __init__(self, emit: Emitter, layout: Layout) -> None:
        self.emit = emit
        self.layout = layout
        self.block = emit.builder.function.args[0]
        self._bases: dict[Slot, Any] = {}

    def get(self, slot: Slot, index: Number = 0) -> Value:
        return self.load(slot, Position(self.emit.value(index)))

    def set(self, slot: Slot, value: Number, index: Number = 0) -> None:
        self.store(slot, Position(self.emit.value(index)), self.emit.value(value))

    def load(self, slot: Slot, position: Position) -> Value:
        copies = self.layout.copies(slot)
        if position.first.width == 1:
            return self._read(slot, position.first * copies, copies * position.run)
        offsets = position.first * copies + self.emit.ramp(copies)
        return self.emit.vector([self._read(slot, offset, 1) for offset in offsets.lanes()])

    def store(
        self, slot: Slot, position: Position, value: Value, only: Value | None = None
    ) -> None:
        """Write to adjacent elements, in the lanes where `only` holds."""
        builder, dtype = self.emit.builder, self.layout.program.dtypes[slot]
        copies = self.layout.copies(slot)
        value = value.to("float" if dtype.kind == "f" else "bool" if dtype.kind == "b" else "int")
        if only is not None:
            value = only.select(value, self.load(slot, position))
        width = copies * position.run
        narrow = {"f": builder.fptrunc, "b": builder.zext}.get(dtype.kind, builder.trunc)
        raw = narrow(value.widen(width).raw, shaped(_stored_type(dtype), width))
        address = self._address(slot, position.first * copies)
        self._tag(builder.store(raw, address, align=dtype.itemsize), slot)

    def _read(self, slot: Slot, offset: Value, width: int) -> Value:
        builder, dtype = self.emit.builder, self.layout.program.dtypes[slot]
        stored = shaped(_stored_type(dtype), width)
        raw = builder.load(self._address(slot, offset), typ=stored, align=dtype.itemsize)
        self._tag(raw, slot)
        if dtype.kind == "f":
            return Value(self.emit, builder.fpext(raw, shaped(TYPES["float"], width)))
        if dtype.kind == "b":
            return Value(self.emit, builder.icmp_unsigned("!=", raw, stored(None)))
        extend = builder.sext if dtype.kind == "i" else builder.zext
        return Value(self.emit, extend(raw, shaped(TYPES["int"], width)))

    def _address(self, slot: Slot, offset: Value) -> Any:
        builder = self.emit.builder
        if slot not in self._bases:
            with builder.goto_entry_block():
                start = TYPES["int"](self.layout.offsets[slot])
                place = builder.gep(self.block, [start], inbounds=True, source_etype=ir.IntType(8))
                placed = slot in self.layout.placed
                self._bases[slot] = place if placed else builder.load(place, typ=POINTER)
        element = _stored_type(self.layout.program.dtypes[slot])
        return builder.gep(self._bases[slot], [offset.raw], inbounds=True, source_etype=element)

    def _tag(self, access: Any, slot: Slot) -> None:
        """Give each array its own type for alias analysis: LLVM then knows that none overlap."""
        module, zero = self.emit.builder.module, TYPES["int"](0)
        own_type = module.add_metadata([f"array{slot}", module.add_metadata(["arrays"]), zero])
        access.set_metadata("tbaa", module.add_metadata([own_type, own_type, zero]))


def _stored_type(dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "f":
        return {2: ir.HalfType, 4: ir.FloatType, 8: ir.DoubleType}[dtype.itemsize]()
    return ir.IntType(8 * dtype.itemsize)
