"""The hierarchical model's density, in coordinates that a sampler finds easy.

On the logit of each parameter's coordinate, a series has

    its cell's mean (a cell is a group at one --by level) + its subject's shift + its own shift,

and both shifts are normal. Rotating a subject's series into their mean and their contrasts makes
them independent. The sampler then sees each as a z-score within its approximate posterior, so
that neither sharp nor flat likelihoods make a funnel. That changes its speed, and not the model.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import helmert
from scipy.sparse import block_diag, csr_array

from fearsim.analysis.fitting.descent import nudged
from fearsim.analysis.fitting.estimation import Estimates
from fearsim.analysis.fitting.observation import logistic
from fearsim.analysis.fitting.space import Floats

MEAN_PRIOR, SPREAD_PRIOR = 2.0, 1.0  # the SDs of a normal and of a half-normal
_SLOPE_STEP, _CURVATURE_STEP = 1e-6, 0.3


class State(NamedTuple):
    """A position of the sampler, unpacked. Each array's last axis is the parameters."""

    means: Floats  # for each cell
    spreads: Floats  # of the series' shifts and then, if any subject has several, of the subjects'
    scores: Floats  # for each rotated series, as are the next four
    variance: Floats
    share: Floats  # the prior's weight in the approximate posterior
    gap: Floats  # from the prior's mean to the data's
    shift: Floats  # from the prior's mean to this position
    logits: Floats  # for each series


class Hierarchy:
    """Built from estimates that lie off their bounds."""

    def __init__(self, estimates: Estimates) -> None:
        self.likelihood = estimates.likelihood
        labels = self.likelihood.targets.labels
        keys = [name for name in labels if name != "subject"]
        self.cell = labels.groupby(keys, sort=False).ngroup().to_numpy()
        self.cells = labels[keys].drop_duplicates().reset_index(drop=True)
        person = labels.groupby(["group", "subject"], sort=False).ngroup().to_numpy()
        sizes, order = np.bincount(person), np.argsort(person, kind="stable")
        blocks = block_diag([csr_array(helmert(size, full=True)) for size in sizes], format="csr")
        rotation = blocks[:, order.argsort()]
        self._unrotation = rotation.T.tocsr()
        self._rotation = rotation
        self._design = rotation @ np.eye(len(self.cells))[self.cell]
        # What each spread's square adds to each rotated series' variance.
        self._loadings = np.zeros((len(person), 1 + (sizes.max() > 1)))
        self._loadings[sizes.cumsum() - sizes, -1] = sizes
        self._loadings[:, 0] = 1

        self._units = np.arange(len(person))
        points = np.clip(estimates.usable_points, 0.002, 0.998)
        logits = np.log(points / (1 - points))
        self._guess = rotation @ logits
        self._precision = rotation.multiply(rotation) @ self._curvature(logits)
        self._first_means = np.linalg.lstsq(self._design, self._guess)[0]
        self._rows = np.cumsum([len(self.cells), self._loadings.shape[1], len(person)])
        self.size = int(self._rows[-1]) * len(self.likelihood.space)

    def start(self, seed: int) -> Floats:
        """A position near the estimates, different for each chain."""
        position = np.random.default_rng(seed).uniform(-0.5, 0.5, self.size)
        rows = position.reshape(self._rows[-1], -1)
        rows[: self._rows[0]] += self._first_means
        rows[self._rows[0] : self._rows[1]] -= 0.5
        return position

    def unpack(self, position: Floats) -> State:
        rows, (first, second, _) = position.reshape(self._rows[-1], -1), self._rows
        means, spreads, scores = rows[:first], np.exp(rows[first:second]), rows[second:]
        centre, variance = self._design @ means, self._loadings @ spreads**2
        share, gap = 1 / (1 + self._precision * variance), self._guess - centre
        shift = (1 - share) * gap + np.sqrt(variance * share) * scores
        logits = self._unrotation @ (centre + shift)
        return State(means, spreads, scores, variance, share, gap, shift, logits)

    def log_density(self, position: Floats) -> tuple[float, Floats]:
        """The log posterior and its gradient. Only the likelihood's part is by differences."""
        with np.errstate(all="ignore"):
            means, spreads, scores, variance, share, gap, shift, logits = self.unpack(position)
            if not np.isfinite(logits).all():
                return -np.inf, np.zeros(self.size)
            fit, slopes = self._fit(logits)
            total = fit + 0.5 * (np.log(share) - shift**2 / variance).sum()
            total -= 0.5 * ((means / MEAN_PRIOR) ** 2).sum()
            total += (np.log(spreads) - 0.5 * (spreads / SPREAD_PRIOR) ** 2).sum()

            slopes = self._rotation @ slopes
            by_shift, width = slopes - shift / variance, np.sqrt(variance * share)
            by_means = self._design.T @ (slopes - by_shift * (1 - share)) - means / MEAN_PRIOR**2
            by_variance = by_shift * share**2 * (self._precision * gap + 0.5 * scores / width)
            by_variance += 0.5 * ((shift / variance) ** 2 - self._precision * share)
            by_spreads = 1 + spreads**2 * (2 * self._loadings.T @ by_variance - SPREAD_PRIOR**-2)
        return float(total), np.concatenate([by_means, by_spreads, by_shift * width]).ravel()

    def _fit(self, logits: Floats) -> tuple[Any, Floats]:
        """Series are independent, so one evaluation for each parameter gives every slope."""
        neighbours, steps = nudged(logits, _SLOPE_STEP)
        nll = self._nll(np.concatenate([logits[:, None], neighbours], axis=1))
        return -nll[:, 0].sum(), (nll[:, :1] - nll[:, 1:]) / steps

    def _curvature(self, logits: Floats) -> Floats:
        steps = _CURVATURE_STEP * np.eye(logits.shape[1])
        above, here, below = (self._nll(logits[:, None] + side * steps) for side in (1, 0, -1))
        bend = np.nan_to_num(above + below - 2 * here, posinf=0, neginf=0)
        return np.maximum(bend, 0) / _CURVATURE_STEP**2

    def _nll(self, logits: Floats) -> Floats:
        units, tries, axes = logits.shape
        points = logistic(logits).reshape(-1, axes)
        return self.likelihood.nll(points, self._units.repeat(tries)).reshape(units, tries)
