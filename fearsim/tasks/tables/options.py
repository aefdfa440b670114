"""What the user says about a table: its columns, its codes, its series and the rows to keep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from fearsim.errors import InputError, unknown
from fearsim.tasks.tables.table import Table
from fearsim.tasks.tables.where import matching

LABELS = ("subject", "group", "session", "phase", "context")
_BIDS_CUE = "trial_type"
_ONLY_IF_NAMED = ("baseline", "after", "block")  # columns with these names often mean other things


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


@dataclass(frozen=True)
class TableOptions:
    columns: Mapping[str, str]
    codes: Mapping[str, str]
    by: Sequence[str]
    where: str | None
    roles: Sequence[str]

    @classmethod
    def given(
        cls,
        columns: Mapping[str, str] | str | None,
        codes: Mapping[Any, str] | str | None,
        by: Sequence[str] | str,
        where: str | None,
        roles: Sequence[str],
    ) -> Self:
        named = pairs(columns, "--columns", "subject=id,us=shock")
        renamed = {role.lower(): name for role, name in named.items()}
        for role in renamed:
            if role not in roles:
                raise unknown("name", role, roles, "--columns, where fearsim's name comes first")
        meanings = pairs(codes, "--codes", "1=X+,2=X-,3=skip")
        return cls(renamed, meanings, [by] if isinstance(by, str) else list(by or ()), where, roles)

    def describe(self) -> dict[str, Any]:
        return {"columns": self.columns, "codes": self.codes, "by": self.by, "where": self.where}

    @property
    def expected(self) -> list[str]:
        """The headings by which to find the header."""
        return [*self.roles, _BIDS_CUE, *self.columns.values()]

    def headings(self, table: Table) -> dict[str, str]:
        """The table's heading for each role that it has."""
        headings = {role: table.require(name) for role, name in self.columns.items()}
        usual = [(role, role) for role in self.roles if role not in _ONLY_IF_NAMED]
        for role, name in (*usual, ("cue", _BIDS_CUE)):
            found = None if role in headings else table.heading(name)
            if found and found not in headings.values():
                headings[role] = found
        return headings

    def select(self, table: Table) -> tuple[Table, dict[str, str], dict[str, str]]:
        """The rows to keep, the heading for each role, and the heading for each name of `by`."""
        headings = self.headings(table)
        # SPSS's labels name groups and the like; the numbers behind them serve everywhere else.
        coded = [headings.get("cue")] if self.codes else []
        texts = [
            *map(headings.get, ("group", "phase", "context", "cue")),
            *map(table.heading, self.by),
        ]
        for heading, labels in table.value_labels.items():
            if heading in texts and heading not in coded:
                table = table.with_cells(**{heading: table.cells[heading].replace(dict(labels))})
        if self.where:
            table = table.take(matching(table, self.where, headings))
        if not len(table):
            raise InputError(f"{table.name} has no rows{' that match --where' * bool(self.where)}.")
        by: dict[str, str] = {}
        for given in self.by:
            own = table.heading(given)
            heading = own or table.require(headings.get(given.lower(), given))
            name = given if own else heading
            # The table's own `group`, say, where another column gives the groups.
            if name in (*LABELS, "cue") and headings.get(name) != heading:
                while name in self.by:
                    name = f"by_{name}"
            if heading not in by.values():
                by[name] = heading
        return table, headings, by
