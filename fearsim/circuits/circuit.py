"""What makes a Wiring and a mapping of trials to steps into a Model."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fearsim.circuits import engines, recording
from fearsim.circuits.job import Job
from fearsim.circuits.plan import Plan
from fearsim.circuits.timeline import Stretches
from fearsim.circuits.wiring import Wiring
from fearsim.contract import Model, Output, ParameterValues, RunOptions
from fearsim.errors import NotApplicableError, unknown
from fearsim.parameters import Choice
from fearsim.randomness import Streams
from fearsim.settings import parameter_values
from fearsim.tasks.loading import protocol as load_protocol
from fearsim.tasks.schedule import Schedule


class Circuit(Model):
    """A network of rate populations. Its wiring pools the variable `response`."""

    step: ClassVar[float] = 1.0  # seconds on Brian2's clock
    planner: ClassVar[type[Plan]] = Plan
    job: ClassVar[type[Job]] = Job
    usual_records: ClassVar[tuple[str, ...]] = ()
    tuned: ClassVar[tuple[str, ...]] = ()  # the populations whose receptive fields are measured
    sweep_frequencies: ClassVar[NDArray[Any]] = np.zeros(0)

    @abstractmethod
    def wiring(self) -> Wiring:
        """The populations, projections and equations. They name parameters, never their values."""

    @abstractmethod
    def trial(self, schedule: Schedule) -> list[Stretches]:
        """The parts of a trial, in order, each with shape (subjects, trials)."""

    def upbringing(self, random: Streams) -> list[Stretches]:
        """What every subject goes through, unreported, before the experiment."""
        return []

    def sweep(self) -> list[Stretches]:
        """The parts of a probe tone, each with a column for each of `sweep_frequencies`."""
        return []

    def tables(self, schedule: Schedule) -> Mapping[str, NDArray[np.float64]]:
        """The tables that the wiring names."""
        return {}

    def plan(self, manipulated: Collection[str], probes: bool) -> Plan:
        numbers = [name for name, item in self.declared.items() if not isinstance(item, Choice)]
        return self.planner(self.wiring(), numbers, manipulated, probes)

    def check(self, schedule: Schedule) -> None:
        places = self.wiring().places
        for manipulation in schedule.manipulations:
            if manipulation.target not in places:
                place = f"{self.name}, for {manipulation.kind}()"
                error = unknown("population or projection", manipulation.target, places, place)
                raise NotApplicableError(str(error))

    def run(
        self, schedule: Schedule, parameters: ParameterValues, random: Streams, options: RunOptions
    ) -> Output:
        return self.job(self, schedule, parameters, random, options).run()

    def network(self, protocol: Any, seed: int = 0, **table_options: Any) -> Any:
        """The first subject of a protocol, as a plain `brian2.Network` that has not yet run.

        Populations go by their names, and projections by names like "mgm_to_bla". Running it for
        `network.duration` fills `network["subject_response_monitor"]`.
        """
        from fearsim.engine.reader import numpy_target

        options = RunOptions(engine="brian2", traces=False)
        job = self.job(self, *first_subject(self, protocol, seed, table_options), options)
        with numpy_target():
            built = engines.stock_network(job.plan, job.batch(slice(None))[0], self.step)
            built.monitor(recording.RESPONSE)
        return built.network


def first_subject(
    model: Model, protocol: Any, seed: int, table_options: Mapping[str, Any]
) -> tuple[Schedule, ParameterValues, Streams]:
    cohort = load_protocol(protocol, **table_options).cohort(1, seed)
    schedule, random = cohort.schedule[:1], cohort.random[:1]
    model.admit(schedule)
    return schedule, parameter_values(model, schedule, random), random
