"""Whether a posterior's draws can be trusted, and how well they predict, by ArviZ."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from fearsim.analysis.fitting.space import Floats

HIGHEST_R_HAT, HIGHEST_SERIES_R_HAT, LEAST_ESS, MOST_DIVERGENT = 1.01, 1.05, 400, 0.01
_SHORTEST_TAIL = 5  # draws, in Pareto smoothing


def checks(
    tree: xr.DataTree, population: pd.DataFrame, nll_at_mean: float
) -> tuple[dict[str, Any], list[str]]:
    """The information criteria and diagnostics, and the warnings that they call for."""
    posterior = tree["posterior"].to_dataset()
    pointwise = np.asarray(tree["log_likelihood/response"])
    with quiet_arviz() as arviz:
        series = arviz.rhat(posterior.drop_dims("cell")).to_dataarray().values.max()
    elpd, swaying = _left_out(posterior, pointwise)
    r_hat, ess = population["r_hat"].max(skipna=False), population["ess"].min(skipna=False)
    divergent = float(tree["sample_stats"]["diverging"].mean())
    failures = {
        f"R-hat reaches {r_hat:.3f} (limit {HIGHEST_R_HAT})": r_hat <= HIGHEST_R_HAT,
        f"a series' R-hat reaches {series:.2f} (limit {HIGHEST_SERIES_R_HAT})": (
            series <= HIGHEST_SERIES_R_HAT
        ),
        f"the effective sample size falls to {ess:.0f} (limit {LEAST_ESS})": ess >= LEAST_ESS,
        f"{divergent:.0%} of the draws diverged": divergent <= MOST_DIVERGENT,
    }
    reasons = [reason for reason, passed in failures.items() if not passed]
    said = [
        f"the sampler has NOT converged: {'; '.join(reasons)}. Do not use its intervals. "
        "Raise --draws, or free fewer parameters."
    ] * bool(reasons)
    if swaying:
        said.append(
            f"LOO is unreliable for {swaying} of {pointwise.shape[2]:,} responses (k > 0.7)."
        )
    mean_deviance = -2 * float(pointwise.sum(axis=2, dtype=float).mean())
    criteria = {
        "elpd_loo": float(elpd.sum()),
        "elpd_se": float(np.sqrt(len(elpd) * elpd.var())),
        "dic": 2 * mean_deviance - 2 * nll_at_mean,
        "r_hat": r_hat,
        "ess": ess,
        "converged": not reasons,
    }
    return criteria, said


def _left_out(posterior: xr.Dataset, pointwise: Floats) -> tuple[Floats, int]:
    """Each response's log density had it been left out, and for how many that is unreliable."""
    # A response that no parameter reaches, such as a first trial's, has weights with no tail to
    # smooth. ArviZ 1 refuses it and ArviZ 0 calls it unreliable, but its plain weights will do.
    lowest = pointwise.min(axis=(0, 1))
    flat = (pointwise == lowest).sum(axis=(0, 1)) >= _SHORTEST_TAIL
    elpd = lowest.astype(float)
    elpd[flat] -= np.log(np.exp(lowest[flat] - pointwise[..., flat]).mean(axis=(0, 1)))
    if flat.all():
        return elpd, 0
    rest = xr.Dataset({"response": (("chain", "draw", "observation"), pointwise[..., ~flat])})
    tree = xr.DataTree.from_dict({"posterior": posterior, "log_likelihood": rest})
    with quiet_arviz() as arviz:
        old = arviz.__version__[0] == "0"
        loo = arviz.loo(arviz.from_datatree(tree) if old else tree, pointwise=True)
    elpd[~flat] = loo.loo_i if old else loo.elpd_i
    return elpd, int((loo.pareto_k > 0.7).sum())


@contextmanager
def quiet_arviz() -> Iterator[Any]:
    """ArviZ without its warnings: those that matter are in `Posterior.warnings`."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        import arviz

        yield arviz
