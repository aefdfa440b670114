"""Protocol files: groups, cues, timing, and what is done to each group in each phase."""

import json
import math
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from numbers import Real
from pathlib import Path
from typing import Any, get_args, get_type_hints

from fearsim.errors import InputError, unknown
from fearsim.tasks import limits
from fearsim.tasks.design import Design, Phase
from fearsim.tasks.designed import DesignedProtocol
from fearsim.tasks.entries import Entry, located
from fearsim.tasks.notation import MANIPULATIONS, manipulation_target, parse, with_caret
from fearsim.tasks.schedule import Cue, Manipulation
from fearsim.tasks.shuffling import shortest_cap
from fearsim.tasks.sounds import HIGHEST_HZ, LOWEST_HZ, read_sound
from fearsim.tasks.times import Timing, seconds
from fearsim.tasks.timetable import timetable
from fearsim.tasks.tones import with_default_tones

_ANYWHERE = ("timing", "max_run", "manipulations", "set")
_PHASE_KEYS = (*_ANYWHERE, "duration", "shocks")
_GROUP_KEYS = (*_ANYWHERE, "design", "phases")
_FILE_KEYS = (*_ANYWHERE, "name", "summary", "groups", "phases", "cues", "counterbalance")
_PERIODS = get_args(get_type_hints(Manipulation)["period"])
_MODALITIES = get_args(get_type_hints(Cue)["modality"])
_MOST_BYTES = 5_000_000

Scope = dict[str, Entry]


def read_protocol(path: Path) -> DesignedProtocol:
    return build_protocol(read_contents(path), path.stem, str(path), path.parent)


