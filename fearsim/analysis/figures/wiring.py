"""A circuit's wiring diagram."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from numpy.typing import NDArray

from fearsim.analysis.figures import style

_SIGNS = {
    1: ("excites", style.INK, "-|>"),
    -1: ("inhibits", style.VERMILION, "|-|,widthA=0,widthB=0.35"),
    0: ("modulates", style.BLUE, "->"),
}
_BOX = {"boxstyle": "round,pad=0.45", "fc": style.FAINT, "ec": style.GREY, "lw": 0.7}
_BENDS = np.array([0.08, -0.08, 0.2, -0.2, 0.32, -0.32, 0.45, -0.45, 0.6, -0.6])  # best first
_BOX_REACH = np.array([0.5, 0.27])  # inches from a box's centre, with a margin


def drawings(run: Mapping[str, Any]) -> dict[str, style.Drawing]:
    """A diagram for each circuit in the record of a run."""
    return {
        f"wiring-{label}": partial(draw, label, model["wiring"])
        for label, model in run["models"].items()
        if "wiring" in model
    }


def draw(label: str, wiring: Mapping[str, Any], figure: Figure) -> None:
    """Populations at the places that the circuit gives them. Plastic projections are thick."""
    populations, projections = wiring["populations"], wiring["projections"]
    places = np.array([each["position"] for each in populations.values()])
    spread = np.ptp(places, axis=0)
    places = (places - places.min(axis=0)) / np.where(spread > 0, spread, 1)
    [[axes]] = style.panels(figure, 1, 1, (7.2, 2.4 + 0.12 * len(places)), left=0.2, top=0.6)
    axes.set(xlim=(-0.09, 1.09), ylim=(-0.08, 1.12))
    axes.set_axis_off()
    boxes = {}
    for (name, population), place in zip(populations.items(), places, strict=True):
        noun = "cell" if "cells" in population else "unit"
        count = population.get("cells", population["size"])
        text = f"{name}\n{count:,} {noun}{'s' * (count != 1)}"
        boxes[name] = axes.text(*place, text, ha="center", va="center", bbox=_BOX)
    for projection in projections:
        source, target = boxes[projection["from"]], boxes[projection["to"]]
        _, colour, head = _SIGNS[projection["sign"]]
        look: style.Look = {"color": colour, "lw": 1.7 if projection["plastic"] else 0.7}
        if source is target:
            axes.annotate(
                "↺",
                source.get_position(),
                (0, 15),
                textcoords="offset points",
                ha="center",
                size=12,
                color=colour,
            )
            continue
        arrow = FancyArrowPatch(
            source.get_position(),
            target.get_position(),
            patchA=source.get_bbox_patch(),
            patchB=target.get_bbox_patch(),
            arrowstyle=head,
            connectionstyle=f"arc3,rad={_clear_bend(source, target, places)}",
            mutation_scale=9,
            zorder=4,  # after the boxes, whose edges are known only once they are drawn
            alpha=0.6 if projection["sign"] == 0 else 1,
            ls="--" if projection["sign"] == 0 else "-",
            **look,
        )
        axes.add_patch(arrow)
    key = [
        Line2D([], [], label=verb, color=colour, lw=0.7, ls="-" if sign else "--")
        for sign, (verb, colour, _) in _SIGNS.items()
    ]
    key.append(Line2D([], [], label="plastic", color=style.GREY, lw=1.7))
    style.heading(figure, f"{style.shorten(label)}: wiring", key)


def _clear_bend(source: Any, target: Any, places: NDArray[np.float64]) -> float:
    """The gentlest bend with which an arrow keeps within the diagram and out of the other boxes."""
    to_inches = (source.axes.transData + source.figure.dpi_scale_trans.inverted()).transform
    start, end = to_inches([source.get_position(), target.get_position()])
    others = [box for box in to_inches(places) if not any((box == x).all() for x in (start, end))]
    along = np.linspace(0, 1, 30)[:, None]
    sideways = 2 * along * (1 - along) * (end - start)[::-1] * [1, -1]
    arcs = start + along * (end - start) + _BENDS[:, None, None] * sideways
    inside = (np.abs(arcs[:, :, None] - np.reshape(others, (-1, 2))) < _BOX_REACH).all(axis=3)
    low, high = source.axes.bbox.get_points() / source.figure.dpi
    clipped = ((arcs < low) | (arcs > high)).any(axis=(1, 2))
    return float(_BENDS[np.where(clipped, np.inf, inside.sum(axis=(1, 2))).argmin()])
