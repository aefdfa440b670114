"""What a simulation gives."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from fearsim.analysis.report.reportable import Reportable
from fearsim.errors import InputError
from fearsim.storage import folders, tables
from fearsim.storage.saved import Saved

if TYPE_CHECKING:
    from fearsim.analysis.figures.style import Drawing
    from fearsim.analysis.report.parts import Report


@dataclass(frozen=True, eq=False, repr=False)
class Results(Reportable):
    """The responses of each model, its inner variables, and how the run was made."""

    kind = "simulation"
    trials: pd.DataFrame
    traces: Mapping[str, xr.Dataset]
    run: Mapping[str, Any]

    def summary(self) -> pd.DataFrame:
        """Each model's mean response on each group, phase and cue's first and last trial."""
        keys = ["group", "phase", "cue", "model"]
        subject = list(dict.fromkeys([*keys, "subject", *self.run["by"]]))
        # A trial between two of its own kind is neither first nor last, and grouping is slow.
        columns = (self.trials[key].array for key in subject)
        same = np.logical_and.reduce([each[1:] == each[:-1] for each in columns])
        inner = np.append(False, same) & np.append(same, False)
        outer = self.trials.loc[~inner, [*subject, "response"]]
        ends = outer.groupby(subject, observed=True, sort=False)["response"]
        return ends.agg(["first", "last"]).groupby(keys, observed=True, sort=False).mean()

    def tables(self) -> Mapping[str, pd.DataFrame]:
        return {"trials": self.trials}

    def drawings(self) -> Mapping[str, "Drawing"]:
        from fearsim.analysis.figures import gallery

        return gallery.drawings(self)

    def report(self) -> "Report":
        from fearsim.analysis.report import contents

        return contents.simulation(self)

    def write_other_files(self, draft: folders.Draft) -> Mapping[str, Any]:
        traces = {}
        for label, dataset in self.traces.items():
            traces[label] = draft.write_netcdf(f"traces-{label}", dataset)
        return {"traces": traces}

    def __repr__(self) -> str:
        name = self.run["protocol"]["name"]
        return f"<Results of {name!r} on {', '.join(self.traces)}: {len(self.trials):,} trials>"


def load(folder: str | os.PathLike[str]) -> Results | Saved:
    """Open a folder that any command, or any result's `save`, wrote.

    A simulation comes back whole. Any other result comes back as its tables and its record.
    """
    path = Path(folder).expanduser()
    run = folders.read_record(path)
    try:
        kind = run.pop("kind")
        layouts = {run.pop("main_table", "trials"): run.pop("columns")}
        layouts |= run.pop("other_columns", {})
        found = {
            name: tables.read(path / f"{Path(name).name}.csv", layout)
            for name, layout in layouts.items()
        }
        if kind != Results.kind:
            return Saved(kind, path, found, run)
        traces = {
            label: xr.load_dataset(path / Path(file).name, engine="h5netcdf")
            for label, file in run.pop("traces").items()
        }
        return Results(found["trials"], traces, run)
    except (OSError, KeyError, ValueError, TypeError) as error:
        raise InputError(
            f"The results in {path} were changed or damaged after saving: {error}"
        ) from error
