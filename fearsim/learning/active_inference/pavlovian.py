"""Conditioning by active inference. A trial has three epochs: cue onset, waiting and outcome."""

from typing import Any, NamedTuple

import numpy as np

from fearsim.contract import Output, ParameterValues, RunOptions, Trace
from fearsim.learning.active_inference.batch import Batch, dopamine, log_preferences
from fearsim.learning.active_inference.counts import (
    SAFE,
    THREAT,
    add,
    count_features,
    forget,
    threat_probability,
)
from fearsim.learning.active_inference.lanes import WIDTH, Floats, call, distinct, in_batches
from fearsim.learning.active_inference.scheme import SWEEPS, Minds, Scratch, Structure, advance
from fearsim.tasks.clock import trial_lengths
from fearsim.tasks.schedule import Schedule

TRACES = {
    "threat": "the probability of threat, given the cues and the context",
    "precision": "the precision of beliefs about policies while the cue is on",
    "dopamine": "phasic dopamine as the outcome arrives; NaN on a probe",
    "precision_by_sweep": "precision after each sweep of cue onset, waiting and outcome",
    "dopamine_by_sweep": "phasic dopamine at each sweep of cue onset, waiting and outcome",
}
ON_REQUEST = ("precision_by_sweep", "dopamine_by_sweep")

EPOCHS, OUTCOME_EPOCH = 3, 2
DEFEND = 1  # the policy, the action and the posture; 0 is carrying on
PROTECTION = 0.7  # the believed chance that an epoch of defence ends a threat
SLIP = 0.001  # the believed chance of a shock in safety, or of none under threat

# A[modality][outcome, situation, posture]: no shock or shock; the posture, as it is felt.
A = (
    np.array([[1 - SLIP, SLIP], [SLIP, 1 - SLIP]])[:, :, None] * np.ones(2),
    np.eye(2)[:, None] * np.ones((2, 1)),
)
B = (
    np.dstack([np.eye(2), [[1, PROTECTION], [0, 1 - PROTECTION]]]),
    np.eye(2)[:, None] * np.ones((2, 1)),
)
D = (np.ones(2), np.array([1.0, 0.0]))
POLICIES = np.arange(2)[:, None, None] * np.ones((EPOCHS - 1, 2), np.int64)

_SETTINGS = ("unsafe", "learning_rate", "forgetting", "threat_forgetting", "quiet")
_TRIALS_PER_BATCH = 20_000


class _Course(NamedTuple):
    table: Any
    lengths: Any  # [row of the table]: seconds in the context
    cues: Any  # [stimulus, cue]: 1 if it is on. The last stimulus has none.
    order: Any  # [subject, trial]
    settings: Any  # [subject, condition, setting]
    preferences: Any  # [subject, condition, epoch, outcome]


class _Found(NamedTuple):
    baseline: Any  # [subject, trial]
    response: Any
    threat: Any
    precision: Any  # [subject, trial, epoch, sweep], with no trials unless it is wanted


class _Block(NamedTuple):
    """Fields of `Minds` with their lanes showing, as the last axis, and each lane's counts."""

    C: Any
    D: Any
    observed: Any
    posterior: Any
    states: Any
    precision: Any
    counts: Any


def _live(
    model: Structure, minds: Minds, scratch: Scratch, block: _Block, course: _Course, found: _Found
) -> None:
    """Take subjects through their trials. Pass 0 of a trial is its onset without the cue."""
    subjects, trials = course.order.shape
    for first in range(0, subjects, WIDTH):
        for cell in range(block.counts.size):
            block.counts.flat[cell] = 0.0
        for n in range(trials):
            for step in range(1 + EPOCHS):
                for lane in range(min(WIDTH, subjects - first)):
                    if course.order[first + lane, n] >= 0:
                        _present(block, course, lane, first + lane, n, step)
                advance(model, minds, scratch, 0, max(step - 1, 0))
                for lane in range(min(WIDTH, subjects - first)):
                    if course.order[first + lane, n] >= 0:
                        _take_note(block, course, found, lane, first + lane, n, step)


def _present(block: _Block, course: _Course, lane: int, subject: int, n: int, step: int) -> None:
    trial, counts = course.table[course.order[subject, n]], block.counts[lane]
    settings = course.settings[subject, trial["condition"]]
    if step == 0:
        if trial["away"] > 0:
            forget(counts, trial["away"], settings[2], settings[3])
        for j in range(EPOCHS):
            for o in range(block.C.shape[1]):
                block.C[j, o, lane] = course.preferences[subject, trial["condition"], j, o]
    if step < 2:
        cues = course.cues[trial["stimulus"] if step else -1]
        threat = threat_probability(counts, trial["context"], cues, settings[0])
        block.D[SAFE, lane], block.D[THREAT, lane] = 1 - threat, threat
    # Ones for both outcomes say nothing. The posture is never sampled, so it is never observed.
    ended = step - 1 == OUTCOME_EPOCH
    block.observed[0, lane] = not (ended and trial["us"] > 0)
    block.observed[1, lane] = not (ended and trial["us"] == 0)


