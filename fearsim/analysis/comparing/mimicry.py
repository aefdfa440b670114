"""One set of parameters with which a model comes closest to another's responses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fearsim import catalogue
from fearsim.analysis.comparing.least_squares import ONLY, Rescaled, recast, solve
from fearsim.analysis.fitting.estimation import Estimator
from fearsim.analysis.fitting.likelihood import Likelihood
from fearsim.analysis.fitting.observation import Gaussian
from fearsim.analysis.fitting.space import Floats
from fearsim.analysis.fitting.specification import likelihoods
from fearsim.analysis.fitting.synthetic import every_trial
from fearsim.analysis.fitting.targets import Targets
from fearsim.contract import Model, RunOptions
from fearsim.errors import NotApplicableError, unknown
from fearsim.tasks.cohort import Cohort
from fearsim.tasks.schedule import Schedule

LINKS = ("linear", "identity")


@dataclass(frozen=True, eq=False)
class Mimic:
    """A fitted model: its likelihood without the link, its point there, and the link."""

    likelihood: Likelihood
    point: Floats
    link: Mapping[str, float]

    @property
    def own_values(self) -> dict[str, float]:
        """The free parameters."""
        space, declared = self.likelihood.space, self.likelihood.model.declared
        found = zip(space.names, space.values(self.point).tolist(), strict=True)
        return {name: value for name, value in found if name in declared}

    @property
    def values(self) -> dict[str, float]:
        """The free parameters and the link's."""
        return self.own_values | {f"link_{name}": value for name, value in self.link.items()}

    @property
    def model(self) -> Model:
        return self.likelihood.model.replace(**self.own_values)

    def fitted(self, cohort: Cohort) -> Floats:
        """What the fit expects on each of a cohort's trials."""
        problem = self.likelihood.on(Targets(every_trial("", cohort, 0.5), "all"))
        expected = problem.predictions(self.point[None], ONLY)
        return self.read_out(expected.reshape(cohort.schedule.order.shape))

    def read_out(self, responses: Floats) -> Floats:
        """The model's responses on the scale of those that it mimics."""
        return self.link.get("intercept", 0) + self.link.get("slope", 1) * responses


def check_conditioning(name: str, cohort: Cohort) -> None:
    """Refuse a task in which the trials depend on the model."""
    if type(cohort.schedule) is not Schedule:
        raise NotApplicableError(
            f"{name} is {cohort.schedule.task}, in which each model would meet other trials. "
            "Use a conditioning protocol."
        )


def candidates(
    cohort: Cohort,
    models: catalogue.Models,
    settings: Mapping[str, Any],
    free: str | Iterable[str],
    link: str,
    options: RunOptions,
) -> dict[str, Likelihood]:
    """Each model's least-squares problem, to be put `on` the responses that it is to mimic."""
    if link not in LINKS:
        raise unknown("link", str(link), LINKS)
    found = likelihoods(
        Targets(every_trial("", cohort, 0.5), "all"),
        models,
        settings=settings,
        free=free,
        observation="gaussian",
        link="identity",
        previous=False,
        shrink=False,
        options=replace(options, threads=1),
    )
    # A simulated response of exactly 0 is that, and no lower one cut off.
    kind = Rescaled if link == "linear" else Likelihood
    return {
        k: recast(kind, replace(each, noise=Gaussian(censored=False))) for k, each in found.items()
    }


def mimic(problems: Sequence[Likelihood], estimator: Estimator) -> list[Mimic]:
    """Solve them all, on threads or on a cluster."""
    report = estimator.progress or (lambda label, done, total: None)
    report("fits", 0, len(problems))
    solved = estimator.each(solve, problems, lambda _: report("fits", 1, len(problems)))
    return [
        Mimic(recast(Likelihood, problem), *found)
        for found, problem in zip(solved, problems, strict=True)
    ]
