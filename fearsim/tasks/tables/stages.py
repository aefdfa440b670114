"""Which of a protocol's groups, and which of its phases or sessions, each row of data is from."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fearsim.errors import InputError, unknown
from fearsim.tasks.tables.labels import in_fullest_series_order, levels_in_time
from fearsim.tasks.tables.table import Table, folded
from fearsim.tasks.tables.wide import named_in


class Stage(NamedTuple):
    """A phase, a session, or with neither, the whole protocol."""

    phase: str | None = None
    session: int | None = None

    def __str__(self) -> str:
        if self.phase is not None:
            return f"phase {self.phase!r}"
        return "the whole protocol" if self.session is None else f"session {self.session}"


def _renamed(names: Sequence[str], given: Mapping[str, str], option: str) -> list[str]:
    known = {folded(name): name for name in names}
    for name in given:
        if folded(name) not in known:
            raise unknown("name", name, names, f"{option}, where the data's name comes first")
    targets = {folded(name): target for name, target in given.items()}
    return [targets.get(folded(name), name) for name in names]


def protocol_groups(
    names: list[str] | None, known: Sequence[str], given: Mapping[str, str]
) -> NDArray[np.intp]:
    """The protocol's group for each of the data's. A protocol of one group serves them all."""
    if len(known) == 1 and not given:
        return np.zeros(len(names or [""]), np.intp)
    if names is None:
        raise InputError(
            f"The protocol has the groups {', '.join(known)}, and the data has no column of "
            "groups. Name it with --columns group=NAME."
        )
    positions = {folded(name): at for at, name in enumerate(known)}
    exact = {name: at for at, name in enumerate(known)}
    targets = _renamed(names, given, "--groups")
    for name, target in zip(names, targets, strict=True):
        if folded(target) not in positions:
            raise InputError(
                f"The protocol has no group {target!r}; it has {', '.join(known)}. Say which it "
                f'is, as in --groups "{name}={known[0]}", or leave it out with --where.'
            )
    return np.array([exact.get(target, positions[folded(target)]) for target in targets])


def stages(
    table: Table,
    headings: Mapping[str, str],
    series: NDArray[Any],
    phases: Sequence[str],
    sessions: int,
    given: Mapping[str, str],
) -> tuple[NDArray[Any], list[Stage], bool]:
    """A code for each row, the stage for each code, and whether order alone decided that."""
    files, paths = table.places("")["file"].factorize()
    labelled = False
    for role in ("phase", "session"):
        if heading := headings.get(role):
            levels, ordered = levels_in_time(table, heading, "")
            codes, names = levels if ordered else in_fullest_series_order(levels, series)
            if labelled := len(names) > 1 or folded(names[0]) in map(folded, phases):
                what = f"values in column {heading!r}"
                break
    if not labelled:
        role, what = "phase", "files"
        codes, names = files, [Path(path).name for path in paths]
        given = {next((n for n in names if Path(n).stem == k), k): v for k, v in given.items()}

    by_key = {folded(phase): phase for phase in phases if role == "phase" or not phase.isdigit()}
    targets = _renamed(names, given, "--phases")
    found = [by_key.get(folded(target)) or named_in(target, phases) for target in targets]
    for target, phase in zip(targets, found, strict=True):
        if phase is None and target in given.values():
            raise unknown("phase", target, phases, "--phases")
    if all(found):
        return codes, [Stage(phase) for phase in found], False
    if not labelled and len(np.unique(series * len(names) + codes)) == series.max() + 1:
        return np.zeros_like(codes), [Stage()], False  # no subject is in two files
    days = [Stage(session=n + 1) for n in range(sessions)]
    layouts = [[Stage(phase) for phase in phases], days][:: -1 if role == "session" else 1]
    for layout in layouts:
        agrees = all(p in (None, s.phase) for p, s in zip(found, layout, strict=False))
        if len(layout) == len(names) and (agrees or layout is days):
            return codes, layout, True
    if role == "session" and all(name.isdigit() and 0 < int(name) <= sessions for name in names):
        return codes, [days[int(name) - 1] for name in names], True
    stray = names[found.index(None)]
    raise InputError(
        f"There are {len(names)} {what} ({', '.join(names[:20])}), and the protocol has "
        f"{len(phases)} phases ({', '.join(phases)}). Give one for each phase, in order, or say "
        f'which is which, as in --phases "{stray}={phases[0]}".'
    )
