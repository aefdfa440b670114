"""What every model takes and gives, from a spiking circuit to a one-line rule."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from fearsim.errors import NotApplicableError, unknown
from fearsim.parameters import Choice, Parameter
from fearsim.randomness import Streams
from fearsim.tasks.schedule import Schedule

if TYPE_CHECKING:
    from fearsim.rerunning import Rerunner

# Each numeric parameter's values, with shape (subjects, the schedule's conditions).
ParameterValues = Mapping[str, NDArray[np.float64]]


@dataclass(frozen=True)
class RunOptions:
    """How to run. None of these changes a response."""

    engine: Literal["fast", "brian2"] = "fast"
    threads: int = 1
    record: tuple[str, ...] = ()  # traces wanted beside the model's usual ones
    traces: bool = True  # False: only the responses and `record`
    progress: Callable[[int], object] = lambda subjects_done: None


@dataclass(frozen=True, eq=False)
class Trace:
    """A variable of a model. `values` has one row per subject, then the axes named in `dims`.

    The axes "trial", "cue" and "context" are the schedule's, and are labelled by the caller.
    """

    dims: tuple[str, ...]
    values: NDArray[Any]
    meaning: str
    coords: Mapping[str, NDArray[Any]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Output:
    """Responses in [0, 1], with shape (subjects, trials) and NaN past a subject's last trial."""

    response: NDArray[np.float64]  # while the cue is on, before the outcome
    baseline: NDArray[np.float64]  # just before the cue
    traces: Mapping[str, Trace] = field(default_factory=dict)
    # What the subject did and got, where that depends on the model: more of the trial table.
    columns: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)


def declarations(model: type, *kinds: type) -> dict[str, Any]:
    """A class's attributes of these kinds, its ancestors' first."""
    inherited = {key: item for base in reversed(model.__mro__) for key, item in vars(base).items()}
    return {key: item for key, item in inherited.items() if isinstance(item, kinds)}


class Model(ABC):
    """An immutable model. Subclasses declare each `Parameter` and `Choice` as a class attribute.

    The docstring's first line is the model's summary; the rest states its equations and its map
    to `response`.
    """

    name: ClassVar[str]
    source: ClassVar[str] = ""  # the citation, and whether this is a replication or our own
    tasks: ClassVar[tuple[type[Schedule], ...]] = (Schedule,)  # the kinds of schedule it runs
    declared: ClassVar[Mapping[str, Parameter | Choice]] = {}
    held: ClassVar[tuple[str, ...]] = ()  # parameters that a fit leaves as set, unless asked
    randomising: ClassVar[tuple[str, ...]] = ()  # sizes of the model's own noise: 0 in a fit
    settings: Mapping[str, Any]
    given: frozenset[str]  # the settings that were not left to their defaults, and so stay in a fit

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = cls.__name__
        cls.declared = declarations(cls, Parameter, Choice)

    def __init__(self, **settings: Any) -> None:
        values: dict[str, Any] = {key: item.default for key, item in self.declared.items()}
        for key, value in settings.items():
            if key not in self.declared:
                raise unknown("parameter", key, self.declared, self.name)
            values[key] = self.declared[key].validate(value, f"{self.name}.{key}")
        vars(self).update(values, settings=MappingProxyType(values), given=frozenset(settings))

    def replace(self, **settings: Any) -> Self:
        """A copy of this model with other settings."""
        return type(self)(**{key: self.settings[key] for key in self.given} | settings)

    def admit(self, schedule: Schedule) -> None:
        """Refuse a kind of task that the model does not know, then `check` the schedule."""
        if type(schedule) not in self.tasks:
            raise NotApplicableError(f"{self.name} cannot run {schedule.task}. Use another model.")
        self.check(schedule)

    @abstractmethod
    def check(self, schedule: Schedule) -> None:
        """Raise `NotApplicableError` for anything in `schedule` that the model cannot honour."""

    @abstractmethod
    def run(
        self, schedule: Schedule, parameters: ParameterValues, random: Streams, options: RunOptions
    ) -> Output:
        """Take every subject through a schedule that has passed `check`."""

    def for_fitting(self, schedule: Schedule, random: Streams, options: RunOptions) -> "Rerunner":
        """This model, made ready to take many sets of parameters through `schedule`."""
        from fearsim.rerunning import Rerunner

        return Rerunner(self, schedule, random, options)

    @property
    def scores_ratings(self) -> bool:
        """Whether the model has a density of its own for a rating."""
        return False

    def __setattr__(self, key: str, value: object) -> NoReturn:
        raise AttributeError(f"A model cannot be changed. Use model.replace({key}=...).")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.settings == self.settings

    def __hash__(self) -> int:
        return hash((type(self), *self.settings.items()))

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value!r}" for key, value in self.settings.items())
        return f"{type(self).__name__}({settings})"
