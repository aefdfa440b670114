"""A protocol from whatever the user has: a name, a design, a file or a table."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from fearsim.errors import InputError, unknown
from fearsim.tasks.builtin import BUILTIN, TASKS
from fearsim.tasks.cohort import Protocol
from fearsim.tasks.notation import ONLY_GROUP, parse
from fearsim.tasks.protocol_file import build_protocol, read_protocol

if TYPE_CHECKING:
    import pandas as pd

_FILE_NAME = re.compile(r".*\.[A-Za-z]\w{1,7}|[.~]*[/\\][^+?|]*")
SHEET = re.compile(r"(?i)(.*\.(?:xls[xmb]?|ods))#(.+)")  # a workbook, and one of its sheets
_NAME = re.compile(r"[^\W\d][\w /\\-]*\w")


def protocol(
    source: "Protocol | str | os.PathLike[str] | Mapping[str, Any] | pd.DataFrame",
    *,
    columns: Mapping[str, str] | str | None = None,
    codes: Mapping[Any, str] | str | None = None,
    by: Sequence[str] | str = (),
    where: str | None = None,
    **task_options: Any,
) -> Protocol:
    """An experiment to run.

    `source` is a built-in's name, a design such as "8X+ | X?", a TOML file or a dict shaped like
    one, or a table of trials to replay (CSV, TSV, BIDS events or a DataFrame).

    The options are for tables. `columns` gives the table's own names ("subject=id,us=shock") and
    `codes` the trials that its events stand for ("1=X+,2=X-,3=skip"). Each level of the `by`
    columns starts a naive model, and `where` picks rows ("cue == 3").

    Any other keyword is an option of a task, as in `protocol("reversal", study=3)`.
    """
    found = _find(source) if isinstance(source, str) else source
    if isinstance(found, os.PathLike):
        found = existing(Path(found))
        if found.suffix.lower() == ".toml":
            found = read_protocol(found)
    elif isinstance(found, Mapping):
        found = build_protocol(found, "protocol")

    if task_options:
        from fearsim.tasks.generated import with_options

        found = with_options(found, task_options)
    if not isinstance(found, Protocol):
        from fearsim.tasks.tables.replay import replay

        return replay(found, columns=columns, codes=codes, by=by, where=where)
    options = {"columns": columns, "codes": codes, "by": by, "where": where}
    if given := [name for name, value in options.items() if value]:
        raise InputError(
            f"--{given[0]} is for reading a table of trials, and {found.name!r} is not one."
        )
    return found


def _find(text: str) -> Protocol | Path:
    name = text.strip()
    if builtin := BUILTIN.get(name.lower()):
        return read_protocol(builtin.path)
    if task := TASKS.get(name.lower()):
        return resolve_name(task)()
    # Unlike Path's, this test takes any text: a design may be too long for a file's name.
    if os.path.isfile(text) or _FILE_NAME.fullmatch(name) or SHEET.fullmatch(name):  # noqa: PTH113
        return Path(text)
    # A design ends in an outcome, so plain words are a misspelt name or path.
    if _NAME.fullmatch(name) and not re.match(r"(?i)wait\s*\d", name):
        if "/" in name or "\\" in name:
            return Path(text)
        if re.search("[a-z]{2}|[A-Z]{5}", name):
            raise unknown("protocol", name, [*BUILTIN, *TASKS])
    parse(text)  # so that a mistake is reported without the place in a file
    return build_protocol({"groups": {ONLY_GROUP: text}}, " ".join(text.split()))


def existing(path: Path) -> Path:
    path = Path(os.path.expanduser(path))  # noqa: PTH111
    if named := SHEET.fullmatch(path.name):
        existing(path.with_name(named[1]))
        return path
    try:
        path.open("rb").close()
    except FileNotFoundError:
        if not path.parent.is_dir():
            raise InputError(f"Cannot find {path}: there is no folder {path.parent}.") from None
        others = sorted(each.name for each in path.parent.iterdir() if each.is_file())
        raise unknown("file", path.name, others, str(path.parent.absolute())) from None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    return path
