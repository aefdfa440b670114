"""Tables on standard output, and progress on standard error. Users' text is never markup."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column, Table

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 40


def show(text: str) -> None:
    """Print text, with nothing in it that a terminal would obey."""
    print(_printable(text))


def show_table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Print a table. It is wrapped to fit a terminal, but not when it goes to a file."""
    columns = (Column(_printable(heading), overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(_printable(str(cell)) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)


def show_frame(title: str, frame: "pd.DataFrame") -> None:
    """Print a table's first rows with rounded numbers, unless it is empty."""
    if len(frame):
        show(f"{title}\n")
        rows = frame.head(_MOST_ROWS).itertuples(index=False)
        show_table([str(name) for name in frame], [map(_rounded, row) for row in rows])
        more = len(frame) - _MOST_ROWS
        show(f"and {counted(more, 'more row')}\n" if more > 0 else "")


def counted(count: int, noun: str) -> str:
    """As in "1 fit" and "2,000 fits"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each model, which goes when the work is done."""
    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bars:
        tasks = {}

        def advance(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(_printable(label), total=total)
            bars.advance(tasks[label], done)

        yield advance


def _rounded(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return ""
    if abs(value) < 0.01:
        return f"{value:.3g}"
    return f"{value:.3f}" if abs(value) < 100 else f"{value:.1f}"


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() or each == "\n" else "?" for each in text)
