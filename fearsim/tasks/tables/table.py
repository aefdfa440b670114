"""Users' tables, as they really save them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from fearsim.errors import InputError, unknown

MISSING = ("", "n/a", "na", "nan", "#n/a", "null", ".", "-")
_TRUTHS = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}
_THOUSANDS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


def folded(name: object) -> str:
    """A heading without its letter case, spaces or underscores."""
    return "".join(str(name).casefold().split()).replace("_", "")


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as text. The index holds each row's number in its file, for error messages."""

    name: str
    cells: pd.DataFrame
    decimal_comma: bool = False
    preamble: Sequence[Sequence[str]] = ()  # the rows above the header
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # SPSS's
    # For each row, where tables were joined or reshaped: its file, and a heading's own column.
    files: NDArray[Any] | None = None
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(
            self,
            cells=self.cells.iloc[rows],
            files=None if self.files is None else self.files[rows],
            columns={heading: own[rows] for heading, own in self.columns.items()},
        )

    def with_cells(self, **cells: Any) -> Self:
        return replace(self, cells=self.cells.assign(**cells))

    def places(self, heading: str) -> pd.DataFrame:
        """The file, row and column that each of a column's cells came from."""
        file = self.name if self.files is None else self.files
        column = self.columns.get(heading, heading)
        return pd.DataFrame({"file": file, "row": self.cells.index.to_numpy(), "column": column})

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for heading in self.cells.columns.tolist():
            spellings.setdefault(folded(heading), []).append(heading)
        return spellings

    def heading(self, name: str) -> str | None:
        """The table's own spelling of a column's name, if it has that column."""
        matches = self._spellings.get(folded(name), [])
        if matches.count(name) == 1:
            return name
        if len(matches) > 1:
            raise InputError(f"{self.name} has {len(matches)} columns named {name!r}. Rename one.")
        return matches[0] if matches else None

    def require(self, name: str) -> str:
        if (heading := self.heading(name)) is None:
            raise self.lacks(name)
        return heading

    def lacks(self, name: str, remedy: str = "") -> InputError:
        """The error for a column that is not there."""
        error = unknown("column", name, filter(None, self.cells.columns), self.name)
        return InputError(f"{error} {remedy}".strip())

    def refuse(self, marked: Any, heading: str, problem: str, among: Any = slice(None)) -> None:
        """Raise an error about the first marked row, if any. The marks are for the rows `among`."""
        if np.any(marked):
            row = int(np.arange(len(self))[among][np.argmax(marked)])
            value = self.cells[heading].iloc[row].strip()[:60]
            file, number, column = self.places(heading).iloc[row]
            raise InputError(
                f"In {file}, row {number}, column {column!r}: "
                f"{repr(value) if value else 'an empty cell'} {problem}"
            )

    def levels(self, heading: str, *, exact: bool = False) -> tuple[NDArray[np.intp], list[str]]:
        """A code for each row, and the distinct values in order of first appearance.

        Unless `exact`, spellings that differ in case, Unicode form or a final stop count as one.
        """
        codes, values = pd.factorize(self.cells[heading])
        # A spreadsheet may write the whole number 3 as 3.0.
        tidy = [re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", value.strip()) for value in values.tolist()]
        if not exact:
            tidy = [unicodedata.normalize("NFC", value) for value in tidy]
            keys = [unicodedata.normalize("NFKC", value).casefold().rstrip(".") for value in tidy]
            commonest_last = np.argsort(-np.bincount(codes), kind="stable")[::-1]
            spellings = {keys[index]: tidy[index] for index in commonest_last}
            tidy = [spellings[key] for key in keys]
        merged, names = pd.factorize(np.array(tidy, object))
        return merged[codes], list(names)

    def numbers(
        self, heading: str, *, strict: bool = True, percent: bool = False
    ) -> NDArray[np.float64]:
        """A column's numbers, with NaN where missing. Other text is an error if `strict`."""
        codes, values = pd.factorize(self.cells[heading].to_numpy(object))
        text = pl.Series(values.tolist(), dtype=pl.String)  # pandas takes ten times as long
        text = text.str.normalize("NFKC").str.strip_chars().str.to_lowercase().replace(_TRUTHS)
        if percent:
            text = text.str.strip_chars_end("% ")
        commas, points = text.str.contains(","), text.str.contains(r"\.\d")
        foreign = points if self.decimal_comma else commas
        grouped = text.filter(foreign).str.contains(_THOUSANDS).all()
        if strict and (grouped or (commas.any() and points.any())):
            problem = "may hold a thousands separator. Save the numbers without any."
            self.refuse(foreign.to_numpy()[codes], heading, problem)
        plain = text.str.replace_many([",", "\u2212"], [".", "-"])
        numbers = plain.cast(pl.Float64, strict=False).to_numpy()
        if strict:
            wrong = ~np.isfinite(numbers) & ~text.is_in(MISSING).to_numpy()
            self.refuse(wrong[codes], heading, "is not a number.")
        return numbers[codes]


def joined(tables: Sequence[Table]) -> Table:
    """One table below another. A column that one lacks is empty there."""
    if len(tables) == 1:
        return tables[0]
    decimal_comma = all(table.decimal_comma for table in tables)
    starts = np.cumsum([0, *map(len, tables)])
    # By a heading's folded name, and its place among the table's headings of that name.
    headings: dict[tuple[str, int], str] = {}
    cells = defaultdict[Any, NDArray[Any]](lambda: np.full(starts[-1], "", object))
    origins = cells.copy()
    for table, (start, end) in zip(tables, pairwise(starts), strict=True):
        own, namesakes = table.cells, Counter[str]()
        if table.decimal_comma and not decimal_comma:
            own = own.replace(r"^(\s*-?\d+),(\d+\s*%?\s*)$", r"\1.\2", regex=True)
        for heading, values in zip(own.columns.tolist(), own.to_numpy(object).T, strict=True):
            namesakes[folded(heading)] += 1
            headings.setdefault(key := (folded(heading), namesakes[folded(heading)]), heading)
            cells[key][start:end] = values
            origins[key][start:end] = table.columns.get(heading, heading)
    rows = np.concatenate([table.cells.index for table in tables])
    return Table(
        f"{tables[0].name} and the other tables",
        pd.DataFrame(np.column_stack([*cells.values()]), rows, [*headings.values()], object),
        decimal_comma,
        value_labels={name: own for table in tables for name, own in table.value_labels.items()},
        files=np.array([table.name for table in tables], object).repeat(np.diff(starts)),
        columns={
            heading: np.where(origins[key] == "", heading, origins[key])
            for key, heading in headings.items()
        },
    )
