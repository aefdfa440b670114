"""A table of trials, or BIDS events, as a protocol that replays its sequence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fearsim.errors import InputError
from fearsim.randomness import Streams
from fearsim.tasks import limits
from fearsim.tasks.clock import onsets
from fearsim.tasks.cohort import Cohort, Labels, Protocol
from fearsim.tasks.design import stimulus_label
from fearsim.tasks.designed import Numbering, numbered_stimulus
from fearsim.tasks.notation import FIRST_CONTEXT, ONLY_GROUP
from fearsim.tasks.schedule import TRIAL, Schedule, Stimulus
from fearsim.tasks.tables.events import Event, row_events
from fearsim.tasks.tables.files import opened
from fearsim.tasks.tables.labels import label_values, levels_in_time, ordered_levels
from fearsim.tasks.tables.options import LABELS, TableOptions
from fearsim.tasks.tables.sequence import UNORDERED, in_order, timed
from fearsim.tasks.tables.table import Table
from fearsim.tasks.times import Timing
from fearsim.tasks.tones import with_default_tones

COLUMNS = (*LABELS, "trial", "cue", "us", "probe", "response", "onset", "duration")


@dataclass(frozen=True, eq=False, repr=False)
class ReplayedProtocol(Protocol):
    """The sequences in a table: one for each of its subjects, or else one for each group."""

    name: str
    sequences: Cohort
    has_subjects: bool
    source: Mapping[str, Any]

    def __repr__(self) -> str:
        return f"<Protocol {self.name!r} with {len(self.sequences.schedule)} sequences>"

    def describe(self) -> dict[str, Any]:
        return dict(self.source)

    def cohort(self, subjects: int, seed: int) -> Cohort:
        own = self.sequences
        copies = 1 if self.has_subjects else subjects
        limits.check_cohort_size(copies, *own.schedule.order.shape)
        rows, copy = np.divmod(np.arange(len(own.schedule) * copies), copies)
        order = np.lexsort((copy, own.group.codes[rows]))
        rows, copy = rows[order], copy[order]
        group = own.group.codes[rows]
        # Counted so that the number of copies changes no subject's position.
        sequence = rows - np.searchsorted(own.group.codes, group)
        position = copy * np.bincount(own.group.codes)[group] + sequence
        return replace(
            own.take(rows),
            random=Streams.for_subjects(seed, position, group),
            subject=own.subject[rows] if self.has_subjects else copy + 1,
        )


def replay(
    source: object,
    *,
    columns: Mapping[str, str] | str | None,
    codes: Mapping[Any, str] | str | None,
    by: Sequence[str] | str,
    where: str | None,
) -> ReplayedProtocol:
    """The protocol that replays a file or a DataFrame."""
    options = TableOptions.given(columns, codes, by, where, COLUMNS)
    table, record = opened(source, options.expected)
    table, headings, levels = options.select(table)
    cohort, _ = sequences(table, headings, options.codes, levels)
    name = source.stem if isinstance(source, Path) else "table"
    record = {"name": name, **options.describe(), **record}
    return ReplayedProtocol(name, cohort, "subject" in headings, record)


def _outcomes(
    table: Table, headings: Mapping[str, str], coded: NDArray[Any], skip: NDArray[Any]
) -> NDArray[np.float64]:
    if (heading := headings.get("us")) is None:
        if np.isnan(coded[~skip]).any():
            raise table.lacks(
                "us", 'Say which trials had a shock, with --columns us=NAME or --codes "1=X+,2=X-".'
            )
        return coded
    us = table.numbers(heading)
    wrong = ~skip & np.isnan(coded) & ~((us >= 0) & (us <= limits.STRONGEST))
    table.refuse(wrong, heading, "is not a shock's strength: 0 for none, 1 for the usual one.")
    differs = ~skip & (np.abs(np.sign(us) - np.sign(coded)) > 0)
    table.refuse(differs, heading, "contradicts --codes. To use this column, give cues alone: 1=X.")
    return np.where(np.isnan(coded), us, coded)


def _rows(
    table: Table, headings: Mapping[str, str], codes: NDArray[Any], events: list[Event]
) -> pd.DataFrame:
    """What each row says of its own trial."""
    stimuli = Numbering(sorted(event.stimulus for event in events))
    facts = [
        {
            "cue": stimuli[event.stimulus],
            "no_cue": not event.stimulus,
            "elements": max(1, len(event.stimulus)),
            "us": np.nan if event.us is None else event.us,
            "trace": event.trace,
            "probe": event.probe,
            "skip": event.skip,
        }
        for event in events
    ]
    rows = pd.DataFrame(facts).iloc[codes].reset_index(drop=True)
    rows["event"], rows["duration"] = codes, np.nan
    rows["us"] = _outcomes(table, headings, rows["us"].to_numpy(), rows["skip"].to_numpy())
    if heading := headings.get("probe"):
        rows["probe"] |= table.numbers(heading) > 0
        table.refuse(rows["probe"] & (rows["us"] > 0), heading, "marks a probe with a shock.")
    if heading := headings.get("duration"):
        duration = table.numbers(heading)
        wrong = (duration < 0) | (duration > limits.LONGEST_SECONDS)
        table.refuse(wrong, heading, "is not a length of time in seconds.")
        rows["duration"] = np.where(duration > 0, duration, np.nan)
    if role := next((role for role in ("onset", "trial") if role in headings), None):
        rows[role] = table.numbers(headings[role])
        missing = rows[role].isna() & ~(rows["skip"] & (role == "onset"))
        table.refuse(missing, headings[role], UNORDERED)
    rows["position"] = np.arange(len(table))
    return rows


def distinct_trials(rows: pd.DataFrame) -> tuple[NDArray[np.void], NDArray[Any]]:
    """A schedule's table from the columns that are fields of TRIAL, and each row's place in it."""
    fields = [name for name in TRIAL.names or () if name in rows]
    kind = rows.groupby(fields, sort=False).ngroup().to_numpy()
    trials = np.zeros(kind.max() + 1, TRIAL)
    for name in fields:
        trials[name][kind] = rows[name]
    return trials, kind


def sequences(
    table: Table, headings: dict[str, str], meanings: Mapping[str, str], by: Mapping[str, str]
) -> tuple[Cohort, NDArray[Any]]:
    """The table's series, and the position in the table of each of their trials, or -1."""
    codes, events = row_events(table, headings.get("cue"), meanings)
    rows = _rows(table, headings, codes, events)
    if rows["skip"].all():
        raise InputError(f"--codes skips every row of {table.name}.")
    names = {}
    for role, default in {"subject": "1", "group": ONLY_GROUP, "context": FIRST_CONTEXT}.items():
        rows[role], names[role] = ordered_levels(table, headings.get(role), default)
    by_keys = {name: f"by{index}" for index, name in enumerate(by)}
    for name, key in by_keys.items():
        rows[key], names[key] = ordered_levels(table, by[name], "")
    rows["unit"] = rows.groupby(["group", "subject", *by_keys.values()]).ngroup()
    for role, within in (("session", ["unit"]), ("phase", ["unit", "session"])):
        (rows[role], names[role]), ordered = levels_in_time(table, headings.get(role), "1")
        first_seen = rows.groupby([*within, role])["position"].transform("min")
        rows[f"{role}_rank"] = rows[role] if ordered else first_seen
    if "onset" in rows:  # the other rows' onsets already hold the time that skipped ones take
        kept = ~rows["skip"].to_numpy()
        rows, table = rows[kept].reset_index(drop=True), table.take(kept)
    rows = timed(in_order(rows, table, headings), table, headings)

    unit, column = pd.factorize(rows["unit"])[0], rows.groupby("unit").cumcount().to_numpy()
    shape = (int(unit[-1]) + 1, int(column.max()) + 1)
    limits.at_most(limits.MOST_TRIALS, shape[1], "trials for one subject")
    limits.check_cohort_size(1, *shape)

    def grid(values: Any, padding: float, dtype: Any = np.int32) -> NDArray[Any]:
        cells = np.full(shape, padding, dtype)
        cells[unit, column] = values
        return cells

    event, met = pd.factorize(rows["event"])
    named = [events[index].stimulus for index in met]
    cues = with_default_tones((cue for each in named for part in each for cue in part), {})
    positions, stimuli, labels = Numbering(cues), Numbering[Stimulus](), Numbering[str]()
    rows["stimulus"] = np.array([stimuli[numbered_stimulus(s, positions)] for s in named])[event]
    rows["context"], contexts = pd.factorize(rows["context"])
    limits.at_most(limits.MOST_CONTEXTS, len(contexts), "contexts")
    rows["trace"] = rows["trace"] * Timing.trace
    rows["us_duration"] = rows["duration"].clip(upper=Timing.us).mask(rows["trace"] > 0, Timing.us)
    trials, kind = distinct_trials(rows)
    schedule = Schedule(trials, grid(kind, -1), tuple(cues.values()), tuple(stimuli), len(contexts))

    firsts = rows[column == 0]
    group, groups = pd.factorize(firsts["group"])
    phase, phases = pd.factorize(rows["phase"])
    cue = np.array([labels[stimulus_label(each)] for each in named])[event]
    cohort = Cohort(
        schedule=schedule,
        random=Streams.for_subjects(0, np.arange(shape[0])),
        group=Labels(group, tuple(names["group"][index] for index in groups)),
        subject=label_values(names["subject"])[firsts["subject"]],
        by={name: label_values(names[key])[firsts[key]] for name, key in by_keys.items()},
        session=label_values(names["session"])[grid(rows["session"], 0)],
        phase=Labels(grid(phase, -1), tuple(names["phase"][index] for index in phases)),
        cue=Labels(grid(cue, -1), tuple(labels)),
        onset=onsets(schedule).round(9),
        cue_names=tuple(cues),
        context_names=tuple(names["context"][index] for index in contexts),
    )
    return cohort, grid(rows["position"], -1)
