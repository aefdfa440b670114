"""What a fit gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fearsim.analysis.fitting import events, selection
from fearsim.analysis.fitting.estimation import Estimates
from fearsim.analysis.fitting.likelihood import Likelihood
from fearsim.analysis.fitting.space import Floats
from fearsim.analysis.fitting.targets import Targets, renamings
from fearsim.analysis.report.reportable import Reportable
from fearsim.contract import Model
from fearsim.errors import InputError, unknown
from fearsim.storage import folders
from fearsim.tasks.dataset import Dataset

if TYPE_CHECKING:
    from fearsim.analysis.figures.style import Drawing
    from fearsim.analysis.fitting.posterior import Posterior
    from fearsim.analysis.report.parts import Report


def stacked(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The models' tables one under another, with the label first."""
    table = pd.concat(frames, names=["model", None])
    return table.reset_index("model").reset_index(drop=True)


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Reportable):
    """Each model's estimates for each unit: a series, or the series that `pool` joins."""

    kind = "fit"
    estimates: Mapping[str, Estimates]
    run: Mapping[str, Any]
    held_out: Mapping[str, tuple[Floats, Floats]] | None = None  # each unit's count and score
    sampled: Mapping[str, "Posterior"] = field(default_factory=dict)
    exported: bool = False  # True: `save` writes the BIDS events too

    @property
    def targets(self) -> Targets:
        return next(iter(self.estimates.values())).likelihood.targets

    @property
    def data(self) -> Dataset:
        return self.targets.data

    @cached_property
    def table(self) -> pd.DataFrame:
        """fits.csv: a row for each model and unit, with its scores and its parameters."""
        parameters = {name for each in self.estimates.values() for name in each.values}
        labels = self.targets.labels.assign(n=self.targets.counts)
        labels = labels.rename(columns=renamings(self.data.cohort.by, parameters))
        return stacked(
            {
                label: labels.assign(nll=each.nll, aic=each.aic, bic=each.bic, **each.values)
                for label, each in self.estimates.items()
            }
        )

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """A row for each model, the best first: by BIC or, in a hierarchical fit, by LOO."""
        found = self.estimates.values()
        table = pd.DataFrame({"model": list(self.estimates)})
        table["k"] = [len(each.likelihood.space) for each in found]
        table["n"] = len(self.data.observations)
        if self.sampled:
            table = table.join(pd.DataFrame([each.criteria for each in self.sampled.values()]))
            return table.sort_values("elpd_loo", ascending=False, ignore_index=True)
        for name in ("nll", "aic", "bic"):
            table[name] = [np.nansum(getattr(each, name)) for each in found]
        if self.held_out:
            table["holdout_nll"] = [np.nansum(nll) for _, nll in self.held_out.values()]
        if self.selects:
            bic = self.subject_bic.to_numpy()
            chosen = selection.select(-bic / 2)
            table["best_for"] = np.bincount(bic.argmin(axis=1), minlength=len(table))
            table["frequency"], table["protected_exceedance"] = chosen.frequency, chosen.protected
        return table.sort_values("bic", kind="stable", ignore_index=True)

    @property
    def selects(self) -> bool:
        """Whether there are several models, and several subjects with a BIC of their own."""
        apart = self.targets.pool in ("none", "subject") and not self.sampled
        return apart and min(self.subject_bic.shape) > 1

    @property
    def subject_bic(self) -> pd.DataFrame:
        """Each subject's BIC under each model, summed over the subject's series."""
        bic = pd.DataFrame({label: each.bic for label, each in self.estimates.items()})
        persons = [self.targets.labels[name] for name in ("group", "subject")]
        return bic.groupby(persons, sort=False).sum(min_count=1).dropna()

    @cached_property
    def doubts(self) -> pd.DataFrame:
        """A row for each estimate that is not to be taken at face value, with the reason."""
        frames = {}
        for label, each in self.estimates.items():
            found = pd.DataFrame(each.doubts, columns=["unit", "parameter", "problem"])
            labels = self.targets.labels.iloc[found["unit"].to_numpy(int)].reset_index(drop=True)
            frames[label] = labels.assign(parameter=found["parameter"], problem=found["problem"])
        return stacked(frames)

    @property
    def posteriors(self) -> dict[str, Any]:
        """Each model's draws from a hierarchical fit, as ArviZ takes them."""
        return {label: each.for_arviz() for label, each in self.sampled.items()}

    @property
    def population(self) -> pd.DataFrame:
        """A hierarchical fit's group-level parameters and their differences, with intervals."""
        if not self.sampled:
            raise InputError("Group-level parameters need a fit with hierarchical=True.")
        return stacked({label: each.population for label, each in self.sampled.items()})

    @property
    def warnings(self) -> list[str]:
        """What anyone who uses these results should know."""
        said = [
            f"{label}: {line}" for label, each in self.sampled.items() for line in each.warnings
        ]
        counts, units = self.targets.counts, len(self.targets)
        if empty := np.count_nonzero(counts == 0):
            said.append(f"{empty} of {units} fits have no responses, and so no estimates.")
        if self.exported and events.lacks_times(self.data):
            said.append(
                "Where the data give no onset or duration, the exported events have n/a. Join them "
                "to your own times on `trial`, or fit a table with onset and duration columns."
            )
        for label, each in self.estimates.items():
            size = len(each.likelihood.space)
            if not self.sampled and (few := np.count_nonzero((counts > 0) & (counts <= size))):
                said.append(
                    f"{label}: {few} of {units} fits have no more responses than its {size} free "
                    "parameters. Free fewer, or use --pool or --hierarchical."
                )
        return said

    def model(self, label: str | None = None, unit: int = 0) -> Model:
        """A model with the parameters of one of its rows of `table`, ready to simulate."""
        found = self._of(label)
        model = found.likelihood.model
        return model.replace(**{k: v[unit] for k, v in found.values.items() if k in model.declared})

    def predict(self, data: Dataset | None = None) -> pd.DataFrame:
        """A row for each model and observation, with `predicted` and its `log_likelihood`.

        Other `data` are predicted from the fitted parameters, without fitting again. Each of their
        units must have been fitted, which is always so after pool="all".
        """
        frames = {}
        for label, (likelihood, points) in self._applied(data).items():
            targets, units = likelihood.targets, np.arange(len(points))
            frames[label] = targets.data.table.assign(
                predicted=likelihood.predictions(points, units)[targets.cells],
                log_likelihood=likelihood.log_densities(points, units)[targets.cells],
            )
        return stacked(frames)

    def score(self, data: Dataset) -> pd.DataFrame:
        """`n` and `nll` for each model and unit of other data, as `predict` takes them."""
        return stacked(
            {
                label: each.targets.labels.assign(
                    n=each.targets.counts, nll=each.nll(points, np.arange(len(points)))
                )
                for label, (each, points) in self._applied(data).items()
            }
        )

    def events(self, label: str | None = None) -> pd.DataFrame:
        """A model's value, prediction error and other variables on each trial, as fitted."""
        return events.table(self._of(label))

    def tables(self) -> Mapping[str, pd.DataFrame]:
        tables = {"fits": self.table, "comparison": self.comparison}
        tables |= {"population": self.population} if self.sampled else {"doubts": self.doubts}
        if self.held_out:
            labels = self.targets.labels
            scores = {k: labels.assign(n=n, nll=nll) for k, (n, nll) in self.held_out.items()}
            tables["holdout"] = stacked(scores)
        return tables | {"predictions": self.predictions}

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """What `predict` gives for the data that were fitted."""
        return self.predict()

    def drawings(self) -> Mapping[str, "Drawing"]:
        from fearsim.analysis.figures import fits

        return fits.drawings(self)

    def report(self) -> "Report":
        from fearsim.analysis.fitting import reports

        return reports.of_fits(self)

    def write_other_files(self, draft: folders.Draft) -> Mapping[str, Any]:
        posteriors = {}
        for label, each in self.sampled.items():
            posteriors[label] = draft.write_netcdf(f"posterior-{label}", each.tree)
        if self.exported:
            events.write(self.estimates, draft)
        return {"posteriors": posteriors, "warnings": self.warnings, "notes": list(self.data.notes)}

    def __repr__(self) -> str:
        size = f"{len(self.targets):,} fit{'s' * (len(self.targets) > 1)} each"
        heading = f"<Fits of {', '.join(self.estimates)} to {self.data.name!r}: {size}>"
        return "\n".join([heading, *self.warnings, *self.data.notes])

    def _of(self, label: str | None) -> Estimates:
        """By default, the best model."""
        if label is not None and label not in self.estimates:
            raise unknown("model", label, self.estimates, "this fit")
        return self.estimates[label or self.comparison["model"].iloc[0]]

    def _applied(self, data: Dataset | None) -> dict[str, tuple[Likelihood, Floats]]:
        if data is None:
            return {k: (each.likelihood, each.usable_points) for k, each in self.estimates.items()}
        if data.kind != self.data.kind:
            raise InputError(f"The fit is to {self.data.kind}s, and these are {data.kind}s.")
        targets = Targets(data, self.targets.pool)
        fitted = enumerate(self.targets.keys)
        known = {key: unit for unit, key in fitted if self.targets.counts[unit]}
        if strangers := [key for key in targets.keys if key not in known]:
            raise InputError(
                f"No parameters were fitted for {', '.join(strangers[0])}. To predict new "
                'subjects, fit with pool="group" or pool="all".'
            )
        units = [known[key] for key in targets.keys]
        return {k: (e.likelihood.on(targets), e.points[units]) for k, e in self.estimates.items()}
