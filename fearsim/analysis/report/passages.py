"""What the reports of every kind have in common."""

from collections.abc import Iterable, Mapping
from typing import Any

from fearsim.analysis.report.parts import Picture, Section

_ENGINES = {
    "fast": " Circuits were written in Brian2 and run as kernels generated from its equations.",
    "brian2": " Circuits were run on Brian2.",
}


def listed(names: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def models_used(run: Mapping[str, Any]) -> str:
    """Sentences for any methods paragraph: the models, their sources and settings, and the seed."""
    models = []
    for label, model in run["models"].items():
        changed = [
            f"{name} = {value}"
            for name, value in model["parameters"].items()
            if value != model["declared"][name]["default"] and name not in model.get("varied", ())
        ]
        notes = [model["name"] * (label != model["name"]), model["source"], ", ".join(changed)]
        said = "; ".join(filter(None, notes))
        models.append(f"{label} [{said}]" if said else label)
    circuits = any("wiring" in model for model in run["models"].values())
    engine = _ENGINES[run["engine"]] if circuits else ""
    return (
        f"We used fearsim {run['versions']['fearsim']}, with seed {run['seed']}, to run "
        f"{listed(models)}. Parameters that are not stated had their default values.{engine}"
    )


def wiring(run: Mapping[str, Any]) -> Section:
    """The section for the diagrams that `figures.wiring.drawings` gives."""
    diagrams = [Picture(f"wiring-{k}", f"{k}: populations and projections.") for k in run["models"]]
    return Section("Wiring", diagrams)
