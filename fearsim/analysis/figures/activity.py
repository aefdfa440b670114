"""A circuit's inner life: activity and weights across the phases, and activity within a trial."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import NDArray

from fearsim.analysis.figures import style
from fearsim.analysis.figures.phases import phase_axis
from fearsim.analysis.figures.recordings import MOST_TRACES, Recordings, plain_name
from fearsim.analysis.summaries import half_interval, phase_blocks

_MOST_SUBJECTS_BY_STEP = 256  # from each group: enough for a smooth mean
_MOST_KINDS = 8
_BINS = 240


def draw_by_trial(own: Recordings, figure: Figure) -> None:
    """Each recorded population's mean activity on each trial."""
    _across_phases(own, figure, own.activity, "mean activity, by trial")


def draw_weights(own: Recordings, figure: Figure) -> None:
    """Each recorded projection's mean weight on each trial, over some single weights."""
    _across_phases(own, figure, own.weights, "mean weight, and one subject's most changed weights")


def draw_around_cue(own: Recordings, figure: Figure) -> None:
    """Activity through the first and the last trial of each phase, for its commonest cue."""
    names = [name for name in own.by_step if "_to_" not in name][:MOST_TRACES] or own.by_step
    groups, key = list(own.groups()), {}
    grid = style.panels(
        figure,
        len(names),
        len(groups),
        (max(2.0, 5 / len(groups)), 0.85),
        top=1.15,
        gaps=(0.5, 0.3),
    )
    means = {name: own.unit_means(name) for name in names}
    colours: dict[str, str] = {}
    for (group, trials), column in zip(groups, grid.T, strict=True):
        for phase, given in list(trials.groupby("phase", observed=True, sort=False))[:_MOST_KINDS]:
            cued = given[given["cue"] == given["cue"].mode()[0]].groupby("row")
            colour = colours.setdefault(
                str(phase), style.PALETTE[len(colours) % len(style.PALETTE)]
            )
            ends = {"first": cued.head(1), "last": cued.tail(1)}
            for end, chosen in ends.items() if cued.size().max() > 1 else [("", cued.head(1))]:
                label = f"{style.shorten(phase, 16)}, {end}".strip(", ")
                look = {"color": colour, "ls": "--" if end == "first" else "-", "lw": 1.1}
                times, courses = _time_courses(own, chosen, list(means.values()))
                for axes, course in zip(column, courses, strict=True):
                    [key[label]] = axes.plot(times, course, label=label, **look)
        column[0].set_title(group, weight="bold")
    _finish_time_axes(grid, [plain_name(name) for name in names])
    style.heading(figure, own.title("activity around the cue"), key.values(), 4)


def draw_dopamine(own: Recordings, figure: Figure) -> None:
    """VTA activity at the first and last shock, and at the first and last omission of it."""
    groups, vta = list(own.groups()), own.unit_means("vta_by_step")
    grid = style.panels(
        figure, 2, len(groups), (max(2.0, 5 / len(groups)), 1.2), top=0.85, gaps=(0.5, 0.3)
    )
    looks: dict[str, style.Look] = {
        "first": {"color": own.colour},
        "last": {"color": style.GREY, "ls": "--"},
    }
    for (group, trials), column in zip(groups, grid.T, strict=True):
        trials = trials[~trials["probe"]]
        shocked = trials["us"] > 0
        # An omission is a trial without a shock, on a cue that has had one.
        feared = shocked.groupby([trials["row"], trials["cue"]], observed=True).cummax()
        for axes, given in zip(column, (trials[shocked], trials[feared & ~shocked]), strict=True):
            if given.empty:
                style.leave_empty(axes, "none")
                continue
            by_subject = given.groupby("row")
            for chosen, look in zip(
                (by_subject.head(1), by_subject.tail(1)), looks.values(), strict=True
            ):
                times, [course] = _time_courses(own, chosen, [vta])
                axes.plot(times, course, **look)
        column[0].set_title(group, weight="bold")
    _finish_time_axes(grid, ["vta, shock given", "vta, shock omitted"])
    key = [Line2D([], [], label=f"{end} such trial", **look) for end, look in looks.items()]
    style.heading(figure, own.title("dopamine at the shock and at its omission"), key)


