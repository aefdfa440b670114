"""Every unit's estimates under each model, in blocks on threads or on a cluster."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from fearsim import running, workers
from fearsim.analysis.fitting.identifiability import Doubt, doubts
from fearsim.analysis.fitting.likelihood import Likelihood
from fearsim.analysis.fitting.search import Optimum, search
from fearsim.analysis.fitting.space import Floats, Indices
from fearsim.errors import InputError
from fearsim.threads import Result, Task

MOST_STARTS = 1000
# Each call of a model has a fixed cost, which a block's units share. A slow model's blocks are
# small all the same, so that the progress bar moves.
_QUICK_BLOCK, _SLOW_BLOCK = 128, 8  # units
_LEAST_BLOCKS_ON_DASK = 16


@dataclass(frozen=True, eq=False)
class Estimates:
    """One model's point and score for each unit. They are NaN where a unit has no observations."""

    likelihood: Likelihood
    points: Floats
    nll: Floats
    doubts: list[Doubt] = field(default_factory=list)

    @property
    def values(self) -> dict[str, Floats]:
        space = self.likelihood.space
        return dict(zip(space.names, space.values(self.points).T, strict=True))

    @property
    def aic(self) -> Floats:
        return 2 * self.nll + 2 * len(self.likelihood.space)

    @property
    def bic(self) -> Floats:
        counts = np.maximum(self.likelihood.targets.counts, 1)
        return 2 * self.nll + np.log(counts) * len(self.likelihood.space)

    @property
    def usable_points(self) -> Floats:
        """`points`, with the defaults in place of NaN."""
        return np.where(np.isnan(self.points), self.likelihood.space.default, self.points)

    def at(self, points: Floats) -> "Estimates":
        """Other points for the same units."""
        nll = self.likelihood.nll(points, np.arange(len(points)))
        return replace(self, points=points, nll=nll, doubts=[])


@dataclass(frozen=True)
class Estimator:
    """How hard to search, and where."""

    starts: int
    seed: int
    threads: int
    scheduler: Any = None
    progress: running.Progress | None = None

    def __post_init__(self) -> None:
        running.whole_number("starts", self.starts, 1, MOST_STARTS)

    def __call__(
        self, likelihoods: Mapping[str, Likelihood], stage: str = ""
    ) -> dict[str, Estimates]:
        """`stage` is added to each model's label in the progress report."""
        tasks = [
            (label, block) for label, each in likelihoods.items() for block in self._blocks(each)
        ]

        def report(task: tuple[str, Indices]) -> None:
            if self.progress:
                total = np.count_nonzero(likelihoods[task[0]].targets.counts)
                self.progress(task[0] + stage, len(task[1]), int(total))

        for label in likelihoods:
            report((label, np.empty(0, np.intp)))
        results = self.each(partial(_estimate, likelihoods), tasks, report)
        found = {}
        for label, each in likelihoods.items():
            points = np.full((len(each.targets), len(each.space)), np.nan)
            found[label] = Estimates(each, points, np.full(len(points), np.nan))
        for (optimum, doubted), (label, units) in zip(results, tasks, strict=True):
            own = found[label]
            own.points[units], own.nll[units] = optimum.points, optimum.nll
            own.doubts.extend(doubted)
        return found

    def each(
        self,
        solve: Callable[[int, int, Task], Result],
        tasks: Iterable[Task],
        report: Callable[[Task], object],
    ) -> list[Result]:
        """`solve(starts, seed, task)` for each task, on threads or on the cluster."""
        solve_one = partial(solve, self.starts, self.seed)
        return list(
            workers.ordered_map(
                solve_one, tasks, threads=self.threads, scheduler=self.scheduler, progress=report
            )
        )

    def _blocks(self, likelihood: Likelihood) -> list[Indices]:
        units = np.flatnonzero(likelihood.targets.counts)
        # One evaluation here compiles the model, and shows a mistake before the search begins.
        likelihood.nll(likelihood.space.default[None], units[:1])
        size = _QUICK_BLOCK if likelihood.quick else _SLOW_BLOCK
        least = self.threads if self.scheduler is None else _LEAST_BLOCKS_ON_DASK
        count = max(least, -(-len(units) // size))
        return np.array_split(units, min(count, len(units)))


def _estimate(
    likelihoods: Mapping[str, Likelihood], starts: int, seed: int, task: tuple[str, Indices]
) -> tuple[Optimum, list[Doubt]]:
    label, units = task
    likelihood = likelihoods[label]
    with np.errstate(invalid="ignore", over="ignore"):  # an infinite score is an answer
        optimum = search(likelihood, units, starts, seed)
        if (failed := ~np.isfinite(optimum.nll)).any():
            subject = likelihood.targets.labels["subject"].iloc[units[failed][0]]
            raise InputError(
                f"{label} gives NaN, or no chance at all, for subject {subject} at every set of "
                "parameters tried. Look in its rule for a division by zero."
            )
        found = doubts(likelihood, optimum.points, units)
    lonely = units[optimum.support < min(2, starts)]
    return optimum, found + [(int(unit), "", "optimum found only once") for unit in lonely]
