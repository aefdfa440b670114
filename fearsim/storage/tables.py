"""Tables as CSV files that are safe in a spreadsheet and that read back exactly.

Polars does the reading and writing, which pandas does many times more slowly.
"""

import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

# A spreadsheet would run such text as a formula, unless it is just a signed number.
_NEEDS_QUOTE = re.compile(r"(?![+-]\d+(\.\d+)?\Z)(\s*[=+\-@]|['\t\r])")


def as_text(text: str) -> str:
    """`text` as a cell that no spreadsheet takes for a formula. Distinct texts stay distinct."""
    return f"'{text}" if _NEEDS_QUOTE.match(text) else text


def write(table: pd.DataFrame, path: Path) -> dict[str, Any]:
    """Write a table, and return its layout for `read`: its rows and its columns' types."""
    import polars as pl

    types: dict[str, Any] = {}
    columns, blank = {}, []
    for name, column in table.items():
        categorical = isinstance(column.dtype, pd.CategoricalDtype)
        kind = column.dtype.name
        if kind == "boolean":
            values = pl.Series([None if each is pd.NA else each for each in column.tolist()])
        elif column.dtype.kind in "biuf":
            values = pl.Series(column.to_numpy(), nan_to_null=True)
        else:
            column = column.astype("category")
            cells = [as_text(str(each)) or None for each in column.cat.categories]
            if not categorical and None in cells:
                blank.append(str(name))
            # A missing value has the code -1, which picks the last cell.
            codes = column.cat.codes.to_numpy()
            values = pl.Series([*cells, None], dtype=pl.Categorical).gather(codes)
        types[str(name)] = list(map(str, column.cat.categories)) if categorical else kind
        columns[as_text(str(name))] = values
    pl.DataFrame(columns).write_csv(path)
    return {"rows": len(table), "types": types} | ({"blank": blank} if blank else {})


def read(path: Path, layout: dict[str, Any]) -> pd.DataFrame:
    """The table that `write` wrote. A file that no longer fits its layout is a ValueError."""
    import polars as pl

    types = {"b": pl.Boolean, "i": pl.Int64, "u": pl.UInt64, "f": pl.Float64, "O": pl.String}
    schema = {
        as_text(name): pl.Enum(list(map(as_text, kind)))
        if isinstance(kind, list)
        else types[pd.api.types.pandas_dtype(kind).kind]
        for name, kind in layout["types"].items()
    }
    try:
        with path.open("rb") as file:
            table = pl.read_csv(file, schema_overrides=schema)[list(schema)]
        with path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            if file.read() != b"\n":
                raise ValueError(f"{path.name} is cut short.")
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"{path.name}: {str(error).splitlines()[0]}") from error
    if len(table) != layout["rows"]:
        raise ValueError(f"{path.name} has {len(table):,} rows, not {layout['rows']:,}.")
    columns: dict[str, Any] = {}
    for (name, kind), values in zip(layout["types"].items(), table, strict=True):
        if isinstance(kind, list):
            empty = kind.index("") if "" in kind else -1
            codes = values.to_physical().cast(pl.Int32).fill_null(empty).to_numpy()
            columns[name] = pd.Categorical.from_codes(codes, pd.Index(kind))
        elif values.dtype == pl.String:
            # An empty cell is a missing value, unless the column held empty text.
            text = values.fill_null("") if name in layout.get("blank", ()) else values
            columns[name] = pd.Series(text.str.strip_prefix("'").to_list(), dtype=kind)
        else:
            columns[name] = pd.Series(values.to_numpy(writable=True), dtype=kind, copy=False)
    return pd.DataFrame(columns, copy=False)
