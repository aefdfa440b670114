"""A family of designs: protocols, with each combination of their blanks and manipulations."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from fearsim.analysis.comparing.mimicry import check_conditioning
from fearsim.analysis.sweeps.axes import read_axis
from fearsim.analysis.sweeps.designs import Design, Template, blanks_of
from fearsim.contract import Model
from fearsim.errors import InputError, unknown
from fearsim.tasks.cohort import Cohort, Protocol
from fearsim.tasks.notation import MANIPULATIONS, ONLY_GROUP

MOST_DESIGNS = 1000


@dataclass(frozen=True, eq=False)
class Member:
    """One design. Its `cohort` is the first subject of each group, whose sequence all will get."""

    name: str
    protocol: Protocol
    cohort: Cohort


def members(
    protocols: Any, vary: Mapping[str, Any], models: Mapping[str, Model], seed: int
) -> tuple[list[Member], dict[str, Any]]:
    """The designs, and what the record of a run says of them."""
    given = protocols if isinstance(protocols, list | tuple) else [protocols]
    if not (templates := [Template.of(each, {}) for each in given]):
        raise InputError("There is no design to rank. `fearsim protocols` lists some.")
    blanks = blanks_of(templates, vary)
    for name in map(str, vary):
        if name not in blanks and name.partition("@")[0] not in MANIPULATIONS:
            raise unknown("blank or manipulation", name, [*blanks, *MANIPULATIONS], "--vary")
    axes = [read_axis(name, values, models, blanks, grid=True) for name, values in vary.items()]
    used = [[a for a in axes if a.kind != "blank" or a.name in t.blanks] for t in templates]
    if (count := sum(math.prod(len(a.levels) for a in own) for own in used)) > MOST_DESIGNS:
        raise InputError(f"That is {count:,} designs, and the limit is {MOST_DESIGNS:,}.")

    found: dict[str, Member] = {}
    for template, own in zip(templates, used, strict=True):
        for levels in product(*(axis.levels for axis in own)):
            member = _member(template, {a.name: v for a, v in zip(own, levels, strict=True)}, seed)
            if found.setdefault(member.name, member) is not member:
                raise InputError(f"Two designs are called {member.name!r}. Keep or rename one.")
    return list(found.values()), {
        "protocols": [template.describe() for template in templates],
        "vary": {axis.name: axis.written for axis in axes},
    }


def _member(template: Template, levels: Mapping[str, Any], seed: int) -> Member:
    filling = {name: value for name, value in levels.items() if name in template.blanks}
    treatments = {name: value for name, value in levels.items() if name not in filling}
    protocol = template.filled(filling)
    cohort = Design(protocol, treatments).cohort(1, seed)
    check_conditioning(template.name, cohort)
    name, unsaid = template.name, levels
    if isinstance(template.source, Mapping) and template.source["groups"] == {ONLY_GROUP: name}:
        name, unsaid = protocol.describe()["groups"][ONLY_GROUP], treatments
    name += "".join(f", {key}={value}" for key, value in unsaid.items())
    return Member(name, protocol, cohort.take(np.unique(cohort.group.codes, return_index=True)[1]))