def _take_note(
    block: _Block, course: _Course, found: _Found, lane: int, subject: int, n: int, step: int
) -> None:
    if step == 0:
        found.baseline[subject, n] = block.posterior[0, DEFEND, lane]
    if step < EPOCHS:
        return
    found.response[subject, n] = block.posterior[0, DEFEND, lane]
    found.threat[subject, n] = block.D[THREAT, lane]
    for epoch in range(EPOCHS if found.precision.shape[1] else 0):
        for sweep in range(SWEEPS):
            found.precision[subject, n, epoch, sweep] = block.precision[epoch, sweep, lane]
    row = course.order[subject, n]
    trial, counts = course.table[row], block.counts[lane]
    if trial["probe"]:
        return
    _, rate, safety_rate, threat_rate, quiet = course.settings[subject, trial["condition"]]
    context, cues, shock = trial["context"], course.cues[trial["stimulus"]], trial["us"]
    # A strong shock counts as several trials, and a weak one as part of a trial.
    weight = shock if shock > 0 else 1.0
    threat = block.states[OUTCOME_EPOCH, THREAT, lane]
    add(counts, THREAT, context, cues, rate * weight * threat)
    add(counts, SAFE, context, cues, rate * (max(weight, 1.0) - weight * threat))
    add(counts, SAFE, context, course.cues[-1], rate * (trial["before"] + trial["after"]) / quiet)
    forget(counts, course.lengths[row], safety_rate, threat_rate)


def run(
    schedule: Schedule, parameters: ParameterValues, wanted: list[str], options: RunOptions
) -> Output:
    table = np.ascontiguousarray(schedule.table)
    cues = np.zeros((len(schedule.stimuli) + 1, len(schedule.cues)), np.int64)
    for row, stimulus in zip(cues, schedule.stimuli, strict=False):
        row[[cue for element in stimulus for cue in element]] = 1
    lengths = table["before"] + trial_lengths(schedule) + table["after"]
    subjects, trials = schedule.order.shape
    traced = bool(set(wanted) - {"threat"})
    kept = {
        name: np.empty((subjects, trials, *[EPOCHS * SWEEPS] * (name in ON_REQUEST)))
        for name in ("baseline", "response", *wanted)
    }

    def run_batch(rows: slice) -> None:
        # Nothing is random, so subjects with the same trials and parameters are run once.
        order = schedule.order[rows]
        kinds, alike = distinct(order, *(values[rows] for values in parameters.values()))
        own = {name: values[rows][kinds] for name, values in parameters.items()}
        settings = np.stack([own[name] for name in _SETTINGS], axis=-1, dtype=float)
        order = np.ascontiguousarray(order[kinds], np.int32)
        preferences = _preferences(own["aversion"], own["cost"])
        course = _Course(table, lengths, cues, order, settings, preferences)
        found = _solve(course, count_features(schedule.contexts, len(schedule.cues)), traced)
        for name, values in kept.items():
            values[rows] = found[name][alike]

    size = _TRIALS_PER_BATCH // max(trials, 1)
    in_batches(run_batch, subjects, size, options.threads, options.progress)
    sweeps = {"sweep": np.arange(EPOCHS * SWEEPS)}
    traces = {
        name: Trace(("trial", "sweep"), kept[name], TRACES[name], sweeps)
        if name in ON_REQUEST
        else Trace(("trial",), kept[name], TRACES[name])
        for name in wanted
    }
    return Output(kept["response"], kept["baseline"], traces)


def _preferences(aversion: Floats, cost: Floats) -> Floats:
    """C, as [subject, condition, epoch, outcome]. Only the last epoch can bring a shock."""
    C = np.zeros((*aversion.shape, EPOCHS, 2, 2))
    C[..., OUTCOME_EPOCH, 0, 1] = -aversion
    C[..., 1, DEFEND] = -cost[..., None]
    return log_preferences(C.reshape(-1, 2)).reshape(*aversion.shape, EPOCHS, 4)


def _solve(course: _Course, features: int, traced: bool) -> dict[str, Floats]:
    # With only two policies, dropping one would pin the response and flatten dopamine.
    flat = [np.zeros((1, 2, 1))] * 2
    batch = Batch(1, [x[None] for x in A], B, flat, [x[None] for x in D], POLICIES, window=np.inf)
    batch.minds.observed.values[:] = 1
    showing = (getattr(batch.minds, name).values[0] for name in _Block._fields[:-1])
    block = _Block._make([*showing, np.empty((WIDTH, 2, features))])
    subjects, trials = course.order.shape
    precision = np.full((subjects, trials * traced, EPOCHS, SWEEPS), np.nan)
    found = _Found._make([*np.full((3, subjects, trials), np.nan), precision])
    call(_live, batch.structure, batch.minds, batch.scratch, block, course, found)
    named = found._asdict()
    if traced:
        precision[course.table["probe"][course.order], OUTCOME_EPOCH] = np.nan
        named["precision"] = precision[:, :, 0, -1]
        named["precision_by_sweep"] = precision.reshape(subjects, trials, EPOCHS * SWEEPS)
        named["dopamine_by_sweep"] = dopamine(named["precision_by_sweep"])
        named["dopamine"] = named["dopamine_by_sweep"][..., OUTCOME_EPOCH * SWEEPS]
    return named
