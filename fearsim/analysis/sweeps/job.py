"""Run one piece of a sweep, on a thread or on a Dask worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fearsim import running, simulation
from fearsim.analysis.sweeps.designs import Design
from fearsim.analysis.sweeps.measures import Layout
from fearsim.analysis.sweeps.plan import Piece, unset
from fearsim.contract import Model, RunOptions
from fearsim.randomness import Streams
from fearsim.settings import parameter_values
from fearsim.tasks.cohort import Cohort
from fearsim.threads import stop_if_abandoned

_DRAWING = Lock()  # or each thread would draw its own copy of a large cohort


@dataclass(frozen=True, eq=False)
class Job:
    """What every worker needs to run any piece."""

    batches: Sequence[tuple[str, Model, Design, Layout]]
    subjects: int
    seed: int
    engine: Any

    def __call__(self, piece: Piece) -> NDArray[np.float64]:
        """`Layout.sums` for the piece. Every point gets the very same subjects."""
        label, model, design, layout = self.batches[piece.batch]
        with _DRAWING:
            cohort, persons = _cohort(design, self.subjects, self.seed)
        own = cohort.schedule[piece.rows]
        count = piece.points.stop - piece.points.start
        usual = parameter_values(model, own, persons[piece.rows], label)
        values = {name: np.tile(each, (count, 1)) for name, each in usual.items()}
        for name, each in piece.values.items():
            values[name][:, unset(cohort, label, model, name)] = each.repeat(len(own))[:, None]
        copies = np.tile(np.arange(len(own)), count)
        random = cohort.random[piece.rows][copies]
        options = RunOptions(self.engine, traces=False, progress=lambda done: stop_if_abandoned())
        output = running.run_checked(model, own[copies], values, random, options)
        return layout.sums(cohort, piece.rows, output.response.reshape(count, len(own), -1))


@lru_cache(maxsize=2)
def _cohort(design: Design, subjects: int, seed: int) -> tuple[Cohort, Streams]:
    cohort = design.cohort(subjects, seed)
    return cohort, simulation.person_streams(cohort)
