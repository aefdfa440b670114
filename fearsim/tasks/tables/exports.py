"""Tables whose layout is fixed by the program or the standard that wrote them."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from fearsim.tasks.tables.table import Table, folded

VIDEOFREEZE = {
    "subject": "Animal",
    "group": "Group",
    "cue": "Component Name",
    "response": "Pct Component Time Freezing",
}
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)")
_ENTITIES = {"sub": "subject", "ses": "session", "run": "phase"}


def is_videofreeze(table: Table) -> bool:
    return all(table.heading(name) for name in ("Box", "Animal", VIDEOFREEZE["cue"]))


def videofreeze(table: Table) -> Table:
    """An export with the times of its components, which are listed above the header."""
    animal, component = table.require("Animal"), table.require(VIDEOFREEZE["cue"])
    # Empty rows part the animals, and a column that was added by hand may run through them.
    measured = table.cells[table.heading(VIDEOFREEZE["response"]) or component]
    cells = table.cells[(table.cells[component] + measured).str.strip() != ""]
    # Its Trial is a run of the boxes, with other animals in them.
    if run := table.heading("Trial"):
        cells = cells.rename(columns={run: "Run"})
        if not "".join(cells[animal]).strip():
            cells = cells.assign(**{animal: cells["Run"] + " " + cells[table.require("Box")]})
    times = {}
    for name, start, duration, *_ in (row for row in table.preamble if len(row) > 2):
        if clock := _CLOCK.fullmatch(start.strip()):
            parts = [float(part.replace(",", ".")) for part in clock.groups("0")]
            times[folded(name)] = str(np.dot(parts, [3600, 60, 1])), duration.replace(",", ".")
    keys = cells[component].map(folded)
    if times and keys.isin(times).all():
        onsets, durations = zip(*keys.map(times.get), strict=True) if len(keys) else ((), ())
        point = "," if table.decimal_comma else "."
        cells = cells.assign(
            onset=[each.replace(".", point) for each in onsets],
            duration=[each.replace(".", point) for each in durations],
        )
    return replace(table, cells=cells)


def with_bids_entities(table: Table) -> Table:
    """An events file with the subject, session and run that its name gives."""
    name = Path(table.name).name
    if not re.fullmatch(r"sub-.*_(events|beh)\.(?i:tsv)", name):
        return table
    entities = dict(re.findall(r"(?:^|_)(sub|ses|run)-([A-Za-z0-9]+)", name))
    return table.with_cells(
        **{_ENTITIES[key]: v for key, v in entities.items() if not table.heading(_ENTITIES[key])}
    )
