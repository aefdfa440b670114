"""Responses in a lab's own units, put on the models' scale."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fearsim.errors import InputError, unknown
from fearsim.tasks.dataset import Kind
from fearsim.tasks.tables.table import Table


class Scale(NamedTuple):
    kind: Kind
    low: float = -np.inf
    high: float = np.inf

    def __str__(self) -> str:
        return f"{self.low:g}..{self.high:g}" if self.kind == "proportion" else self.kind


SCALES = {
    "percent": Scale("proportion", 0, 100),
    "proportion": Scale("proportion", 0, 1),
    "amplitude": Scale("amplitude"),
    "choice": Scale("choice"),
}
_NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
_RANGE = re.compile(rf"{_NUMBER}(?:\.\.|-|:|,|to){_NUMBER}")
_PERCENT = re.compile(r"%|pct|percent", re.I)
_AMPLITUDE = re.compile(r"(?<![a-z])(scr|gsr|eda|emg)(?![a-z])|amplitude|startle|pupil", re.I)
_OTHER_UNITS = re.compile(r"(?<![a-z])(s|secs?|seconds|ms|time|duration|count|cnt)(?![a-z])", re.I)
_ROUNDING = 1e-6  # of the range, by which a value may be past its end
_OVERSHOOT = 0.1  # programs that count samples at both ends of a period report over 100%
_SETTLE = (
    "Say which scale it is on, with --scale percent, proportion, amplitude, or the two ends of a "
    "rating scale, as in --scale 1..9."
)


def named_scale(scale: str | Sequence[float]) -> Scale:
    """The scale for a name, or for its two ends: the one for no fear, and then the other."""
    text = scale.strip().lower() if isinstance(scale, str) else "..".join(map(str, np.ravel(scale)))
    if ends := _RANGE.fullmatch(text):
        if float(ends[1]) == float(ends[2]):
            raise InputError(f"The two ends of --scale {text} must differ.")
        return Scale("proportion", float(ends[1]), float(ends[2]))
    if text not in SCALES:
        raise InputError(f"{unknown('scale', text, SCALES)} A rating scale is written as 1..9.")
    return SCALES[text]


def evident_scale(table: Table, heading: str) -> Scale:
    """The scale that the column's name and values leave no doubt about."""
    values = table.numbers(heading, percent=True)
    if np.isnan(values).all():
        raise InputError(f"{table.name} has no responses in column {heading!r}.")
    marked = any(cell.rstrip().endswith("%") for cell in table.cells[heading].unique())
    if marked:
        return SCALES["percent"]
    named_percent = bool(_PERCENT.search(heading))
    if _AMPLITUDE.search(heading) and not named_percent:
        return SCALES["amplitude"]
    low, high = np.nanmin(values), np.nanmax(values)
    doubt = f"is in a column that runs from {low:g} to {high:g}. {_SETTLE}"
    table.refuse((values < 0) | (values > 100 * (1 + _OVERSHOOT)), heading, doubt)
    if high <= 1 + _ROUNDING and not named_percent:
        return SCALES["proportion"]
    # Ratings stop at 10 or so, and seconds of freezing at a cue's length.
    least = 1 if named_percent else 30 if "freez" in heading.lower() else 50
    other_units = _OTHER_UNITS.search(heading) and not named_percent
    mostly_fractions = np.sum((values > 0) & (values <= 1)) > np.sum(values > 1)
    if high <= least or other_units or mostly_fractions:
        table.refuse(values == high, heading, doubt)
    places = table.places(heading).assign(value=values)
    largest = places.groupby("file")["value"].transform("max")
    mixed = f"may be a proportion, but other files hold percentages. {_SETTLE}"
    table.refuse((values > 0) & (largest <= 1), heading, mixed)
    return SCALES["percent"]


def rescaled(table: Table, heading: str, scale: Scale) -> NDArray[Any]:
    """A column of responses as shares of their scale, unless amplitudes. NaN is missing."""
    values = table.numbers(heading, percent=scale.high == 100)
    if scale.kind != "proportion":
        return values
    shares = (values - scale.low) / (scale.high - scale.low)
    problem = f"is outside the scale, {scale}. Leave a missing response empty, or change --scale."
    most = 1 + (_OVERSHOOT if scale == SCALES["percent"] else _ROUNDING)
    table.refuse((shares < -_ROUNDING) | (shares > most), heading, problem)
    return shares
