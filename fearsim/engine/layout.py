"""Where a kernel's arrays lie in memory."""

from dataclasses import dataclass
from functools import cached_property

from fearsim.engine.program import Program, Slot

CACHE_LINE = 64  # bytes
_ADDRESS = 8  # bytes


@dataclass(frozen=True)
class Layout:
    """Vectors run across `subjects` or across `cells`; the other of the two is 1.

    An array in `per_subject` holds each element once for every subject, side by side. The kernel
    is given one block of memory for each vector of subjects.
    """

    program: Program
    subjects: int
    cells: int
    per_subject: frozenset[Slot] = frozenset()

    @property
    def widest(self) -> int:
        """The most cells that one pass of a loop takes."""
        return 1 if self.cells == 1 else 4 * self.cells

    @cached_property
    def placed(self) -> frozenset[Slot]:
        """The arrays that lie in the block itself. Of any other, it holds the address."""
        return frozenset(
            slot
            for slot, size in self.program.sizes.items()
            if size == 1 or self.subjects == 1 or slot in self.per_subject
        )

    @cached_property
    def offsets(self) -> dict[Slot | None, int]:
        """Of each array, or of its address, in a block; under None, the block's end.

        Single numbers are packed together, so that small steps touch few lines of the cache.
        """
        sizes = dict.fromkeys(range(len(self.program.arrays)), _ADDRESS)
        for slot in self.placed:
            elements = self.program.sizes[slot]
            sizes[slot] = self.bytes(slot, elements) if elements > 1 else 8 * self.copies(slot)
        offsets: dict[Slot | None, int] = {}
        end = 0
        for slot in sorted(sizes, key=lambda slot: -min(sizes[slot], CACHE_LINE)):
            offsets[slot], end = end, end + sizes[slot]
        return offsets | {None: _whole_lines(end)}

    def copies(self, slot: Slot) -> int:
        return self.subjects if slot in self.per_subject else 1

    def bytes(self, slot: Slot, elements: int) -> int:
        """With `widest` spare elements, so that a loop's last vector may overrun."""
        itemsize = self.program.dtypes[slot].itemsize
        return _whole_lines((elements + self.widest) * self.copies(slot) * itemsize)


def _whole_lines(size: int) -> int:
    return -(-size // CACHE_LINE) * CACHE_LINE
