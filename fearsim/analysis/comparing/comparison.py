"""What a comparison gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from fearsim.analysis.comparing import scoring
from fearsim.analysis.comparing.mimicry import Mimic
from fearsim.analysis.report.reportable import Reportable
from fearsim.analysis.summaries import further_columns
from fearsim.contract import Model
from fearsim.errors import unknown
from fearsim.results import Results

if TYPE_CHECKING:
    from fearsim.analysis.figures.style import Drawing
    from fearsim.analysis.report.parts import Report


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Reportable):
    """How well each agent predicts a circuit, where it does not, and what corresponds inside."""

    kind = "comparison"
    table: pd.DataFrame  # a row for each agent, the best first
    phases: pd.DataFrame  # a row for each agent and held-out phase
    relations: pd.DataFrame  # a row for each agent, variable and population
    fits: Mapping[str, Mimic]  # to all the phases
    held_out: Results  # the circuit's responses and the agents' predictions
    run: Mapping[str, Any]

    @property
    def best(self) -> str:
        """The simplest agent that is not shown to be worse than the closest."""
        return self.table["model"].iloc[0]

    @property
    def scatter(self) -> float:
        """The SD of the circuit's subjects about their mean on each presentation of each cue."""
        rows = self.held_out.trials[self.held_out.trials["model"] == self.run["circuit"]]
        keys = list(dict.fromkeys(["group", *self.run["by"], "phase", "cue"]))
        seen = rows.groupby([*{*keys, "subject"}], observed=True).cumcount()
        mean = rows.groupby([*keys, seen], observed=True)["response"].transform("mean")
        return float((rows["response"] - mean).std(ddof=0))

    @property
    def parameters(self) -> pd.DataFrame:
        """A row for each agent and fitted parameter, the link's included."""
        rows = [(k, *pair) for k in self.table["model"] for pair in self.fits[k].values.items()]
        return pd.DataFrame(rows, columns=["model", "parameter", "estimate"])

    def model(self, label: str | None = None) -> Model:
        """An agent with its fitted parameters, ready to simulate: by default, the best."""
        if label is not None and label not in self.fits:
            raise unknown("model", label, self.fits, "this comparison")
        return self.fits[label or self.best].model

    @property
    def departures(self) -> pd.DataFrame:
        """A row for each agent, group, cue and presentation, with the agent less the circuit."""
        return self._departures.drop(columns=["block", "title"])

    @property
    def worst(self) -> pd.DataFrame:
        """Each agent's largest departure, if it has any."""
        rows = self.departures.query("departs").drop(columns=["low", "high", "departs"])
        largest = rows["difference"].abs().groupby(rows["model"]).idxmax()
        return rows.loc[largest.reindex(self.table["model"]).dropna()]

    @property
    def hypotheses(self) -> pd.DataFrame:
        """The rows of `relations` that theory puts forward."""
        rows = self.relations.query("hypothesis").drop(columns=["hypothesis", "trials"])
        return rows.sort_values("population", kind="stable", ignore_index=True)

    @cached_property
    def _departures(self) -> pd.DataFrame:
        return scoring.departures(self.held_out.trials, further_columns(self.run["by"]))

    def tables(self) -> Mapping[str, pd.DataFrame]:
        return {
            "comparison": self.table,
            "phases": self.phases,
            "parameters": self.parameters,
            "departures": self.departures,
            "relations": self.relations,
            "predictions": self.held_out.trials,
        }

    def drawings(self) -> Mapping[str, "Drawing"]:
        from fearsim.analysis.figures import comparison

        return comparison.drawings(self, self._departures)

    def report(self) -> "Report":
        from fearsim.analysis.comparing import reports

        return reports.of_comparison(self)

    def __repr__(self) -> str:
        circuit, name = self.run["circuit"], self.run["protocol"]["name"]
        error = f"held-out RMSE {self.table['rmse'].iloc[0]:.3f}"
        return f"<Comparison on {name!r}: {circuit} is most like {self.best} ({error})>"
