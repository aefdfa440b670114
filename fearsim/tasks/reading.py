"""A lab's own data, as a dataset to fit."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fearsim.errors import InputError
from fearsim.tasks import loading
from fearsim.tasks.dataset import Dataset
from fearsim.tasks.tables import exports
from fearsim.tasks.tables.files import opened
from fearsim.tasks.tables.matching import Matched, matched
from fearsim.tasks.tables.observing import CHOICE_COLUMNS, MEASURES, observed
from fearsim.tasks.tables.options import TableOptions, pairs
from fearsim.tasks.tables.periods import terms
from fearsim.tasks.tables.replay import COLUMNS, sequences
from fearsim.tasks.tables.table import Table, folded, joined
from fearsim.tasks.tables.wide import lengthened, named_in

Source = str | os.PathLike[str] | pd.DataFrame
Pairs = Mapping[Any, str] | str | None
_ROLES = tuple(dict.fromkeys([*COLUMNS, "bin", "block", *MEASURES, *CHOICE_COLUMNS]))
_SUBJECTS = (
    "participant_id",
    "subject_id",
    "subject_nr",
    "animal_id",
    "participant",
    "animal",
    "mouse",
    "rat",
    "id",
)
_SUMMARIES = ("mean", "average", "avg", "median", "sem", "sd", "stdev", "total", "sum")


def read(
    sources: Source | Sequence[Source],
    *,
    protocol: Any = None,
    columns: Mapping[str, str] | str | None = None,
    codes: Pairs = None,
    by: Sequence[str] | str = (),
    where: str | None = None,
    scale: str | Sequence[float] | None = None,
    wide: str | None = None,
    groups: Pairs = None,
    phases: Pairs = None,
    seed: int = 0,
) -> Dataset:
    """Data to fit, from one or several files or DataFrames, long or wide.

    The schedule comes from the table, or from `protocol`, whose trials the rows then match.
    `columns`, `codes`, `by` and `where` are as in `fearsim.protocol`.

    Args:
        scale: "percent", "proportion", "amplitude", "choice", or a rating scale's ends, (1, 9).
        wide: What a wide table's headings name: "phase", "session", "cue" or "subject".
        groups: The protocol's name for each of the data's groups, where they differ.
        phases: Likewise for its phases, or its files.
        seed: For whatever the protocol leaves to chance and the data does not record.
    """
    options = TableOptions.given(columns, codes, by, where, _ROLES)
    renamed = {
        "groups": pairs(groups, "--groups", "sefl=stressed"),
        "phases": pairs(phases, "--phases", "day1=acquisition"),
    }
    design = None if protocol is None else loading.protocol(protocol)
    if design is None and (given := [name for name, names in renamed.items() if names]):
        raise InputError(f"--{given[0]} gives the names in a protocol, so it needs --protocol.")
    phase_names = design.cohort(1, seed).phase.names if design else ()

    tables, records = _tables(sources, options)
    if any(map(exports.is_videofreeze, tables)):
        usual = {r: n for r, n in exports.VIDEOFREEZE.items() if tables[0].heading(n)}
        options = replace(options, columns={**usual, **options.columns})
    tables = [_long(table, options, wide, phase_names) for table in tables]
    tables, notes = _told_apart(tables, options, phase_names)
    whole = joined(tables)
    table, headings, levels = options.select(whole)
    if len(table) < len(whole):
        notes.append(f"--where leaves out {len(whole) - len(table):,} of {len(whole):,} rows.")
    choosing = _is_choice(headings, scale, options)
    _check(table, headings, choosing, design is not None)
    if choosing and scale is None and "response" in headings:
        notes.append(
            f"The choices are fitted. To fit {headings['response']!r} instead, give its --scale."
        )

    if design:
        found = matched(table, headings, levels, options, design, seed=seed, **renamed)
    else:
        found = _replayed(table, headings, levels, options, choosing)
    subjects = pd.DataFrame({"group": found.cohort.group.codes, "name": found.cohort.subject})
    shared = subjects.groupby("name")["group"].nunique() > 1
    if shared.any() and not shared.all():
        names = ", ".join(map(str, shared.index[shared][:20]))
        notes.append(f"Subjects in several groups, taken as a different subject in each: {names}.")
    data = observed(table, headings, found, "choice" if choosing else scale)
    record = {"files": records, **options.describe(), "wide": wide, **renamed, **data.source}
    return replace(
        data,
        name=Path(records[0].get("table", "table")).stem,
        notes=(*notes, *data.notes),
        times=_times(table, headings, found),
        source=record | {"protocol": design.describe() if design else None, "seed": seed},
    )


def _tables(
    sources: Source | Sequence[Source], options: TableOptions
) -> tuple[list[Table], list[dict[str, str]]]:
    listed = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not listed:
        raise InputError("There is no data to read. Give at least one file.")
    tables: dict[str, Table] = {}
    records = []
    for number, source in enumerate(listed, 1):
        path = loading.existing(Path(source)) if isinstance(source, str | os.PathLike) else source
        table, record = opened(path, [*options.expected, *exports.VIDEOFREEZE.values()])
        if not record and len(listed) > 1:
            table = replace(table, name=f"table {number}")
        if table.name in tables:
            raise InputError(f"{table.name} is given twice.")
        if not len(table):
            raise InputError(f"{table.name} has no rows.")
        tables[table.name] = table
        records.append(record)
    return list(tables.values()), records


def _long(table: Table, options: TableOptions, wide: str | None, phases: Sequence[str]) -> Table:
    """One file's table with a row for each response, and the columns that its kind implies."""
    if exports.is_videofreeze(table):
        table = exports.videofreeze(table)
    table = lengthened(exports.with_bids_entities(table), options, wide, phases)
    headings = options.headings(table)
    if "subject" not in headings:
        spare = (table.heading(name) for name in _SUBJECTS)
        heading = next((each for each in spare if each and each not in headings.values()), None)
        # A column that numbers the rows of one subject's table is not a subject.
        counts_rows = {"us", "cue", "trial", "onset"} & set(headings)
        if heading and not (counts_rows and table.cells[heading].is_unique):
            own = np.full(len(table), heading, object)
            table = table.with_cells(subject=table.cells[heading].to_numpy())
            table = replace(table, columns={**table.columns, "subject": own})
    if not {*MEASURES, "choice"} & set(headings):
        raise table.lacks("response", "Name the responses with --columns response=NAME.")
    return table


