"""A ranking of designs: the subjects that each needs, and where the best one parts the models."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from fearsim.analysis.comparing import power
from fearsim.analysis.figures import style, wiring
from fearsim.analysis.figures.phases import phase_axis
from fearsim.analysis.summaries import phase_blocks

if TYPE_CHECKING:
    from fearsim.analysis.comparing.ranking import Ranking

_MOST_DESIGNS, _MOST_GROUPS = 30, 6


def drawings(ranking: "Ranking") -> dict[str, style.Drawing]:
    own = {"designs": partial(_draw_ranks, ranking), "contrast": partial(_draw_contrast, ranking)}
    return {**own, **wiring.drawings(ranking.run)}


def _draw_ranks(ranking: "Ranking", figure: Figure) -> None:
    table = ranking.table.head(2 * _MOST_DESIGNS)
    names = [style.shorten(each, 60) for each in table["design"].iloc[::2]]
    left = 0.4 + 0.066 * max(map(len, names))
    size = 4.6, max(0.6, 0.26 * len(names))
    [[axes]] = style.panels(figure, 1, 1, size, left=left, right=0.5, top=0.65, bottom=0.65)
    finite = table["subjects"][np.isfinite(table["subjects"])]
    most = 1.5 * max([20, *finite]) if len(finite) else power.MOST
    key = []
    for side, (label, look) in enumerate(style.model_looks(ranking.run["models"]).items()):
        counts = table["subjects"].to_numpy()[side::2]
        down = np.arange(len(names)) + 0.24 * (side - 0.5)
        axes.plot(np.where(counts < np.inf, counts, np.nan), down, ls="none", ms=4.5, **look)
        beyond = np.where(counts < np.inf, np.nan, 2.5 * most)
        axes.plot(beyond, down, ls="none", ms=4.5, mfc="none", **look)
        key.append(Line2D([], [], label=f"if {style.shorten(label)} is true", ls="none", **look))
    axes.set(xscale="log", xlabel="subjects, in all groups")
    ticks = [t for t in LogLocator(subs=(1, 3)).tick_values(2, most) if 2 < t <= most]
    axes.set_xticks([*ticks, 2.5 * most], [*(f"{t:,.0f}" for t in ticks), "out of\nreach"])
    axes.tick_params(axis="x", which="minor", length=0)
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(2.4, 3.2 * most), ylim=(len(names) - 0.5, -0.5))
    axes.grid(color=style.FAINT)
    cut = f", best {_MOST_DESIGNS} designs" * (len(ranking.table) > len(table))
    style.heading(figure, f"Subjects for {ranking.run['power']:.0%} power{cut}", key)


def _draw_contrast(ranking: "Ranking", figure: Figure) -> None:
    looks, contests = style.model_looks(ranking.run["models"]), ranking.contests[:2]
    rows = min(len(contests[0].weights), _MOST_GROUPS)
    grid = style.panels(figure, rows, 2, (3.5, 1.3), top=1.0, gaps=(0.4, 0.7))
    for column, contest in zip(grid.T, contests, strict=True):
        trials = contest.trials()
        groups = trials.assign(block=phase_blocks(trials, ["group"])).groupby(
            "group", observed=True
        )
        for axes, (group, own) in zip(column, groups, strict=False):
            blocks, longest = own["block"].to_numpy(), int(trials["trial"].max())
            x, _ = phase_axis(axes, blocks, list(map(str, own["phase"])), longest)
            axes.vlines(x, own["response"], own["rival"], style.GREY, lw=0.6)
            for name, each in (("response", contest.truth), ("rival", contest.rival)):
                hollow = {"mfc": "white"} if name == "rival" else {}
                axes.plot(x, own[name], ls="none", ms=3, mew=0.7, **looks[each.label], **hollow)
            axes.vlines(x[own["us"] > 0], -0.08, -0.035, style.INK, lw=0.9)
            title = f"{style.shorten(contest.truth.label, 28)} true"
            title += f", {style.shorten(group, 20)}" * (groups.ngroups > 1)
            axes.set_title(title, loc="left", pad=13, weight="bold")
            axes.set(ylim=(-0.09, 1.03), yticks=[0, 0.5, 1])
        column[-1].set_xlabel("trial")
    for axes in grid[:, 0]:
        axes.set_ylabel("response")
    key = [Line2D([], [], label=style.shorten(k), ls="none", ms=4, **v) for k, v in looks.items()]
    key.append(Line2D([], [], label="hollow: the rival", ls="none"))
    style.heading(figure, f"{style.shorten(ranking.best, 70)}: what the rival misses", key)
