"""Fit models to a lab's data."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np

from fearsim import catalogue, provenance, running
from fearsim.analysis.fitting.estimation import Estimates, Estimator
from fearsim.analysis.fitting.fits import Fits
from fearsim.analysis.fitting.likelihood import Likelihood
from fearsim.analysis.fitting.space import Floats
from fearsim.analysis.fitting.specification import likelihoods
from fearsim.analysis.fitting.targets import Targets, ranks
from fearsim.errors import InputError, unknown
from fearsim.tasks.dataset import Dataset
from fearsim.tasks.reading import read

METHODS = ("ml", "map")


def fit(
    data: Any,
    models: catalogue.Models,
    *,
    settings: Mapping[str, Any] | None = None,
    free: str | Iterable[str] = (),
    method: Literal["ml", "map"] = "ml",
    observation: str = "auto",
    link: str = "auto",
    previous: bool = False,
    pool: str = "none",
    holdout: float = 0.0,
    starts: int = 10,
    hierarchical: bool = False,
    draws: int = 500,
    seed: int = 0,
    engine: Literal["fast", "brian2"] = "fast",
    threads: int | None = None,
    scheduler: Any = None,
    progress: running.Progress | None = None,
    **table_options: Any,
) -> Fits:
    """Estimate each model's parameters for each subject, and compare the models.

    Args:
        data: What `fearsim.read` returns, or files or DataFrames for it to read.
        models: Names, "file.py:Class" or models; or a dict of them, whose keys label the results.
        settings: "[model.]parameter" to a number, which fixes it, or a distribution: its prior.
        free: The "[model.]parameter" to fit. By default, all that are neither set nor held.
        method: "ml" for maximum likelihood; "map" adds a weak prior that keeps off the bounds.
        observation: "gaussian", "beta", "bernoulli", "softmax", or "own" for the model's density.
        link: "identity", "linear" or "sigmoid", from the response to the expected observation.
        previous: Start each step from the subject's own rating, not from the model's prediction.
        pool: One set of parameters for each series ("none"), "subject" or "group", or for "all".
        holdout: Fit again without this last share of each series, and score it.
        starts: How many searches each unit gets.
        hierarchical: Sample the posterior of a model with group-level parameters.
        draws: How many draws each of its four chains keeps.
        seed: The same seed gives the same results.
        engine: What runs a circuit.
        threads: By default, one for each core.
        scheduler: A Dask scheduler's address, a cluster or a client, for the searches.
        progress: Called with a label, the work just finished and its total.
        table_options: `protocol`, `columns`, `by`, `scale` and the other options of `read`.
    """
    holdout = running.number("holdout", holdout, 0, 0.9)
    seed = running.checked_seed(seed)
    threads = running.run_options(engine, threads).threads
    estimator = Estimator(starts, seed, threads, scheduler, progress)
    if hierarchical:
        from fearsim.analysis.fitting import posterior

        draws = posterior.check_request(draws, pool, holdout)
    targets = Targets(as_dataset(data, seed, table_options), pool)
    problems = likelihoods(
        targets,
        models,
        settings=settings,
        free=free,
        observation=observation,
        link=link,
        previous=previous,
        shrink=shrinks(method) or hierarchical,
        options=running.run_options(engine, max(1, threads // len(targets))),
    )
    if hierarchical:
        posterior.check_models(problems, draws)
    held_out = _held_out(problems, holdout, estimator) if holdout else None
    estimates, posteriors = estimator(problems), {}
    if hierarchical:
        for label in estimates:
            posteriors[label] = posterior.sample(estimates[label], draws, estimator)
            estimates[label] = posteriors[label].estimates

    run = {
        "data": {"name": targets.data.name, **targets.data.source},
        **describe(problems, seed, engine),
        "method": method,
        "observation": observation,
        "link": link,
        "previous": bool(previous),
        "pool": pool,
        "holdout": holdout,
        "starts": int(starts),
        "hierarchical": bool(hierarchical),
        "draws": draws if hierarchical else None,
    }
    return Fits(estimates, run, held_out, posteriors)


def shrinks(method: str) -> bool:
    """Whether this method adds the weak prior."""
    if method not in METHODS:
        raise unknown("method", str(method), METHODS)
    return method == "map"


def as_dataset(data: Any, seed: int, table_options: Mapping[str, Any]) -> Dataset:
    """`data` itself if it has been read, and otherwise what it holds."""
    if not isinstance(data, Dataset):
        data = read(data, seed=seed, **table_options)
    elif given := [name for name, value in table_options.items() if value]:
        raise InputError(f"These data have been read already, so give `{given[0]}` to `read`.")
    if not len(data.observations):
        raise InputError(f"{data.name} has no responses to fit.")
    return data


def describe(problems: Mapping[str, Likelihood], seed: int, engine: str) -> dict[str, Any]:
    """What run.json says of the models: those of any run, with what is free and what is fixed."""
    models = {label: each.model for label, each in problems.items()}
    run = provenance.describe(models, len(next(iter(problems.values())).targets), seed, engine)
    for label, each in problems.items():
        space = each.space
        settings = {name: each.model.settings[name] for name in each.model.given}
        settings.update(each.observing)
        run["models"][label] |= {
            "free": {name: [item.low, item.high] for name, item in space.parameters.items()},
            "fixed": {name: settings[name] for name in sorted(settings) if name not in space.names},
            "varied": [name for name in space.names if name in each.model.declared],
            "priors": {name: str(prior) for name, prior in space.priors.items()},
            "observation": each.noise.name if each.noise else "own",
            "link": each.link.name,
        }
    return run


def _held_out(
    problems: Mapping[str, Likelihood], share: float, estimator: Estimator
) -> dict[str, tuple[Floats, Floats]]:
    """For each model and unit: how many observations were held out, and their score."""
    whole = next(iter(problems.values())).targets
    series = whole.data.observations.series
    kept = ranks(series) < np.maximum(1, np.round((1 - share) * whole.data.counts))[series]
    if kept.all():
        raise InputError(f"--holdout {share:g} leaves no observation out. Use a larger share.")
    early = whole.only(kept)
    trained = estimator({label: each.on(early) for label, each in problems.items()}, ", early part")

    def score(label: str, found: Estimates) -> Floats:
        return problems[label].nll(found.usable_points, np.arange(len(whole))) - found.nll

    return {k: (whole.counts - early.counts, score(k, found)) for k, found in trained.items()}
