"""The best parameters of each unit: screen the space, descend from many starts, evolve if rough."""

from typing import NamedTuple

import numpy as np

from fearsim.analysis.fitting.descent import Objective, descend, kinked
from fearsim.analysis.fitting.evolution import evolve
from fearsim.analysis.fitting.likelihood import Likelihood
from fearsim.analysis.fitting.space import Floats, Indices

_SCREENED = 4  # points for each start
_AGREEMENT, _SETTLED = 0.01, 0.02  # in log likelihood
_MEMBERS, _GENERATIONS = 16, 60  # for each free parameter
_STARTS_PER_POPULATION, _ENOUGH_SUPPORT = 2, 3
_CLOUD, _ALONG = 0.05, (0.7, 1.3)  # a crease is followed by moving all coordinates at once


class Optimum(NamedTuple):
    points: Floats
    nll: Floats
    support: Floats  # how many independent searches ended here


def search(likelihood: Likelihood, units: Indices, starts: int, seed: int) -> Optimum:
    """The maximum of the likelihood, times the prior if there is one, for each of `units`."""
    space = likelihood.space
    # Least squares gives the noise in closed form, which takes it out of the search.
    solved = likelihood.least_squares[units] & likelihood.fits_spread
    solved &= not (len(space) and space.names[-1] in space.priors)
    points, support = np.empty((len(units), len(space))), np.empty(len(units))
    for closed, picked in ((True, solved), (False, ~solved)):
        if picked.any():
            points[picked], support[picked] = _search(
                likelihood, units[picked], closed, starts, seed
            )
    return Optimum(points, likelihood.nll(points, units), support)


def _search(
    likelihood: Likelihood, units: Indices, solved: bool, starts: int, seed: int
) -> tuple[Floats, Floats]:
    space, axes = likelihood.space, len(likelihood.space) - solved

    def whole(points: Floats, whose: Indices) -> tuple[Floats, Floats]:
        if not solved:
            return points, likelihood.nll(points, whose)
        return likelihood.with_best_noise(np.column_stack([points, np.zeros(len(whose))]), whose)

    # What chance does to a likelihood grows as the root of the series pooled; so do the tolerances.
    scale = np.sqrt(np.bincount(likelihood.targets.unit))

    def objective(points: Floats, whose: Indices) -> Floats:
        points, nll = whole(points, whose)
        return (nll + space.penalty(points)) / scale[whose]

    def scattered(count: int, whose: Indices, stream: int) -> Floats:
        """The default and a Latin hypercube, with the noise that suits each point and unit."""
        random = np.random.default_rng([seed, stream])
        strata = random.permuted(np.tile(np.arange(count), (axes, 1)), axis=1).T
        design = (strata + random.random((count, axes))) / count
        design[0] = space.default[:axes]
        points = np.tile(design, (len(whose), 1))
        if likelihood.fits_spread and not solved:
            points = likelihood.with_best_noise(points, whose.repeat(count))[0]
        return points.reshape(len(whose), count, axes)

    if not axes:
        return whole(np.empty((len(units), 0)), units)[0], np.full(len(units), float(starts))
    points, scores = _descents(objective, scattered(_SCREENED * starts, units, 0), units, starts)
    best, support = _best(points, scores)
    best, lowest = descend(objective, best, scores.min(axis=1), units, 1e-10, 40 * axes)
    creased = kinked(objective, best, lowest, units)
    if not likelihood.quick:
        # A circuit has fine creases everywhere, and evolution takes it minutes to gain next to
        # nothing. A crease that matters stops descents at different heights.
        creased &= support < _ENOUGH_SUPPORT
    # A model's own density may have ripples, where every descent agrees on a smooth false minimum.
    rough = (2 * support < starts) | creased | (likelihood.noise is None)
    points, scores = np.hstack([points, best[:, None]]), np.column_stack([scores, lowest])
    unsure = np.flatnonzero(rough)
    for stream in range(1, 1 + -(-starts // _STARTS_PER_POPULATION)):
        if not len(unsure):
            break
        population = scattered(_MEMBERS * axes, units[unsure], stream)
        random = np.random.default_rng([seed, stream, 1])
        found = evolve(objective, population, units[unsure], _SETTLED, _GENERATIONS * axes, random)
        points = np.hstack([points, best[:, None]])
        scores = np.column_stack([scores, lowest + np.inf])
        points[unsure, -1], scores[unsure, -1] = descend(
            objective, *found, units[unsure], 1e-4, 20 * axes
        )
        best, support = _best(points, scores)
        descended = lowest <= scores.min(axis=1) + _AGREEMENT
        support -= descended  # the last descent went on from another, so it is not independent
        # Where evolution beat the descents, populations may well agree on a false minimum too.
        unsure = unsure[(~descended | (support < _ENOUGH_SUPPORT))[unsure]]
    if rough.any():
        tolerance = 1e-7 if likelihood.quick else _SETTLED
        best[rough] = _polished(objective, best[rough], units[rough], tolerance, seed)
    return whole(best, units)[0], support


def _polished(
    objective: Objective, points: Floats, units: Indices, tolerance: float, seed: int
) -> Floats:
    """Descend to the last digit and, where that ends on a crease, evolve a cloud along it."""
    axes = points.shape[1]
    points, scores = descend(objective, points, objective(points, units), units, 1e-10, 40 * axes)
    if (creased := kinked(objective, points, scores, units)).any():
        random = np.random.default_rng([seed, 0, 1])
        offsets = random.normal(0, _CLOUD, (_MEMBERS * axes // 2, axes))
        offsets[0] = 0
        cloud = np.clip(points[creased, None] + offsets, 0, 1)
        points[creased] = evolve(
            objective, cloud, units[creased], tolerance, _GENERATIONS * axes, random, _ALONG
        )[0]
    return points


def _descents(
    objective: Objective, screened: Floats, units: Indices, starts: int
) -> tuple[Floats, Floats]:
    """Where descents from each unit's best screened points end, and their scores."""
    _, count, axes = screened.shape
    scores = objective(screened.reshape(-1, axes), units.repeat(count)).reshape(-1, count)
    chosen = np.arange(len(units))[:, None], np.argsort(scores, axis=1, kind="stable")[:, :starts]
    origins = screened[chosen].reshape(-1, axes), scores[chosen].ravel()
    points, scores = descend(objective, *origins, units.repeat(starts), 1e-4, 20 * axes)
    return points.reshape(-1, starts, axes), scores.reshape(-1, starts)


def _best(points: Floats, scores: Floats) -> tuple[Floats, Floats]:
    near = scores <= scores.min(axis=1, keepdims=True) + _AGREEMENT
    return points[np.arange(len(points)), scores.argmin(axis=1)], near.sum(axis=1).astype(float)
