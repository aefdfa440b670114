"""Recovered parameters against the true ones, and the confusion between models."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from fearsim.analysis.figures import style

if TYPE_CHECKING:
    from fearsim.analysis.fitting.recovery import Recovery


def drawings(recovery: "Recovery") -> dict[str, style.Drawing]:
    """Every figure of a recovery, by name."""
    found: dict[str, style.Drawing] = {
        f"recovery-{label}": partial(_scatter, recovery, label)
        for label in recovery.table["model"].unique()
    }
    if len(recovery.run["models"]) > 1:
        found["confusion"] = partial(_confusion, recovery)
    return found


def _scatter(recovery: "Recovery", label: str, figure: Figure) -> None:
    summary = recovery.table[recovery.table["model"] == label]
    pairs = recovery.estimates[recovery.estimates["model"] == label]
    colour = style.model_colours(recovery.run["models"])[label]
    panels = style.row_of_panels(figure, len(summary), (1.5, 1.5), top=0.7, gaps=(0.7, 0.8))
    for axes, row in zip(panels, summary.to_dict("records"), strict=True):
        own = pairs[pairs["parameter"] == row["parameter"]]
        ends = own["true"].min(), own["true"].max()
        axes.plot(ends, ends, color=style.GREY, lw=0.7)
        axes.plot(own["true"], own["estimate"], "o", color=colour, ms=2.5, mew=0)
        values = own[["true", "estimate"]].to_numpy()
        if row["scale"] == "log" and values.max() > 100 * values.min():
            axes.set(xscale="log", yscale="log")
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter("")
        axes.set_title(f"{style.shorten(row['parameter'], 18)}, r = {row['r']:.2f}", loc="left")
        axes.set_xlabel("true")
    panels[0].set_ylabel("estimate")
    style.heading(figure, f"{style.shorten(label)}: recovery")


def _confusion(recovery: "Recovery", figure: Figure) -> None:
    shares = recovery.confusion
    side = 0.55 * len(shares) + 0.8
    axes = style.panels(figure, 1, 1, (side, side), left=2, right=1.2, top=1.5)[0, 0]
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares.to_numpy()):
        colour = "white" if share > 0.55 else style.INK
        axes.text(column, row, f"{share:.2f}", ha="center", va="center", color=colour)
    names = [style.shorten(label, 26) for label in shares]
    axes.xaxis.tick_top()
    axes.set_xticks(range(len(names)), names, rotation=30, ha="left")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="the model with the lowest BIC", ylabel="the model that made the data")
    style.heading(figure, "Model confusion")
