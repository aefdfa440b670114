"""Rows of data matched to the trials of a protocol."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fearsim.errors import InputError
from fearsim.tasks.clock import onsets, trial_lengths
from fearsim.tasks.cohort import Cohort, Labels, Protocol
from fearsim.tasks.design import stimulus_label
from fearsim.tasks.designed import DesignedProtocol
from fearsim.tasks.notation import ONLY_GROUP
from fearsim.tasks.tables.events import row_events
from fearsim.tasks.tables.labels import label_values, ordered_levels
from fearsim.tasks.tables.options import TableOptions
from fearsim.tasks.tables.periods import Span, Terms, gathered, terms
from fearsim.tasks.tables.replay import ReplayedProtocol, distinct_trials
from fearsim.tasks.tables.sequence import REPEATED, UNORDERED
from fearsim.tasks.tables.stages import Stage, protocol_groups, stages
from fearsim.tasks.tables.table import Table, folded

_DRAWS = 16  # enough subjects to show whether a protocol's order is random
_OVERRUN = 1.0  # seconds by which a time bin may outlast its phase
_CONTEXT_PERIOD = re.compile(
    r"(?i)(pre|post|base ?line|bl|iti|isi|trace|context)(?![a-z])|pre|post"
)
_SHOCK_PERIOD = re.compile(r"(?i)((foot ?)?shock|us)(?![a-z])")


@dataclass(frozen=True)
class Matched:
    cohort: Cohort
    series: NDArray[Any]  # of each row of the table
    terms: Terms
    notes: list[str]


def matched(
    table: Table,
    headings: Mapping[str, str],
    by: Mapping[str, str],
    options: TableOptions,
    protocol: Protocol,
    groups: Mapping[str, str],
    phases: Mapping[str, str],
    seed: int,
) -> Matched:
    """Each subject's run through the protocol, and the trials behind each row."""
    shared = isinstance(protocol, ReplayedProtocol) and not protocol.has_subjects
    if not (shared or isinstance(protocol, DesignedProtocol)):
        raise InputError(
            f"{protocol.name!r} cannot be matched to data. Give a design, a protocol file, or a "
            "table of one sequence of trials."
        )
    keys = [ordered_levels(table, headings.get("group"), ONLY_GROUP)]
    keys += [ordered_levels(table, each, "1") for each in (headings.get("subject"), *by.values())]
    levels, series = np.unique([codes for codes, _ in keys], axis=1, return_inverse=True)
    _, subject, *others = (label_values(n)[c] for (_, n), c in zip(keys, levels, strict=True))
    names = keys[0][1] if "group" in headings else None
    plan = protocol_groups(names, protocol.cohort(1, seed).group.names, groups)[levels[0]]
    size = max(_DRAWS, int(np.bincount(plan).max()))
    drawn = protocol.cohort(size, seed)
    firsts = np.searchsorted(drawn.group.codes, plan)
    taken = drawn.take(firsts + pd.Series(plan).groupby(plan).cumcount().to_numpy())
    cohort = replace(
        taken,
        # What is done to a group with no data must not rule a model out.
        schedule=taken.schedule.without_idle_conditions(),
        group=Labels(levels[0], tuple(keys[0][1])),
        subject=subject,
        by=dict(zip(by, others, strict=True)),
    )
    matcher = _Matcher(table, headings, options, cohort, _random_cells(drawn, plan))
    return matcher.run(series.ravel(), phases)


def _random_cells(drawn: Cohort, plan: NDArray[Any]) -> dict[str, NDArray[np.bool_]]:
    """For each series and trial, whether the protocol leaves its cue, or its shock, to chance."""
    starts = np.searchsorted(drawn.group.codes, np.arange(len(drawn.group.names)))
    return {
        name: (np.maximum.reduceat(cells, starts) != np.minimum.reduceat(cells, starts))[plan]
        for name, cells in {"cue": drawn.cue.codes, "us": drawn.schedule.column("us")}.items()
    }


