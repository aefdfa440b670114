"""The data against each model's prediction, the models' scores, and the estimates."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from fearsim.analysis.figures import style

if TYPE_CHECKING:
    from fearsim.analysis.fitting.fits import Fits

_MOST_GROUPS, _MOST_CUES = 4, 4
_DATA: style.Look = {"color": style.INK, "marker": "o", "ms": 2.5, "mew": 0, "ls": ""}


def drawings(fits: "Fits") -> dict[str, style.Drawing]:
    """Every figure of a fit, by name."""
    found: dict[str, style.Drawing] = {
        "predictions": partial(_means, fits),
        "examples": partial(_examples, fits),
    }
    if fits.selects:
        found["comparison"] = partial(_comparison, fits)
    for label, each in fits.estimates.items():
        if label in fits.sampled:
            found[f"population-{label}"] = partial(_population, fits, label)
        elif each.values and len(fits.targets) > 1:
            found[f"parameters-{label}"] = partial(_parameters, fits, label)
    return found


def _curves(fits: "Fits") -> tuple[pd.DataFrame, list[str]]:
    """Each observation's panel and place, with a column for each model; and the places' names."""
    data, seen = fits.data, fits.data.observations
    table, firsts = data.table, seen.trial[seen.starts[:-1]]
    curves = pd.DataFrame(
        {"group": table["group"].astype(str), "series": seen.series, "data": seen.values}
    )
    names: list[str] = []
    if len(seen.trial) > len(seen):  # means over trials: by phase, and then in order
        codes = data.cohort.phase.codes[seen.series, firsts]
        within = curves.groupby(["series", codes]).cumcount()
        places = curves.groupby([codes, within]).ngroup()
        curves = curves.assign(panel="", x=places + 1)
        names = list(table["phase"].astype(str).groupby(places).first())
    else:
        cues = pd.DataFrame(data.cohort.cue.codes).stack()
        counts = cues.groupby([cues.index.get_level_values(0), cues]).cumcount().to_numpy() + 1
        named = ("cue " + table["cue"].astype(str)).replace("cue ", "context")
        panel = named + np.where(seen.baseline, ", before it", "")
        place = counts.reshape(data.cohort.cue.codes.shape)[seen.series, firsts]
        curves = curves.assign(panel=panel, x=place)
    predicted = fits.predictions["predicted"].to_numpy().reshape(len(fits.estimates), -1)
    return curves.join(pd.DataFrame(predicted.T)), names


def _draw_curves(axes: Any, fits: "Fits", rows: pd.DataFrame, names: list[str]) -> None:
    by_place = rows.drop(columns=["group", "panel"]).groupby("x")
    means, error = by_place.mean(), by_place["data"].sem()
    axes.vlines(means.index, means["data"] - error, means["data"] + error, style.GREY, lw=0.5)
    axes.plot(means.index, means["data"], **_DATA)
    for at, colour in enumerate(style.model_colours(fits.estimates).values()):
        axes.plot(means.index, means[at], color=colour, marker="_" * (len(means) == 1))
    if fits.data.kind != "amplitude":
        axes.set_ylim(-0.03, 1.03)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    if names:
        starts = [at for at, name in enumerate(names) if not at or name != names[at - 1]][:12]
        labels = [style.shorten(names[at], 10) for at in starts]
        axes.set_xticks(np.add(starts, 1), labels, rotation=30, ha="right")


def _key(fits: "Fits", data: str) -> list[Line2D]:
    colours = style.model_colours(fits.estimates).items()
    lines = [Line2D([], [], color=colour, label=style.shorten(name)) for name, colour in colours]
    return [Line2D([], [], label=data, **_DATA), *lines]


def _means(fits: "Fits", figure: Figure) -> None:
    curves, names = _curves(fits)
    groups = curves["group"].unique()[:_MOST_GROUPS]
    panels = sorted(curves["panel"].value_counts().index[:_MOST_CUES])
    size = (max(2.3, 5.4 / len(panels)), 1.6)
    grid = style.panels(figure, len(groups), len(panels), size, top=1, gaps=(0.4, 0.7), sharey=True)
    for (row, column), axes in np.ndenumerate(grid):
        own = curves[(curves["group"] == groups[row]) & (curves["panel"] == panels[column])]
        title = filter(None, [groups[row] * (len(groups) > 1), panels[column]])
        axes.set_title(style.shorten(": ".join(title), 40), loc="left")
        _draw_curves(axes, fits, own, names)
        axes.set(xlabel="" if names else "trial of this cue", ylabel="response" * (not column))
    style.heading(figure, "Data and predictions", _key(fits, "data, mean ± SE"), 4)


def _examples(fits: "Fits", figure: Figure) -> None:
    """A mean hides when each subject changes, so show three series, chosen by a rule."""
    curves, names = _curves(fits)
    best = list(fits.estimates).index(fits.comparison["model"].iloc[0])
    curves = curves[curves["panel"] == curves["panel"].value_counts().index[0]]
    ranked = ((curves["data"] - curves[best]) ** 2).groupby(curves["series"]).mean().sort_values()
    picks = {ranked.index[-1]: "worst", ranked.index[len(ranked) // 2]: "median"}
    picks[ranked.index[0]] = "best"
    grid = style.panels(figure, len(picks), 1, (5.6, 1.2), top=1, gaps=(0.5, 0.7))
    for axes, (series, rank) in zip(grid[::-1, 0], picks.items(), strict=True):
        own = curves[curves["series"] == series]
        _draw_curves(axes, fits, own, names)
        who = ", ".join(f"{key} {value}" for key, value in fits.data.series.iloc[series].items())
        title = f"The {rank} fit: {who}" + f", {own['panel'].iloc[0]}" * (not names)
        axes.set_title(style.shorten(title, 80), loc="left")
        axes.set_ylabel("response")
    grid[-1, 0].set_xlabel("" if names else "trial of this cue")
    style.heading(figure, "Single series", _key(fits, "data"), 4)


def _jitter(count: int) -> Any:
    return (np.arange(count) * 0.618034 % 1 - 0.5) * 0.5 * (count > 1)


def _comparison(fits: "Fits", figure: Figure) -> None:
    table, bic = fits.comparison, fits.subject_bic
    size = (2.5, 0.35 * len(table) + 0.3)
    left, right = style.panels(figure, 1, 2, size, left=1.9, top=0.5, sharey=True)[0]
    colours = style.model_colours(fits.estimates)
    for at, label in enumerate(table["model"]):
        above = bic[label] - bic.min(axis=1)
        left.plot(above, at + _jitter(len(above)), **_DATA | {"color": colours[label], "ms": 3.5})
        right.barh(at, table["protected_exceedance"][at], 0.6, color=colours[label])
    left.set_yticks(range(len(table)), [style.shorten(label, 28) for label in table["model"]])
    left.set(xlabel="BIC above each subject's best", ylim=(len(table) - 0.4, -0.6))
    right.set(xlabel="protected exceedance probability", xlim=(0, 1))
    style.heading(figure, "Which model explains the data")


def _parameters(fits: "Fits", label: str, figure: Figure) -> None:
    found = fits.estimates[label]
    codes, groups = pd.factorize(fits.targets.labels["group"].astype(str))
    colour = style.model_colours(fits.estimates)[label]
    panels = style.row_of_panels(figure, len(found.values), (1.5, 1.4), top=0.65, gaps=(0.65, 0.7))
    for axes, (name, values) in zip(panels, found.values.items(), strict=True):
        axes.plot(codes + _jitter(len(codes)), values, **_DATA | {"color": colour})
        medians = pd.Series(values).groupby(codes).median()
        axes.hlines(medians, medians.index - 0.35, medians.index + 0.35, style.INK)
        if np.nanmax(values) > 100 * np.nanmin(values):
            axes.set_yscale(found.likelihood.space.parameters[name].scale)
            if axes.get_yscale() == "log":
                axes.yaxis.set_major_formatter("{x:g}")
                axes.yaxis.minorticks_off()
        axes.set_xticks(range(len(groups)), [style.shorten(each, 10) for each in groups])
        axes.set_title(style.shorten(name, 24), loc="left")
    style.heading(figure, f"{style.shorten(label)}: estimates")


def _population(fits: "Fits", label: str, figure: Figure) -> None:
    table = fits.sampled[label].population
    table = table[table["quantity"] == "median"]
    colour = style.model_colours(fits.estimates)[label]
    by_parameter = table.groupby("parameter", sort=False)
    size = (1.6, 0.22 * len(table) / len(by_parameter) + 0.3)
    panels = style.row_of_panels(figure, len(by_parameter), size, left=1.7, top=0.65, sharey=True)
    for axes, (name, rows) in zip(panels, by_parameter, strict=True):
        axes.hlines(range(len(rows)), rows["low"], rows["high"], colour)
        axes.plot(rows["mean"], range(len(rows)), **_DATA | {"color": colour, "ms": 5})
        names = (rows["group"] + ", " + rows["level"]).str.removesuffix(", all")
        axes.set_yticks(range(len(rows)), [style.shorten(each, 26) for each in names])
        axes.set_ylim(len(rows) - 0.4, -0.6)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.set_title(style.shorten(name, 24), loc="left")
    style.heading(figure, f"{style.shorten(label)}: medians, with 95% intervals")