def _told_apart(
    tables: list[Table], options: TableOptions, phases: Sequence[str]
) -> tuple[list[Table], list[str]]:
    """Files that do not say how they differ are subjects or, if they share those, sessions."""
    roles = [options.headings(table) for table in tables]
    names = [Path(table.name).stem for table in tables]
    if len(set(names)) < len(names):
        names = [table.name for table in tables]
    if len(tables) == 1 or all(named_in(name, phases) for name in names):
        return tables, []
    if not any("subject" in each for each in roles):
        if len(tables) == len(phases):
            return tables, []
        role, values = "subject", names
    elif phases or any({"session", "phase"} & set(each) or "subject" not in each for each in roles):
        return tables, []
    else:
        each = [_series_in(*pair, options) for pair in zip(tables, roles, strict=True)]
        if len(set().union(*each)) == sum(map(len, each)):
            return tables, []
        role, values = "session", [str(number + 1) for number in range(len(tables))]
    tables = [table.with_cells(**{role: v}) for table, v in zip(tables, values, strict=True)]
    return tables, [f"Each file is taken as one {role}, in the order given."]


def _series_in(table: Table, headings: Mapping[str, str], options: TableOptions) -> set[Any]:
    keys = [headings.get("group"), headings["subject"], *map(table.heading, options.by)]
    return set(zip(*(table.cells[key].tolist() for key in keys if key), strict=True))


def _is_choice(headings: Mapping[str, str], scale: object, options: TableOptions) -> bool:
    if scale is None:
        # A choice task's simulated table has a response too: the chance of choosing.
        whole = set(CHOICE_COLUMNS) <= set(headings) and "response" not in options.columns
        return whole or ("choice" in headings and "response" not in headings)
    return isinstance(scale, str) and scale.strip().lower() == "choice"


def _times(table: Table, headings: Mapping[str, str], found: Matched) -> NDArray[Any] | None:
    """The onset and duration of each trial that has a row to itself."""
    if not {"onset", "duration"} & set(headings):
        return None
    row, trial, baseline, _ = found.terms
    times = np.full((2, *found.cohort.schedule.order.shape), np.nan)
    cell = found.series[row] * times.shape[2] + trial
    own = ~baseline & (np.bincount(row)[row] == 1) & (np.bincount(cell, ~baseline)[cell] == 1)
    for grid, role in zip(times, ("onset", "duration"), strict=True):
        if role in headings:
            grid.flat[cell[own]] = table.numbers(headings[role], strict=False)[row[own]]
    return times


def _check(table: Table, headings: Mapping[str, str], choosing: bool, planned: bool) -> None:
    if heading := headings.get("subject"):
        codes, names = table.levels(heading)
        summary = np.array([folded(name) in _SUMMARIES for name in names])[codes]
        table.refuse(summary, heading, "is not a subject. Delete it, or leave it out with --where.")
    if choosing and planned:
        raise InputError("Choices are replayed from their own table, so they take no --protocol.")
    if choosing and not {"reward", "punish", "us"} & set(headings):
        raise table.lacks("punish", "Name the outcomes with --columns reward=NAME,punish=NAME.")
    for role in ("bin", "block"):
        if role in headings and not planned and not {"trial", "us"} & set(headings):
            raise InputError(f"Responses by {role} need --protocol, to say what each one held.")


def _replayed(
    table: Table,
    headings: dict[str, str],
    by: dict[str, str],
    options: TableOptions,
    choosing: bool,
) -> Matched:
    """The table's own sequence, with one trial behind each row."""
    if choosing:
        # The schedule only puts the rows in order; their outcomes may be of any size.
        punish = headings.get("punish") or headings.get("us")
        shocks: NDArray[Any] = table.numbers(punish) if punish else np.zeros(len(table))
        table = table.with_cells(**{" us": np.where(np.abs(shocks) > 0, "1", "0")})
        headings = {**headings, "us": " us"}
    elif "us" not in headings and not options.codes:
        raise table.lacks(
            "us", "Say which trials had a shock, with --columns us=NAME, --codes or --protocol."
        )
    cohort, positions = sequences(table, headings, options.codes, by)
    units, trials = (positions >= 0).nonzero()
    series = np.full(len(table), -1)
    series[positions[units, trials]] = units
    return Matched(cohort, series, terms(positions[units, trials], trials), [])
