"""An axis of trials, with the phases shaded and named."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from fearsim.analysis.figures import style

_MOST_PHASES_MARKED = 24
_NARROWEST_PHASE = 0.55  # inches, so that a test of one trial can be seen and named


def phase_axis(
    axes: Any, blocks: NDArray[Any], titles: Sequence[str], length: int, numbered: bool = True
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Lay out trials that lie in these `blocks`. Return each one's place, and the room it has.

    The axis is long enough for `length` trials, so that panels of unequal groups match. Ticks
    are most of a panel's cost, so one that stands over its like need not be `numbered`.
    """
    _, firsts, sizes = np.unique(blocks, return_index=True, return_counts=True)
    inches = style.width(axes)
    narrowest = length * min(_NARROWEST_PHASE / inches, 0.6 / len(sizes))
    room = np.repeat(np.maximum(1, narrowest / sizes), sizes)
    edges = np.append(0, np.cumsum(room))
    end = edges[-1] + length - len(blocks)
    places = edges[:-1] + room / 2
    locator = MaxNLocator(
        int(inches * 1.2) + 2, integer=True, steps=[1, 2, 4, 5, 10], min_n_ticks=1
    )
    ticks = [int(tick) for tick in locator.tick_values(0, length) if 0 < tick <= len(blocks)]
    ticks = ticks if numbered else []
    axes.set_xticks([places[tick - 1] for tick in ticks], list(map(str, ticks)))
    axes.set_xlim(0, end)
    if len(sizes) <= _MOST_PHASES_MARKED:
        for at, (first, size) in enumerate(zip(firsts, sizes, strict=True)):
            left, right = edges[first], edges[first + size]
            if at % 2:
                axes.axvspan(left, right, color=style.FAINT, lw=0, zorder=0)
            letters = int((right - left) / end * inches / 0.052)
            if titles[first] and letters >= min(len(titles[first]), 3):
                look = {"ha": "center", "va": "bottom", "size": 7, "color": style.GREY}
                title = style.shorten(titles[first], letters)
                axes.text(
                    (left + right) / 2, 1.02, title, transform=axes.get_xaxis_transform(), **look
                )
    return places, room
