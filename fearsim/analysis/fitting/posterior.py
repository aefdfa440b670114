"""Sample a hierarchical model with nutpie's NUTS, and summarise the draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from fearsim import running
from fearsim.analysis.fitting.diagnostics import checks, quiet_arviz
from fearsim.analysis.fitting.estimation import Estimates, Estimator
from fearsim.analysis.fitting.hierarchy import Hierarchy
from fearsim.analysis.fitting.likelihood import Likelihood
from fearsim.analysis.fitting.observation import logistic
from fearsim.analysis.fitting.space import Floats
from fearsim.analysis.fitting.targets import POOLED
from fearsim.errors import InputError

CHAINS, MOST_DRAWS = 4, 20_000
_DEEPEST_TREE = 7  # a rough likelihood would otherwise take 1,023 steps for every draw
_MOST_POINTWISE = 500_000_000  # draws times observations: 2 GB
_SPREADS = ("series_sd", "subject_sd")


@dataclass(frozen=True, eq=False)
class Posterior:
    """One model's draws, and what they say."""

    tree: xr.DataTree
    estimates: Estimates  # each series' posterior mean
    population: pd.DataFrame
    criteria: Mapping[str, Any]
    warnings: list[str]

    def for_arviz(self) -> Any:
        """A DataTree, or the InferenceData that ArviZ wants before version 1."""
        with quiet_arviz() as arviz:
            return arviz.from_datatree(self.tree) if arviz.__version__[0] == "0" else self.tree


def check_request(draws: Any, pool: str, holdout: float) -> int:
    """Refuse what a hierarchical fit cannot do, before any work. Return `draws`."""
    if not (find_spec("nutpie") and find_spec("arviz")):
        raise InputError('--hierarchical needs more packages: pip install "fearsim[hierarchical]"')
    if pool != "none" or holdout:
        raise InputError(
            "--hierarchical pools subjects in its own way, and scores held-out responses by LOO. "
            "Leave out --pool and --holdout."
        )
    return running.whole_number("draws", draws, 20, MOST_DRAWS)


