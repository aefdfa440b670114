"""The base of every agent that learns trial by trial."""

import keyword
from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from fearsim.contract import Model, Output, ParameterValues, RunOptions, declarations
from fearsim.errors import NotApplicableError
from fearsim.learning.declarations import State, Trial
from fearsim.randomness import Streams
from fearsim.tasks.schedule import Schedule

if TYPE_CHECKING:
    from fearsim.learning.runtime.runner import Runner


class Agent(Model):
    """A learning rule: its `Parameter`s, its `State`s, `predict` and `learn`.

    These methods, and the methods and functions that they call, are compiled. Inside them `self`
    is one subject. `response` is the prediction, clipped to [0, 1].

    For fitting, an agent may also define `adopt(self, trial, rating)`, which makes the subject's
    rating its own prediction, and `likelihood(self, trial, rating)`, the density of a rating.
    """

    states: ClassVar[Mapping[str, State]] = {}
    cues_by_context: ClassVar[bool] = False  # True: a cue has a separate place in each context

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.declared = {_public(key): item for key, item in cls.declared.items()}
        cls.states = declarations(cls, State)

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{_public(key): value for key, value in settings.items()})

    @abstractmethod
    def predict(self, trial: Trial) -> float:
        """The shock that the agent expects. It cannot change a state, so a probe leaves no mark."""

    @abstractmethod
    def learn(self, trial: Trial, shock: float) -> None:
        """Take one step. `shock` is 0 for none, 1 for the usual one and 2 for `X++`."""

    def wait(self, seconds: float) -> None:
        """Spend time away from every context."""

    def check(self, schedule: Schedule) -> None:
        for manipulation in schedule.manipulations:
            raise NotApplicableError(
                f"{self.name} has no brain areas, so it cannot honour "
                f"{manipulation.kind}({manipulation.target}). Use a circuit, or leave that out."
            )

    def runner(self, schedule: Schedule, random: Streams | None = None) -> "Runner":
        """This agent, made ready to take many sets of parameters through `schedule`."""
        from fearsim.learning.runtime.runner import Runner

        return Runner(self, schedule, random)

    def for_fitting(self, schedule: Schedule, random: Streams, options: RunOptions) -> "Runner":
        return self.runner(schedule)

    @property
    def scores_ratings(self) -> bool:
        return hasattr(self, "likelihood")

    def run(
        self, schedule: Schedule, parameters: ParameterValues, random: Streams, options: RunOptions
    ) -> Output:
        return self.runner(schedule, random).simulate(parameters, options)


def _public(name: str) -> str:
    """The name that users know: Python makes a class spell `lambda` as `lambda_`."""
    return name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name
