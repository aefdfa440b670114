"""`fearsim protocols`"""

from inspect import getdoc
from pkgutil import resolve_name

from fearsim.cli import terminal
from fearsim.errors import unknown


def protocols(name: str | None = None, /) -> None:
    """List the built-in protocols, or show one.

    Args:
        name: Print this protocol as a TOML file, to copy and change.
    """
    from fearsim.tasks.builtin import BUILTIN, TASKS

    tasks = {key: getdoc(resolve_name(place)) or "" for key, place in TASKS.items()}
    if name is None:
        rows = [(key, each.summary, ", ".join(each.groups)) for key, each in BUILTIN.items()]
        rows += [(key, text.splitlines()[0], "") for key, text in tasks.items()]
        terminal.show_table(["protocol", "summary", "groups"], rows)
        terminal.show("\n`fearsim protocols NAME` prints one as a TOML file.")
    elif name.lower() in BUILTIN:
        terminal.show(BUILTIN[name.lower()].path.read_text("utf-8").rstrip())
    elif name.lower() in tasks:
        terminal.show(tasks[name.lower()])
    else:
        raise unknown("protocol", name, [*BUILTIN, *TASKS])
