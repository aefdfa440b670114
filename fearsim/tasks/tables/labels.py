"""A column of names, such as subjects or sessions: their order, and their values in results."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fearsim.tasks.tables.table import MISSING, Table

_NUMBERED = re.compile(r"(\D*)(\d{4}-\d\d-\d\d|\d{1,18})(\D*)")
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")  # 007 is a name
_FORMULA_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_DATES = [
    f"{date}{time}"
    for day_and_month in ("%d %m", "%m %d", "%d %b", "%b %d", "%d %B", "%B %d")
    for date in (f"{day_and_month} %Y", f"{day_and_month} %y")
    for time in ("", " %H %M", " %H %M %S")
] + ["%Y %m %d", "%Y %m %d %H %M", "%Y %m %d %H %M %S", "%y %m %d"]

Levels = tuple[NDArray[Any], list[str]]  # a code for each row, and the name for each code


def ordered_levels(table: Table, heading: str | None, default: str) -> Levels:
    """Names that differ only in a number or an ISO date are put in that order."""
    if heading is None:
        return np.zeros(len(table), int), [default]
    codes, names = table.levels(heading)
    if names == [""]:
        return codes, [default]
    # NA may be someone's initials, but not among numbers.
    missing = [name.lower() in MISSING for name in names]
    numbers = 0 < sum(bool(_WHOLE.fullmatch(name)) for name in names) == missing.count(False)
    absent = [not name or bool(_FORMULA_ERROR.fullmatch(name)) for name in names]
    table.refuse(np.array(missing if numbers else absent)[codes], heading, "needs a value.")
    order = _by_number(names)
    return (codes, names) if order is None else _reordered(codes, names, order)


def levels_in_time(table: Table, heading: str | None, default: str) -> tuple[Levels, bool]:
    """Sessions or phases, and whether their names, as numbers or dates, gave their order."""
    codes, names = levels = ordered_levels(table, heading, default)
    if heading is None or _by_number(names) is not None:
        return levels, True
    orders = set(_by_date(names))
    if len(orders) > 1 and tuple(range(len(names))) not in orders:
        problem = "may have the day or the month first. Write the dates as in 2024-01-31."
        table.refuse(codes == 0, heading, problem)
    # Of several readings, the one that the file's own order bears out.
    return (_reordered(codes, names, min(orders)), True) if orders else (levels, False)


def _by_number(names: list[str]) -> Sequence[int] | None:
    parts = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    if len(parts) < len(names) or len({(part[1], part[3]) for part in parts}) > 1:
        return None
    return _order([int(part[2].replace("-", "")) for part in parts])


def _by_date(names: list[str]) -> Iterator[tuple[int, ...]]:
    """The names' order under each way of reading them all as dates."""
    spaced = [re.sub(r"(?:[\W_]|(?<=\d)T(?=\d))+", " ", name) for name in names]
    for form in _DATES if all(re.search(r"\d\d", name) for name in names) else ():
        with suppress(ValueError):
            yield _order([datetime.strptime(name, form) for name in spaced])


def _order(keys: Sequence[Any]) -> tuple[int, ...]:
    return tuple(sorted(range(len(keys)), key=keys.__getitem__))


def _reordered(codes: NDArray[Any], names: list[str], order: Sequence[int]) -> Levels:
    return np.argsort(order)[codes], [names[index] for index in order]


def in_fullest_series_order(levels: Levels, series: NDArray[Any]) -> Levels:
    """The names as the subject with the most of them met them: the first may have missed one."""
    codes, names = levels
    met = pd.DataFrame({"series": series, "code": codes}).drop_duplicates()
    fullest = met["code"][met["series"] == met["series"].value_counts().idxmax()]
    return _reordered(codes, names, list(dict.fromkeys([*fullest, *range(len(names))])))


def label_values(names: list[str]) -> NDArray[Any]:
    whole = all(_WHOLE.fullmatch(name) for name in names)
    return np.array(list(map(int, names))) if whole else np.array(names, object)
