"""Learning curves: a row for each group and a column for each cue, with the phases marked."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from fearsim.analysis.figures import style
from fearsim.analysis.figures.phases import phase_axis
from fearsim.analysis.summaries import further_columns, learning_curves

if TYPE_CHECKING:
    from fearsim.results import Results

_MOST_ROWS, _MOST_COLUMNS = 12, 6
_MOST_TRIALS_DOTTED = 40


def draw(results: "Results", figure: Figure) -> None:
    """Each model's mean response on each presentation of each cue, with its 95% interval."""
    by = further_columns(results.run["by"])
    curves = learning_curves(results.trials, by)
    lengths = curves.groupby("cue", observed=True)["position"].max()
    # Cues that come once, as in a test of generalisation, share the last column.
    once = list(lengths.index[lengths == 1]) if (lengths == 1).sum() > 1 else []
    lengths = lengths.drop(once)
    rows = list(curves.groupby(["group", *(f"by_{name}" for name in by)], observed=True))
    left_out = [f"first {_MOST_ROWS} groups"] * (len(rows) > _MOST_ROWS)
    left_out += [f"{_MOST_COLUMNS} commonest cues"] * (len(lengths) > _MOST_COLUMNS)
    rows, lengths = (
        rows[:_MOST_ROWS],
        lengths[lengths.index.isin(lengths.nlargest(_MOST_COLUMNS).index)],
    )
    ratios = [*np.maximum(lengths, lengths.max() / 3), *[max([1, *lengths])] * bool(once)]

    looks = style.model_looks(results.traces)
    key = [Line2D([], [], label=style.shorten(k, 48), ms=3.5, **v) for k, v in looks.items()]
    key.append(Line2D([], [], label="shock", color=style.INK, marker="|", ls="none"))
    width = max(6.4, (3.0 if lengths.min() > 100 else 2.0) * len(ratios))
    key_columns = max(1, int(width / (0.5 + 0.062 * max(len(str(k.get_label())) for k in key))))
    size = width / len(ratios), 1.9 if len(rows) < 3 else 1.3
    top = 0.75 + 0.17 * -(-len(key) // key_columns)
    grid = style.panels(
        figure, len(rows), len(ratios), size, top=top, gaps=(0.22, 0.65), width_ratios=ratios
    )
    for (levels, row), axes_row in zip(rows, grid, strict=True):
        names = [str(levels[0])] * (len(results.trials["group"].cat.categories) > 1)
        names += [f"{name} {level}" for name, level in zip(by, levels[1:], strict=True)]
        for cue, axes in zip(lengths.index, axes_row, strict=False):
            _frame(axes, [*names, f"cue {cue}" if cue else "context alone"])
            names = []
            _draw_curves(axes, row[row["cue"] == cue], looks, lengths[cue])
        if once:
            _frame(axes_row[-1], [*names, "test, by cue"])
            tested = row["block"].isin(row.loc[row["cue"].isin(once), "block"])
            _draw_last_trials(axes_row[-1], row[tested], looks, results.run["tones"])
        axes_row[0].set(ylabel="response", yticks=[0, 0.5, 1])
    for axes in grid[-1, : len(lengths)]:
        axes.set_xlabel("presentation")
    title = f"{style.shorten(results.run['protocol']['name'], 50)}: mean and 95% interval"
    style.heading(figure, ", ".join([title, *left_out]), key, key_columns)


def _frame(axes: Any, names: list[str]) -> None:
    title = style.shorten(", ".join(names), int(style.width(axes) * 14))
    axes.set_title(title, loc="left", pad=13, weight="bold")
    axes.set(ylim=(-0.09, 1.03), yticks=[])


def _draw_curves(
    axes: Any, curves: pd.DataFrame, looks: dict[str, style.Look], length: int
) -> None:
    if curves.empty:
        style.leave_empty(axes, "not given")
        return
    # Every model has the same points, in the same order.
    design = curves[: len(curves) // len(looks)]
    scores = curves[["mean", "low", "high"]].to_numpy().reshape(len(looks), -1, 3)
    blocks = design["block"].to_numpy()
    x, room = phase_axis(axes, blocks, design["title"].tolist(), length)
    starts = np.flatnonzero(np.diff(blocks)) + 1
    alone = np.bincount(blocks + 1)[blocks + 1] == 1
    for at, (look, points) in enumerate(zip(looks.values(), scores, strict=True)):
        line = np.where(alone[:, None], np.nan, np.column_stack([x, points]))
        across, mean, low, high = np.insert(line, starts, np.nan, axis=0).T
        axes.fill_between(across, low, high, color=look["color"], alpha=0.22, lw=0)
        dots = 2.6 * (length <= _MOST_TRIALS_DOTTED)
        axes.plot(across, mean, **look, ms=dots, mew=0, lw=1.3 if length < 100 else 0.9)
        if alone.any():
            beside = np.minimum(room, length / 10) * 0.7 * ((at + 0.5) / len(looks) - 0.5)
            _draw_points(axes, (x + beside)[alone], points[alone], look, ls="none")
    shocked = design["shocked"].to_numpy()
    if shocked.any():
        axes.vlines(x[shocked > 0], -0.08, -0.035, style.INK, lw=0.9, alpha=shocked[shocked > 0])


def _draw_last_trials(
    axes: Any, curves: pd.DataFrame, looks: dict[str, style.Look], tones: dict[str, float]
) -> None:
    if curves.empty:
        style.leave_empty(axes, "not given")
        return
    last = curves.groupby(["model", "cue"], observed=True, sort=False).tail(1)
    cues = np.array(last["cue"].unique(), object)
    scores = last[["mean", "low", "high"]].to_numpy().reshape(len(looks), -1, 3)
    order = np.argsort([tones.get(cue, np.inf) for cue in cues], kind="stable")
    gradient = all(cue in tones for cue in cues)
    for look, points in zip(looks.values(), scores, strict=True):
        _draw_points(
            axes, np.arange(len(cues)), points[order], look, ls="-" if gradient else "none"
        )
    names = [
        f"{tones[c] / 1000:.2g}" if gradient else style.shorten(c or "none", 8) for c in cues[order]
    ]
    every = int(np.ceil((max(map(len, names)) + 1) * len(names) / (style.width(axes) * 16)))
    axes.set_xticks(range(0, len(names), every), names[::every], size=7)
    axes.set_xlabel("tone (kHz)" if gradient else "cue")
    axes.set_xlim(-0.5, len(cues) - 0.5)


def _draw_points(
    axes: Any, x: NDArray[Any], points: NDArray[Any], look: style.Look, ls: str
) -> None:
    mean, low, high = points.T
    axes.vlines(x, low, high, color=look["color"], lw=1)
    axes.plot(x, mean, **look, ms=4.5, mew=0, ls=ls, clip_on=False)
