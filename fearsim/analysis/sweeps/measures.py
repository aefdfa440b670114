"""From responses on trials to a few numbers for each point of a sweep."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fearsim.errors import InputError, unknown
from fearsim.tasks.cohort import Cohort

MOMENTS = ("first", "last", "mean")
SUMS = ("subjects", *MOMENTS, "square of mean")
_FINAL, _NO_CUE = "final", "context"
_MOST_BY_DEFAULT = 12


class Cell(NamedTuple):
    """The trials of one cue in one phase of one group."""

    group: str
    phase: str
    cue: str


class Layout:
    """A design's cells, in order of appearance, and those in each group's last phase."""

    def __init__(self, cohort: Cohort) -> None:
        codes = _codes(cohort, slice(None))
        distinct, firsts = np.unique(codes, return_index=True)
        self.cells = _named(cohort, distinct[np.argsort(firsts)])
        last = _named(cohort, codes[cohort.schedule.valid.sum(axis=1).cumsum() - 1])
        ends = {cell[:2] for cell in last}
        self.final = dict.fromkeys(cell for cell in self.cells if cell[:2] in ends)
        self._places = {cell: at for at, cell in enumerate(self.cells)}

    def sums(self, cohort: Cohort, rows: slice, responses: NDArray[Any]) -> NDArray[np.float64]:
        """`SUMS` over these rows, as (points, cells, sums), from (points, rows, trials)."""
        valid = cohort.schedule.order[rows] >= 0
        distinct, cell = np.unique(_codes(cohort, rows), return_inverse=True)
        key = cell * len(valid) + np.nonzero(valid)[0]
        order = np.argsort(key, kind="stable")
        # A stretch is one subject's trials of one cell.
        starts = np.flatnonzero(np.diff(key[order], prepend=-1))
        lengths = np.diff(starts, append=len(key))
        values = responses.reshape(len(responses), -1)[:, np.flatnonzero(valid)[order]]
        mean = np.add.reduceat(values, starts, axis=1) / lengths
        parts = (
            np.ones_like(mean),
            values[:, starts],
            values[:, starts + lengths - 1],
            mean,
            mean**2,
        )
        cell_starts = np.flatnonzero(np.diff(cell[order][starts], prepend=-1))
        sums = np.zeros((len(responses), len(self.cells), len(SUMS)))
        places = [self._places[each] for each in _named(cohort, distinct)]
        sums[:, places] = np.stack([np.add.reduceat(p, cell_starts, axis=1) for p in parts], -1)
        return sums


def _shape(cohort: Cohort) -> tuple[int, ...]:
    return tuple(len(each.names) for each in (cohort.group, cohort.phase, cohort.cue))


def _codes(cohort: Cohort, rows: slice) -> NDArray[np.intp]:
    row, trial = np.nonzero(cohort.schedule.order[rows] >= 0)
    phase, cue = (each.codes[rows][row, trial] for each in (cohort.phase, cohort.cue))
    return np.ravel_multi_index((cohort.group.codes[rows][row], phase, cue), _shape(cohort))


def _named(cohort: Cohort, codes: NDArray[np.intp]) -> list[Cell]:
    return [
        Cell(cohort.group.names[group], cohort.phase.names[phase], cohort.cue.names[cue])
        for group, phase, cue in zip(*np.unravel_index(codes, _shape(cohort)), strict=True)
    ]


@dataclass(frozen=True)
class Term:
    """The average over the cells that match. None matches any."""

    group: str | None = None
    phase: str | None = None
    cue: str | None = None
    moment: str = "mean"
    final: bool = False

    @classmethod
    def parse(cls, text: str, layouts: Sequence[Layout]) -> Self:
        """Read words such as "ABA/test/X/first", in any order."""
        meanings: dict[str, set[tuple[str, Any]]] = {word: {("moment", word)} for word in MOMENTS}
        for cell in dict.fromkeys(cell for layout in layouts for cell in layout.cells):
            for field, name in cell._asdict().items():
                for word in (name or _NO_CUE, f"{field}:{name or _NO_CUE}"):
                    meanings.setdefault(word, set()).add((field, name))
        meanings.setdefault(_FINAL, {("final", True)})
        meanings |= {f"trial:{word}": {("moment", word)} for word in MOMENTS}
        fields: dict[str, Any] = {}
        for word in (each.strip() for each in text.split("/")):
            if word not in meanings:
                known = [each for each in meanings if ":" not in each]
                raise unknown("group, phase or cue", word, known, f"the measure {text!r}")
            if len(meanings[word]) > 1:
                ways = sorted(f"{f.replace('moment', 'trial')}:{word}" for f, _ in meanings[word])
                raise InputError(f"{word!r} is ambiguous in a measure. Write {' or '.join(ways)}.")
            [(field, value)] = meanings[word]
            if fields.setdefault(field, value) != value:
                raise InputError(f"The measure {text!r} names more than one {field}. Keep one.")
        term = cls(**fields)
        if not any(map(term.places, layouts)):
            raise InputError(f"No trial matches the measure {text!r}.")
        return term

    def places(self, layout: Layout) -> list[int]:
        wanted = self.group, self.phase, self.cue
        return [
            at
            for at, cell in enumerate(layout.cells)
            if all(want in (None, name) for want, name in zip(wanted, cell, strict=True))
            and (not self.final or cell in layout.final)
        ]

    def value(self, layout: Layout, means: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each point, from (points, cells, `MOMENTS`). NaN if the design has no such trial."""
        if not (places := self.places(layout)):
            return np.full(len(means), np.nan)
        return means[:, places, MOMENTS.index(self.moment)].mean(axis=1)


@dataclass(frozen=True)
class Measure:
    """A term, or the difference of two."""

    name: str
    plus: Term
    minus: Term | None = None

    def value(self, layout: Layout, means: NDArray[np.float64]) -> NDArray[np.float64]:
        subtracted = self.minus.value(layout, means) if self.minus else 0
        return self.plus.value(layout, means) - subtracted


def read_measures(texts: Iterable[str], layouts: Sequence[Layout]) -> list[Measure]:
    """Read each "[NAME=]TERM[ - TERM]". With none, each group's cues in its last phase."""
    measures = []
    for text in texts:
        name, _, formula = text.rpartition("=")
        terms = [Term.parse(each, layouts) for each in re.split(r"\s+-\s+", formula, maxsplit=1)]
        measures.append(Measure((name or formula).strip(), *terms))
    return measures or _usual_measures(layouts)


def _usual_measures(layouts: Sequence[Layout]) -> list[Measure]:
    groups = {cell.group for layout in layouts for cell in layout.cells}
    phases: dict[tuple[str, str], set[str]] = {}
    for cell in (cell for layout in layouts for cell in layout.final):
        phases.setdefault((cell.group, cell.cue), set()).add(cell.phase)
    measures = []
    for (group, cue), names in phases.items():
        [phase] = names if len(names) == 1 and not min(names).isdigit() else [_FINAL]
        name = "/".join([group] * (len(groups) > 1) + [phase, cue or _NO_CUE])
        measures.append(Measure(name, Term(group, None, cue, final=True)))
    return measures[:_MOST_BY_DEFAULT]
