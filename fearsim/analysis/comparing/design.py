"""Which experiment would tell two models apart, and with how many subjects?"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from fearsim import catalogue, provenance, running, simulation
from fearsim.analysis.comparing import family, mimicry
from fearsim.analysis.comparing.contest import Contest
from fearsim.analysis.comparing.least_squares import pooled
from fearsim.analysis.comparing.populations import Population
from fearsim.analysis.comparing.ranking import Ranking
from fearsim.analysis.fitting.estimation import Estimator
from fearsim.analysis.fitting.likelihood import Likelihood
from fearsim.contract import Model, RunOptions
from fearsim.errors import InputError
from fearsim.parameters import Parameter
from fearsim.tasks.cohort import Cohort

MOST_SUBJECTS, MOST_EXPERIMENTS = 100_000, 100_000


def design(
    protocols: Any,
    models: catalogue.Models,
    vary: Mapping[str, Any] | None = None,
    *,
    noise: float = 0.1,
    spread: float = 0.3,
    power: float = 0.8,
    level: float = 0.05,
    as_set: bool = False,
    subjects: int = 500,
    experiments: int = 400,
    settings: Mapping[str, Any] | None = None,
    free: str | Iterable[str] = (),
    link: str = "linear",
    starts: int = 10,
    seed: int = 0,
    engine: Literal["fast", "brian2"] = "fast",
    threads: int | None = None,
    scheduler: Any = None,
    progress: running.Progress | None = None,
) -> Ranking:
    """Rank designs by the subjects that they need to tell two models apart.

    Each model in turn is taken as true. The other is fitted to it, and must then be rejected.

    Args:
        protocols: One or a list, as for `sweep`. A design may have blanks: "{n}X+ | X?".
        models: Exactly two.
        vary: Each blank's values, or a manipulation's targets, as for `sweep`.
        noise: The standard deviation of observation noise on each response.
        spread: Differences between subjects: the SD of each free parameter's log odds within its
            bounds, which for a small rate is its relative SD.
        power: The chance of rejecting the wrong model that is wanted.
        level: The one-sided test's chance of rejecting the right one.
        as_set: Do not fit the rival: test the two models as they are set.
        subjects: How many are simulated in each group, to estimate an effect.
        experiments: How many are simulated to check the best design's power. 0 skips that.
        settings: A number fixes a parameter. A distribution gives its differences between
            subjects, in place of `spread`.
        free: The parameters that vary, and that a rival may adjust. By default, those of `fit`.
        link: "linear" or "identity": how a rival may rescale its responses.
        starts: As for `fit`, like the remaining options.
    """
    numbers: dict[str, Any] = {
        "noise": running.number("noise", noise, 0.001, 1),
        "spread": running.number("spread", spread, 0, 5),
        "power": running.number("power", power, 0.5, 0.999),
        "level": running.number("level", level, 1e-6, 0.25),
        "experiments": running.whole_number("experiments", experiments, 0, MOST_EXPERIMENTS),
        "starts": starts,
    }
    subjects = running.whole_number("subjects", subjects, 10, MOST_SUBJECTS)
    seed = running.checked_seed(seed)
    options = running.run_options(engine, threads, traces=False)
    estimator = Estimator(starts, seed, options.threads, scheduler, progress)
    chosen = catalogue.labelled(models, settings) if models else {}
    if len(chosen) != 2:
        raise InputError("Name two models to tell apart, each with --model.")
    members, described = family.members(protocols, vary or {}, chosen, seed)
    report = progress or (lambda label, done, total: None)
    free = [free] if isinstance(free, str) else list(free)

    rivals = [_rivals(each.cohort, chosen, free, link, options) for each in members]
    populations = {
        label: Population(label, model, _varied(model, rivals[0][label]), spread, seed, options)
        for label, model in chosen.items()
    }
    pairs = list(populations.values()), list(populations.values())[::-1]
    pool, cases = range(subjects), []
    for member, problems in zip(members, rivals, strict=True):
        for truth, rival in pairs:
            mean = truth.responses(member.cohort.schedule, pool).mean(axis=1)
            targets = pooled(member.cohort, mean, member.cohort.schedule.valid)
            cases.append(_Case(member, truth, rival, problems[rival.label].on(targets)))
            report("designs", 1, 4 * len(members))
    if not as_set:
        fits = mimicry.mimic([case.problem for case in cases], estimator)
        cases = [
            replace(case, rival=replace(case.rival, mimic=fit))
            for case, fit in zip(cases, fits, strict=True)
        ]
    contests = []
    for case in cases:
        contests.append(Contest.of(case.member.cohort, case.truth, case.rival, pool, noise))
        report("designs", 1, 4 * len(members))

    table = _ranked([case.member for case in cases], contests, power, level)
    best = [contests[at] for at in table.index[:2]]
    checks = [
        contest.check(int(count), experiments, level, subjects, report)
        for contest, count in zip(best, table["subjects_per_group"], strict=False)
        if experiments and math.isfinite(count)
    ]
    run: dict[str, Any] = provenance.describe(chosen, subjects, seed, engine) | described | numbers
    for label, each in populations.items():
        own = run["models"][label]
        given = {name: own["parameters"][name] for name in sorted(each.model.given)}
        own |= {"free": list(each.free), "fixed": given}
    run |= {"starts": int(starts), "link": link, "as_set": bool(as_set)}
    ordered = [contests[at] for at in table.index]
    protocol = cases[table.index[0]].member.protocol
    return Ranking(table.reset_index(drop=True), pd.DataFrame(checks), ordered, protocol, run)


@dataclass(frozen=True, eq=False)
class _Case:
    member: family.Member
    truth: Population
    rival: Population
    problem: Likelihood


def _rivals(
    cohort: Cohort, models: Mapping[str, Model], free: list[str], link: str, options: RunOptions
) -> dict[str, Likelihood]:
    """A distribution says how subjects differ. It is no prior: a rival may move it anywhere."""
    simulation.check_conditions(cohort, models)
    found = mimicry.candidates(cohort, models, {}, free, link, options)
    return {label: each.without_priors() for label, each in found.items()}


def _varied(model: Model, problem: Likelihood) -> dict[str, Parameter]:
    return {k: own for k, own in problem.space.parameters.items() if k in model.declared}


def _ranked(
    members: Sequence[family.Member], contests: Sequence[Contest], power: float, level: float
) -> pd.DataFrame:
    """Two rows for each design, indexed by contest. A design costs what its harder case costs.

    A case that no design can win, as when the rival contains the true model, does not count.
    """
    table = pd.DataFrame(
        {"design": member.name, **contest.summary(power, level)}
        for member, contest in zip(members, contests, strict=True)
    )
    costs, effects = (table[k].to_numpy().reshape(-1, 2) for k in ("subjects", "effect"))
    winnable = np.flatnonzero(np.isfinite(costs).any(axis=0))
    if not len(winnable):
        winnable = effects.max(axis=0).argmax(keepdims=True)
    order = np.lexsort([-effects[:, winnable].min(axis=1), costs[:, winnable].max(axis=1)])
    table.insert(0, "rank", np.argsort(order).repeat(2) + 1)
    return table.sort_values("rank", kind="stable")
