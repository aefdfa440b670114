"""A table's responses, as observations of the trials that its rows were matched to."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fearsim.errors import InputError
from fearsim.tasks.dataset import Choices, Dataset, Observations
from fearsim.tasks.tables.labels import ordered_levels
from fearsim.tasks.tables.matching import Matched
from fearsim.tasks.tables.periods import Terms, gathered
from fearsim.tasks.tables.scales import SCALES, evident_scale, named_scale, rescaled
from fearsim.tasks.tables.table import MISSING, Table

MEASURES = ("response", "baseline", "after")  # during the cue, before it, and after its outcome
CHOICE_COLUMNS = ("choice", "reward", "punish")
_MOST_OPTIONS = 64


def observed(
    table: Table, headings: Mapping[str, str], found: Matched, scale: str | Sequence[float] | None
) -> Dataset:
    notes, choices = list(found.notes), None
    used = None if scale is None else named_scale(scale)
    measures = {role: headings[role] for role in MEASURES if role in headings}
    if used == SCALES["choice"]:
        measures = {"response": headings.get("choice") or headings["response"]}
        choices, values = _choices(table, {**headings, "choice": measures["response"]}, found)
    else:
        if not measures:
            raise InputError("A column of choices has no scale. Leave --scale out.")
        used = used or evident_scale(table, next(iter(measures.values())))
        values = np.concatenate([rescaled(table, each, used) for each in measures.values()])
        if used.kind == "proportion" and (over := np.sum(values > 1 + 1e-6)):
            notes.append(f"Responses a little over 100%, which are taken as 100%: {over:,}.")
        values = values.clip(0, 1) if used.kind == "proportion" else values

    # A cell is a row of one measure.
    parts = [_of_measure(role, found, len(table) * n) for n, role in enumerate(measures)]
    cell, trial, baseline, weight = gathered(parts)
    places = pd.concat([table.places(each) for each in measures.values()], ignore_index=True)
    series = np.tile(found.series, len(measures))
    order = np.lexsort((trial, cell, _first(cell, trial * 2 - baseline), series[cell]))
    cell, trial, baseline, weight = (each[order] for each in (cell, trial, baseline, weight))
    starts = np.flatnonzero(np.diff(cell, prepend=-1, append=-1))
    cells = cell[starts[:-1]]
    weight = weight / np.bincount(cell, weight)[cell]
    seen = Observations(series[cells], values[cells], starts, trial, baseline, weight)

    absent = np.isnan(seen.values)
    if absent.all():
        raise InputError(f"{table.name} has no responses in column {places['column'].iloc[0]!r}.")
    unmatched = ~np.isnan(values)
    unmatched[cells] = False
    for marked, what in (
        (cells[absent], "Missing responses, whose trials teach the model and are not scored"),
        (unmatched, "Responses that are skipped or match no trial, and are not scored"),
    ):
        if len(some := places.iloc[marked]):
            file, row, column = some.iloc[0]
            notes.append(f"{what}: {len(some):,} (first: {file}, row {row}, column {column!r}).")
    if len(silent := np.setdiff1d(np.arange(len(found.cohort.schedule)), seen.series[~absent])):
        subjects = ", ".join(map(str, found.cohort.subject[silent[:20]]))
        notes.append(f"Series with no responses at all: {len(silent):,} ({subjects}).")
    return Dataset(
        table.name,
        found.cohort,
        used.kind,
        seen[~absent],
        places.iloc[cells[~absent]].reset_index(drop=True),
        places.assign(series=series).iloc[cells[absent]].reset_index(drop=True),
        choices,
        tuple(notes),
        {"scale": str(used)},
    )


def _first(cell: NDArray[Any], time: NDArray[Any]) -> NDArray[Any]:
    return pd.Series(time).groupby(cell).transform("min").to_numpy()


def _of_measure(role: str, found: Matched, offset: int) -> Terms:
    row, trial, baseline, weight = found.terms
    if role == "response":
        return Terms(row + offset, trial, baseline, weight)
    kept = np.ones(len(row), bool)
    if role == "after":  # the next trial's baseline, if the subject stays where it is
        schedule, series, trial = found.cohort.schedule, found.series[row], trial + 1
        context = schedule.column("context")
        stays = schedule.valid[:, 1:] & (schedule.column("away")[:, 1:] == 0)
        stays = np.pad(stays & (np.diff(context) == 0), ((0, 0), (0, 1)))
        kept = stays[series, trial - 1]
    return Terms(row[kept] + offset, trial[kept], np.ones(kept.sum(), bool), weight[kept])


def _choices(
    table: Table, headings: Mapping[str, str], found: Matched
) -> tuple[Choices, NDArray[np.float64]]:
    heading = headings["choice"]
    made = ~table.cells[heading].str.strip().str.lower().isin(MISSING).to_numpy()
    choice = np.full(len(table), -1)
    if not made.any():
        raise InputError(f"{table.name} has no choices in column {heading!r}.")
    codes, names = ordered_levels(table.take(made), heading, "")
    options = names if all(name.isdigit() for name in names) else sorted(names, key=str.casefold)
    table.refuse(codes >= _MOST_OPTIONS, heading, "is one of too many options.", made)
    choice[made] = pd.Index(options).get_indexer(pd.Index(names))[codes]
    numbers = ~np.isnan(table.numbers(heading, strict=False))
    if numbers.sum() > made.sum() / 2:
        table.refuse(made & ~numbers, heading, "is not a number, as the other choices are.")

    def grid(values: NDArray[Any], padding: int) -> NDArray[Any]:
        cells = np.full(found.cohort.schedule.order.shape, padding, values.dtype)
        cells[found.series[found.terms.row], found.terms.trial] = values[found.terms.row]
        return cells

    outcomes = []
    for column in (headings.get("reward"), headings.get("punish") or headings.get("us")):
        values = table.numbers(column) if column else np.zeros(len(table))
        table.refuse(made & np.isnan(values), column or "", "needs the choice's outcome.")
        outcomes.append(grid(np.nan_to_num(values), 0))
    return Choices(tuple(options), grid(choice, -1), *outcomes), np.where(made, choice, np.nan)
