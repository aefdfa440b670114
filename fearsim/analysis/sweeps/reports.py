"""What the report on a sweep says."""

from typing import TYPE_CHECKING

import numpy as np

from fearsim.analysis.report.commands import Command
from fearsim.analysis.report.parts import Block, Picture, Report, Section, Table
from fearsim.analysis.report.passages import listed, models_used, wiring
from fearsim.analysis.report.timeline import Timeline
from fearsim.analysis.sweeps.axes import Axis, split_values
from fearsim.analysis.sweeps.sensitivity import RESAMPLES
from fearsim.contract import Output
from fearsim.labelling import trial_table

if TYPE_CHECKING:
    from fearsim.analysis.sweeps.result import Sweep

_MOST_LEVELS_LISTED = 10


def of_sweep(sweep: "Sweep") -> Report:
    """The first point's design, the maps, the indices and the points."""
    run, labels = sweep.run, list(sweep.run["models"])
    names = listed(protocol["name"] for protocol in run["protocols"])
    nothing = np.zeros(sweep.example.sample.schedule.order.shape)
    trials = trial_table(sweep.example.sample, {"": Output(nothing, nothing)})
    design: list[Block] = [Timeline.of(trials, sweep.example.design.protocol.describe())]
    if any(axis.kind not in ("number", "setting") for axis in sweep.axes):
        design.insert(0, "The design varies. This is the first point's, as the protocol gives it.")
    averaged = "averaged over any other axes"
    effects: list[Block] = [Picture(f"map-{label}", f"{label}, {averaged}.") for label in labels]
    effects.append(Picture("effects", f"Each measure along each axis, {averaged}."))
    effects.append(Table(sweep.table, "The points (sweep.csv)", folded=True))
    sensitivity: list[Block] = [
        Picture(
            "sensitivity",
            "The share of each measure's variance that is due to an axis alone (first order), and "
            "with its interactions (total).",
        ),
        Table(sweep.sensitivity, "The indices (sensitivity.csv)", folded=True),
    ]
    sections = [
        Section("Design", design),
        Section("Effects", effects),
        Section("Sensitivity", sensitivity),
        wiring(run),
    ]
    return Report(f"Sweep: {names}", _command(sweep), _methods(sweep, names), sections)


def _command(sweep: "Sweep") -> Command:
    run, command = sweep.run, Command("sweep")
    for at, protocol in enumerate(run["protocols"]):
        if at and "path" in protocol:  # the tables share their options
            command.add("", protocol["path"])
        else:
            command.protocol(protocol)
    for axis in sweep.axes:
        if axis.kind != "protocol":
            command.add("--vary", f"{axis.name}={axis.written}" if axis.written else axis.name)
            if not axis.numeric and axis.written and split_values(axis.written) != [*axis.levels]:
                command.obstacles.append(f"a value of {axis.name} has a comma in it")
    command.add("--sobol", run["sobol"]).add("--measure", *run["measures"])
    return command.models(run).options(run, "subjects", "seed")


def _methods(sweep: "Sweep", names: str) -> str:
    run = sweep.run
    points = len(sweep.table) // len(run["models"])
    if run["sobol"]:
        sampling = f"a scrambled Sobol sample of {run['sobol']:,} ({points:,} points in all)"
        indices = f"estimated, with 95% percentile bootstrap intervals ({RESAMPLES} resamples)"
    else:
        sampling, indices = f"a grid of {points:,} points", "exact for the grid"
    return (
        f"{models_used(run)} On “{names}” we varied {listed(map(_range, sweep.axes))}, over "
        f"{sampling}. The subjects (n = {sweep.example.rows:,}) were the same at every point. "
        "We measured, as a mean response over subjects, "
        f"{listed(run['measures'] or sweep.measures)}. First-order and total Sobol indices are "
        f"{indices}."
    )


def _range(axis: Axis) -> str:
    if axis.span:
        scale = ", on a log scale" * axis.log
        return f"{axis.name} (from {axis.span.low:g} to {axis.span.high:g}{scale})"
    if axis.numeric and len(axis.levels) > _MOST_LEVELS_LISTED:
        low, high = min(axis.levels), max(axis.levels)
        return f"{axis.name} ({len(axis.levels):,} values from {low:g} to {high:g})"
    return f"{axis.name} ({', '.join(f'{v:.4g}' if axis.numeric else v for v in axis.levels)})"
