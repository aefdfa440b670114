"""A spiking circuit's first subject: its raster and rates, histograms around cues, cell classes."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from fearsim.analysis.figures import style
from fearsim.analysis.spikes import CLASSES, Spikes
from fearsim.errors import InputError

if TYPE_CHECKING:
    from fearsim.results import Results

_MOST_DOTS, _MOST_RATE_BINS, _MOST_PHASES = 100_000, 700, 6
_BINS_PER_CUE = 8
_LEFT, _RUN_WIDTH = 1.35, 6.5  # inches
_FILLED = 0.88  # of a population's band
_CLASS_COLOURS = (style.VERMILION, style.BLUE, style.GREEN)
_CUE = Patch(color="#fbeedd", label="cue")


def drawings(results: "Results") -> dict[str, style.Drawing]:
    found: dict[str, style.Drawing] = {}
    for label in (label for label, traces in results.traces.items() if "spike_time" in traces):
        spikes, name = Spikes.of(results, label), style.shorten(label)
        found[f"raster-{label}"] = partial(draw_raster, name, spikes)
        found[f"rates-{label}"] = partial(draw_rates, name, spikes)
        found[f"psth-{label}"] = partial(draw_psth, name, spikes)
        with suppress(InputError):  # a design with no extinction
            found[f"cell-classes-{label}"] = partial(draw_classes, name, spikes.classes())
    return found


def draw_raster(label: str, spikes: Spikes, figure: Figure) -> None:
    """Every spike of a population, or where they are many those of every nth cell."""
    (axes,) = _bands(figure, spikes, 1, _RUN_WIDTH)
    counts = []
    for band, cells in enumerate(spikes.populations.values()):
        own = np.flatnonzero((spikes.cells >= cells.start) & (spikes.cells < cells.stop))
        stride = len(own) * len(spikes.populations) // _MOST_DOTS + 1
        own = own[(spikes.cells[own] - cells.start) % stride == 0]
        height = band + 1 - _FILLED * (spikes.cells[own] - cells.start + 0.5) / len(cells)
        axes.plot(spikes.times[own], height, ".", ms=1.3, mew=0, c=style.INK, rasterized=True)
        counts.append(f"{len(cells[::stride]):,} of " * (stride > 1) + f"{len(cells):,} cells")
    _mark_run(axes, spikes)
    _note_bands(axes, counts)
    style.heading(figure, f"{label}: spikes of the first subject", [_CUE])


def draw_rates(label: str, spikes: Spikes, figure: Figure) -> None:
    (axes,) = _bands(figure, spikes, 1, _RUN_WIDTH)
    width = 0.025 * np.ceil(spikes.duration / 0.025 / _MOST_RATE_BINS)
    _fill_bands([axes], [spikes.population_rates(width)], width)
    _mark_run(axes, spikes)
    style.heading(figure, f"{label}: population rates of the first subject", [_CUE])


def draw_psth(label: str, spikes: Spikes, figure: Figure) -> None:
    """A column for each phase. The time either side of a cue stops short of its neighbours."""
    phases = spikes.trials["phase"].astype(str).unique()[:_MOST_PHASES]
    starts, stops = (spikes.trials[name].to_numpy() for name in ("cue_start", "cue_stop"))
    cue = float(np.median(stops - starts))
    width = cue / _BINS_PER_CUE
    margin = width * round(np.median([*(starts[1:] - stops[:-1]) / 2] or [cue]) / width)
    margin = float(np.clip(margin, width, cue))
    panels = _bands(figure, spikes, len(phases), max(1.4, 4.2 / len(phases)))
    _fill_bands(panels, [spikes.psth(x, margin, cue + margin, width) for x in phases], width)
    for axes, phase in zip(panels, phases, strict=True):
        axes.axvspan(0, cue, color=_CUE.get_facecolor(), lw=0, zorder=0)
        axes.set(title=f"phase {style.shorten(phase, 16)}", xlabel="time from the cue (s)")
        axes.set(xlim=(-margin, cue + margin), xticks=[0, cue])
    style.heading(figure, f"{label}: rates around the cue", [_CUE])


def draw_classes(label: str, classes: pd.DataFrame, figure: Figure) -> None:
    """The share of each population in each class of responsive cell."""
    shares = pd.crosstab(classes["population"], classes["class"], normalize="index", dropna=False)
    shares = shares.loc[classes["population"].unique()]
    [[axes]] = style.panels(figure, 1, 1, (4.5, 0.3 + 0.22 * len(shares)), left=_LEFT)
    left, key = np.zeros(len(shares)), []
    for kind, colour in zip(CLASSES[1:], _CLASS_COLOURS, strict=True):
        axes.barh(shares.index, 100 * shares[kind], 0.6, left, color=colour)
        left = left + 100 * shares[kind].to_numpy()
        key.append(Patch(color=colour, label=kind))
    axes.set_xlabel("cells (%)")
    axes.invert_yaxis()
    style.heading(figure, f"{label}: cells classed by their response to the cue", key)


def _bands(figure: Figure, spikes: Spikes, columns: int, width: float) -> Sequence[Axes]:
    """Panels in which population k has the heights from k to k + 1, downward."""
    count = len(spikes.populations)
    size = width, max(0.36 * count, 3.0)
    (panels,) = style.panels(figure, 1, columns, size, left=_LEFT, right=1.2, gaps=(0.2, 0))
    for axes in panels:
        axes.set(ylim=(count, 0), yticks=[])
        axes.hlines(range(1, count), 0, 1, style.GREY, lw=0.3, transform=axes.get_yaxis_transform())
        axes.tick_params(axis="y", length=0)
    panels[0].set_yticks(np.arange(count) + 0.5, [style.shorten(x, 22) for x in spikes.populations])
    return panels


def _fill_bands(panels: Sequence[Axes], tables: Sequence[pd.DataFrame], width: float) -> None:
    """Each population has its own scale, which all panels share."""
    peaks = pd.concat(tables).max()
    for axes, table in zip(panels, tables, strict=True):
        edges = np.append(table.index, table.index[-1] + width)
        for band, shares in enumerate((table / peaks).fillna(0).to_numpy().T, 1):
            heights = band - _FILLED * np.append(shares, 0)
            axes.fill_between(edges, band, heights, step="post", color=style.BLUE, lw=0)
    _note_bands(panels[-1], [f"0 to {peak:.3g} Hz" for peak in peaks])


def _note_bands(axes: Axes, notes: Sequence[str]) -> None:
    place = axes.get_yaxis_transform()
    for band, note in enumerate(notes):
        axes.text(1, band + 0.5, f"  {note}", va="center", color=style.GREY, transform=place)


def _mark_run(axes: Axes, spikes: Spikes) -> None:
    starts, stops = spikes.trials["cue_start"], spikes.trials["cue_stop"]
    cues, place = list(zip(starts, stops - starts, strict=True)), axes.get_xaxis_transform()
    axes.broken_barh(cues, (0, 1), transform=place, color=_CUE.get_facecolor(), lw=0, zorder=0)
    axes.set(xlabel="circuit time (s)", xlim=(0, spikes.duration))
