"""Runs code that is written for one subject on WIDTH subjects at once, one in each vector lane.

In compiled code an item of `Lanes` is a number for each subject. Arithmetic, `min`, `max` and
`math.sqrt`, `log` and `exp` act on each; a comparison gives ones and zeros; `any` looks at all.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fearsim.cache import source_digest
from fearsim.threads import in_blocks

WIDTH = 16
_CACHE_LINE = 64
Floats = NDArray[np.float64]


class Lanes:
    """An array whose last axis, of WIDTH subjects, is hidden from compiled code."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        self.items = values.view(f"V{values.itemsize * WIDTH}")[..., 0]

    @classmethod
    def zeros(cls, *shape: int) -> Self:
        """They start on a cache line: a vector that straddles two is slow to load."""
        size = math.prod(shape) * WIDTH
        memory = np.zeros(size + _CACHE_LINE // 8)
        start = -memory.ctypes.data % _CACHE_LINE // 8
        return cls(memory[start : start + size].reshape(*shape, WIDTH))

    @classmethod
    def pack(cls, rows: Floats) -> Self:
        """Blocks of subjects, from a row for each. Spare lanes repeat the last."""
        whose = np.minimum(np.arange(count_blocks(len(rows)) * WIDTH), len(rows) - 1)
        packed = cls.zeros(len(whose) // WIDTH, *rows.shape[1:])
        packed.values[:] = np.moveaxis(rows[whose.reshape(-1, WIDTH)], 1, -1)
        return packed

    def take(self, subjects: NDArray[np.integer]) -> Floats:
        """A new array with a row for each of these subjects."""
        return self.values[subjects // WIDTH, ..., subjects % WIDTH]

    def select(self, subjects: NDArray[np.intp]) -> Self:
        """These subjects, in new blocks. It is `pack(take(subjects))` in a fraction of the time."""
        chosen = self.zeros(count_blocks(len(subjects)), *self.values.shape[1:-1])
        source, target = (x.values.reshape(len(x.values), -1, WIDTH) for x in (self, chosen))
        call(_copy_lanes, source, subjects, target)
        return chosen

    @property
    def _numba_type_(self) -> Any:
        from fearsim.learning.active_inference.vectors import array_of_vectors

        return array_of_vectors(self.items.ndim)


@dataclass(frozen=True)
class _Constant:
    value: float

    @property
    def _numba_type_(self) -> Any:
        from fearsim.learning.active_inference.vectors import vector

        return vector


# Sums and products start from these, so that Numba types them once, as vectors.
ZERO: Any = _Constant(0.0)
ONE: Any = _Constant(1.0)


def _copy_lanes(source: Floats, subjects: NDArray[np.intp], target: Floats) -> None:
    for at in range(len(target) * WIDTH):
        block, lane = divmod(subjects[min(at, len(subjects) - 1)], WIDTH)
        for cell in range(source.shape[1]):
            target[at // WIDTH, cell, at % WIDTH] = source[block, cell, lane]


def count_blocks(subjects: int) -> int:
    return -(-subjects // WIDTH)


def distinct(*arrays: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """One subject of each kind, and each subject's kind, judged by its rows in these arrays."""
    rows = np.ascontiguousarray(np.hstack([each.reshape(len(each), -1) for each in arrays]))
    whole_rows = rows.view(f"V{rows[0].nbytes}")[:, 0]
    return np.unique(whole_rows, return_index=True, return_inverse=True)[1:]


def where(mask: Any, chosen: Any, other: Any) -> Any:
    """`chosen` where `mask` is 1 and `other` where it is 0. Both must be finite."""
    return mask * chosen + (1.0 - mask) * other


def call(function: Callable[..., None], *arguments: Any) -> None:
    """Run `function` as machine code. It always gets arguments of the same kinds."""
    if function not in _kernels:
        _kernels[function] = _load(function, arguments)
    if not _kernels[function].succeeds(list(_flatten(arguments))):
        raise RuntimeError(f"{function.__name__} failed.")


def in_batches(
    run: Callable[[slice], None],
    subjects: int,
    size: int,
    threads: int = 1,
    progress: Callable[[int], object] = int,
) -> None:
    """Run about `size` subjects at a time, so that working memory is bounded."""
    size = WIDTH * count_blocks(max(1, min(size, subjects // threads)))
    in_blocks(run, subjects, size, threads, progress)


_kernels: dict[Callable[..., None], Any] = {}


def _load(function: Callable[..., None], arguments: tuple[Any, ...]) -> Any:
    from fearsim.learning.runtime.kernel import load_kernel
    from fearsim.learning.runtime.layout import Layout

    # A layout's choices are part of the cache's key, which knows nothing of vectors or of tuples.
    kinds = [(each.dtype, each.ndim) for each in map(np.asarray, _flatten(arguments))]
    fields = [getattr(each, "_fields", ()) for each in arguments]
    vectors = source_digest("learning/active_inference/vectors.py")
    choices = {"vectors": vectors, "arguments": repr((kinds, fields))}
    return load_kernel(function, Layout(_NoAgent, (), {}, choices), arguments)  # type: ignore[arg-type]


class _NoAgent:
    name = "active-inference"


def _flatten(arguments: Iterable[Any]) -> Iterator[Any]:
    for argument in arguments:
        if isinstance(argument, tuple):
            yield from _flatten(argument)
        else:
            yield argument.items if isinstance(argument, Lanes) else argument
