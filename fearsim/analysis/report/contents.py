"""What the report on a simulation says."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from fearsim.analysis.report.commands import Command
from fearsim.analysis.report.parts import Block, Picture, Report, Section, Table
from fearsim.analysis.report.passages import listed, models_used
from fearsim.analysis.report.timeline import Timeline

if TYPE_CHECKING:
    from fearsim.results import Results

_RECORDED = {
    "wiring": "populations and projections",
    "receptive-fields": "mean tuning before and after the protocol",
    "activity": "mean activity of the recorded populations",
    "weights": "weights of the recorded projections",
    "around-cue": "time courses around the cue",
    "dopamine": "the VTA at shocks and omissions",
    "raster": "the spikes of the first subject",
    "rates": "its populations' rates",
    "psth": "its rates around the cue",
    "cell-classes": "its fear, extinction and persistent cells",
}


def simulation(results: "Results") -> Report:
    """The design, the responses, and then what each circuit recorded."""
    run, trials = results.run, results.trials
    protocol, labels = run["protocol"], list(run["models"])
    design = trials.iloc[: len(trials) // len(labels)]
    subjects = len(design.loc[design["trial"] == 1, ["group", "subject"]].drop_duplicates())
    command = Command("simulate").protocol(protocol).models(run).options(run, "subjects", "seed")
    command.add("--noise", run["noise"] or None).add("--record", *run["record"])

    methods = [models_used(run), f"The subjects (n = {subjects:,}) were the same for each model."]
    methods.append(_protocol_used(protocol, run["tones"]))
    if run["noise"]:
        methods.append(f"Responses carry Gaussian noise (SD {run['noise']:g}), clipped to [0, 1].")
    methods.append("Bands and bars are Student's 95% intervals for the mean over subjects.")
    summary = results.summary().reset_index()
    responses: list[Block] = [
        Picture("curves", "The mean response while the cue is on, before the outcome."),
        Picture("reversals", "The response to the reversing cue, lined up on its reversals."),
        Picture("side-by-side", "The models' responses and teaching signals."),
        Table(summary, "Mean response on the first and last trial", folded=len(summary) > 12),
    ]
    sections = [
        Section(
            "Design", [*filter(None, [protocol.get("summary")]), Timeline.of(design, protocol)]
        ),
        Section("Responses", responses),
    ]
    for label in labels:
        inside = [Picture(f"{k}-{label}", f"{label}: {what}.") for k, what in _RECORDED.items()]
        sections.append(Section(f"Inside {label}", inside))
    return Report(f"Simulation: {protocol['name']}", command, " ".join(methods), sections)


def _protocol_used(protocol: Mapping[str, Any], tones: Mapping[str, float]) -> str:
    if "groups" in protocol:
        designs = [
            f"“{each['design'] if isinstance(each, Mapping) else each}”"
            + f" ({group})" * (len(protocol["groups"]) > 1)
            for group, each in protocol["groups"].items()
        ]
        text = f"The design was {listed(designs)}."
    elif "table" in protocol:
        text = f"The trials were those of {protocol['table']} (SHA-256 {protocol['sha256'][:12]})."
    else:
        text = f"The task was {protocol.get('task', protocol['name'])}"
        text += f"{_options_used(protocol['options'])}." if "options" in protocol else "."
    if "timing" in protocol:
        timing = {key: _time(value) for key, value in protocol["timing"].items()}
        text += (
            f" Unless a group or phase set its own timing, a cue lasted {timing['cue']}, a shock "
            f"{timing['us']} and the interval between trials {timing['interval']}."
        )
    if tones:
        text += f" Tones: {listed(f'{cue} at {hz:,.0f} Hz' for cue, hz in tones.items())}."
    if protocol.get("counterbalance"):
        text += " The cues' stimuli were counterbalanced across subjects."
    return text


def _options_used(groups: Mapping[str, Mapping[str, Any]]) -> str:
    """A task's options: those that its groups share, and then each group's own."""
    said = {
        group: [f"{key} = {value}" for key, value in options.items()]
        for group, options in groups.items()
    }
    shared = [each for each in next(iter(said.values())) if all(each in x for x in said.values())]
    own = [
        f"{', '.join(rest)} ({group})"
        for group, options in said.items()
        if (rest := [each for each in options if each not in shared])
    ]
    return ", with " + "; ".join(filter(None, [", ".join(shared), *own]))


def _time(value: Any) -> str:
    ends = value if isinstance(value, list) else [value]
    return " to ".join(dict.fromkeys(e if isinstance(e, str) else f"{e:g} s" for e in ends))
