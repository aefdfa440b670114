"""A dataset's observations as a grid, with a row for each unit: what gets one set of parameters."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fearsim.analysis.fitting.space import Floats, Indices
from fearsim.errors import unknown
from fearsim.tasks.choices import Offers
from fearsim.tasks.dataset import Dataset

POOLED = "all"  # the label of a column that a unit spans
_KEPT_COLUMNS = {"none": sys.maxsize, "subject": 2, "group": 1, "all": 0}

# The columns that the results put beside a series' labels.
_OWN_COLUMNS = (
    *("model", "n", "nll", "aic", "bic", "parameter", "problem", "true", "estimate", "made_by"),
    *("trial", "trials", "period", "us", "observed", "predicted", "log_likelihood"),
    *("file", "row", "column"),
)


def renamings(by: Iterable[str], taken: Collection[str]) -> dict[str, str]:
    """by_NAME for each --by column whose name is `taken`."""
    names = {name: name for name in by}
    for name in names:
        while names[name] in taken or (names[name] != name and names[name] in names):
            names[name] = f"by_{names[name]}"
    return {name: new for name, new in names.items() if new != name}


def unit_labels(data: Dataset, pool: str) -> pd.DataFrame:
    """The group, subject and --by levels of each series' unit."""
    if pool not in _KEPT_COLUMNS:
        raise unknown("value", str(pool), _KEPT_COLUMNS, "--pool")
    labels = data.series.copy()
    labels[labels.columns[_KEPT_COLUMNS[pool] :]] = POOLED
    return labels


def ranks(groups: NDArray[np.integer]) -> Indices:
    """Each item's position among those of its group."""
    order = np.argsort(groups, kind="stable")
    within = np.empty_like(order)
    within[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return within


class Targets:
    """A unit's row holds its series side by side, each padded to the same number of slots."""

    def __init__(self, data: Dataset, pool: str = "none") -> None:
        if renamed := renamings(data.cohort.by, _OWN_COLUMNS):
            by = {renamed.get(name, name): levels for name, levels in data.cohort.by.items()}
            data = replace(data, cohort=replace(data.cohort, by=by))
        self.data, self.pool = data, pool
        self.schedule = data.cohort.schedule
        if data.choices is not None:
            self.schedule = Offers.observed(self.schedule, data.choices)
        labels = unit_labels(data, pool)
        # Each series' unit.
        self.unit = labels.groupby(list(labels), sort=False).ngroup().to_numpy(np.intp)
        self.labels = labels.drop_duplicates().reset_index(drop=True)
        member = ranks(self.unit)
        # A unit with fewer series repeats its first, whose extra slots are not scored.
        firsts = np.flatnonzero(member == 0)
        self.members = firsts[:, None].repeat(member.max() + 1, axis=1)
        self.members[self.unit, member] = np.arange(len(data))

        seen, self._trials = data.observations, data.cohort.schedule.order.shape[1]
        self.needs_baseline = bool(seen.baseline.any())
        single = len(seen.trial) == len(seen) and not self.needs_baseline
        cells = seen.series * self._trials + seen.trial if single else seen.series
        self.by_trial = single and np.bincount(cells).max(initial=0) <= 1  # then a slot is a trial
        self._slot = seen.trial if self.by_trial else ranks(seen.series)
        self._slots = self._trials if self.by_trial else int(data.counts.max())
        self.cells = self.unit[seen.series], member[seen.series] * self._slots + self._slot
        self.observed = np.full((len(firsts), self.members.shape[1] * self._slots), 0.5)
        self.observed[self.cells] = seen.values
        self.unscored = np.ones(self.observed.shape, bool)
        self.unscored[self.cells] = False
        self.counts = (~self.unscored).sum(axis=1)

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def keys(self) -> list[tuple[str, ...]]:
        """What names each unit, in any dataset."""
        kept = self.labels.iloc[:, : _KEPT_COLUMNS[self.pool]]
        return [tuple(map(str, row)) for row in kept.to_numpy(object)]

    def only(self, kept: NDArray[np.bool_]) -> "Targets":
        """The same units, with some of the observations."""
        data = self.data
        fewer = replace(data, observations=data.observations[kept], places=data.places[kept])
        return Targets(fewer, self.pool)

    @cached_property
    def ratings(self) -> Floats:
        """The observations in the shape of the schedule, where each is one trial's response."""
        seen = self.data.observations
        grid = np.full(self.data.cohort.schedule.order.shape, np.nan)
        grid[seen.series, seen.trial] = seen.values
        return grid

    def align(self, series: Indices, response: Floats, baseline: Floats | None) -> Floats:
        """A model's value for each slot, from its values for each trial of these series."""
        if self.data.choices is not None:  # a response is the chance of the option numbered 0
            response = 1 - response
        if self.by_trial:
            return response
        columns, weights, ends = (each[series] for each in self._terms)
        both = response if baseline is None else np.hstack([response, baseline])
        totals = (np.take_along_axis(both, columns, axis=1) * weights).cumsum(axis=1)
        return np.diff(np.take_along_axis(totals, ends, axis=1), axis=1, prepend=0)

    @cached_property
    def _terms(self) -> tuple[Any, Any, Any]:
        """For each series: its terms' columns and weights, and each slot's last term."""
        seen = self.data.observations
        series = seen.series.repeat(np.diff(seen.starts))
        place = ranks(series)
        weights = np.zeros((len(self.data), place.max() + 1))
        columns = np.zeros(weights.shape, np.intp)
        columns[series, place] = seen.trial + self._trials * seen.baseline
        weights[series, place] = seen.weight
        ends = np.zeros((len(self.data), self._slots), np.intp)
        ends[seen.series, self._slot] = place[seen.starts[1:] - 1]
        return columns, weights, ends
