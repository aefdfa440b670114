"""The options that several commands share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from fearsim.errors import InputError
from fearsim.storage import folders


@Parameter(name="*", group="Models")
@dataclass(kw_only=True)
class ModelOptions:
    """Which models run, and how.

    Args:
        model: A name from `fearsim models`, or file.py:Class. Repeat it to compare models.
            LABEL=NAME labels one, so that a model can run twice with different settings.
        set: [MODEL.]NAME=VALUE, where VALUE is a number or a distribution over subjects, such as
            "normal(0.1,0.02)". Without MODEL it applies to every model that has NAME.
        engine: What runs a circuit: the generated kernel, or stock Brian2.
        threads: By default, one for each core.
    """

    model: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    set: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    engine: Literal["fast", "brian2"] = "fast"
    threads: int | None = None

    def keywords(self) -> dict[str, Any]:
        """These options as the Python functions take them."""
        settings: dict[str, str] = {}
        for entry in self.set:
            name, equals, value = (part.strip() for part in entry.rpartition("="))
            if not (name and equals and value):
                raise InputError(f"--set takes NAME=VALUE, such as alpha=0.1, not {entry!r}.")
            if settings.setdefault(name, value) != value:
                raise InputError(f"--set gives {name} two values. Keep one.")
        return {
            "models": self._labelled() or None,
            "settings": settings,
            "engine": self.engine,
            "threads": self.threads,
        }

    def _labelled(self) -> dict[str, Any]:
        from fearsim import catalogue

        models = {}
        for entry in self.model:
            label, name = _label_and_name(entry)
            model = catalogue.model(name or label)
            label = label.strip() if label and name else catalogue.name_of(name or label)
            if label in models:
                raise catalogue.given_twice(label)
            models[label] = model
        return models


def varied(vary: Sequence[str]) -> dict[str, str]:
    """What each --vary names, and its values as written."""
    axes = {name.strip(): values for name, _, values in (each.partition("=") for each in vary)}
    if len(axes) < len(vary):
        raise InputError("--vary names the same thing twice. List its values once: NAME=A,B,C.")
    return axes


def _label_and_name(entry: str) -> tuple[str, str]:
    """Either may itself hold an equals sign: a path, or a label such as "td (alpha=0.1)"."""
    parts = entry.split("=")
    splits = [("=".join(parts[:at]), "=".join(parts[at:])) for at in range(len(parts))]
    files = (s for s in splits[:-1] if Path(s[1].rpartition(".py")[0] + ".py").is_file())
    return next(files, splits[-1])


@Parameter(name="*", group="Fitting")
@dataclass(kw_only=True)
class FitOptions:
    """What is estimated, and how.

    Args:
        free: The parameters to fit: [MODEL.]NAME,... By default, all that are not set or held.
        method: Maximum likelihood, or the maximum under a weak prior that keeps off the bounds.
        observation: The distribution of a response about the model's.
        link: From the model's response to the expected observation.
        starts: How many searches each fit gets.
        seed: The same seed gives the same results.
        scheduler: A Dask scheduler's address. By default, the searches run on local threads.
    """

    free: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    method: Literal["ml", "map"] = "ml"
    observation: Literal["auto", "gaussian", "beta", "bernoulli", "softmax", "own"] = "auto"
    link: Literal["auto", "identity", "linear", "sigmoid"] = "auto"
    starts: int = 10
    seed: int = 0
    scheduler: str | None = None


@Parameter(name="*", group="Fitting")
@dataclass(kw_only=True)
class MimicOptions:
    """How one model is fitted to another.

    Args:
        free: The [MODEL.]NAME to fit. By default, all that are neither set nor held.
        link: From the fitted model's response to the other's.
        starts: How many searches each fit gets.
        seed: The same seed gives the same results.
        scheduler: A Dask scheduler's address, for the fits.
    """

    free: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    link: Literal["linear", "identity"] = "linear"
    starts: int = 10
    seed: int = 0
    scheduler: str | None = None


@Parameter(name="*", group="Trial tables")
@dataclass(kw_only=True)
class TableOptions:
    """How to read a trial table.

    Args:
        columns: Your names for the columns: subject=id,us=shock,response=rating.
        codes: What each event code stands for: "1=X+,2=X-,3=skip,4=Y-".
        by: A column each of whose levels starts a naive model. It can be repeated.
        where: Keep only these rows: "cue == 3".
    """

    columns: str | None = None
    codes: str | None = None
    by: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    where: str | None = None

    def keywords(self) -> dict[str, Any]:
        """These options as the Python functions take them."""
        return {name: value for name, value in vars(self).items() if value}


@Parameter(name="*", group="Output")
@dataclass(kw_only=True)
class OutputOptions:
    """Where results go.

    Args:
        out: The folder. By default, a new one under results/.
        overwrite: Replace earlier results in that folder. Other files in it are left alone.
        figures: The figures' file type.
    """

    out: Path | None = None
    overwrite: bool = False
    figures: Literal["png", "svg", "pdf", "none"] = "png"

    def check(self, files: Iterable[str]) -> None:
        """Refuse, before any work is done, a folder that could not take the results."""
        folder = self.out.expanduser() if self.out else folders.unused_folder("run")
        folders.check_destination(folder, self.overwrite, [*files, "report.html"])

    def save(self, results: Any, name: str) -> Path:
        """Save to the chosen folder, or to a new one called `name`."""
        figures = None if self.figures == "none" else self.figures
        if self.out:
            return results.save(self.out, overwrite=self.overwrite, figures=figures)
        with folders.claiming(name) as folder:
            return results.save(folder, figures=figures)
