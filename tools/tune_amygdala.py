"""Search for the default parameters of `amygdala` or `amygdala-spiking`, by CMA-ES.

It scores the findings. Every generation meets other subjects, trial counts and tones, so that what
is found is robust. Needs the `tune` extra. The output file keeps the best guess so far.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import cma
import numpy as np
from scipy.special import expit, logit

import fearsim as fs
from fearsim.contract import RunOptions
from fearsim.settings import parameter_values

WANTED_MARGIN = 0.03
CURVE = "X?, X+, X?, 7X+, X? | wait 1d | 3X-, X?, 21X-, X?"
# Bounds on the five probes: a new cue, one pairing, eight, three extinction trials, and 24.
CURVE_BOUNDS = np.array([[-1, 0.15], [0.15, 0.4], [0.6, 0.92], [0.35, 2], [0.05, 0.3]])


@dataclass(frozen=True, eq=False)
class Goal:
    model: fs.Model
    free: list[str]
    findings: set[int]
    noisy: dict[int, float]  # subjects differ most in these, so they need this much more margin
    subjects: int

    def bounds(self) -> np.ndarray:
        return np.array(
            [[self.model.declared[x].low, self.model.declared[x].high] for x in self.free]
        ).T

    def settings(self, point: np.ndarray) -> dict[str, float]:
        low, high = self.bounds()
        return dict(zip(self.free, (low + (high - low) * expit(point)).tolist(), strict=True))

    def point(self, settings: dict[str, float]) -> np.ndarray:
        low, high = self.bounds()
        return logit((np.array([settings[name] for name in self.free]) - low) / (high - low))


RATE, SPIKING = fs.model("amygdala"), fs.model("amygdala-spiking")
# The findings say little about these, or would be easier with them at zero.
FIXED = {"overlap", "resting_fear", "mgv_width", "individuality", "restlessness", "stress_days"}
# Doubt strong enough for 11 leaves gradual extinction unfinished: a search for both gets neither.
REACHABLE = set(range(1, 45)) - {12}
GOALS = {
    RATE.name: Goal(
        RATE,
        [name for name in RATE.declared if name not in FIXED],
        REACHABLE,
        {10: 0.06, 11: 0.03, 38: 0.02},
        subjects=8,
    ),
    # Spikes cost more, so a few like subjects take the designs that are nearest to failing.
    SPIKING.name: Goal(
        SPIKING.replace(individuality=0, restlessness=0),
        [x for x in SPIKING.declared if x in vars(type(SPIKING)) and x != "size"],
        {3, 4, 7, 9, 10, 13, 14, 15, 16, 17, 18, 21, 22, 25, 27, 28, 35},
        {9: 0.07, 10: 0.09, 13: 0.09, 15: 0.09, 17: 0.1, 18: 0.09, 22: 0.02},
        subjects=4,
    ),
}


def shortfall(margins: np.ndarray) -> float:
    """Near zero past the wanted margin. It never levels off, so that no finding is given up."""
    return float(np.logaddexp(0, (WANTED_MARGIN - margins) / 0.012).sum())


@lru_cache(maxsize=1)
def experiments(goal: Goal, generation: int) -> tuple:
    scale = (1, 0.75, 1, 1, 1.25)[generation % 5]
    octaves = np.random.default_rng(generation).uniform(-0.5, 0.5)
    battery = fs.Battery(
        goal.findings,
        subjects=goal.subjects,
        seed=1000 + generation,
        scale=scale,
        octaves=octaves,
        matched=True,
    )
    return battery, fs.protocol(CURVE).cohort(2 * goal.subjects, generation)


def loss(point: np.ndarray, name: str, generation: int) -> tuple[float, list[int]]:
    """The loss, and the findings that fail."""
    goal = GOALS[name]
    model, options = goal.model.replace(**goal.settings(point)), RunOptions(traces=False)
    battery, cohort = experiments(goal, generation)
    margins = battery.margins(model, options)
    values = parameter_values(model, cohort.schedule, cohort.random)
    responses = model.run(cohort.schedule, values, cohort.random, options).response
    curve = responses[:, cohort.schedule.column("probe")[0]].mean(axis=0)
    total = 2 * shortfall(np.r_[curve - CURVE_BOUNDS[:, 0], CURVE_BOUNDS[:, 1] - curve])
    for finding in battery.findings:
        own = margins[finding.number] - goal.noisy.get(finding.number, 0)
        total += (2 if finding.core else 1) * shortfall(own)
    return total, [number for number, own in margins.items() if own.min() < 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--start", type=Path, help="settings to start from, besides the defaults")
    parser.add_argument("--generations", type=int, default=200)
    parser.add_argument("--spread", type=float, default=0.25)
    parser.add_argument("--model", choices=GOALS, default=RATE.name)
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()

    goal = GOALS[given.model]
    changes = json.loads(given.start.read_text()) if given.start else {}
    start = goal.point({**goal.model.settings, **changes})
    search = cma.CMAEvolutionStrategy(start, given.spread, {"seed": 1, "verbose": -9})
    centres = []
    with ProcessPoolExecutor(given.workers) as pool:
        for generation in range(given.generations):
            points = search.ask()
            score = partial(loss, name=given.model, generation=generation)
            (centre, failing), *scored = pool.map(score, [search.mean, *points])
            # A weak pull toward the start stops parameters that do nothing from drifting.
            pulls = [0.1 * np.sum((point - start) ** 2) for point in points]
            search.tell(
                points, [value + pull for (value, _), pull in zip(scored, pulls, strict=True)]
            )
            # The centre wanders with each generation's subjects, and its recent mean does not.
            centres.append(search.mean.copy())
            given.out.write_text(
                json.dumps(goal.settings(np.mean(centres[-16:], axis=0)), indent=1)
            )
            print(f"{generation} loss {centre:.1f} spread {search.sigma:.2f} failing {failing}")


if __name__ == "__main__":
    main()
