"""One model on one dataset: predictions and likelihoods, for many sets of parameters at once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fearsim.analysis.fitting.observation import Gaussian, Link, Noise
from fearsim.analysis.fitting.space import Floats, Indices, Space
from fearsim.analysis.fitting.targets import Targets
from fearsim.contract import Model, Output, ParameterValues, RunOptions
from fearsim.parameters import Parameter
from fearsim.rerunning import Rerunner
from fearsim.settings import parameter_values, settings_for
from fearsim.threads import stop_if_abandoned

_CELLS_PER_BLOCK = 100_000  # the arrays of a block stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Each method takes `points` of `space`, and the `units` whose data each point is to explain.

    The free parameters come in this order: the model's, the link's and the noise's.
    """

    label: str
    model: Model
    targets: Targets
    space: Space
    link: Link
    noise: Noise | None  # None: the model scores ratings with a density of its own
    observing: Mapping[str, float]  # the link's and the noise's parameters, as set or by default
    previous: bool = False  # each step starts from the subject's own rating
    options: RunOptions = field(default_factory=RunOptions)

    def on(self, targets: Targets) -> "Likelihood":
        """The same model, for other data."""
        return replace(self, targets=targets)

    def without_priors(self) -> "Likelihood":
        """For a fit that is not to be told where the true values came from."""
        space, declared = self.space, self.model.declared
        parameters: Any = {name: declared.get(name, own) for name, own in space.parameters.items()}
        return replace(self, space=replace(space, parameters=parameters, priors={}))

    def __getstate__(self) -> dict[str, Any]:
        return {key: item for key, item in vars(self).items() if key != "_runner"}

    def nll(self, points: Floats, units: Indices) -> Floats:
        """Minus the log likelihood: infinite where a model gives NaN."""
        return self._in_blocks(self._nll, points, units)

    def with_best_noise(self, points: Floats, units: Indices) -> tuple[Floats, Floats]:
        """`points` with the noise that matches their errors, and `nll` there."""
        points = points.copy()
        return points, self._in_blocks(partial(self._nll, match_noise=True), points, units)

    @property
    def quick(self) -> bool:
        """Whether the model has a faster way than `Model.run`."""
        return type(self._runner) is not Rerunner

    @cached_property
    def fits_spread(self) -> bool:
        """Whether the last free parameter sets the spread of the observations."""
        spread = self.noise is not None and self.noise.matching(np.ones(1)) is not None
        return spread and self.space.names[-1:] == tuple(self.observing)[-1:]

    @cached_property
    def least_squares(self) -> Any:
        """Whether each unit's likelihood depends only on its sum of squared errors."""
        if isinstance(self.noise, Gaussian):
            return ~self.noise.at_ends(self.targets.observed).any(axis=1)
        return np.zeros(len(self.targets), bool)

    def log_densities(self, points: Floats, units: Indices) -> Floats:
        """The log density of each slot's observation, and 0 where there is none."""
        values = self.space.values(points)
        if self.noise is None:
            rows, series = self._rows(values, units)
            densities = self._runner.likelihoods(rows, self.targets.ratings, series)
            with np.errstate(divide="ignore", invalid="ignore"):
                logs = np.log(densities).reshape(len(units), -1)
        else:
            logs = self.noise.log_density(self.targets.observed[units], *self.expect(values, units))
        np.copyto(logs, 0, where=self.targets.unscored[units])
        return logs

    def predictions(self, points: Floats, units: Indices) -> Floats:
        """The value that is expected in each slot."""
        expected, own = self.expect(self.space.values(points), units)
        return expected if self.noise is None else self.noise.mean(expected, own)

    def sample(self, points: Floats, units: Indices, shares: Floats) -> Floats:
        """An observation for each slot, from uniform `shares`."""
        assert self.noise is not None
        return self.noise.quantile(shares, *self.expect(self.space.values(points), units))

    def parameters(self, points: Floats) -> ParameterValues:
        """Every series' parameters as `Model.run` takes them, from a point for each unit."""
        rows = self._base.copy()
        self._fill(rows, self.space.values(points)[self.targets.unit])
        return dict(zip(self._names, np.moveaxis(rows, -1, 0), strict=True))

    def traces(self, points: Floats) -> Output:
        """Every series' responses and inner variables, from a point for each unit."""
        return self._runner.simulate(self.parameters(points), self.options, previous=self._previous)

    def _in_blocks(
        self, score: Callable[[Floats, Indices], Floats], points: Floats, units: Indices
    ) -> Floats:
        scores = np.empty(len(units))
        trials = self.targets.members.shape[1] * self.targets.data.cohort.schedule.order.shape[1]
        size = max(8, _CELLS_PER_BLOCK // max(trials, self.targets.observed.shape[1]))
        for start in range(0, len(units), size):
            stop_if_abandoned()
            block = slice(start, start + size)
            scores[block] = score(points[block], units[block])
        return np.where(np.isfinite(scores), scores, np.inf)

    def _nll(self, points: Floats, units: Indices, match_noise: bool = False) -> Floats:
        closed = self.least_squares[units]
        plain = closed.all()
        if closed.any() and not plain:
            # The two formulas round differently, and a score must not depend on its neighbours.
            scores = np.empty(len(units))
            for picked in (closed, ~closed):
                some = points[picked]
                scores[picked] = self._nll(some, units[picked], match_noise)
                if match_noise:
                    points[picked] = some
            return scores
        if not (plain or match_noise):
            return -self.log_densities(points, units).sum(axis=1)
        assert self.noise is not None
        expected, own = self.expect(self.space.values(points), units)
        observed, unscored = self.targets.observed[units], self.targets.unscored[units]
        errors = np.subtract(observed, expected, out=observed if plain else None)
        np.copyto(errors, 0, where=unscored)
        squares, counts = np.einsum("ij,ij->i", errors, errors), self.targets.counts[units]
        if match_noise:
            spread = self.noise.matching(np.nan_to_num(squares) / np.maximum(counts, 1))
            points[:, -1] = self._spread.points(spread)
            own = self._spread.values(points[:, -1:])
        if plain and isinstance(self.noise, Gaussian):
            return -self.noise.total(squares, counts, own[:, 0])
        return -self.noise.log_density(observed, expected, own).sum(axis=1, where=~unscored)

    def expect(self, values: Floats, units: Indices) -> tuple[Floats, Floats]:
        """The expected observations and the noise's parameters, from `values`, not points."""
        if self.quick:
            slots = self._slots(values, units)
        else:  # a step in the link or the noise alone need not run the model again
            runs = np.column_stack([units, values[:, : len(self._places)]])
            _, firsts, which = np.unique(runs, axis=0, return_index=True, return_inverse=True)
            slots = self._slots(values[firsts], units[firsts])[which.ravel()]
        own = np.empty((len(units), len(self.observing)))
        for at, (name, value) in enumerate(self.observing.items()):
            own[:, at] = (
                values[:, self.space.names.index(name)] if name in self.space.names else value
            )
        split = 0 if self.link.name == "identity" else 2
        return self.link(slots, own[:, :split]), own[:, split:]

    def _slots(self, values: Floats, units: Indices) -> Floats:
        """The model's response in each slot."""
        rows, series = self._rows(values, units)
        if self.targets.needs_baseline:
            output = self._runner.outputs(rows, series)
            response, baseline = output.response, output.baseline
        else:
            response, baseline = self._runner.responses(rows, series, previous=self._previous), None
        return self.targets.align(series, response, baseline).reshape(len(units), -1)

    def _rows(self, values: Floats, units: Indices) -> tuple[Floats, Indices]:
        members = self.targets.members
        series = members[units].ravel()
        rows = self._base[series]
        self._fill(rows, values.repeat(members.shape[1], axis=0))
        return rows, series

    def _fill(self, rows: Floats, values: Floats) -> None:
        for at, (column, conditions) in enumerate(self._places):
            rows[:, conditions, column] = values[:, at, None]

    @cached_property
    def _runner(self) -> Rerunner:
        random = self.targets.data.cohort.random
        options = replace(self.options, progress=lambda done: stop_if_abandoned())
        return self.model.for_fitting(self.targets.schedule, random, options)

    @cached_property
    def _names(self) -> list[str]:
        return [name for name, item in self.model.declared.items() if isinstance(item, Parameter)]

    @cached_property
    def _base(self) -> Floats:
        """Every parameter as it is set, for each series and condition."""
        cohort = self.targets.data.cohort
        values = parameter_values(self.model, cohort.schedule, cohort.random, self.label)
        rows = np.empty((len(cohort.schedule), len(cohort.schedule.conditions), len(values)))
        for at, name in enumerate(self._names):
            rows[..., at] = values[name]
        return rows

    @cached_property
    def _places(self) -> list[tuple[int, Any]]:
        """Each free parameter's column in a row, and the conditions that do not set it."""
        conditions = self.targets.data.cohort.schedule.conditions
        fixed = [settings_for(self.model, each.settings, self.label) for each in conditions]
        unset = {
            name: np.flatnonzero([name not in each for each in fixed])
            for name in self.space.names
            if name not in self.observing
        }
        return [
            (self._names.index(name), slice(None) if len(where) == len(fixed) else where)
            for name, where in unset.items()
        ]

    @cached_property
    def _spread(self) -> Space:
        name = self.space.names[-1]
        return Space({name: self.space.parameters[name]})

    @property
    def _previous(self) -> Floats | None:
        return self.targets.ratings if self.previous else None
