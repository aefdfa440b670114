"""Finding a table's header, which may be below a title and may take several rows."""

import re
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise

import pandas as pd

from fearsim.errors import InputError
from fearsim.tasks.tables.table import Table, folded

Rows = dict[int, tuple[str, ...]]  # the rows that are not empty, by their number in the file
TOP_LINES = 100  # where the delimiter and a header of several rows are looked for
NUMBERED = re.compile(r"(|.*?\D)0*(\d{1,6})")
_LONGEST_PREAMBLE = 2_000  # rows: VideoFreeze lists every component above its header


def below_header(name: str, rows: Rows, expected: Collection[str]) -> Table:
    """The header is the top row with the most `expected` headings, unless it is stacked."""
    if not rows:
        raise InputError(f"{name} is empty.")
    wanted = set(map(folded, expected))
    numbers = list(rows)
    reach = _LONGEST_PREAMBLE if rows[numbers[0]][0].lower().startswith("date") else TOP_LINES
    last = max(
        numbers[:reach],
        key=lambda n: (len(wanted & set(map(folded, rows[n]))), sum(map(bool, rows[n]))),
    )
    last, header = _stacked(name, rows, numbers[:TOP_LINES]) or (last, rows[last])
    body = {number: row for number, row in rows.items() if number > last and row != rows[last]}
    for number, row in body.items():
        if len(row) != len(header):
            if "".join(row[len(header) :]).strip():
                raise InputError(
                    f"In {name}, row {number} has {len(row)} cells and the header has "
                    f"{len(header)}. Put quotes around any value that holds the separator."
                )
            body[number] = (row + ("",) * len(header))[: len(header)]
    cells = pd.DataFrame(list(body.values()), list(body), [each.strip() for each in header], object)
    return Table(name, cells, preamble=[rows[number] for number in numbers if number < last])


def _stacked(name: str, rows: Rows, numbers: list[int]) -> tuple[int, Sequence[str]] | None:
    """The last row and the headings of a header in which labels stand over runs of 1, 2, 3."""
    width = max(max(i for i, cell in enumerate(rows[n], 1) if cell.strip()) for n in numbers)
    top = [[cell.strip() for cell in (rows[n] + ("",) * width)[:width]] for n in numbers]
    for at, row in enumerate(top):
        counts = [NUMBERED.fullmatch(re.sub(r"[.,]0+$", "", cell)) for cell in row]
        end = max((i for i, count in enumerate(counts, 1) if count), default=0)
        start = max((i for i, count in enumerate(counts[:end], 1) if not count), default=0)
        if end - start < 2:
            continue
        first = at
        while first and top[first - 1][start] and not top[first - 1][start][0].isdigit():
            first -= 1
        # A merged cell holds its label only once.
        levels = [
            pd.Series(each[start:end]).mask(lambda s: s == "").ffill() for each in top[first:at]
        ]
        stems = [" ".join(each) for each in zip(*levels, strict=True)]
        counted = [count for count in counts[start:end] if count]
        runs = groupby(zip(stems, counted, strict=False), lambda each: (each[0], each[1][1]))
        series = [[int(count[2]) for _, count in run] for _, run in runs]
        steps = [b - a for each in series for a, b in pairwise(each)]
        if set(steps) != {1} or len(steps) < len(set(stems)):
            return None  # the first row of numbers is data
        # Under one label, a cell beside plain numbers must be one too.
        bare = {stem for stem, count in zip(stems, counted, strict=True) if not count[1]}
        odd = [start - 1] if start and top[at - 1][start - 1] == top[at - 1][start] else []
        odd += [start + i for i, count in enumerate(counted) if count[1] and stems[i] in bare]
        if odd:
            raise InputError(
                f"In {name}, row {numbers[at]}, column {odd[0] + 1}: {row[odd[0]]!r} is not a "
                "trial's number, as its neighbours are."
            )
        # pandas puts the names of the leading columns on a row of their own.
        last = at + (at + 1 < len(top) and not any(top[at + 1][start:end] + row[1:start]))
        above = top[first : last + 1][::-1]
        plain = [next((each[i] for each in above if each[i]), "") for i in range(width)]
        rest = [f"{stem} {count[0]}" for stem, count in zip(stems, counted, strict=True)]
        return numbers[last], plain[:start] + rest + plain[end:]
    return None
