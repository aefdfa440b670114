"""The look that all figures share, and how they reach a screen or a file."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import cycle
from math import dist
from typing import Any
from warnings import catch_warnings, filterwarnings
from zlib import crc32

import matplotlib as mpl
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from fearsim.errors import unknown

# Draws on an empty figure, whose size it sets.
Drawing = Callable[[Figure], None]
Look = dict[str, Any]  # keywords that style a line

FILE_TYPES = ("png", "svg", "pdf")
INK, GREY, FAINT = "#222222", "#777777", "#f0f0f0"
# Okabe and Ito's colours, then some of Paul Tol's: both sets are made for colour-blind readers.
BLUE, VERMILION, GREEN, ORANGE, PINK = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7"
_OTHERS = ("#56B4E9", "#44AA99", "#882255", "#999933", "#AA4499", "#661100", "#CC6677", "#555555")
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PINK, *_OTHERS)
_MARKERS = "os^DvP*X"
_MOST_IN_A_ROW = 4
_APART = 0.45  # the distance in RGB at which two thin lines are easily told apart
_MODEL_COLOURS = {
    "amygdala": VERMILION,
    "navarro2012": ORANGE,
    "armony1995": PINK,
    "td-momentum": BLUE,
    "active-inference": GREEN,
    "rescorla-wagner": "#882255",
}
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "figure.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.titley": 1.0,  # a fixed place spares measuring every label to find one
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "text.color": INK,
    "text.parse_math": False,  # a user's "$" is a dollar sign
    "text.usetex": False,
    "savefig.dpi": 160,
    "pdf.fonttype": 42,  # journals want text that can be edited
    "svg.fonttype": "none",
}


def model_colours(labels: Iterable[str]) -> dict[str, str]:
    """A model has the same colour in every figure, unless that is too like another's there."""
    labels = list(labels)
    colours = {label: _MODEL_COLOURS[label] for label in labels if label in _MODEL_COLOURS}

    def room(colour: str) -> float:
        return min([_APART, *(dist(to_rgb(colour), to_rgb(each)) for each in colours.values())])

    for label in labels:
        start = crc32(label.encode()) % len(_OTHERS)
        choices = *_OTHERS[start:], *_OTHERS[:start], *PALETTE
        colours.setdefault(label, max(choices, key=room))
    return {label: colours[label] for label in labels}


def model_looks(labels: Iterable[str]) -> dict[str, Look]:
    """Each model's colour, and a marker that tells it apart without colour."""
    pairs = zip(model_colours(labels).items(), cycle(_MARKERS))
    return {label: {"color": colour, "marker": marker} for (label, colour), marker in pairs}


def shorten(text: object, length: int = 32) -> str:
    """A user's name for something, cut to fit."""
    line = " ".join(str(text).split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def panels(
    figure: Figure,
    rows: int,
    columns: int,
    size: tuple[float, float] = (2.3, 1.6),
    *,
    left: float = 0.65,
    right: float = 0.2,
    top: float = 0.8,
    bottom: float = 0.55,
    gaps: tuple[float, float] = (0.5, 0.5),
    **options: Any,
) -> Any:
    """Size a figure round a grid of panels, in inches. A layout engine would draw it all twice."""
    width = left + columns * size[0] + (columns - 1) * gaps[0] + right
    height = top + rows * size[1] + (rows - 1) * gaps[1] + bottom
    figure.set_size_inches(width, height)
    grid = {
        "left": left / width,
        "right": 1 - right / width,
        "bottom": bottom / height,
        "top": 1 - top / height,
        "wspace": gaps[0] / size[0],
        "hspace": gaps[1] / size[1],
    }
    return figure.subplots(rows, columns, squeeze=False, gridspec_kw=grid, **options)


def row_of_panels(figure: Figure, count: int, size: tuple[float, float], **options: Any) -> Any:
    """Panels that wrap after a few, as a flat list."""
    columns = min(count, _MOST_IN_A_ROW)
    grid = panels(figure, -(-count // columns), columns, size, **options).ravel()
    for spare in grid[count:]:
        spare.remove()
    return grid[:count]


def width(axes: Any) -> float:
    """A panel's width in inches."""
    return axes.get_position().width * axes.figure.get_figwidth()


def leave_empty(axes: Any, reason: str) -> None:
    """Say why a panel has nothing in it."""
    axes.text(0.5, 0.5, reason, ha="center", color=GREY, transform=axes.transAxes)
    axes.set_xticks([])


def heading(figure: Figure, title: str, key: Iterable[Any] = (), columns: int = 6) -> None:
    """A title at the top left, with a legend of the artists in `key` under it."""
    width, height = figure.get_size_inches()
    figure.suptitle(title, x=0.15 / width, y=1 - 0.1 / height, ha="left", weight="bold")
    if handles := list(key):
        # Labels are passed apart, or one that starts with an underscore would be dropped.
        legend = figure.legend(
            handles,
            [" "] * len(handles),
            loc="upper left",
            bbox_to_anchor=(0.05 / width, 1 - 0.25 / height),
            ncols=columns,
            columnspacing=1.4,
            handletextpad=0.5,
        )
        for text, handle in zip(legend.get_texts(), handles, strict=True):
            text.set_text(handle.get_label())


def show(drawing: Drawing) -> Figure:
    """Draw on a new pyplot figure, which a notebook or `pyplot.show` then displays."""
    from matplotlib import pyplot

    with _styled():
        drawing(figure := pyplot.figure())
    return figure


def render(drawing: Drawing, kinds: Iterable[str]) -> tuple[dict[str, bytes], float]:
    """A figure as the content of each type of file, and its width in inches.

    This opens no window and leaves no mark on pyplot's state.
    """
    files = {kind: BytesIO() for kind in kinds}
    for kind in files.keys() - FILE_TYPES:
        raise unknown("type of figure", kind, FILE_TYPES)
    with _styled():
        drawing(figure := Figure())
        for kind, file in files.items():
            quick: Look = {"pil_kwargs": {"compress_level": 1}} if kind == "png" else {}
            figure.savefig(file, format=kind, **quick)
    return {kind: file.getvalue() for kind, file in files.items()}, figure.get_figwidth()


@contextmanager
def _styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), catch_warnings():
        filterwarnings("ignore", "Glyph .* missing from font")
        yield
