"""Users' tables, as they really save them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fearsim.errors import InputError, unknown

MISSING = ("", "n/a", "na", "nan", "#n/a", "null", ".", "-")
_TRUTHS = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}
_THOUSANDS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}$"


def folded(name: object) -> str:
    """A heading without its letter case, spaces or underscores."""
    return re.sub(r"[\s_]+", "", str(name).casefold())


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as text. The index holds each row's number in its file, for error messages."""

    name: str
    cells: pd.DataFrame
    decimal_comma: bool = False
    preamble: Sequence[list[str]] = ()  # the rows above the header
    value_labels: Mapping[str, Mapping[str, str]] = field(
        default_factory=dict
    )  # SPSS's, by heading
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

    def heading(self, name: str) -> str | None:
        """The table's own spelling of a column's name, if it has that column."""
        matches = [each for each in self.cells.columns if folded(each) == folded(name)]
        if matches.count(name) == 1:
            return name
        if len(matches) > 1:
            raise InputError(f"{self.name} has {len(matches)} columns named {name!r}. Rename one.")
        return matches[0] if matches else None

    def require(self, name: str) -> str:
        if (heading := self.heading(name)) is None:
            raise unknown("column", name, filter(None, self.cells.columns), self.name)
        return heading

    def refuse(self, rows: Any, heading: str, problem: str) -> None:
        """Raise an error about the first of the marked rows, if any is marked."""
        if np.any(rows):
            row = int(np.argmax(rows))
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
        codes, values = pd.factorize(self.cells[heading])
        text = pd.Series(values).str.normalize("NFKC").str.strip().str.lower().replace(_TRUTHS)
        if percent:
            text = text.str.rstrip("% ")
        commas = text.str.contains(",", regex=False)
        points = text.str.contains(r"\.\d")
        foreign = points if self.decimal_comma else commas
        if strict and (
            (commas.any() and points.any()) or text[foreign].str.match(_THOUSANDS).all()
        ):
            problem = "may hold a thousands separator. Save the numbers without any."
            self.refuse(foreign.to_numpy()[codes], heading, problem)
        plain = text.str.replace(",", ".").str.replace("\u2212", "-")
        numbers = pd.to_numeric(plain, errors="coerce").to_numpy(float)
        if strict:
            wrong = ~np.isfinite(numbers) & ~text.isin(MISSING).to_numpy()
            self.refuse(wrong[codes], heading, "is not a number.")
        return numbers[codes]


def joined(tables: Sequence[Table]) -> Table:
    """One table below another. A column that one lacks is empty there."""
    if len(tables) == 1:
        return tables[0]
    spellings: dict[str, str] = {}
    parts, columns = [], []
    for table in tables:
        cells = table.cells.loc[:, ~table.cells.columns.map(folded).duplicated()]
        if table.decimal_comma and not all(each.decimal_comma for each in tables):
            cells = cells.replace(r"^(\s*-?\d+),(\d+\s*%?\s*)$", r"\1.\2", regex=True)
        own = {spellings.setdefault(folded(heading), heading): heading for heading in cells.columns}
        parts.append(cells.set_axis(list(own), axis=1))
        sources = {shared: table.columns.get(heading, heading) for shared, heading in own.items()}
        columns.append(pd.DataFrame(sources, cells.index))
    return Table(
        f"{tables[0].name} and the other tables",
        pd.concat(parts).fillna(""),
        all(table.decimal_comma for table in tables),
        value_labels={name: own for table in tables for name, own in table.value_labels.items()},
        files=np.concatenate([table.places("")["file"].to_numpy() for table in tables]),
        columns={
            str(name): own.fillna(str(name)).to_numpy() for name, own in pd.concat(columns).items()
        },
    )
