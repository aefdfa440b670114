"""What happened on each row of a table: which cues, and what outcome."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from fearsim.errors import InputError
from fearsim.tasks.design import NamedStimulus
from fearsim.tasks.notation import parse

_NO_CUE = ("", "n/a", "na", "nan", "none", "-")
_COMPOUND = r"([A-Z]|\(\w[\w .+-]*\))+"


class Event(NamedTuple):
    stimulus: NamedStimulus = ()
    us: float | None = None  # None: as in the table's `us` column
    trace: bool = False
    probe: bool = False
    skip: bool = False


def pairs(option: Mapping[Any, str] | str | None, name: str, example: str) -> dict[str, str]:
    """An option that is a dict, or text such as "a=b,c=d"."""
    if not isinstance(option, str):
        return {str(key).strip(): str(value).strip() for key, value in (option or {}).items()}
    found: dict[str, str] = {}
    for pair in filter(str.strip, option.split(",")):
        key, sign, value = (part.strip() for part in pair.rpartition("="))
        if not sign or not value:
            raise InputError(f"Cannot read {pair.strip()!r} in {name}. Write it as in {example}.")
        if key in found:
            raise InputError(f"{key!r} is given twice in {name}.")
        found[key] = value
    return found


def coded_event(code: str, meaning: str) -> Event:
    """One entry of --codes: "skip", a trial such as "X+", or a cue alone."""
    if meaning.lower() == "skip":
        return Event(skip=True)
    cue_alone = re.search(r"[A-Z)_]$", meaning)
    design = parse(meaning + "-" if cue_alone else meaning, f"code {code!r} of --codes")
    trial = design[0].types[0]
    if re.search(r"[|:\[%]|[a-z]\s*\(", meaning) or design[0].trials > 1:
        raise InputError(f"In --codes, {code!r} must be skip or one trial, such as X+ or XY-.")
    return Event(trial.stimulus, None if cue_alone else trial.us, trial.trace, trial.probe)


def named_events(names: list[str]) -> list[Event]:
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