def read_contents(path: Path) -> dict[str, Any]:
    limits.at_most(_MOST_BYTES, path.stat().st_size, f"bytes in {path}")
    try:
        return tomllib.loads(text := path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.{_shown(error, text)}") from None


def _shown(error: Exception, text: str) -> str:
    """The line that the error names. A word processor's quotes and spaces look like plain ones."""
    if not (place := re.search(r"at line (\d+), column (\d+)", str(error))):
        return ""
    line, at = text.split("\n")[int(place[1]) - 1], int(place[2]) - 1
    odd = "" if line[at : at + 1].isascii() else unicodedata.name(line[at], "").lower()
    return f"\n{with_caret(line, at)}" + f"\nTOML takes no {odd} outside plain quotes." * bool(odd)


def build_protocol(
    contents: Mapping[str, Any], name: str, file: str = "the protocol", folder: Path = Path()
) -> DesignedProtocol:
    """The protocol in a file's contents. Paths of sounds start from `folder`."""
    if "task" in contents:
        from fearsim.tasks.generated import build_task

        return build_task(contents, name, file, folder)
    return build_designs(contents, name, file, folder)


def build_designs(
    contents: Mapping[str, Any], name: str, file: str, folder: Path
) -> DesignedProtocol:
    root = Entry(contents, file)
    top = root.table((*_FILE_KEYS, "task"))
    groups = _groups(root, top)
    trials = [trial for design in groups.values() for phase in design for trial in phase.types]
    contexts = tuple(dict.fromkeys(trial.context for trial in trials))
    limits.at_most(limits.MOST_CONTEXTS, len(contexts), "contexts")
    names = dict.fromkeys(cue for trial in trials for part in trial.stimulus for cue in part)

    described = top["cues"].table() if "cues" in top else {}
    # A spare cue is harmless, unless it may be a misspelling of one that has no description.
    if (spare := described.keys() - names) and (undescribed := names - described.keys()):
        raise unknown("cue", min(spare), sorted(undescribed), top["cues"].place)
    cues = with_default_tones(names, {key: _cue(cue, folder) for key, cue in described.items()})
    counterbalance = _counterbalance(top["counterbalance"], cues) if "counterbalance" in top else ()

    name = top["name"].text() if "name" in top else name
    if "summary" in top:
        top["summary"].text()
    source = {
        **contents,
        "name": name,
        "timing": asdict(Timing()) | dict(contents.get("timing", {})),
        "cues": {
            key: {"sound": str(_sound_path(described[key].table()["sound"], folder))}
            if cue.sound
            else {"frequency": cue.frequency}
            if cue.frequency
            else {"modality": cue.modality}
            for key, cue in cues.items()
        },
    }
    source = json.loads(json.dumps(source, default=_plain))
    return DesignedProtocol(name, groups, cues, contexts, counterbalance, source)


def _plain(value: Any) -> Any:
    """NumPy's numbers and other mappings, as JSON can hold them."""
    return dict(value) if isinstance(value, Mapping) else value.item()


def _groups(root: Entry, top: Scope) -> dict[str, Design]:
    entries = top["groups"].table() if "groups" in top else {}
    if not entries:
        raise root.error('There are no groups. Add [groups], then a line such as a = "8X+ | X?".')
    limits.at_most(limits.MOST_GROUPS, len(entries), "groups")
    scopes: dict[str, Scope] = {}
    for name, entry in entries.items():
        is_table = isinstance(entry.value, Mapping)
        scopes[name] = entry.table(_GROUP_KEYS) if is_table else {"design": entry}
        if "design" not in scopes[name]:
            raise entry.error('The group has no design. Add a line such as design = "8X+ | X?".')
    designs = {
        name: parse(scope["design"].text(), scope["design"].place) for name, scope in scopes.items()
    }
    shared = _phase_scopes(top, [phase for design in designs.values() for phase in design])
    groups = {}
    for name, design in designs.items():
        own = _phase_scopes(scopes[name], list(design))
        phases = []
        for phase in design:
            for scope in (top, scopes[name], shared.get(phase.name, {}), own.get(phase.name, {})):
                phase = _apply(scope, phase)
            with located(f"phase {phase.name!r} of {entries[name].place}"):
                _check(phase)
            phases.append(phase)
        groups[name] = tuple(phases)
    return groups


def _phase_scopes(scope: Scope, phases: list[Phase]) -> dict[str, Scope]:
    if "phases" not in scope:
        return {}
    entries = scope["phases"].table(dict.fromkeys(phase.name for phase in phases), "phase")
    return {name: entry.table(_PHASE_KEYS) for name, entry in entries.items()}


def _apply(scope: Scope, phase: Phase) -> Phase:
    changes: dict[str, Any] = {}
    if entry := scope.get("timing"):
        changes["timing"] = _timing(entry, phase.timing)
    if entry := scope.get("max_run"):
        changes["max_run"] = int(entry.number(1, limits.MOST_TRIALS, whole=True))
    if entry := scope.get("manipulations"):
        changes["manipulations"] = (*phase.manipulations, *map(_manipulation, entry.items()))
    if entry := scope.get("set"):
        settings = dict(_settings(entry))
        # A narrower scope's `alpha` replaces a wider one's `td.alpha` too.
        kept = {k: v for k, v in phase.settings.items() if k.rpartition(".")[2] not in settings}
        changes["settings"] = kept | settings
    if entry := scope.get("duration"):
        changes["duration"] = entry.read(seconds)
    if entry := scope.get("shocks"):
        changes["shocks"] = tuple(time.read(seconds) for time in entry.items())
    return replace(phase, **changes) if changes else phase


def _check(phase: Phase) -> None:
    timing = phase.timing
    if timing.us > timing.cue and any(trial.us and not trial.trace for trial in phase.types):
        raise InputError(
            f"The shock ({timing.us:g} s) ends with the cue ({timing.cue:g} s), so it cannot be "
            "longer. Shorten timing.us or lengthen timing.cue."
        )
    if phase.max_run and (needed := max(map(shortest_cap, phase.blocks))) > phase.max_run:
        raise InputError(f"No order of these trials meets max_run. Raise it to {needed}.")
    timetable(phase)


def _timing(table: Entry, timing: Timing) -> Timing:
    changes: dict[str, Any] = {}
    for key, entry in table.table(asdict(timing)).items():
        if key == "interval":
            ends = [end.read(seconds) for end in entry.items()]
            if len(ends) not in (1, 2) or ends[0] > ends[-1]:
                raise entry.expected('a time, or a range such as ["60s", "120s"]')
            changes[key] = (ends[0], ends[-1])
        elif length := entry.read(seconds):
            changes[key] = length
        else:
            raise entry.expected("a time above 0")
    return replace(timing, **changes)


def _manipulation(entry: Entry) -> Manipulation:
    table = entry.table((*MANIPULATIONS, "strength", "period"))
    kinds = [kind for kind in MANIPULATIONS if kind in table]
    if len(kinds) != 1:
        raise entry.expected('one manipulation, as in { silence = "il", strength = 0.5 }')
    kind = kinds[0]
    table[kind].text()
    manipulation = Manipulation(kind, table[kind].read(manipulation_target))
    if strength := table.get("strength"):
        most = limits.STRONGEST if kind == "stimulate" else 1
        manipulation = replace(manipulation, strength=strength.number(0, most))
    if period := table.get("period"):
        manipulation = replace(manipulation, period=period.choice(_PERIODS, "period"))
        if kind == "lesion" and manipulation.period != "always":
            raise period.error("A lesion is permanent. Use silence for part of a trial.")
    return manipulation


def _settings(table: Entry, model: str = "") -> Iterator[tuple[str, Any]]:
    for key, entry in table.table().items():
        value: Any = entry.value
        if isinstance(value, Mapping) and not model:  # TOML reads td.alpha as a table in a table
            yield from _settings(entry, f"{key}.")
        elif isinstance(value, str):
            yield model + key, value
        elif isinstance(entry.value, Real) and not isinstance(value, bool) and abs(value) < 1e300:
            yield model + key, float(value)
        else:
            raise entry.expected("a number, or a distribution in quotes")


def _sound_path(entry: Entry, folder: Path) -> Path:
    return (folder / entry.text()).absolute()


def _cue(entry: Entry, folder: Path) -> Cue:
    table = entry.table(("frequency", "sound", "modality"))
    modality = table.pop("modality", None)
    light = modality is not None and modality.choice(_MODALITIES, "modality") == "light"
    if len(table) + light != 1:
        raise entry.expected('one of frequency = 6000, sound = "tone.wav" and modality = "light"')
    if light:
        return Cue(modality="light")
    if frequency := table.get("frequency"):
        return Cue(frequency.number(LOWEST_HZ, HIGHEST_HZ))
    path = _sound_path(table["sound"], folder)
    with located(table["sound"].place):
        return Cue(sound=read_sound(path))


def _counterbalance(entry: Entry, cues: Mapping[str, Cue]) -> tuple[tuple[str, ...], ...]:
    lists = entry.items() if all(item.is_list for item in entry.items()) else [entry]
    sets = tuple(tuple(name.choice(cues, "cue") for name in each.items()) for each in lists)
    names = [name for each in sets for name in each]
    if any(len(each) < 2 for each in sets) or len(set(names)) < len(names):
        raise entry.expected('two or more different cues, as in ["X", "Y"]')
    combinations = math.prod(map(len, sets))
    limits.at_most(limits.MOST_COUNTERBALANCINGS, combinations, "ways to counterbalance the cues")
    return sets
