"""A study's schedule and what was observed in it, in the one form that every fit scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fearsim.tasks.cohort import Cohort

# A proportion is on the models' scale, [0, 1]. An amplitude is in the table's own units, so it
# needs a link. A choice is a position in Choices.options.
Kind = Literal["proportion", "amplitude", "choice"]


@dataclass(frozen=True, eq=False)
class Observations:
    """Values to score, sorted by series. Each is a weighted mean of terms, which are trials.

    Observation i has the terms `starts[i]:starts[i + 1]`: at least one, with weights that sum to 1.
    """

    series: NDArray[np.intp]  # the row of the cohort's schedule
    values: NDArray[np.float64]  # never NaN
    starts: NDArray[np.intp]
    # Per term:
    trial: NDArray[np.intp]  # the column of the cohort's schedule
    baseline: NDArray[np.bool_]  # the term is the trial's `baseline`, and not its `response`
    weight: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def _term_series(self) -> NDArray[np.intp]:
        return self.series.repeat(np.diff(self.starts))

    def predict(
        self, response: NDArray[Any], baseline: NDArray[Any] | None = None
    ) -> NDArray[np.float64]:
        """A model's value for each observation, from arrays of shape (..., series, trials)."""
        terms = response[..., self._term_series, self.trial]
        if self.baseline.any():
            if baseline is None:
                raise ValueError("These observations need the model's baseline too.")
            terms = np.where(self.baseline, baseline[..., self._term_series, self.trial], terms)
        if len(self.trial) == len(self):
            return terms
        return np.add.reduceat(terms * self.weight, self.starts[:-1], axis=-1)

    def __getitem__(self, picked: slice | NDArray[Any]) -> Self:
        """Some of the observations: those that are not held out, say."""
        picked = np.arange(len(self))[picked]
        sizes = np.diff(self.starts)[picked]
        starts = np.append(0, sizes.cumsum())
        terms = np.arange(starts[-1]) + (self.starts[picked] - starts[:-1]).repeat(sizes)
        return replace(
            self,
            series=self.series[picked],
            values=self.values[picked],
            starts=starts,
            trial=self.trial[terms],
            baseline=self.baseline[terms],
            weight=self.weight[terms],
        )


@dataclass(frozen=True, eq=False)
class Choices:
    """What was chosen and what followed, with shape (series, trials)."""

    options: tuple[str, ...]
    choice: NDArray[np.intp]  # a position in `options`; -1 for no choice, and for padding
    reward: NDArray[np.float64]
    punish: NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What `fs.read` gives. A series, one subject at one --by level, is a row of the cohort."""

    name: str
    cohort: Cohort
    kind: Kind
    observations: Observations
    places: pd.DataFrame  # file, row and column, for each observation
    missing: pd.DataFrame  # series, file, row and column, for each cell with no response
    choices: Choices | None = None
    notes: tuple[str, ...] = ()  # what the user should be told: rows that are not scored, and why
    source: Mapping[str, Any] = field(default_factory=dict)  # JSON data, for the record of a run
    # The table's own onsets and durations, with shape (2, series, trials). NaN where it has none.
    times: NDArray[np.float64] | None = None

    def __len__(self) -> int:
        return len(self.cohort.schedule)

    def __repr__(self) -> str:
        size = f"{len(self.observations):,} {self.kind}s in {len(self):,} series"
        return "\n".join([f"<Dataset {self.name!r}: {size}>", *self.notes])

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """How many observations each series has. One with no responses at all has 0."""
        return np.bincount(self.observations.series, minlength=len(self))

    @cached_property
    def series(self) -> pd.DataFrame:
        """The group, subject and --by levels of each series."""
        cohort = self.cohort
        group = np.array(cohort.group.names, object)[cohort.group.codes]
        return pd.DataFrame({"group": group, "subject": cohort.subject, **cohort.by})

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each observation, labelled by the first of the `trials` that it averages."""
        cohort, seen = self.cohort, self.observations
        firsts = seen.starts[:-1]
        cells = seen.series, seen.trial[firsts]
        baselines = np.diff(np.append(0, seen.baseline.cumsum())[seen.starts])
        trials = np.diff(seen.starts)
        period = np.select([baselines == 0, baselines == trials], ["response", "baseline"], "both")
        contexts = cohort.schedule.column("context")[cells]
        own = {
            "session": cohort.session[cells],
            "phase": np.array(cohort.phase.names, object)[cohort.phase.codes[cells]],
            "trial": cells[1] + 1,
            "trials": np.maximum.reduceat(seen.trial, firsts) - cells[1] + 1,
            "period": period,
            "context": np.array(cohort.context_names, object)[contexts],
            "cue": np.array(cohort.cue.names, object)[cohort.cue.codes[cells]],
            "us": cohort.schedule.column("us")[cells],
            "observed": seen.values,
            **{name: self.places[name].to_numpy() for name in self.places.columns},
        }
        labels = self.series.iloc[seen.series].reset_index(drop=True)
        return labels.assign(**{name: each for name, each in own.items() if name not in labels})
