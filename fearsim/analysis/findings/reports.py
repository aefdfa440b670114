"""What the report on a scoreboard says."""

from typing import TYPE_CHECKING

from fearsim.analysis.report.commands import Command
from fearsim.analysis.report.parts import Picture, Report, Section, Table
from fearsim.analysis.report.passages import models_used, wiring

if TYPE_CHECKING:
    from fearsim.analysis.findings.scoreboard import Scoreboard


def of_scoreboard(board: "Scoreboard") -> Report:
    """The findings by the models, and then each model's contrasts."""
    run = board.run
    command = Command("phenomena").models(run).options(run, "subjects", "seed")
    command.add("--findings", ",".join(map(str, run["findings"] or ())) or None)
    command.add("--scale", None if run["scale"] == 1 else run["scale"])
    tones = ",".join(f"{cue}={hz}" for cue, hz in run["given_tones"].items())
    command.add("--tones", tones or None).add("--octaves", run["octaves"] or None)
    methods = (
        f"{models_used(run)} Each design had {run['subjects']:,} subjects of its own"
        + f", and its counts of trials were multiplied by {run['scale']:g}" * (run["scale"] != 1)
        + ". A finding held if each of its contrasts reached its threshold, with a 95% interval "
        f"above 0 (percentile bootstrap over subjects, {run['resamples']:,} resamples)."
    )
    held = board.held
    contrasts = [
        Table(
            rows.drop(columns="model"),
            f"{label}: {held[label].sum()} of {held[label].count()} applicable findings held",
            folded=True,
        )
        for label, rows in board.table.groupby("model", sort=False)
    ]
    sections = [
        Section("Findings", [Picture("phenomena", "Which model shows which finding.")]),
        Section("Contrasts", contrasts),
        wiring(run),
    ]
    return Report("Phenomena", command, methods, sections)
