"""Which of a subject's trials stand behind a measurement over some stretch of a session."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Terms(NamedTuple):
    """Parts of measurements. Weights are in any unit; each measurement's are scaled to sum to 1."""

    row: NDArray[Any]  # the measurement's position in its table
    trial: NDArray[Any]
    baseline: NDArray[Any]
    weight: NDArray[Any]


def terms(row: Any, trial: Any, baseline: Any = False, weight: Any = 1.0) -> Terms:
    return Terms(*np.broadcast_arrays(np.atleast_1d(row), trial, baseline, weight))


def gathered(parts: list[Terms]) -> Terms:
    empty = terms(np.zeros(0, np.intp), 0)
    return Terms(*map(np.concatenate, zip(empty, *parts, strict=True)))


class Span(NamedTuple):
    """Some consecutive trials of one subject: a phase, a session or the whole experiment."""

    trials: NDArray[Any]  # positions in the subject's schedule
    cues: NDArray[Any]  # "" for no cue
    before: NDArray[Any]
    length: NDArray[Any]
    after: NDArray[Any]

    @property
    def seconds(self) -> float:
        return float(np.sum(self.before + self.length + self.after))

    def windows(self, rows: NDArray[Any], starts: NDArray[Any], ends: NDArray[Any]) -> Terms:
        """Each row as the mean over its own seconds, which count from the start of the span.

        The time before a trial is its baseline. So is the time after the last one, since a model
        reports nothing later.
        """
        edges = np.append(0, np.column_stack([self.before, self.length, self.after]).cumsum())
        first = np.searchsorted(edges, starts, "right").clip(1, len(edges) - 1) - 1
        sizes = np.maximum(1, np.searchsorted(edges, ends).clip(max=len(edges) - 1) - first)
        window = np.arange(len(rows)).repeat(sizes)
        part = first[window] + np.arange(len(window)) - (sizes.cumsum() - sizes)[window]
        overlap = np.minimum(edges[part + 1], ends[window]) - np.maximum(
            edges[part], starts[window]
        )
        trial = self.trials[np.minimum((part + 1) // 3, len(self.trials) - 1)]
        kept = overlap > 1e-9
        return terms(rows[window][kept], trial[kept], (part % 3 != 1)[kept], overlap[kept])

    def bins(self, rows: NDArray[Any]) -> Terms:
        """The rows as equal shares of the span's time."""
        edges = np.linspace(0, self.seconds, len(rows) + 1)
        return self.windows(rows, edges[:-1], edges[1:])
