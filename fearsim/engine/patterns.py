"""Find the regular layout of a step's index arrays, so that the kernel need not read them."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from fearsim.engine.program import LEVEL, Affine

Positions = NDArray[np.integer]


def fit_affine(positions: Positions, rows: int) -> Affine | None:
    """The rule that gives `positions`, laid out in `rows`, if there is one."""
    if not positions.size:
        return Affine(per_column=1)
    grid = positions.reshape(rows, -1)
    start = int(grid[0, 0])
    per_row = int(grid[1, 0]) - start if rows > 1 else 0
    per_column = int(grid[0, 1]) - start if grid.shape[1] > 1 else 0
    regular = (np.diff(grid[:, 0]) == per_row).all() and (np.diff(grid) == per_column).all()
    return Affine(start, per_row, per_column) if regular else None


def by_source(sources: Positions) -> Positions | None:
    """The synapses, in a row for each source, if those are adjacent and have equally many."""
    degrees = np.bincount(sources - sources.min()) if sources.size else None
    if degrees is None or np.ptp(degrees):
        return None
    return np.argsort(sources, kind="stable").reshape(len(degrees), -1)


def find_levels(positions: Positions) -> Positions | None:
    """As `Listed.levels`. Pools of cells that each read one linked value have these."""
    stretches = np.pad(positions, (0, -len(positions) % LEVEL), "edge").reshape(-1, LEVEL)
    level = np.ptp(stretches, axis=1) == 0
    return np.where(level, stretches[:, 0], -1).astype(np.int32) if level.mean() > 0.5 else None


def count_rows(indices: Collection[Positions]) -> int:
    """The rows in which every index is affine: those of all-to-all wiring, or else one."""
    irregular = [positions for positions in indices if fit_affine(positions, 1) is None]
    if not irregular:
        return 1
    strides = np.diff(irregular[0])
    columns = int(np.argmax(strides != strides[0])) + 1
    rows, leftover = divmod(len(irregular[0]), columns)
    regular = not leftover and all(fit_affine(positions, rows) for positions in irregular)
    return rows if regular else 1
