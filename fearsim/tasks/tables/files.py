"""From a user's file to a table: delimited text, a spreadsheet or an SPSS file."""

import csv
import io
from collections.abc import Collection, Iterable
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pandas as pd

from fearsim.errors import InputError, unknown
from fearsim.tasks.limits import MOST_FILE_BYTES, at_most
from fearsim.tasks.loading import SHEET
from fearsim.tasks.tables.headers import TOP_LINES, Rows, below_header
from fearsim.tasks.tables.table import Table, folded

_SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SPSS = (".sav", ".zsav")


def opened(source: object, expected: Collection[str]) -> tuple[Table, dict[str, str]]:
    """The table in a file or a DataFrame, and what identifies the file in the record of a run."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, "the table"), {}
    if not isinstance(source, Path):
        raise InputError(f"Expected a file's path or a DataFrame, not a {type(source).__name__}.")
    named = SHEET.fullmatch(source.name)
    path = source.with_name(named[1]) if named else source
    at_most(MOST_FILE_BYTES, path.stat().st_size, f"bytes in {path}")
    contents = path.read_bytes()
    if path.suffix.lower() in _SPSS:
        table = _spss(path)
    elif path.suffix.lower() in _SPREADSHEETS:
        table = below_header(str(source), _sheet(path, named[2] if named else None), expected)
    else:
        rows, delimiter = _delimited(path, contents)
        table = replace(below_header(str(path), rows, expected), decimal_comma=delimiter == ";")
    digest = sha256(contents).hexdigest()
    return table, {"table": source.name, "path": str(source), "sha256": digest}


def _from_frame(frame: pd.DataFrame, name: str) -> Table:
    if any(level and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    cells = frame.astype(str).mask(frame.isna().to_numpy(), "")
    levels = [map(str, each) if isinstance(each, tuple) else [str(each)] for each in frame.columns]
    cells.columns = pd.Index([" ".join(sorted(each, key=str.isdigit)).strip() for each in levels])
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    return Table(name, cells)


def _delimited(path: Path, contents: bytes) -> tuple[Rows, str]:
    from charset_normalizer import from_bytes
    from clevercsv import Detector

    match = from_bytes(contents, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{path} is not a text table. Save it as CSV in UTF-8, or as .xlsx.")
    top = "\n".join(text[:20_000].splitlines()[:TOP_LINES])
    dialect = Detector().detect(top, delimiters=[",", ";", "\t", "|"]) if top.strip() else None
    delimiter = (dialect and dialect.delimiter) or ","
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        return _not_empty((reader.line_num, row) for row in reader), delimiter
    except csv.Error as error:
        raise InputError(f"Cannot read {path}, row {reader.line_num}: {error}.") from None


def _sheet(path: Path, name: str | None) -> Rows:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            wanted = [each for each in book.sheet_names if not name or folded(each) == folded(name)]
            if name and not wanted:
                raise unknown("sheet", name, book.sheet_names, str(path))
            sheets = [book.get_sheet_by_name(each, load_merged_cells=False) for each in wanted]
            # A sheet of one column, beside a wider one, holds notes.
            sheets = [s for s in sheets if s.width > 1] or [s for s in sheets if s.height]
    except (CalamineError, OSError) as error:
        raise InputError(f"Cannot read {path}: {error}. Save it again, as .xlsx or CSV.") from None
    if len(sheets) > 1:
        names = ", ".join(sheet.name for sheet in sheets)
        raise InputError(f"{path} has several sheets: {names}. Name one: {path}#{sheets[0].name}")
    cells = sheets[0].to_python(skip_empty_area=False) if sheets else []
    rows = ([_as_text(cell) for cell in row] for row in cells)
    return _not_empty(enumerate(rows, 1))


def _as_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _not_empty(rows: Iterable[tuple[int, list[str]]]) -> Rows:
    # Unlike lists, tuples of text are soon left alone by the garbage collector.
    return {number: tuple(row) for number, row in rows if "".join(row).strip()}


def _spss(path: Path) -> Table:
    import pyreadstat

    try:
        frame, about = pyreadstat.read_sav(str(path))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"Cannot read {path}: {error}. Save it again, as .sav or CSV.") from None
    labels = {
        heading: {str(value): label for value, label in own.items()}
        for heading, own in about.variable_value_labels.items()
    }
    return replace(_from_frame(pd.DataFrame(frame), str(path)), value_labels=labels)
