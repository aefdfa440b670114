"""The order and the timing of a table's rows.

`rows` has the integer columns unit (a subject at one --by level), session, phase and cue, and
the numbers onset or trial if the table has them. session_rank and phase_rank order those two.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fearsim.tasks.tables.table import Table
from fearsim.tasks.times import DAY, Timing

_USUAL = Timing()
_TOLERANCE = 0.05  # seconds by which logged events may overlap
UNORDERED = "needs a number, to put the row in order."
REPEATED = (
    "repeats an earlier row of this subject. Name the column that tells them apart, with "
    "--columns (subject, session or phase) or --by, or pick rows with --where."
)


def in_order(rows: pd.DataFrame, table: Table, headings: dict[str, str]) -> pd.DataFrame:
    """The rows as they happened. `stretch` numbers the spans within which the clock runs on."""
    scope = ["unit", "session"]
    keys = []
    if "onset" in rows:
        spans = rows.groupby([*scope, "phase"])["onset"].agg(["min", "max"]).sort_values("min")
        if (spans["min"] <= spans.groupby(scope)["max"].shift()).any():
            scope.append("phase")
        table.refuse(rows.duplicated([*scope, "onset", "cue"]), headings["onset"], REPEATED)
        keys = ["onset", "no_cue"]
    elif "trial" in rows:
        keys = ["trial"]
        if rows.duplicated([*scope, "trial"]).any():
            if rows.duplicated([*scope, "phase", "trial"]).any():
                # Trials count within a cue, so each cue's are spread evenly over the whole.
                within = [*scope, "phase", "cue"]
                table.refuse(rows.duplicated([*within, "trial"]), headings["trial"], REPEATED)
                trials = rows.groupby(within)["trial"]
                rows = rows.assign(trial=(trials.rank() - 0.5) / trials.transform("size"))
                keys = ["trial", "cue"]
            keys = ["phase", *keys]
    ranks = [f"{key}_rank" if key in ("session", "phase") else key for key in (*scope, *keys)]
    rows = rows.sort_values(ranks, kind="stable")
    return rows.assign(stretch=rows.groupby(scope, sort=False).ngroup())


def _lengths(rows: pd.DataFrame, duration: Any) -> Any:
    return duration * rows["elements"] + rows["trace"] * (_USUAL.trace + _USUAL.us)


def _starts(column: pd.Series) -> NDArray[np.bool_]:
    return (column != column.shift()).to_numpy()


def _join_shocks(rows: pd.DataFrame) -> pd.DataFrame:
    """A shock that is logged as its own event, during a cue, is that cue's outcome."""
    cue_end = (rows["onset"] + _lengths(rows, rows["duration"])).where(~rows["no_cue"]).shift()
    during = (rows["onset"] <= cue_end + _TOLERANCE) & ~_starts(rows["stretch"])
    joins = during & rows["no_cue"] & (rows["us"] > 0)
    return rows.assign(us=np.fmax(rows["us"], rows["us"].where(joins).shift(-1)))[~joins]


def timed(rows: pd.DataFrame, table: Table, headings: dict[str, str]) -> pd.DataFrame:
    """The ordered rows that are trials, with their `duration`, `before` and `away`."""
    interval = _USUAL.interval[0]
    if logged := "onset" in rows:
        rows = _join_shocks(rows)
        room = -rows.groupby("stretch")["onset"].diff(-1) / rows["elements"]
        usual = room.where(
            room.between(0, _USUAL.cue, "right") & (rows["probe"].shift(-1) != 1), _USUAL.cue
        )
        rows = rows.assign(duration=rows["duration"].fillna(usual))
    else:
        rows = rows.assign(duration=rows["duration"].fillna(_USUAL.cue))
        lengths = _lengths(rows, rows["duration"])
        spans = (lengths + interval).where(~rows["probe"], 0)
        onset = spans.groupby(rows["stretch"]).cumsum() - spans + interval
        rows = rows.assign(onset=onset)[~rows["skip"]]

    onset, stretch = rows["onset"], rows["stretch"]
    ends = (onset + _lengths(rows, rows["duration"])).where(~rows["probe"])
    previous = ends.groupby(rows["unit"]).ffill().groupby(rows["unit"]).shift()
    new_session = _starts(rows["session"]) & ~_starts(rows["unit"])
    # A session's onsets either run on from the last session's, or count from its own start.
    restarts = (new_session & ~(onset >= previous.fillna(0))).groupby(rows["unit"]).transform("any")
    runs_on = new_session & ~restarts & logged
    away = (onset - previous.fillna(0) - interval).clip(lower=0).where(runs_on, new_session * DAY)
    origin = (previous.fillna(0) + away).where(runs_on, np.minimum(onset, 0))
    since = ends.groupby(stretch).ffill().groupby(stretch).shift()
    before = onset - since.fillna(origin.groupby(stretch).transform("first"))
    if logged:
        table.refuse(
            (before < -_TOLERANCE) & ~rows["probe"],
            headings["onset"],
            "is before the previous event ends. Onsets and durations are in seconds. If sessions "
            "or subjects are mixed, name their column with --columns; or skip events with --codes.",
            rows.index,
        )
    return rows.assign(away=away, before=before.clip(lower=0).round(9))
