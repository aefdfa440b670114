"""Lifetimes of attacks (Kaye et al. 2023, as set out by Scholes 2023, section 3.1)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fearsim.errors import InputError
from fearsim.randomness import Streams
from fearsim.tasks.limits import MOST_TRIALS
from fearsim.tasks.task import Task, autoregressive, option

_DEATH = 2


@dataclass(frozen=True)
class Life(Task):
    palette = "life: -, + | death: +"
    models = ("bayesian-observer", "td", "td-momentum")

    steps: int = option(700, 1, MOST_TRIALS)

    @property
    def longest(self) -> int:
        return self.steps


@dataclass(frozen=True)
class Lifetime(Life):
    """On each step an attack may come, and it may kill. Its chance can drift (equation 3.3)."""

    attack_rate: float = option(0.2, 0.0, 1.0)
    lethality: float = option(0.01, 0.0, 1.0)
    drift: float = option(0.0, 0.0, 1.0)
    correlation: float = option(0.7, 0.0, 1.0)

    def draw(self, random: Streams) -> NDArray[np.integer]:
        walk = autoregressive(random.child("rate"), self.steps, self.correlation, self.drift)
        chance, luck = np.clip(self.attack_rate + walk, 0, 1), random.uniform(self.steps)
        fatal = luck < chance * self.lethality
        picks = (luck < chance).astype(np.int8)
        picks[fatal] = _DEATH
        picks[:, 1:][np.logical_or.accumulate(fatal, axis=1)[:, :-1]] = -1
        return picks


@dataclass(frozen=True)
class Stress(Life):
    """A set number of attacks, singly or in clusters, within the first `share` of life."""

    attacks: int = option(15, 0, MOST_TRIALS)
    cluster: int = option(1, 1, MOST_TRIALS)
    share: float = option(0.5, 0.0, 1.0)
    spacing: str = option("random", "random", "even")

    @property
    def _period(self) -> int:
        return round(self.share * self.steps)

    def check(self) -> None:
        if self.attacks % self.cluster:
            raise InputError(
                f"attacks = {self.attacks} must be a multiple of cluster = {self.cluster}."
            )
        if self.attacks > self._period:
            raise InputError(
                f"{self.attacks} attacks do not fit in {self._period} steps. Raise share or steps."
            )

    def draw(self, random: Streams) -> NDArray[np.integer]:
        picks = np.zeros((len(random), self.steps), np.int8)
        if not (clusters := self.attacks // self.cluster):
            return picks
        # Place each cluster as one step in a shorter period, and then let it out to its length.
        places = self._period - self.attacks + clusters
        if self.spacing == "even":
            starts = (2 * np.arange(clusters)[None] + 1) * places // (2 * clusters)
        else:
            starts = np.sort(random.uniform(places).argpartition(clusters - 1)[:, :clusters])
        earlier = np.arange(self.attacks) - np.arange(clusters).repeat(self.cluster)
        picks[np.arange(len(picks))[:, None], starts.repeat(self.cluster, axis=1) + earlier] = 1
        return picks
