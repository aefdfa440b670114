"""Quasi-Newton descent in the unit cube, for many independent problems in lockstep.

Each problem has its own BFGS matrix, line search and stopping time, but all those still running
are evaluated in one call. That is what SciPy's optimisers cannot do.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fearsim.analysis.fitting.space import Floats, Indices

# Scores each point on the problem with that number. It may be infinite, but never NaN.
Objective = Callable[[Floats, Indices], Floats]

_SLOPE_STEP, _CURVATURE_STEP = 1e-7, 1e-3
_LONGEST_MOVE = 0.25
_SUFFICIENT = 1e-4  # Armijo's share of the promised fall
_BACKTRACKS = 8
_LEVEL = 0.02


def descend(
    objective: Objective,
    points: Floats,
    scores: Floats,
    problems: Indices,
    tolerance: float,
    iterations: int,
) -> tuple[Floats, Floats]:
    """The local minima below `points`, and their scores."""
    points, scores = points.copy(), scores.copy()
    live = np.flatnonzero(np.isfinite(scores))
    slope, bend = _slopes_and_bends(objective, points[live], scores[live], problems[live])
    curvature = np.maximum(bend, np.abs(slope) / _LONGEST_MOVE)
    hessian = np.maximum(curvature, 1e-3)[..., None] * np.eye(points.shape[1])
    for _ in range(iterations):
        move = _newton_move(points[live], slope, hessian)
        going = -np.einsum("ij,ij->i", slope, move) > tolerance
        live, slope, hessian, move = live[going], slope[going], hessian[going], move[going]
        if not len(live):
            break
        here, before = points[live], scores[live]
        there, after = _line_search(objective, here, before, problems[live], slope, move)
        points[live], scores[live] = there, after
        going = before - after > 0.01 * tolerance
        live, hessian, old = live[going], hessian[going], slope[going]
        slope = _slopes(objective, there[going], after[going], problems[live], _SLOPE_STEP)[0]
        hessian = _updated(hessian, (there - here)[going], slope - old)
    return points, scores


def kinked(
    objective: Objective, points: Floats, scores: Floats, problems: Indices
) -> NDArray[np.bool_]:
    """Which of these minima lie on a crease or a step, where a descent stops short.

    At a smooth minimum, the slope along every axis that is not at its bound is 0, but for the
    error of a finite difference. That grows with the curvature, and so with the data.
    """
    slope, bend = _slopes_and_bends(objective, points, scores, problems)
    steep = np.abs(slope) > _LEVEL + 2 * _SLOPE_STEP * bend
    return np.asarray((steep & (points > 0) & (points < 1)).any(axis=1))


def nudged(points: Floats, size: float) -> tuple[Floats, Floats]:
    """For each point and coordinate, a neighbour towards the cube's centre; and the steps."""
    steps = np.where(points > 0.5, -size, size)
    return points[:, None] + steps[..., None] * np.eye(points.shape[1]), steps


def _slopes_and_bends(
    objective: Objective, points: Floats, scores: Floats, problems: Indices
) -> tuple[Floats, Floats]:
    """The slope along each axis, and the size of the curvature."""
    slope = _slopes(objective, points, scores, problems, _SLOPE_STEP)[0]
    wide, steps = _slopes(objective, points, scores, problems, _CURVATURE_STEP)
    return slope, np.abs(2 * (wide - slope) / steps)


def _slopes(
    objective: Objective, points: Floats, scores: Floats, problems: Indices, size: float
) -> tuple[Floats, Floats]:
    neighbours, steps = nudged(points, size)
    dimensions = points.shape[1]
    near = objective(neighbours.reshape(-1, dimensions), problems.repeat(dimensions))
    slopes = (near.reshape(points.shape) - scores[:, None]) / steps
    return np.where(np.isfinite(slopes), slopes, 0), steps


def _newton_move(points: Floats, slope: Floats, hessian: Floats) -> Floats:
    """A coordinate that the slope or the move pushes against its bound stays there."""
    identity = np.eye(points.shape[1])
    move, free = -slope, np.ones(points.shape, bool)
    for _ in range(2):
        free &= ~(((points <= 0) & (move < 0)) | ((points >= 1) & (move > 0)))
        reduced = np.where(
            free[:, None] & free[..., None], hessian * (1 + 1e-10 * identity), identity
        )
        move = -np.linalg.solve(reduced, (slope * free)[..., None])[..., 0]
    longest = np.abs(move).max(axis=1, keepdims=True, initial=0)
    return move * (_LONGEST_MOVE / np.maximum(longest, _LONGEST_MOVE))


def _line_search(
    objective: Objective,
    points: Floats,
    scores: Floats,
    problems: Indices,
    slope: Floats,
    move: Floats,
) -> tuple[Floats, Floats]:
    found, best = points.copy(), scores.copy()
    waiting, share = np.arange(len(points)), np.ones(len(points))
    for _ in range(_BACKTRACKS):
        tried = np.clip(points[waiting] + share[:, None] * move[waiting], 0, 1)
        score = objective(tried, problems[waiting])
        promised = np.abs(np.einsum("ij,ij->i", slope[waiting], tried - points[waiting]))
        rise = score - scores[waiting]
        good = rise < -_SUFFICIENT * promised
        found[waiting[good]], best[waiting[good]] = tried[good], score[good]
        # The minimum of the parabola through what is known, within safe limits.
        shrink = np.clip(0.5 * promised / np.maximum(rise + promised, 1e-300), 0.1, 0.5)
        waiting, share = waiting[~good], (share * shrink)[~good]
        if not len(waiting):
            break
    return found, best


def _updated(hessian: Floats, step: Floats, change: Floats) -> Floats:
    """BFGS with Powell's damping, which keeps the matrix positive definite."""
    expected = np.einsum("ijk,ik->ij", hessian, step)
    assumed = np.maximum(np.einsum("ij,ij->i", step, expected), 1e-300)[:, None]
    seen = np.einsum("ij,ij->i", step, change)[:, None]
    weight = 0.8 * assumed / np.maximum(assumed - seen, 0.8 * assumed)
    change = weight * change + (1 - weight) * expected
    gained, lost = change / np.sqrt(np.maximum(seen, 0.2 * assumed)), expected / np.sqrt(assumed)
    return hessian + gained[:, None] * gained[..., None] - lost[:, None] * lost[..., None]
