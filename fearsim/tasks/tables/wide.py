"""Wide tables, with a column for each trial, day or subject, made long."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fearsim.errors import InputError, unknown
from fearsim.tasks.tables.headers import NUMBERED
from fearsim.tasks.tables.options import TableOptions
from fearsim.tasks.tables.table import Table, folded

ACROSS = ("phase", "session", "cue", "subject")
_COUNTED = {"day": "session", "session": "session", "bin": "bin", "min": "bin", "minute": "bin"}
_COUNTED |= {"block": "block"}
_RESPONSES = ("response", "choice")


class _Spread(NamedTuple):
    """What one wide column holds."""

    measure: str
    labels: tuple[tuple[str, str], ...]  # such as (("trial", "3"),)


def named_in(text: str, names: Collection[str]) -> str | None:
    """The one name that stands in the text as a word, or words. The longest wins."""
    words = f" {' '.join(re.findall(r'[a-z0-9]+', text.casefold()))} "
    keys = {name: re.findall(r"[a-z]+|[0-9]+", name.casefold()) for name in names}
    found = [
        name
        for name, parts in keys.items()
        if parts and not name.isdigit() and re.search(f" {' ?'.join(parts)} ", words)
    ]
    longest = max(found, key=len, default=None)
    return longest if longest and all(folded(name) in folded(longest) for name in found) else None


def lengthened(
    table: Table, options: TableOptions, across: str | None, phases: Sequence[str]
) -> Table:
    """The table with a row for each response. One that is already so is left as it is.

    `across` says what the columns' names stand for, if they are not just measures and trials.
    """
    response = options.columns.get("response", "response")
    if across is None and any(table.heading(options.columns.get(r, r)) for r in _RESPONSES):
        return table
    if across not in (None, *ACROSS):
        raise unknown("name", str(across), ACROSS, "--wide")
    claimed = set(map(folded, [*options.expected, *options.by]))
    free = [
        heading for heading in table.cells.columns if heading and folded(heading) not in claimed
    ]
    if across == "subject":
        spread = {heading: _Spread(response, (("subject", heading),)) for heading in free}
    else:
        spread = _families(free, options, across, phases)
    if across and not spread:
        raise InputError(f"--wide {across} needs columns such as CS1, CS2, ... in {table.name}.")
    return _melted(table, spread) if spread else table


def _families(
    headings: list[str], options: TableOptions, across: str | None, phases: Sequence[str]
) -> dict[str, _Spread]:
    response = options.columns.get("response", "response")
    by_key = {folded(phase): phase for phase in phases if not phase.isdigit()}
    days = {each: by_key[folded(each)] for each in headings if folded(each) in by_key}
    if len(days) > 1 and across in (None, "phase"):
        return {each: _Spread(response, (("phase", phase),)) for each, phase in days.items()}

    spellings: dict[str, str] = {}
    parts = {}
    for heading in headings:
        if match := NUMBERED.fullmatch(heading):
            stem = re.sub(r"(?i)(?<=[ _.])(trial|t)$", "", match[1].strip(" _.")).strip(" _.")
            parts[heading] = spellings.setdefault(folded(stem), stem), match[2]
    sizes = pd.Series([stem for stem, _ in parts.values()], dtype=object).value_counts(sort=False)
    stems = [stem for stem, size in sizes.items() if size > 1 or named_in(str(stem), phases)]
    # Under several header rows, a measure may go by its own row's name alone.
    own = [stem for stem in map(str, stems) if named_in(stem, [response])]
    if len(own) == 1 and not across and not named_in(own[0], phases):
        parts = {h: (response if stem == own[0] else stem, n) for h, (stem, n) in parts.items()}
        stems = [response if stem == own[0] else stem for stem in stems]
    asked = set(map(folded, options.columns.values()))
    measures = [s for s in map(str, stems) if folded(s) in asked or folded(s) in options.roles]
    measures = [stem for stem in measures if folded(stem) not in ("trial", *_COUNTED)]
    others = [stem for stem in map(str, stems) if stem not in measures]
    if across is None and others and all(named_in(stem, phases) for stem in others):
        across = "phase"
    picked = folded(response) in map(folded, measures)
    if not picked and not across and (len(others) != 1 or "response" in options.columns):
        if len(others) > 1 and "response" not in options.columns:
            raise InputError(
                f"There are several sets of numbered columns: {', '.join(others)}. Pick one with "
                f"--columns response={others[0]}, or use all with --wide phase, session or cue."
            )
        if folded(response) not in map(folded, others):
            if others:
                raise unknown("column", response, [*others, *headings])
            return {}
    spread = {}
    for heading, (stem, number) in parts.items():
        counter = ((_COUNTED.get(folded(stem), "trial"), number),)
        if stem in others and across:
            spread[heading] = _Spread(response, ((across, stem), ("trial", number)))
        elif stem in measures or (stem in others and not picked):
            spread[heading] = _Spread(stem if stem in measures else response, counter)
    return spread


def _melted(table: Table, spread: dict[str, _Spread]) -> Table:
    for heading in spread:
        table.require(heading)  # refuses a name that two columns have
    labels = list(dict.fromkeys(each.labels for each in spread.values()))
    sources: dict[str, dict[object, str]] = {each.measure: {} for each in spread.values()}
    for heading, each in spread.items():
        if (other := sources[each.measure].setdefault(each.labels, heading)) != heading:
            raise InputError(f"In {table.name}, {other!r} and {heading!r} name the same trial.")
    rows, column = np.divmod(np.arange(len(table) * len(labels)), len(labels))
    added = pd.DataFrame(map(dict, labels)).fillna("").iloc[column].to_dict("list")
    columns = {}
    for measure, own in sources.items():
        names = [own.get(each, "") for each in labels]
        empty = np.full(len(table), "", object)
        cells = [table.cells[name].to_numpy(object) if name else empty for name in names]
        added[measure] = list(np.column_stack(cells).ravel())
        columns[measure] = np.array(names, object)[column]
    replaced = set(map(folded, [*spread, *added]))
    kept = table.cells.loc[:, [folded(each) not in replaced for each in table.cells.columns]]
    long = replace(table, cells=kept).take(rows).with_cells(**{str(k): v for k, v in added.items()})
    return replace(long, columns=columns)
