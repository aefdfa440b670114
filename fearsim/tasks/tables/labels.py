"""A column of names, such as subjects or sessions: their order, and their values in results."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fearsim.tasks.tables.table import Table

_NUMBERED = re.compile(r"(\D*)(\d{4}-\d\d-\d\d|\d{1,18})(\D*)")


def ordered_levels(
    table: Table, heading: str | None, default: str
) -> tuple[NDArray[Any], list[str]]:
    """Codes and names. Names that differ only in a number or date are put in that order."""
    if heading is None:
        return np.zeros(len(table), int), [default]
    codes, names = table.levels(heading)
    if names == [""]:
        return codes, [default]
    if "" in names:
        table.refuse(codes == names.index(""), heading, "needs a value.")
    parts = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    if len(parts) < len(names) or len({(part[1], part[3]) for part in parts}) > 1:
        return codes, names
    order = np.argsort([int(part[2].replace("-", "")) for part in parts], kind="stable")
    return order.argsort()[codes], [names[index] for index in order]


def label_values(names: list[str]) -> NDArray[Any]:
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names)
    return np.array(list(map(int, names))) if whole else np.array(names, object)
