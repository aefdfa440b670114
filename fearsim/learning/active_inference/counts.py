"""The Pavlovian agent's memory: Dirichlet counts of what it has met in each situation. Compiled.

One subject's counts are [situation, feature]. The features are every trial, then each context,
then each cue's being off and its being on.
"""

import math
from typing import Any

from fearsim.tasks.times import DAY

SAFE, THREAT = 0, 1
PRIOR_COUNTS = 2.0  # the weight of a prior, in trials
CONTEXT_PRIOR_COUNTS = 16.0  # heavier, so that contexts are learned more slowly than cues
USUAL_THREAT = 0.05


def count_features(contexts: int, cues: int) -> int:
    return 1 + contexts + 2 * cues


def threat_probability(counts: Any, context: int, cues: Any, unsafe: float) -> float:
    """The probability of threat in a context, given which cues are on."""
    prior = USUAL_THREAT + unsafe * (1 - USUAL_THREAT)
    odds = counts[THREAT, 0] + PRIOR_COUNTS * prior
    odds *= _likelihood_ratio(counts, 1 + context, CONTEXT_PRIOR_COUNTS)
    for cue in range(len(cues)):
        odds *= _likelihood_ratio(counts, _feature(counts, cues, cue), PRIOR_COUNTS)
    return odds / (odds + counts[SAFE, 0] + PRIOR_COUNTS * (1 - prior))


def _likelihood_ratio(counts: Any, feature: int, weight: float) -> float:
    """Both likelihoods start from the feature's overall frequency, so a new one says nothing."""
    met = counts[SAFE, feature] + counts[THREAT, feature]
    if met < 1e-100:
        return 1.0
    prior = weight * (met / (counts[SAFE, 0] + counts[THREAT, 0]))
    threat = (counts[THREAT, feature] + prior) / (counts[THREAT, 0] + weight)
    safe = (counts[SAFE, feature] + prior) / (counts[SAFE, 0] + weight)
    return threat / safe


def add(counts: Any, situation: int, context: int, cues: Any, weight: float) -> None:
    counts[situation, 0] += weight
    counts[situation, 1 + context] += weight
    for cue in range(len(cues)):
        counts[situation, _feature(counts, cues, cue)] += weight


def forget(counts: Any, seconds: float, safety_rate: float, threat_rate: float) -> None:
    safety, threat = math.exp(-safety_rate * seconds / DAY), math.exp(-threat_rate * seconds / DAY)
    for feature in range(counts.shape[1]):
        counts[SAFE, feature] *= safety
        counts[THREAT, feature] *= threat


def _feature(counts: Any, cues: Any, cue: int) -> int:
    return counts.shape[1] - 2 * (len(cues) - cue) + cues[cue]