def _across_phases(own: Recordings, figure: Figure, names: list[str], what: str) -> None:
    groups = list(own.groups())
    width = max(2.2, 5.5 / len(groups))
    grid = style.panels(
        figure, len(names), len(groups), (width, 1.0), left=0.8, top=0.8, gaps=(0.25, 0.2)
    )
    for name, row in zip(names, grid, strict=True):
        means = own.unit_means(name)
        for (_, trials), axes in zip(groups, row, strict=True):
            rows, length = trials["row"].unique(), trials["trial"].max()
            given = pd.DataFrame(means[rows, :length])
            half = half_interval(given.std(), given.count())
            longest = trials[trials["row"] == trials["row"].iloc[trials["trial"].argmax()]]
            titles = longest["phase"].tolist() if name == names[0] else [""] * length
            x, _ = phase_axis(
                axes, phase_blocks(longest, ["group"]), titles, length, name == names[-1]
            )
            mean = given.mean().to_numpy()
            if name in own.weights:
                axes.plot(
                    x, _most_changed(own.values(name)[rows[0], :length]), color=style.GREY, lw=0.4
                )
            axes.fill_between(x, mean - half, mean + half, color=own.colour, alpha=0.22, lw=0)
            axes.plot(x, mean, color=own.colour, marker="o", ms=2 * (length <= 60), mew=0)
        _share_heights(row, plain_name(name))
    for (group, _), top, bottom in zip(groups, grid[0], grid[-1], strict=True):
        top.set_title(group, weight="bold", pad=13)
        bottom.set_xlabel("trial")
    style.heading(figure, own.title(what))


def _most_changed(weights: NDArray[Any]) -> NDArray[Any]:
    flat = weights.reshape(len(weights), -1)
    return flat[:, np.argsort(np.nan_to_num(np.fmax.reduce(flat) - np.fmin.reduce(flat)))[-8:]]


def _time_courses(
    own: Recordings, trials: pd.DataFrame, traces: list[NDArray[Any]]
) -> tuple[NDArray[Any], list[NDArray[Any]]]:
    """Mean traces through one trial of each subject, on an even grid, since steps may differ."""
    trials = trials[:_MOST_SUBJECTS_BY_STEP]
    rows = trials["row"].to_numpy()
    subject, step = np.nonzero(own.values("step_trial")[rows] == trials[["trial"]].to_numpy() - 1)
    cells = rows[subject], step
    if not len(step):
        return np.empty(0), [np.empty(0) for _ in traces]
    starts = own.values("step_time")[cells]
    ends = starts + own.values("step_span")[cells]
    # The gap between trials is long and dull: keep only a little of it.
    shortest = np.median(ends - starts)
    busy = (ends - starts <= 1.5 * shortest) & (starts >= 0)
    last = ends[busy].max() if busy.any() else ends.max()
    times = np.linspace(max(starts.min(), -0.25 * last), last, _BINS, endpoint=False)
    first_bin, past_bin = np.searchsorted(times + 1e-9, [starts, ends])

    def total(values: NDArray[Any]) -> NDArray[Any]:
        rises, falls = (np.bincount(at, values, _BINS + 1) for at in (first_bin, past_bin))
        return np.cumsum(rises - falls)[:_BINS]

    counts = total(np.ones(len(step)))
    counts[counts < 0.5] = np.nan
    return times, [total(np.nan_to_num(trace[cells])) / counts for trace in traces]


def _finish_time_axes(grid: Any, names: list[str]) -> None:
    for name, row in zip(names, grid, strict=True):
        _share_heights(row, name)
        for axes in row:
            axes.axvline(0, color=style.INK, lw=0.6, ls=":")
            axes.xaxis.set_major_locator(MaxNLocator(5))
    for axes in grid[-1]:
        axes.set_xlabel("seconds from the cue's onset")


def _share_heights(row: Any, name: str) -> None:
    lows, highs = zip(*(axes.get_ylim() for axes in row if axes.has_data()), (0, 1e-3), strict=True)
    for axes in row:
        axes.set_ylim(min(lows), max(highs))
        axes.yaxis.set_major_locator(MaxNLocator(3) if axes is row[0] else NullLocator())
    row[0].set_ylabel(name.replace(" at the ", "\n"))