class _Matcher:
    def __init__(
        self,
        table: Table,
        headings: Mapping[str, str],
        options: TableOptions,
        cohort: Cohort,
        random: Mapping[str, NDArray[np.bool_]],
    ) -> None:
        self.table, self.headings, self.options = table, headings, options
        self.cohort, self.random = cohort, random
        schedule = cohort.schedule
        self.cues = np.array([*cohort.cue.names, ""], object)[cohort.cue.codes]
        self.lengths = np.append(trial_lengths(schedule), 0)[schedule.order]
        self.before, self.after = schedule.column("before"), schedule.column("after")
        # What the data says really happened, where the protocol leaves it to chance.
        self.origin = np.indices(schedule.order.shape)[1]
        self.us = schedule.column("us")
        self.notes: dict[str, None] = {}
        self._read_rows()

    def _read_rows(self) -> None:
        table, headings = self.table, self.headings
        self.counter = next((r for r in ("onset", "trial", "bin", "block") if r in headings), None)
        self.count = np.arange(len(table), dtype=float)
        if self.counter:
            self.count = table.numbers(headings[self.counter])
        self.duration = table.numbers(headings["duration"]) if "duration" in headings else None

        codes, events = row_events(table, headings.get("cue"), self.options.codes)
        names = [stimulus_label(event.stimulus) for event in events]
        known = {folded(cue): cue for cue in self.cohort.cue.names}
        period = [folded(name) not in known and not self.options.codes for name in names]
        shock = [p and bool(_SHOCK_PERIOD.match(n)) for n, p in zip(names, period, strict=True)]
        cues = [
            "" if p and _CONTEXT_PERIOD.match(name) else known.get(folded(name), name)
            for name, p in zip(names, period, strict=True)
        ]
        self.cue = np.array(cues, object)[codes] if "cue" in headings else None
        self.skip = (np.array([event.skip for event in events]) | shock)[codes]
        self.shock = np.array([np.nan if each.us is None else each.us for each in events])[codes]
        if heading := headings.get("us"):
            named = "us" in self.options.columns
            flags = table.numbers(heading, strict=named)
            if named or np.isin(flags[~np.isnan(flags)], (0, 1)).all():
                table.refuse((flags < 0) | (flags > 10), heading, "is not a shock's strength.")
                self.shock = np.where(np.isnan(flags), self.shock, flags)
            else:
                self.notes[f"Column {heading!r} is not a shock flag, and is not used."] = None

    def run(self, series: NDArray[Any], given: Mapping[str, str]) -> Matched:
        cohort, table = self.cohort, self.table
        phases = cohort.phase.names
        days = len(np.unique(cohort.session[cohort.schedule.valid]))
        codes, found, by_order = stages(table, self.headings, series, phases, days, given)
        whole = np.bincount(series[~self.skip], minlength=len(cohort.schedule))
        if len(found) == 1 and np.array_equal(whole, cohort.schedule.valid.sum(axis=1)):
            found = [Stage()]
        distinct = list(dict.fromkeys(found))
        codes = np.array([distinct.index(stage) for stage in found])[codes]
        if by_order:
            self.notes[f"The data is taken in order, as {', '.join(map(str, found))}."] = None

        rows = pd.DataFrame({"series": series, "stage": codes, "count": self.count})[~self.skip]
        if rows.empty:
            raise InputError(f"--codes skips every row of {table.name}.")
        if self.counter:
            table.refuse(np.isnan(self.count) & ~self.skip, self.headings[self.counter], UNORDERED)
        rows = rows.sort_values(["stage", "series", "count"])
        sizes = rows.groupby(["stage", "series"]).size()
        most = sizes.groupby("stage").max().to_dict()
        blocks = np.split(rows.index.to_numpy(), sizes.to_numpy().cumsum()[:-1])
        parts = []
        for (stage, one), block in zip(sizes.index, blocks, strict=True):
            parts += self._block(one, distinct[stage], block, most[stage])

        present = rows.groupby("stage")["series"].nunique()
        for index, count in present[present < len(cohort.schedule)].items():
            absent, stage = len(cohort.schedule) - count, distinct[int(str(index))]
            self.notes[f"Series with no rows for {stage}, which is still run: {absent}."] = None
        return Matched(self._as_it_happened(), series, gathered(parts), list(self.notes))

    def _span(self, series: int, stage: Stage) -> Span:
        cohort = self.cohort
        within = cohort.schedule.valid[series].copy()
        if stage.phase is not None:
            within &= cohort.phase.codes[series] == cohort.phase.names.index(stage.phase)
        elif stage.session is not None:
            sessions = pd.factorize(cohort.session[series])[0]
            within &= sessions == stage.session - 1
        fields = (self.cues, self.before, self.lengths, self.after)
        return Span(np.flatnonzero(within), *(field[series, within] for field in fields))

    def _block(self, series: int, stage: Stage, rows: NDArray[Any], most: int) -> list[Terms]:
        """The terms for one subject's rows of one stage. `most` is any subject's most rows."""
        span = self._span(series, stage)
        cued = span.cues != ""
        cues = None if self.cue is None else self.cue[rows]
        if cues is not None and len(kinds := set(span.cues[cued])) <= 1 and not self.options.codes:
            cues = np.where(cues == "", "", min(kinds, default=""))  # whatever the lab calls it
        keys = list(zip(self.count[rows], repeat("") if cues is None else cues, strict=False))
        if self.counter and len(set(keys)) < len(keys):
            repeats = pd.Series(keys).duplicated()
            self.table.refuse(repeats, self.headings[self.counter], REPEATED, rows)

        def mismatch(count: int, trials: int, what: str = "") -> InputError:
            file, row, _ = self.table.places("").iloc[rows[0]]
            return InputError(
                f"In {file}, from row {row}: subject {str(self.cohort.subject[series])!r} has "
                f"{count} rows{what}, and {stage} has {trials} trials{what}. Give a row for each "
                "trial, with an empty cell if there was no response. If rows are time bins or "
                "blocks of trials, use --columns bin=NAME or block=NAME."
            )

        if not len(span.trials):
            raise mismatch(len(rows), 0)
        if self.counter == "bin":
            if cued.any() and "bin" not in self.options.columns:
                name = self.headings["bin"]
                raise InputError(
                    f"Column {name!r} may count time bins or blocks of trials. Say which, with "
                    f"--columns bin={name} or block={name}."
                )
            if len(rows) != most:
                raise mismatch(len(rows), len(span.trials), f" (others have {most} bins)")
            return [span.bins(rows)]
        averaged = self.counter == "block" or (self.counter is None and stage != Stage())
        if cues is not None and cued.any():
            known, parts = dict.fromkeys(span.cues[cued]), []
            if strays := set(cues) - {"", *known}:
                problem = f"is not a cue of {stage}, which has {', '.join(known)}. Use --codes."
                self.table.refuse(np.isin(cues, list(strays)), self.headings["cue"], problem, rows)
            for cue in known:
                own, trials = rows[cues == cue], span.cues == cue
                means = averaged and len(own) and (self.counter or most <= len(set(cues)))
                if len(own) != trials.sum() and not (means and trials.sum() % len(own) == 0):
                    raise mismatch(len(own), trials.sum(), f" of {cue}")
                each = own.repeat(trials.sum() // len(own))
                parts.append(terms(each, span.trials[trials], weight=span.length[trials]))
            return self._with_context_rows(series, span, rows, cues, gathered(parts))
        if self.random["cue"][series, span.trials].any() and most > 1:
            raise InputError(
                f"The cues of {stage} are shuffled, so the data must say which each row had. "
                "Use --columns cue=NAME, and --codes if its names are not the protocol's."
            )
        if len(rows) == len(span.trials):
            return [self._replayed(series, terms(rows, span.trials))]
        if self.counter == "onset" and self.duration is not None and not cued.any():
            starts = self.count[rows]
            ends = starts + self.duration[rows]
            outside = ~((starts >= 0) & (starts < np.minimum(ends, span.seconds)))
            problem = f"is not a time bin within {stage}, which lasts {span.seconds:g} s."
            wrong = outside | (ends > span.seconds + _OVERRUN)
            self.table.refuse(wrong, self.headings["onset"], problem, rows)
            return [span.windows(rows, starts, ends)]
        if averaged and most == 1 and not cued.any():
            return [span.bins(rows)]
        scored = cued if cued.any() else ~cued
        if len(rows) == scored.sum():
            return [self._replayed(series, terms(rows, span.trials[scored]))]
        if averaged and len(rows) == most and (most == 1 or self.counter):
            size, left = divmod(scored.sum(), len(rows))
            if not left:
                return [terms(rows.repeat(size), span.trials[scored], weight=span.length[scored])]
        raise mismatch(len(rows), len(span.trials))

    def _with_context_rows(
        self, series: int, span: Span, rows: NDArray[Any], cues: NDArray[Any], found: Terms
    ) -> list[Terms]:
        """Rows with no cue are the protocol's trials with none, or else the next cue's baseline."""
        bare, bare_trials = rows[cues == ""], span.trials[span.cues == ""]
        if len(np.unique(found.row)) < len(found.row):  # means of several trials
            return [found]
        if len(bare) == len(bare_trials):
            return [self._replayed(series, gathered([found, terms(bare, bare_trials)]))]
        found = self._replayed(series, found)
        following = pd.Series(found.trial, found.row).reindex(rows).bfill()[bare].dropna()
        parts = [found, terms(following.index.to_numpy(), following.to_numpy(int), True)]
        closing = bare_trials[bare_trials > found.trial.max()]
        if len(closing) == len(bare) - len(following):
            parts.append(terms(bare[len(following) :], closing))
        return parts

    def _replayed(self, series: int, found: Terms) -> Terms:
        """Rows that are one trial each. Their order and shocks replace the protocol's draw."""
        order = np.lexsort((found.row, self.count[found.row]))
        rows, drawn = found.row[order], found.trial[order]
        trials = drawn
        if self.cue is not None and len(np.unique(self.count[rows])) == len(rows):
            trials = np.sort(drawn)
            fixed = (trials != drawn) & ~self.random["cue"][series, trials]
            if fixed.any() and self.random["cue"][series, drawn].any():
                problem = "is not the cue that the protocol has there."
                self.table.refuse(fixed, self.headings["cue"], problem, rows)
            # A table sorted by cue says nothing of the order, and a fixed order needs no help.
            trials = drawn if fixed.any() else trials
            self.origin[series, trials] = drawn
        planned, told = self.us[series, drawn], self.shock[rows]
        differs = ~np.isnan(told) & ((told > 0) != (planned > 0))
        chance = self.random["us"][series, drawn]
        if (differs & ~chance).any():
            heading = self.headings.get("us") or self.headings["cue"]
            self.table.refuse(differs & ~chance, heading, "contradicts the protocol.", rows)
        if np.any(chance & np.isnan(told) & ~self.random["cue"][series, drawn]):
            note = "The protocol leaves shocks to chance and the data has none: each series gets"
            self.notes[f"{note} one draw, which may not be what happened."] = None
        self.us[series, trials] = np.where(differs, told, planned)
        return terms(rows, trials)

    def _as_it_happened(self) -> Cohort:
        cohort, schedule = self.cohort, self.cohort.schedule
        order = np.take_along_axis(schedule.order, self.origin, 1)
        if np.array_equal(order, schedule.order) and np.array_equal(self.us, schedule.column("us")):
            return cohort
        trials = schedule.table[order[schedule.valid]]
        trials["us"] = self.us[schedule.valid]
        for name in ("away", "before", "after", "condition"):
            trials[name] = schedule.column(name)[schedule.valid]
        distinct, order[schedule.valid] = distinct_trials(pd.DataFrame(trials))
        schedule = replace(schedule, table=distinct, order=order)
        cue = Labels(np.take_along_axis(cohort.cue.codes, self.origin, 1), cohort.cue.names)
        return replace(cohort, schedule=schedule, cue=cue, onset=onsets(schedule))
