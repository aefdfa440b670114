"""What each phenotype predicts, beside its typical model, for extinction, relapse and stress."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from fearsim import catalogue, provenance, running
from fearsim.analysis.report.commands import Command
from fearsim.analysis.report.parts import Picture, Report, Section, Table
from fearsim.analysis.report.passages import models_used, wiring
from fearsim.analysis.report.reportable import Reportable
from fearsim.analysis.summaries import half_interval
from fearsim.errors import unknown
from fearsim.presets import PHENOTYPES
from fearsim.simulation import simulate

if TYPE_CHECKING:
    from fearsim.analysis.figures.style import Drawing

_EXTINCTION = "acquisition: [A] 8X+ | wait 1d | extinction: [B] 24X-"
RELAPSE = {
    "retention": f"{_EXTINCTION} | wait 1d | test: X?",
    "renewal": f"{_EXTINCTION} | wait 1d | test: [A] X?",
    "recovery": f"{_EXTINCTION} | wait 14d | test: X?",
    "reinstatement": f"{_EXTINCTION} | reminder: 2+ | wait 1d | test: X?",
    "reacquisition": f"{_EXTINCTION} | reminder: X+ | wait 1d | test: X?",
}
_ENDS = ("1", "24")
_MOST_SUBJECTS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Reportable):
    """Mean responses with their 95% intervals, for each phenotype and for its typical model."""

    kind = "phenotypes"
    table: pd.DataFrame  # a row for each model, experiment and condition
    run: Mapping[str, Any]

    def summary(self) -> pd.DataFrame:
        """The means, with a column for each model. Extinction gives its first and last trial."""
        rows = self.table.query("experiment != 'extinction' or condition in @_ENDS")
        keys = ["experiment", "condition"]
        table = rows.pivot_table("mean", keys, "model", sort=False)
        return table[list(self.run["models"])].reset_index()

    def tables(self) -> Mapping[str, pd.DataFrame]:
        return {"phenotypes": self.table}

    def drawings(self) -> Mapping[str, "Drawing"]:
        from fearsim.analysis.figures import phenotypes

        return phenotypes.drawings(self)

    def report(self) -> Report:
        run, names = self.run, self.run["phenotypes"]
        command = Command("phenotypes").add("", *names).options(run, "subjects", "seed")
        command.add("--engine", run["engine"] != "fast" and run["engine"])
        methods = (
            f"{models_used(run)} Each group had {run['subjects']:,} subjects, the same for every "
            "model. The tests of relapse were "
            + "; ".join(f"{name}, “{design}”" for name, design in RELAPSE.items())
            + ". Stress-enhanced learning was the mean response in the test of the protocol sefl."
        )
        said = [f"{k}. {PHENOTYPES[k].summary}. {PHENOTYPES[k].source}." for k in names]
        picture = Picture("phenotypes", "Means, with Student's 95% intervals over subjects.")
        sections = [
            Section("Phenotypes", [*said, "None was fitted to patients."]),
            Section("Predictions", [picture, Table(self.summary(), "Mean responses")]),
            wiring(run),
        ]
        return Report("Phenotypes", command, methods, sections)

    def __repr__(self) -> str:
        return f"<Predictions of {', '.join(self.run['phenotypes'])}>"


def phenotypes(
    names: str | Iterable[str] = (),
    *,
    subjects: int = running.DEFAULT_SUBJECTS,
    seed: int = 0,
    engine: Literal["fast", "brian2"] = "fast",
    threads: int | None = None,
    progress: running.Progress | None = None,
) -> Predictions:
    """Run phenotypes, by default all, and their typical models through the same experiments.

    The options are those of `simulate`.
    """
    subjects = running.whole_number("subjects", subjects, 1, _MOST_SUBJECTS)
    given = [names] if isinstance(names, str) else list(names) or list(PHENOTYPES)
    chosen = dict.fromkeys(str(name).strip().casefold() for name in given)
    for name in chosen.keys() - PHENOTYPES.keys():
        raise unknown("phenotype", name, PHENOTYPES)
    models = catalogue.labelled({k: k for name in chosen for k in (PHENOTYPES[name].model, name)})

    def trials(name: str, protocol: Any) -> pd.DataFrame:
        told = progress and (lambda label, *counts: progress(f"{label}, {name}", *counts))
        options: Any = {"subjects": subjects, "seed": seed, "engine": engine, "threads": threads}
        return simulate(protocol, models, progress=told, **options).trials

    relapse, stress = trials("relapse", {"groups": RELAPSE}), trials("stress", "sefl")
    fading = relapse.query("group == 'retention' and phase == 'extinction'")
    parts = {
        "extinction": fading.assign(
            group=(fading["trial"] - fading["trial"].min() + 1).astype(str)
        ),
        "relapse": relapse.query("phase == 'test'"),
        "stress": stress.query("phase == 'test'"),
    }
    table = pd.concat([_means(name, rows) for name, rows in parts.items()], ignore_index=True)
    run = provenance.describe(models, subjects, running.checked_seed(seed), engine)
    for name in chosen:
        run["models"][name]["source"] = PHENOTYPES[name].source
    return Predictions(table, run | {"phenotypes": {k: PHENOTYPES[k].model for k in chosen}})


def _means(experiment: str, trials: pd.DataFrame) -> pd.DataFrame:
    labelled = trials.astype({"model": str, "group": str}).assign(experiment=experiment)
    keys = ["model", "experiment", "group"]
    own = labelled.groupby([*keys, "subject"], sort=False)["response"].mean()
    table = own.groupby(keys, sort=False).agg(["mean", "std", "size"]).reset_index()
    half = half_interval(table.pop("std"), table.pop("size"))
    table = table.assign(low=table["mean"] - half, high=table["mean"] + half)
    return table.rename(columns={"group": "condition"})
