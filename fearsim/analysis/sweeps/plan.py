"""Cut a sweep into pieces, each of which is one run of a model over many points."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fearsim import simulation
from fearsim.analysis.sweeps.axes import Axis, Points
from fearsim.analysis.sweeps.designs import Design, Template
from fearsim.analysis.sweeps.measures import Layout
from fearsim.contract import Model
from fearsim.errors import InputError
from fearsim.settings import settings_for
from fearsim.tasks.cohort import Cohort

MOST_DESIGNS = 10_000
MOST_ROWS = 20_000_000
# Pieces depend on the sweep alone, so that no result depends on the workers, and any can resume.
_PIECES = 128
_FEWEST_SUBJECTS, _MOST_CIRCUIT_SUBJECTS, _MOST_TRIALS = 64, 1024, 2**19


class Piece(NamedTuple):
    number: int
    batch: int
    points: slice  # of the batch's
    rows: slice  # of the cohort's
    values: Mapping[str, NDArray[np.float64]]

    @property
    def subjects(self) -> int:
        return (self.points.stop - self.points.start) * (self.rows.stop - self.rows.start)


@dataclass(frozen=True, eq=False)
class Experiment:
    """A design, and what a sample of one subject a group tells about it."""

    design: Design
    sample: Cohort
    layout: Layout
    rows: int


@dataclass(frozen=True, eq=False)
class Batch:
    """The points that share a model and an experiment, and differ only in numbers."""

    label: str
    model: Model
    experiment: Experiment
    members: NDArray[np.intp]  # positions among all the sweep's points
    distinct: NDArray[np.intp]  # which of `values` each member has: a repeated point runs once
    values: Mapping[str, NDArray[np.float64]]

    def __len__(self) -> int:
        return int(self.distinct.max()) + 1


def varied(axes: Sequence[Axis], label: str, model: Model) -> dict[str, int]:
    """The position of the axis that sets each of a model's varied parameters."""
    places = {axis.name: at for at, axis in enumerate(axes) if axis.kind in ("number", "setting")}
    return settings_for(model, places, label)


def batches(
    templates: Sequence[Template],
    models: Mapping[str, Model],
    points: Points,
    subjects: int,
    seed: int,
) -> list[Batch]:
    """All the work of a sweep. Whatever a model cannot honour is refused here."""
    axes = points.axes
    of_design = [at for at, axis in enumerate(axes) if axis.kind not in ("number", "setting")]
    groups = _alike(points.codes, np.arange(len(points.codes)), of_design)
    if len(groups) > MOST_DESIGNS:
        raise InputError(
            f"That is {len(groups):,} designs, and the limit is {MOST_DESIGNS:,}. Give the blanks "
            "fewer values, as in LOW:HIGH:10."
        )
    found: list[Batch] = []
    rows = 0
    for members in groups:
        levels = {axes[at]: axes[at].levels[points.codes[members[0], at]] for at in of_design}
        experiment = _experiment(templates, levels, subjects, seed)
        simulation.check_conditions(experiment.sample, models)
        if (rows := rows + len(members) * len(models) * len(experiment.layout.cells)) > MOST_ROWS:
            raise InputError(f"The results would pass {MOST_ROWS:,} rows. Use fewer points.")
        for label, model in models.items():
            found += _batches_of(label, model, experiment, points, members)
    for label, model in models.items():
        samples = [each.experiment.sample for each in found if each.label == label]
        for name in varied(axes, label, model):
            if not any(any(unset(sample, label, model, name)) for sample in samples):
                raise InputError(
                    f"The protocol sets {name} throughout, so varying it would change nothing in "
                    f"{label}. Take it out of the protocol."
                )
    return found


def _alike(codes: NDArray[Any], members: NDArray[Any], columns: list[int]) -> list[NDArray[Any]]:
    """`members`, split into those with the same codes in these columns."""
    _, group = _distinct(codes, members, columns)
    return np.split(members[np.argsort(group, kind="stable")], np.bincount(group).cumsum()[:-1])


def _distinct(
    codes: NDArray[Any], members: NDArray[Any], columns: list[int]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """A member for each combination of codes in these columns, and each member's combination."""
    firsts, group = np.zeros(1, np.intp), np.zeros(len(members), np.intp)
    for column in columns:
        own = codes[members, column]
        _, firsts, group = np.unique(group * (own.max() + 1) + own, True, True)
    return members[firsts], group


def _experiment(
    templates: Sequence[Template], levels: Mapping[Axis, Any], subjects: int, seed: int
) -> Experiment:
    def of_kind(kind: str) -> dict[str, Any]:
        return {axis.name: level for axis, level in levels.items() if axis.kind == kind}

    name = of_kind("protocol").get("protocol", templates[0].name)
    [template] = (each for each in templates if each.name == name)
    design = Design(template.filled(of_kind("blank")), of_kind("manipulation"))
    sample = design.cohort(1, seed)
    # A table with subjects of its own does not grow.
    growth = len(design.protocol.cohort(2, seed).schedule) - len(sample.schedule)
    return Experiment(
        design, sample, Layout(sample), len(sample.schedule) + growth * (subjects - 1)
    )


def _batches_of(
    label: str, model: Model, experiment: Experiment, points: Points, members: NDArray[np.intp]
) -> Iterator[Batch]:
    axes, codes = points.axes, points.codes
    own = varied(axes, label, model)
    numbers = {name: at for name, at in own.items() if axes[at].kind == "number"}
    others = {name: at for name, at in own.items() if name not in numbers}
    levels = {name: np.array(axes[at].levels, float) for name, at in numbers.items()}
    for alike in _alike(codes, members, list(others.values())):
        variant = model.replace(
            **{k: axes[at].levels[codes[alike[0], at]] for k, at in others.items()}
        )
        variant.admit(experiment.sample.schedule)
        firsts, distinct = _distinct(codes, alike, list(numbers.values()))
        values = {name: levels[name][codes[firsts, at]] for name, at in numbers.items()}
        yield Batch(label, variant, experiment, alike, distinct, values)


def unset(cohort: Cohort, label: str, model: Model, name: str) -> list[bool]:
    """The conditions in which the protocol leaves a parameter to the sweep."""
    conditions = cohort.schedule.conditions
    return [name not in settings_for(model, each.settings, label) for each in conditions]


def pieces(work: Sequence[Batch]) -> list[Piece]:
    """Enough pieces to keep many workers busy, each small enough to fit in memory."""
    share = sum(len(batch) * batch.experiment.rows for batch in work) // _PIECES
    found: list[Piece] = []
    for at, batch in enumerate(work):
        size = max(share // _FEWEST_SUBJECTS, 1) * _FEWEST_SUBJECTS
        size = max(1, min(size, _MOST_TRIALS // batch.experiment.sample.schedule.order.shape[1]))
        if hasattr(batch.model, "wiring"):
            size = min(size, _MOST_CIRCUIT_SUBJECTS)
        rows = batch.experiment.rows
        for points in _slices(len(batch), max(1, size // rows)):
            values = {name: each[points] for name, each in batch.values.items()}
            for part in _slices(rows, size):
                found.append(Piece(len(found), at, points, part, values))
    return found


def _slices(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))
