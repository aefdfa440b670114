"""A kernel with the memory that it runs on, for some blocks of subjects."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fearsim.engine.capacity import require_memory
from fearsim.engine.compiler import kernel_for
from fearsim.engine.layout import CACHE_LINE, Layout
from fearsim.engine.program import Buffer, Deliver, DivergenceError, Slot
from fearsim.threads import stop_if_abandoned

_ELEMENTS_BETWEEN_INTERRUPTS = 2 * 10**8
_LEAST_BORROWED = 4096  # elements
_LEAST_GROWN_BYTES = 2**23  # untouched pages cost nothing, whereas copying does
_NO_TAPS = np.zeros(1, np.int64)


class Machine:
    """`arrays[slot]` has shape (blocks, elements, subjects); 1 on an axis where it is shared.

    Each of the `initial` arrays is a list of elements, or broadcasts to that shape.
    """

    def __init__(self, layout: Layout, initial: Sequence[NDArray[Any]], blocks: int = 1) -> None:
        program = layout.program
        self.layout, self.program, self.blocks = layout, program, blocks
        self._initial = [array[:, None] if array.ndim == 1 else array for array in initial]
        self.arrays: list[NDArray[Any]] = [*self._initial]
        recorded = {
            slot for each in program.recordings.values() for slot, _ in each.columns.values()
        }
        pointed = [slot for slot in range(len(initial)) if slot not in layout.placed]
        sizes = {
            slot: layout.bytes(slot, self._initial[slot].shape[-2])
            for slot in pointed
            if not self._is_borrowed(slot)
        }
        # A block's own arrays lie together, so that they share the processor's cache well.
        own = {slot: layout.offsets[slot] for slot in layout.placed}
        shared: dict[Slot, int] = {}
        ends = [0, layout.offsets[None]]
        for slot, size in sizes.items():
            is_own = slot in layout.per_subject
            (own if is_own else shared)[slot] = ends[is_own]
            ends[is_own] += size
        # Recordings count twice, since they are copied out at the end.
        require_memory(ends[0] + blocks * ends[1] + sum(sizes[x] for x in recorded), "This run")

        self._kernel = kernel_for(layout)
        self._memory = self._allocate(own, blocks, ends[1])
        self._allocate(shared, 1, ends[0])
        for slot in (own.keys() | shared.keys()) - recorded:  # whose pages are best left untouched
            self.arrays[slot][...] = self._initial[slot]
        for slot in pointed:
            if slot not in sizes:
                self.arrays[slot] = self._initial[slot][None]
            self._point_to(slot)

        work = sum(max(step.grid.rows * step.grid.columns, 1) for step in program.steps)
        work += sum(int(initial[s.grid.count].max()) for s in program.steps if s.grid.count)
        pathways = (step for step in program.steps if isinstance(step, Deliver))
        work += sum(len(initial[step.queue.order]) // 16 for step in pathways)
        self._ticks_per_call = _ELEMENTS_BETWEEN_INTERRUPTS // (work + 1) + 1

    def run(self, block: int = 0, taps: NDArray[np.int64] = _NO_TAPS) -> None:
        """Run a block to its clocks' end, coming back to Python often enough for Ctrl-C."""
        start = self._memory[block].ctypes.data
        while self._kernel(start, taps.ctypes.data, self._ticks_per_call):
            stop_if_abandoned()
            for buffer in self.program.buffers:
                self._make_room(buffer)

    def addresses(self, slot: Slot) -> NDArray[np.int64]:
        """Of an array, for each block."""
        array = self.arrays[slot]
        return array.ctypes.data + np.arange(len(array)) * array.strides[0]

    def _is_borrowed(self, slot: Slot) -> bool:
        """Long arrays that are only read, an element at a time, stay where they are."""
        array, program = self._initial[slot], self.program
        return (
            self.layout.subjects == 1
            and array.size >= _LEAST_BORROWED
            and array.flags.c_contiguous
            and slot not in program.written
            and slot not in program.vectorised
        )

    def _allocate(self, offsets: Mapping[Slot, int], owners: int, size: int) -> NDArray[np.uint8]:
        buffer = np.zeros(owners * size + CACHE_LINE, np.uint8)
        memory = buffer[-buffer.ctypes.data % CACHE_LINE :][: owners * size]
        for slot, offset in offsets.items():
            dtype, copies = self.program.dtypes[slot], self.layout.copies(slot)
            shape = owners, self._initial[slot].shape[-2], copies
            strides = size, copies * dtype.itemsize, dtype.itemsize
            self.arrays[slot] = np.ndarray(shape, dtype, memory, offset, strides)
        return memory.reshape(owners, size)

    def _point_to(self, slot: Slot) -> None:
        self._memory.view(np.int64)[:, self.layout.offsets[slot] // 8] = self.addresses(slot)

    def _make_room(self, buffer: Buffer) -> None:
        used, capacity, margin = (
            int(self.arrays[slot][0, 0, 0])
            for slot in (buffer.used, buffer.capacity, buffer.margin)
        )
        if used + margin <= capacity:
            return
        size = sum(self.arrays[slot].nbytes for slot in buffer.arrays)
        growth = max(-(-2 * (used + margin) // capacity), _LEAST_GROWN_BYTES // max(size, 1))
        require_memory(growth * size, "Holding what this run has recorded and queued so far")
        for slot in buffer.arrays:
            old = self.arrays[slot][0]
            new = np.zeros((growth * len(old) + self.layout.widest, old.shape[1]), old.dtype)
            new[: len(old)] = old
            self.arrays[slot] = new[None, : growth * len(old)]
            self._point_to(slot)
        self.arrays[buffer.capacity] *= growth

    def require_finite(self) -> None:
        """An infinity that was there from the start is meant; any other, or a NaN, is a fault."""
        written = self.program.written
        for name, slot in self.program.names.items():
            final = self.arrays[slot]
            if slot in written and not np.isfinite(final).all():
                intended = np.isinf(self._initial[slot]) & np.isinf(final)
                if not (np.isfinite(final) | intended).all():
                    raise DivergenceError(name)