def check_models(problems: Mapping[str, Likelihood], draws: int) -> None:
    """Refuse the models and data that a hierarchical fit cannot take."""
    for label, each in problems.items():
        if not len(each.space):
            raise InputError(f"{label} has no free parameter to sample.")
        if each.space.priors:
            raise InputError(
                f"--hierarchical estimates the distribution of {label}.{min(each.space.priors)}, "
                "so it takes no prior for it."
            )
        if len(each.targets) < 2:
            raise InputError("--hierarchical needs several subjects. Use --columns subject=NAME.")
        if draws > (most := _MOST_POINTWISE // (CHAINS * int(each.targets.counts.sum()))):
            raise InputError(f"With this many responses, LOO has room for --draws {most} at most.")


def sample(estimates: Estimates, draws: int, estimator: Estimator) -> Posterior:
    """The posterior, from chains that start near `estimates`."""
    hierarchy, likelihood = Hierarchy(estimates), estimates.likelihood
    space, targets = likelihood.space, likelihood.targets
    positions, statistics = _chains(hierarchy, draws, estimator)
    states = map(hierarchy.unpack, positions.reshape(-1, hierarchy.size))
    means, spreads, logits = (
        np.reshape(each, (CHAINS, draws, -1, len(space)))
        for each in zip(*((s.means, s.spreads, s.logits) for s in states), strict=True)
    )
    points, units = logistic(logits), np.arange(len(targets))
    pointwise = np.empty((CHAINS, draws, len(targets.data.observations)), np.float32)
    for draw in np.ndindex(CHAINS, draws):
        pointwise[draw] = likelihood.log_densities(points[draw], units)[targets.cells]

    values, medians = space.values(points), space.values(logistic(means))
    variables: dict[str, Any] = {}
    for at, name in enumerate(space.names):
        variables[name] = ("chain", "draw", "series"), values[..., at]
        variables[f"{name}_median"] = ("chain", "draw", "cell"), medians[..., at]
        for kind, spread in zip(_SPREADS, np.moveaxis(spreads[..., at], -1, 0), strict=False):
            variables[f"{name}_{kind}"] = ("chain", "draw"), spread
    runs = {"chain": np.arange(CHAINS), "draw": np.arange(draws)}
    names = {"series": _joined(targets.labels), "cell": _joined(hierarchy.cells)}
    groups = {
        "posterior": xr.Dataset(variables, runs | names),
        "sample_stats": xr.Dataset({k: (tuple(runs), v) for k, v in statistics.items()}, runs),
        "log_likelihood": xr.Dataset({"response": ((*runs, "observation"), pointwise)}, runs),
        "observed_data": xr.Dataset(
            {"response": ("observation", targets.data.observations.values)}
        ),
    }
    tree = xr.DataTree.from_dict(groups)
    population = _population(space.names, hierarchy.cells, medians, spreads)
    fitted = estimates.at(space.points(values.mean(axis=(0, 1))))
    criteria, said = checks(tree, population, float(fitted.nll.sum()))
    return Posterior(tree, fitted, population, criteria, said)


def _chains(
    hierarchy: Hierarchy, draws: int, estimator: Estimator
) -> tuple[Floats, dict[str, Floats]]:
    """The positions as (chains, draws, size), and the sampler's statistics."""
    with quiet_arviz():
        from nutpie import sample
        from nutpie.compiled_pyfunc import from_pyfunc

    tuning = max(min(draws, 250), draws // 2)

    def keep(position: Floats) -> dict[str, Floats]:
        if estimator.progress:
            estimator.progress(
                f"{hierarchy.likelihood.label}, sampling", 1, CHAINS * (tuning + draws)
            )
        return {"position": position.copy()}

    model = from_pyfunc(
        hierarchy.size,
        lambda: hierarchy.log_density,
        lambda *seeds: keep,
        [np.dtype(float)],
        [(hierarchy.size,)],
        ["position"],
        make_initial_point_fn=hierarchy.start,
    )
    options = {"draws": draws, "tune": tuning, "chains": CHAINS, "maxdepth": _DEEPEST_TREE}
    # Left to block, nutpie would answer Ctrl-C with the draws so far, as if they were all.
    sampler = sample(
        model,
        cores=min(CHAINS, estimator.threads),
        seed=estimator.seed,
        save_warmup=False,
        progress_bar=False,
        blocking=False,
        **options,
    )
    try:
        trace = sampler.wait()
    except BaseException:
        sampler.cancel()
        raise
    kept = "diverging", "energy", "n_steps", "step_size"
    return trace.posterior["position"].values, {k: trace.sample_stats[k].values for k in kept}


def _joined(labels: pd.DataFrame) -> list[str]:
    """A name for each row, such as "placebo, visit 2"."""
    named = {k: f"{k} " * (k not in ("group", "subject")) + labels[k].astype(str) for k in labels}
    return [", ".join(row) for row in pd.DataFrame(named).to_numpy()]


def _population(
    names: tuple[str, ...], cells: pd.DataFrame, medians: Floats, spreads: Floats
) -> pd.DataFrame:
    """Each cell's median, the differences between groups at each level, and the spreads."""
    levels = _joined(cells.drop(columns="group")) if cells.shape[1] > 1 else [POOLED] * len(cells)
    by_cell = dict(
        zip(zip(cells["group"], levels, strict=True), np.moveaxis(medians, 2, 0), strict=True)
    )
    quantities = {("median", *cell): draws for cell, draws in by_cell.items()}
    for first, second in combinations(cells["group"].unique(), 2):
        gaps = {
            level: by_cell[second, level] - by_cell[first, level]
            for level in levels
            if (first, level) in by_cell and (second, level) in by_cell
        }
        if len(gaps) > 1:
            gaps[POOLED] = np.mean(list(gaps.values()), axis=0)
        quantities |= {("difference", f"{second} - {first}", k): gap for k, gap in gaps.items()}
    for kind, spread in zip(_SPREADS, np.moveaxis(spreads, 2, 0), strict=False):
        quantities[kind, POOLED, POOLED] = spread

    rows = [(name, *key) for name in names for key in quantities]
    draws = np.stack(list(quantities.values()), axis=-1).reshape(*medians.shape[:2], -1)
    dataset = xr.Dataset({"draws": (("chain", "draw", "row"), draws)})
    low, high = np.quantile(draws, [0.025, 0.975], axis=(0, 1))
    with quiet_arviz() as arviz:
        return pd.DataFrame(rows, columns=["parameter", "quantity", "group", "level"]).assign(
            mean=draws.mean(axis=(0, 1)),
            low=low,
            high=high,
            r_hat=arviz.rhat(dataset)["draws"].values,
            ess=arviz.ess(dataset)["draws"].values,
        )
