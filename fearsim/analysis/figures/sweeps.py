"""A sweep's heat maps, its effects along each axis, and its sensitivity indices."""

from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator
from numpy.typing import NDArray

from fearsim.analysis.figures import style
from fearsim.analysis.sweeps.axes import Axis

if TYPE_CHECKING:
    from fearsim.analysis.sweeps.result import Sweep

_MOST_MEASURES, _MOST_MAPPED, _MOST_CURVES, _MOST_BARS = 4, 3, 5, 20
_MOST_LEVELS, _MOST_BINS, _MOST_TICKS, _MOST_NAMES = 200, 16, 5, 24


class Scale(NamedTuple):
    """An axis as even steps: its levels or, for a sample, bins."""

    axis: Axis
    steps: NDArray[np.intp]  # each point's
    size: int
    ticks: dict[float, str]

    def mark(self, side: Any) -> None:
        look: style.Look = {"size": 7}
        if side.axis_name == "x" and not self.axis.numeric:
            look |= {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
        side.set_ticks(list(self.ticks), self.ticks.values(), **look)
        side.set_label_text(style.shorten(self.axis.name, 28))


def drawings(sweep: "Sweep") -> dict[str, style.Drawing]:
    """A heat map for each model that has two axes or more, and then the figures of all models."""
    found: dict[str, style.Drawing] = {
        f"map-{label}": partial(draw_map, sweep, label)
        for label in sweep.run["models"]
        if len(_by_influence(sweep, label)) > 1
    }
    found["effects"] = partial(draw_effects, sweep)
    if len(sweep.axes) > 1:
        found["sensitivity"] = partial(draw_sensitivity, sweep)
    return found


def draw_map(sweep: "Sweep", label: str, figure: Figure) -> None:
    """A panel for each measure and each pair of the model's most influential axes."""
    scales = [_scale(sweep, axis) for axis in _leading(sweep, _MOST_MAPPED, label)]
    pairs, measures = list(combinations(scales, 2)), sweep.measures[:_MOST_MEASURES]
    room = 0.45 * any(not scale.axis.numeric for scale in scales)
    size = max(1.9, 3.4 / len(pairs)), 1.7 if len(pairs) > 1 else 2.1
    gaps = 0.75 + room, 0.75 + room
    grid = _panels(figure, len(measures), len(pairs), size, room, gaps=gaps, top=0.65, right=0.8)
    rows = sweep.table[sweep.table["model"] == label]
    for row, measure in zip(grid, measures, strict=True):
        maps = [
            _means(y.steps * x.size + x.steps, rows[measure], y.size * x.size).reshape(-1, x.size)
            for x, y in pairs
        ]
        known = np.concatenate([each[np.isfinite(each)] for each in maps])
        low, high = (known.min(), known.max()) if known.size else (0, 1)
        colours: style.Look = {"cmap": "viridis", "vmin": low, "vmax": max(high, low + 1e-3)}
        if low < -1e-9 < 1e-9 < high:
            colours = {"cmap": "RdBu_r", "vmin": -max(high, -low), "vmax": max(high, -low)}
        for axes, (x, y), values in zip(row, pairs, maps, strict=True):
            image = axes.imshow(
                values, origin="lower", aspect="auto", interpolation="none", **colours
            )
            x.mark(axes.xaxis)
            y.mark(axes.yaxis)
        place = row[-1].inset_axes([1 + 0.1 / size[0], 0, 0.1 / size[0], 1])
        figure.colorbar(image, place, format="%.3g").ax.tick_params(labelsize=7)
        row[0].set_title(style.shorten(measure, 48), loc="left", weight="bold")
    style.heading(figure, _title(sweep, style.shorten(label, 28), _MOST_MAPPED, label))


def draw_effects(sweep: "Sweep", figure: Figure) -> None:
    """Each measure along each axis, with a line for each model."""
    scales = [_scale(sweep, axis) for axis in _leading(sweep, _MOST_CURVES)]
    measures, looks = sweep.measures[:_MOST_MEASURES], style.model_looks(sweep.run["models"])
    size = max(1.8, 4.5 / len(scales)), 1.4 if len(measures) > 1 else 2
    room = 0.45 * any(not scale.axis.numeric for scale in scales)
    top = _top(looks)
    grid = _panels(figure, len(measures), len(scales), size, room, top=top, gaps=(0.25, 0.25))
    for row, measure in zip(grid, measures, strict=True):
        for axes, scale in zip(row, scales, strict=True):
            for at, label in enumerate(looks):
                if scale.axis not in _by_influence(sweep, label):
                    continue
                own = sweep.table[sweep.table["model"] == label]
                look = looks[label] | {"mew": 0}
                if scale.axis.numeric:
                    x = _means(scale.steps, own[scale.axis.name], scale.size)
                    look["ms"] = 3 * (scale.size <= 40)
                else:
                    x = np.arange(scale.size) + 0.4 * ((at + 0.5) / len(looks) - 0.5)
                    look |= {"ms": 5, "ls": "none"}
                axes.plot(x, _means(scale.steps, own[measure], scale.size), **look)
            if not scale.axis.numeric:
                axes.set(xlim=(-0.5, scale.size - 0.5), xticks=list(scale.ticks))
            elif scale.axis.log and min(scale.axis.levels) > 0:
                axes.set_xscale("log")
                # Matplotlib's own labels for powers of ten are maths, which is switched off.
                axes.xaxis.set(major_formatter="{x:g}", minor_locator=NullLocator())
                ends = min(scale.axis.levels), max(scale.axis.levels)
                axes.set_xticks([float(f"{v:.2g}") for v in np.geomspace(ends[0], ends[1], 3)])
            elif isinstance(scale.axis.levels[0], int):
                axes.locator_params("x", integer=True, nbins=5)
            axes.tick_params(labelbottom=measure == measures[-1])
            if axes is not row[0]:
                axes.sharey(row[0])
                axes.tick_params(labelleft=False)
        row[0].autoscale(axis="y")
        row[0].ticklabel_format(axis="y", useOffset=False)
        row[0].set_ylabel(style.shorten(measure, 24))
    for axes, scale in zip(grid[-1], scales, strict=True):
        axes.set_xlabel(style.shorten(scale.axis.name, 28))
        if not scale.axis.numeric:
            scale.mark(axes.xaxis)
    key = [Line2D([], [], label=style.shorten(k, 24), ms=3.5, **look) for k, look in looks.items()]
    style.heading(figure, _title(sweep, "Effects", _MOST_CURVES), key, 3)


def draw_sensitivity(sweep: "Sweep", figure: Figure) -> None:
    """A pale bar for each total index, and a solid one for the first-order index."""
    names = [axis.name for axis in _by_influence(sweep)[:_MOST_BARS]]
    measures, colours = sweep.measures[:_MOST_MEASURES], style.model_colours(sweep.run["models"])
    key = [Patch(color=colour, label=style.shorten(label, 24)) for label, colour in colours.items()]
    key += [
        Patch(color=style.GREY, alpha=a, label=k) for k, a in (("first order", 1), ("total", 0.35))
    ]
    size = max(1.8, 4 / len(measures)), len(names) * (0.1 + 0.11 * len(colours))
    [row] = style.panels(
        figure, 1, len(measures), size, left=1.4, top=_top(key) + 0.2, gaps=(0.3, 0)
    )
    thickness = 0.8 / len(colours)
    indices = sweep.sensitivity
    for axes, measure in zip(row, measures, strict=True):
        for at, (label, colour) in enumerate(colours.items()):
            own = indices[(indices["model"] == label) & (indices["measure"] == measure)]
            own = own.set_index("axis").reindex(names)
            y = np.arange(len(names)) - 0.4 + thickness * (at + 0.5)
            axes.barh(y, own["total"].fillna(0), thickness, color=colour, alpha=0.35)
            axes.barh(y, own["first"].fillna(0), thickness * 0.6, color=colour)
            if "total_low" in own:
                axes.hlines(y, own["total_low"], own["total_high"], style.INK, lw=0.6)
        axes.set(xlim=(0, 1.05), ylim=(len(names) - 0.5, -0.5), xticks=[0, 0.5, 1], yticks=[])
        axes.set_title(style.shorten(measure, 28), weight="bold")
        axes.set_xlabel("share of variance")
    row[0].set_yticks(range(len(names)), [style.shorten(name, 22) for name in names])
    style.heading(figure, _title(sweep, "Sensitivity", _MOST_BARS), key, 3)


def _panels(
    figure: Figure, rows: int, columns: int, size: tuple[float, float], room: float, **options: Any
) -> Any:
    """With more `room` on the left and below, for levels that have names."""
    return style.panels(figure, rows, columns, size, left=0.8 + room, bottom=0.55 + room, **options)


def _top(key: Any) -> float:
    return 0.5 + 0.17 * -(-len(key) // 3)


def _title(sweep: "Sweep", what: str, most: int, label: str | None = None) -> str:
    notes = [f"the {most} most influential axes"] * (len(_by_influence(sweep, label)) > most)
    notes += [f"first {_MOST_MEASURES} measures"] * (len(sweep.measures) > _MOST_MEASURES)
    return ", ".join([what, *notes])


def _by_influence(sweep: "Sweep", label: str | None = None) -> list[Axis]:
    """The axes that reach a model, or any model, by their greatest total index."""
    indices = sweep.sensitivity
    own = indices if label is None else indices[indices["model"] == label]
    totals = own.groupby("axis")["total"].max().fillna(0).to_dict()
    return sorted((a for a in sweep.axes if a.name in totals), key=lambda a: -totals[a.name])


def _leading(sweep: "Sweep", most: int, label: str | None = None) -> list[Axis]:
    chosen = _by_influence(sweep, label)[:most]
    return [axis for axis in sweep.axes if axis in chosen]


def _scale(sweep: "Sweep", axis: Axis) -> Scale:
    column = sweep.table[axis.name].iloc[: len(sweep.table) // len(sweep.run["models"])]
    levels = sorted(axis.levels) if axis.numeric else list(axis.levels)
    steps, count = pd.Index(levels).get_indexer(pd.Index(column)), len(levels)
    most = _MOST_TICKS if axis.numeric else _MOST_NAMES
    shown = range(0, count, max(1, -(-(count - 1) // (most - 1))))
    ticks: dict[float, str] = {
        at: f"{levels[at]:.3g}" if axis.numeric else style.shorten(levels[at], 14) for at in shown
    }
    bins = _MOST_LEVELS
    if axis.span and not (axis.span.whole and count <= _MOST_BINS):
        # About four independent points to a cell of a map.
        bins = int(np.clip(np.sqrt(sweep.run["sobol"] / 2), 2, _MOST_BINS))
        shares = np.linspace(0, 1, _MOST_TICKS)
        ticks = {s * count - 0.5: f"{v:.3g}" for s, v in zip(shares, axis.at(shares), strict=True)}
    if axis.numeric and count > bins:
        ticks = {(at + 0.5) * bins / count - 0.5: text for at, text in ticks.items()}
        steps, count = steps * bins // count, bins
    return Scale(axis, steps, count, ticks)


def _means(steps: NDArray[np.intp], values: "pd.Series[float]", count: int) -> NDArray[np.float64]:
    known = values.notna().to_numpy()
    numbers = np.bincount(steps[known], None, count)
    totals = np.bincount(steps[known], values.to_numpy()[known], count)
    return totals / np.where(numbers, numbers, np.nan)
