"""What a sweep gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fearsim.analysis.report.reportable import Reportable
from fearsim.analysis.sweeps import sensitivity
from fearsim.analysis.sweeps.axes import Axis, Points
from fearsim.analysis.sweeps.measures import MOMENTS, Cell, Measure
from fearsim.analysis.sweeps.plan import Batch, Experiment, varied

if TYPE_CHECKING:
    from fearsim.analysis.figures.style import Drawing
    from fearsim.analysis.report.parts import Report


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Reportable):
    """The measures at each point, the responses behind them, and what they are sensitive to."""

    kind = "sweep"
    table: pd.DataFrame  # model, point, a column for each axis and one for each measure
    responses: pd.DataFrame  # model, point, group, phase, cue, first, last, mean, sd
    sensitivity: pd.DataFrame  # model, measure, axis and the indices
    run: Mapping[str, Any]
    axes: Sequence[Axis]
    example: Experiment  # the first point's

    @classmethod
    def of(
        cls,
        points: Points,
        work: Sequence[Batch],
        sums: Sequence[NDArray[np.float64]],
        measures: Sequence[Measure],
        run: Mapping[str, Any],
    ) -> Self:
        """From each batch's `Layout.sums`."""
        labels, count = list(run["models"]), len(points.codes)
        values = np.empty((len(labels), len(measures), count))
        for batch, own in zip(work, sums, strict=True):
            means = own[..., 1 : 1 + len(MOMENTS)] / own[..., :1]
            for row, measure in zip(values[labels.index(batch.label)], measures, strict=True):
                row[batch.members] = measure.value(batch.experiment.layout, means)[batch.distinct]

        columns: dict[str, Any] = {
            "model": _text(np.arange(len(labels)).repeat(count), labels),
            "point": np.tile(np.arange(count) + 1, len(labels)),
        }
        for axis, codes in zip(points.axes, np.tile(points.codes.T, len(labels)), strict=True):
            take = _numbers if axis.numeric else _text
            columns[axis.name] = take(codes, axis.levels)
        columns |= {each.name: values[:, at].ravel() for at, each in enumerate(measures)}

        rows = []
        for label, model_values in zip(labels, values, strict=True):
            model = next(batch.model for batch in work if batch.label == label)
            own_axes = varied(points.axes, label, model).values()
            for measure, row in zip(measures, model_values, strict=True):
                rows += [
                    (label, measure.name, axis.name, *indices)
                    for at, (axis, indices) in enumerate(
                        zip(points.axes, _indices(row, points, run), strict=True)
                    )
                    if at in own_axes or axis.kind not in ("number", "setting")
                ]
        shares = pd.DataFrame(rows, columns=["model", "measure", "axis", *sensitivity.INDICES])
        if not run["sobol"]:
            shares = shares[["model", "measure", "axis", "first", "total"]]
        first = next(batch.experiment for batch in work if 0 in batch.members)
        responses = _responses(labels, work, sums)
        return cls(pd.DataFrame(columns), responses, shares, run, points.axes, first)

    @property
    def measures(self) -> list[str]:
        """The names of the measures' columns in `table`."""
        return list(self.table.columns[2 + len(self.axes) :])

    def tables(self) -> Mapping[str, pd.DataFrame]:
        return {"sweep": self.table, "responses": self.responses, "sensitivity": self.sensitivity}

    def drawings(self) -> Mapping[str, "Drawing"]:
        from fearsim.analysis.figures import sweeps, wiring

        return sweeps.drawings(self) | wiring.drawings(self.run)

    def report(self) -> "Report":
        from fearsim.analysis.sweeps import reports

        return reports.of_sweep(self)

    def __repr__(self) -> str:
        axes, models = ", ".join(axis.name for axis in self.axes), self.run["models"]
        return (
            f"<Sweep of {axes} on {', '.join(models)}: {len(self.table) // len(models):,} points>"
        )


def _text(codes: NDArray[Any], names: Sequence[str]) -> Any:
    return pd.Categorical.from_codes(codes, pd.Index(list(names)))


def _numbers(codes: NDArray[Any], levels: Sequence[float]) -> Any:
    return np.array(levels)[codes]


def _indices(values: NDArray[Any], points: Points, run: Mapping[str, Any]) -> NDArray[Any]:
    if run["sobol"]:
        return sensitivity.from_sample(values, len(points.axes), run["seed"])
    return sensitivity.on_grid(values, [len(axis.levels) for axis in points.axes])


def _responses(
    labels: list[str], work: Sequence[Batch], sums: Sequence[NDArray[np.float64]]
) -> pd.DataFrame:
    cells: dict[Cell, int] = {}
    keys, numbers = [], []
    for batch, own in zip(work, sums, strict=True):
        places = [cells.setdefault(each, len(cells)) for each in batch.experiment.layout.cells]
        grid = np.meshgrid(labels.index(batch.label), batch.members, places, indexing="ij")
        keys.append(np.reshape(grid, (3, -1)))
        numbers.append(own[batch.distinct].reshape(-1, own.shape[-1]))
    model, point, cell = np.hstack(keys)
    order = np.lexsort((point, model))
    subjects, *moments, squares = np.vstack(numbers)[order].T
    columns = {"model": _text(model[order], labels), "point": point[order] + 1}
    for field, names in zip(Cell._fields, zip(*cells, strict=True), strict=True):
        codes, distinct = pd.factorize(pd.Index(names))
        columns[field] = _text(codes[cell[order]], list(distinct))
    columns |= {name: total / subjects for name, total in zip(MOMENTS, moments, strict=True)}
    spread = np.maximum(squares - moments[-1] ** 2 / subjects, 0)
    columns["sd"] = np.sqrt(spread / np.where(subjects > 1, subjects - 1, np.nan))
    return pd.DataFrame(columns, copy=False)
