"""What happened on each row of a table: which cues, and what outcome."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fearsim.errors import InputError
from fearsim.tasks import limits
from fearsim.tasks.design import NamedStimulus
from fearsim.tasks.notation import parse
from fearsim.tasks.tables.table import Table

_NO_CUE = ("", "n/a", "na", "nan", "none", "-")
_COMPOUND = r"([A-Z]|\(\w[\w .+-]*\))+"


class Event(NamedTuple):
    stimulus: NamedStimulus = ()
    us: float | None = None  # None: as in the table's `us` column
    trace: bool = False
    probe: bool = False
    skip: bool = False


def row_events(
    table: Table, heading: str | None, meanings: Mapping[str, str]
) -> tuple[NDArray[Any], list[Event]]:
    """A code for each row, and the event for each code. `meanings` is --codes."""
    if heading is None and meanings:
        raise InputError(f"{table.name} has no cue column for --codes. Use --columns cue=NAME.")
    if heading is None:
        return np.zeros(len(table), int), _named_events(["X"])
    codes, names = table.levels(heading, exact=bool(meanings))
    if meanings:
        exact = {code: _coded_event(code, meaning) for code, meaning in meanings.items()}
        known = {code.casefold(): event for code, event in exact.items()} | exact
        keys = [name if name in known else name.casefold() for name in names]
        unmapped = np.array([key not in known for key in keys])
        table.refuse(unmapped[codes], heading, "is not in --codes. Map it to a trial, or to skip.")
        return codes, [known[key] for key in keys]
    limits.at_most(limits.MOST_CUES, len(names), f"cues in column {heading!r}")
    return codes, _named_events(names)


def _coded_event(code: str, meaning: str) -> Event:
    """One entry of --codes: "skip", a trial such as "X+", or a cue alone."""
    if meaning.lower() == "skip":
        return Event(skip=True)
    cue_alone = re.search(r"[A-Z)_]$", meaning)
    design = parse(meaning + "-" if cue_alone else meaning, f"code {code!r} of --codes")
    trial = design[0].types[0]
    if re.search(r"[|:\[%]|[a-z]\s*\(", meaning) or design[0].trials > 1:
        raise InputError(f"In --codes, {code!r} must be skip or one trial, such as X+ or XY-.")
    return Event(trial.stimulus, None if cue_alone else trial.us, trial.trace, trial.probe)


def _named_events(names: list[str]) -> list[Event]:
    """Each value of a cue column is one cue's name, unless it is plainly made of others."""
    letters = {name for name in names if len(name) == 1}
    events = []
    for name in names:
        stimulus: NamedStimulus = () if name.lower() in _NO_CUE else ((name,),)
        compound = re.fullmatch(_COMPOUND, name) and len(set(name)) == len(name)
        if re.fullmatch(f"{_COMPOUND}(>{_COMPOUND})+", name) or (compound and letters & set(name)):
            stimulus = parse(f"{name}-", f"the cue {name!r}")[0].types[0].stimulus
        events.append(Event(stimulus))
    return events
