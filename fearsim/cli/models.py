"""`fearsim models`"""

import inspect

from fearsim.cli import terminal


def models(name: str | None = None, /) -> None:
    """List the models, or describe one.

    Args:
        name: A model, a phenotype or file.py:Class, to see its equations and its parameters.
    """
    from fearsim import catalogue
    from fearsim.parameters import Parameter
    from fearsim.presets import PHENOTYPES

    if name is None:
        texts = {each: inspect.getdoc(catalogue.model(each)) or "" for each in catalogue.built_in()}
        rows = [(each, text.partition("\n")[0]) for each, text in texts.items()]
        terminal.show_table(["model", "summary"], rows)
        terminal.show("")
        terminal.show_table(
            ["phenotype", "summary"], [(k, v.summary) for k, v in PHENOTYPES.items()]
        )
        terminal.show("\n`fearsim models NAME` gives a model's equations and parameters.")
        return
    model = catalogue.model(name)
    if phenotype := PHENOTYPES.get(label := catalogue.name_of(name)):
        changes = ", ".join(f"{key}={model.settings[key]:g}" for key in sorted(model.given))
        terminal.show(f"{label}: {phenotype.summary}.\nSource: {phenotype.source}")
        terminal.show(f"It is {model.name} with {changes}.\n")
    terminal.show(f"{model.name}: {inspect.getdoc(model)}\n")
    if model.source:
        terminal.show(f"Source: {model.source}\n")
    terminal.show_table(
        ["parameter", "default", "range", "meaning"],
        [
            (key, f"{item.default:g}", f"{item.low:g} to {item.high:g}", item.meaning)
            if isinstance(item, Parameter)
            else (key, item.default, ", ".join(item.options), item.meaning)
            for key, item in model.declared.items()
        ],
    )
