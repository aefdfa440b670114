"""The experiments of a sweep: protocols with their blanks filled in and manipulations added."""

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from fearsim.errors import InputError, unknown
from fearsim.tasks import loading
from fearsim.tasks.cohort import Cohort, Protocol
from fearsim.tasks.entries import located
from fearsim.tasks.notation import ONLY_GROUP, manipulation_target
from fearsim.tasks.protocol_file import build_protocol, read_contents
from fearsim.tasks.schedule import Manipulation

_BLANK = re.compile(r"\{([A-Za-z_]\w*)\}")


@dataclass(frozen=True, eq=False)
class Template:
    """A protocol, or the contents of one with blanks such as "{n}X+" in its text."""

    name: str
    source: Protocol | Mapping[str, Any]

    @classmethod
    def of(cls, given: Any, table_options: Mapping[str, Any]) -> Self:
        """From anything that `fearsim.protocol` takes."""
        name, contents = "protocol", given if isinstance(given, Mapping) else {}
        if isinstance(given, str | os.PathLike):
            if os.path.isfile(file := os.path.expanduser(given)):  # noqa: PTH111, PTH113
                if (path := Path(file)).suffix.lower() == ".toml":
                    name, contents = path.stem, _with_whole_paths(read_contents(path), path.parent)
            else:
                name, contents = " ".join(str(given).split()), {"groups": {ONLY_GROUP: str(given)}}
        if _BLANK.search(repr(contents)) and not table_options:
            return cls(str(contents.get("name", name)), contents)
        protocol = loading.protocol(given, **table_options)
        return cls(protocol.name, protocol)

    @property
    def blanks(self) -> list[str]:
        return _BLANK.findall(repr(self.source)) if isinstance(self.source, Mapping) else []

    def filled(self, values: Mapping[str, Any]) -> Protocol:
        """The protocol with these values in its blanks."""
        if isinstance(self.source, Protocol):
            return self.source

        def fill(item: Any) -> Any:
            if isinstance(item, Mapping):
                return {key: fill(each) for key, each in item.items()}
            if isinstance(item, list | tuple):
                return list(map(fill, item))
            if not isinstance(item, str):
                return item
            if alone := _BLANK.fullmatch(item):  # a number stays one, as in frequency = "{hz}"
                return values[alone[1]]
            return _BLANK.sub(lambda blank: _as_text(values[blank[1]]), item)

        said = ", ".join(f"{key}={value}" for key, value in values.items())
        return build_protocol(fill(self.source), self.name, f"{self.name!r} with {said}")

    def describe(self) -> dict[str, Any]:
        """For the record of a run."""
        if isinstance(self.source, Protocol):
            return {"name": self.name, **self.source.describe()}
        contents = json.loads(json.dumps(self.source, default=lambda number: number.item()))
        return {"name": self.name, **contents, "blanks": self.blanks}


def blanks_of(templates: Sequence[Template], varied: Collection[str]) -> list[str]:
    """The names of the templates' blanks, all of which must be `varied`."""
    blanks = [blank for template in templates for blank in template.blanks]
    if unfilled := [blank for blank in blanks if blank not in varied]:
        raise InputError(f"{{{unfilled[0]}}} has no values. Add --vary {unfilled[0]}=A,B,C.")
    return blanks


def _as_text(value: Any) -> str:
    return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)


def _with_whole_paths(contents: dict[str, Any], folder: Path) -> dict[str, Any]:
    cues = contents.get("cues")
    for cue in cues.values() if isinstance(cues, dict) else ():
        if isinstance(cue, dict) and isinstance(cue.get("sound"), str):
            cue["sound"] = str((folder / cue["sound"]).absolute())
    return contents


@dataclass(frozen=True, eq=False)
class Design:
    """A protocol and what the sweep does to it: "lesion" or "silence@extinction" to its targets."""

    protocol: Protocol
    manipulations: Mapping[str, str]

    def cohort(self, subjects: int, seed: int) -> Cohort:
        cohort = self.protocol.cohort(subjects, seed)
        for name, targets in self.manipulations.items():
            if targets.casefold() != "none":
                with located(f"--vary {name}"):
                    cohort = _manipulated(cohort, name, targets)
        return cohort


def _manipulated(cohort: Cohort, name: str, targets: str) -> Cohort:
    kind: Any
    kind, _, phase = name.partition("@")
    added = {Manipulation(kind, manipulation_target(each)) for each in targets.split("+")}
    schedule = cohort.schedule
    treated = tuple(
        replace(each, manipulations=tuple(sorted({*each.manipulations, *added}, key=repr)))
        for each in schedule.conditions
    )
    if not phase:
        return replace(cohort, schedule=replace(schedule, conditions=treated))
    if phase not in cohort.phase.names:
        raise unknown("phase", phase, cohort.phase.names)
    during = cohort.phase.codes == cohort.phase.names.index(phase)
    if kind == "lesion":
        during = np.logical_or.accumulate(during, axis=1)
    # Each kind of trial gets a treated twin, which the phase's trials use instead.
    twins = schedule.table.copy()
    twins["condition"] += len(treated)
    schedule = replace(
        schedule,
        table=np.concatenate([schedule.table, twins], dtype=twins.dtype),
        order=schedule.order + np.int32(len(twins)) * (during & schedule.valid),
        conditions=schedule.conditions + treated,
    )
    return replace(cohort, schedule=schedule)
