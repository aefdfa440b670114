"""What the reports on a fit and on a recovery say."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from fearsim.analysis.report.commands import Command
from fearsim.analysis.report.parts import Block, Picture, Report, Section, Table
from fearsim.analysis.report.passages import listed, models_used

if TYPE_CHECKING:
    from fearsim.analysis.fitting.fits import Fits
    from fearsim.analysis.fitting.recovery import Recovery

_OBSERVATIONS = {
    "gaussian": "Gaussian noise (censored at the ends of a bounded scale)",
    "beta": "a beta distribution",
    "bernoulli": "a Bernoulli distribution",
    "softmax": "a softmax",
    "own": "its own density",
}
_UNITS = {
    "none": "each series",
    "subject": "each subject",
    "group": "each group",
    "all": "all data",
}


def counted_doubts(fits: "Fits") -> pd.DataFrame:
    """How many of the fits raised each doubt."""
    keys = ["model", "parameter", "problem"]
    return fits.doubts.groupby(keys, sort=False).size().rename("fits").reset_index()


def of_fits(fits: "Fits") -> Report:
    """What to beware of, which model won, how well it fits, and then the estimates."""
    run = fits.run
    command = with_models(_with_data(Command("fit"), run["data"]), run)
    command.add("--previous", run["previous"]).add("--holdout", run["holdout"] or None)
    command.add("--pool", run["pool"] != "none" and run["pool"]).add("--export", fits.exported)
    command.add("--hierarchical", run["hierarchical"]).add("--draws", run["draws"])

    methods = [models_used(run), f"The data were {len(fits.data.observations):,} responses."]
    methods += _likelihoods(run)
    if run["previous"]:
        methods.append("Each prediction was made from the subject's previous rating.")
    if fits.sampled:
        methods.append(
            "On the logit of each parameter's range, a series had its group's mean at its level "
            "(prior: normal, SD 2), plus normal shifts for the subject and for the series (priors "
            f"of their SDs: half-normal, SD 1). NUTS (nutpie) kept {run['draws']:,} draws in each "
            "of four chains. Intervals are central 95% intervals, and LOO is ArviZ's PSIS estimate."
        )
    else:
        methods.append(_search(run, _UNITS[run["pool"]]))
        if fits.selects:
            methods.append(
                "Random-effects selection took -BIC / 2 as each subject's log evidence "
                "(Stephan et al. 2009; Rigoux et al. 2014)."
            )
    if run["holdout"]:
        methods.append(f"A second fit left out the last {run['holdout']:.0%} of each series.")

    estimates: list[Block] = []
    for label in fits.estimates:
        estimates.append(Picture(f"parameters-{label}", f"{label}. A bar is a group's median."))
        estimates.append(Picture(f"population-{label}", f"{label}: each group's median subject."))
    if fits.sampled:
        estimates.append(Table(fits.population, "Group-level parameters and their differences"))
    elif len(fits.doubts):
        estimates.append(Table(counted_doubts(fits), "Estimates not to take at face value"))
    comparison: list[Block] = [
        Table(fits.comparison, "The best model is first"),
        Picture("comparison", "A dot is a subject."),
    ]
    pictures = [
        Picture("predictions", "Means over series, for up to four groups and cues."),
        Picture("examples", "Ranked by the best model's squared error on the commonest cue."),
    ]
    estimates.append(Table(fits.table, "Every fit", folded=len(fits.targets) > 1))
    sections = [
        Section("Before you use these results", [*fits.warnings, *fits.data.notes]),
        Section("Models", comparison),
        Section("Data and predictions", pictures),
        Section("Estimates", estimates),
    ]
    return Report(f"Fit: {run['data']['name']}", command, " ".join(methods), sections)


def of_recovery(recovery: "Recovery") -> Report:
    """The parameters, and then the models."""
    run, command = recovery.run, Command("recover")
    if "dataset" in run["protocol"]:
        command.obstacles.append("the design was a dataset")
    else:
        command.protocol(run["protocol"])
    with_models(command, run).options(run, "subjects", "noise")
    methods = [
        models_used(run),
        f"Each model made data for {run['series']:,} series, from free parameters that were drawn "
        "from the stated distributions, or else about their defaults.",
        *_likelihoods(run),
        _search(run, "each series"),
    ]
    parameters: list[Block] = [Table(recovery.table, "A share counts the subjects affected")]
    parameters += [Picture(f"recovery-{label}", f"{label}.") for label in run["models"]]
    sections = [
        Section("Parameters", parameters),
        Section("Models", [Picture("confusion", "Each row's shares of subjects sum to 1.")]),
    ]
    return Report(f"Recovery: {run['protocol']['name']}", command, " ".join(methods), sections)


def _likelihoods(run: Mapping[str, Any]) -> list[str]:
    return [
        f"{label} scored responses by {_OBSERVATIONS[model['observation']]}"
        + f" after a {model['link']} link" * (model["link"] != "identity")
        + f", with {listed(model['free'] or ['no parameter'])} free."
        + "".join(f" {name} was taken from {prior}." for name, prior in model["priors"].items())
        for label, model in run["models"].items()
    ]


def _search(run: Mapping[str, Any], unit: str) -> str:
    aim = "posterior, with a Beta(2, 2) prior on each parameter's range," * (run["method"] == "map")
    return (
        f"For {unit} we maximised the {aim or 'likelihood'} by bounded BFGS from {run['starts']} "
        "starts and, where those disagreed, by differential evolution."
    )


def _with_data(command: Command, source: Mapping[str, Any]) -> Command:
    *others, last = source.get("files") or [{}]
    command.add("", *(each.get("path") for each in others))
    command.table({"columns": {}, "codes": {}, "by": (), "where": None, **source, **last})
    if source.get("protocol"):
        command.protocol({"name": "", **source["protocol"]}, "--protocol")
    for name in ("groups", "phases"):
        command.add(f"--{name}", ",".join(map("=".join, source.get(name, {}).items())) or None)
    return command.add("--wide", source.get("wide")).add("--scale", source.get("scale"))


def with_models(command: Command, run: Mapping[str, Any]) -> Command:
    """A parameter that was set is fixed even at its default, so every setting is spelt out."""
    unset = {label: {**model, "parameters": {}} for label, model in run["models"].items()}
    command.models({**run, "models": unset})
    for label, model in run["models"].items():
        for name, value in (model["fixed"] | model["priors"]).items():
            command.add("--set", f"{label}.{name}={value}")
        command.add("--free", ",".join(f"{label}.{name}" for name in model["varied"]) or None)
    for name, usual in (("method", "ml"), ("observation", "auto"), ("link", "auto")):
        command.add(f"--{name}", run[name] != usual and run[name])
    return command.options(run, "starts", "seed")
