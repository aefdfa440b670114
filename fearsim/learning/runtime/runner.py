"""Lays a schedule out for the compiled loop, and runs blocks of subjects on threads."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fearsim.contract import Output, ParameterValues, RunOptions
from fearsim.errors import InputError, NotApplicableError
from fearsim.learning.agent import Agent
from fearsim.learning.runtime.kernel import Kernel, load_kernel
from fearsim.learning.runtime.layout import Layout, Subject
from fearsim.learning.runtime.loop import Floats, Integers, run_rows
from fearsim.learning.runtime.mistakes import running_mistake
from fearsim.learning.runtime.places import Places
from fearsim.learning.runtime.traces import Recording
from fearsim.learning.timed import Timed
from fearsim.randomness import Streams
from fearsim.rerunning import Rerunner
from fearsim.tasks.choices import Offers
from fearsim.tasks.clock import trial_lengths
from fearsim.tasks.schedule import Schedule
from fearsim.threads import in_blocks

_TRIALS_PER_BLOCK = 200_000  # a few milliseconds: threads stay busy, and Ctrl-C is heard
_STEPS_PER_TRIAL = 20  # steps by the clock that count as one trial, in the size of a block
_NOTHING_WATCHED = np.empty((0, 2), np.int64)


class Runner(Rerunner):
    """One agent on one schedule. Building it is the slow part, so a fit keeps it."""

    def __init__(self, agent: Agent, schedule: Schedule, random: Streams | None = None) -> None:
        self._agent, self._schedule = agent, schedule
        self._layout = Layout.of(agent)
        self.names = self._layout.parameters
        self._places = Places(schedule, agent.cues_by_context)
        self._naive = self._layout.naive(self._places.count, schedule.contexts)
        table = np.ascontiguousarray(schedule.table)
        self._lengths = trial_lengths(schedule)
        order = np.ascontiguousarray(schedule.order, np.int32)
        self._course = (table, order, *self._places.present(), self._lengths)
        self._choosing: tuple[Any, ...] = (None, None, None)
        if isinstance(schedule, Offers):
            offered = np.ascontiguousarray(schedule.offered, np.int32)
            draws = np.ascontiguousarray(schedule.draws(random))
            self._choosing = np.ascontiguousarray(schedule.outcomes), offered, draws
        self._kernels: dict[tuple[bool, ...], Kernel] = {}

    def responses(
        self,
        parameters: ArrayLike,
        subjects: ArrayLike | None = None,
        *,
        previous: ArrayLike | None = None,
    ) -> Floats:
        """Responses, as (rows, trials). They are NaN past the last trial, or if a rule blew up.

        With `previous`, each step starts from the subject's own rating on that trial.
        """
        adopted = self._ratings(previous, "adopt", "predict from the previous rating")
        values = self._run(parameters, subjects, adopted=adopted)
        return np.clip(values, 0, 1, out=values)

    def likelihoods(
        self, parameters: ArrayLike, ratings: ArrayLike, subjects: ArrayLike | None = None
    ) -> Floats:
        """The agent's own density of each rating, as (rows, trials). NaN where there is none."""
        rated = self._ratings(ratings, "likelihood", "score ratings with a likelihood of its own")
        return self._run(parameters, subjects, rated=rated)

    def outputs(self, parameters: ArrayLike, subjects: ArrayLike | None = None) -> Output:
        baseline = np.zeros((len(np.asarray(parameters)), self._schedule.order.shape[1]))
        wanted = baseline, _NOTHING_WATCHED, np.empty((0, 0, 0))
        values = self._run(parameters, subjects, outputs=wanted)
        return Output(np.clip(values, 0, 1, out=values), np.clip(baseline, 0, 1, out=baseline))

    def simulate(
        self, parameters: ParameterValues, options: RunOptions, previous: ArrayLike | None = None
    ) -> Output:
        schedule = self._schedule
        rows = np.empty((len(schedule), len(schedule.conditions), len(self.names)))
        for at, name in enumerate(self.names):
            rows[..., at] = parameters[name]
        recording = Recording(self._layout, self._places, options)
        baseline = np.full(schedule.order.shape, np.nan)
        cells = np.empty((len(schedule), len(recording.watched), schedule.order.shape[1]))
        outputs = baseline, recording.watched, cells
        adopted = self._ratings(previous, "adopt", "predict from the previous rating")
        values = self._run(rows, None, options.threads, options.progress, outputs, adopted=adopted)
        broken = schedule.valid & ~(np.isfinite(values) & np.isfinite(baseline))
        if broken.any():
            subject, trial = np.argwhere(broken)[0]
            settings = zip(self.names, rows[subject, 0], strict=True)
            code = type(self._agent).predict.__code__
            raise InputError(
                f"The prediction of {self._agent.name} ({code.co_filename}, line "
                f"{code.co_firstlineno}) is NaN or infinite on trial {trial + 1}, with "
                f"{', '.join(f'{key}={value:g}' for key, value in settings) or 'no parameters'}. "
                "Look for a division by zero, or a rate so high that learning diverges."
            )
        traces = recording.traces(schedule, values, cells)
        return Output(np.clip(values, 0, 1), np.clip(baseline, 0, 1, out=baseline), traces)

    def _ratings(self, ratings: ArrayLike | None, method: str, purpose: str) -> Floats | None:
        if ratings is None:
            return None
        if not getattr(self._agent, method, None):
            raise NotApplicableError(f"{self._agent.name} has no {method}(), so cannot {purpose}.")
        return _packed(ratings, self._schedule.order.shape)

    def _run(
        self,
        parameters: ArrayLike,
        subjects: ArrayLike | None,
        threads: int = 1,
        progress: Callable[[int], object] = int,
        outputs: tuple[Floats, Integers, Floats] | None = None,
        *,
        adopted: Floats | None = None,
        rated: Floats | None = None,
    ) -> Floats:
        schedule = self._schedule
        rows = np.asarray(parameters, float)
        shape = len(rows), len(schedule.conditions), len(self.names)
        rows = _packed(rows if rows.ndim == 3 else rows[:, None], shape)
        whose = np.arange(len(schedule))[slice(None) if subjects is None else np.asarray(subjects)]
        whose = np.broadcast_to(whose, len(rows)).copy()
        work = schedule.order.shape[1] + 1
        timed = None
        if isinstance(self._agent, Timed) and (steps := rows[..., self.names.index("step")]).any():
            timed = True
            shortest = steps[steps > 0].min()
            work += self._agent.count_steps(schedule, self._lengths, shortest) // _STEPS_PER_TRIAL
        values = np.empty((len(rows), schedule.order.shape[1]))
        baseline, watched, cells = outputs or (values[:0], _NOTHING_WATCHED, np.empty((0, 0, 0)))
        switches = *self._choosing, timed, adopted, rated

        def run_block(block: slice) -> None:
            memory = self._naive[0].copy()
            subject = Subject(self._layout, memory, self._places.count)
            arguments = (
                *(subject, subject.frozen(), memory, *self._naive, *self._course),
                *(whose[block], rows[block], values[block], baseline[block], watched, cells[block]),
                *switches,
            )
            if not self._kernel(arguments).succeeds(arguments):
                raise running_mistake(run_rows, self._layout, arguments)

        in_blocks(run_block, len(rows), max(1, _TRIALS_PER_BLOCK // work), threads, progress)
        return values

    def _kernel(self, arguments: tuple[Any, ...]) -> Kernel:
        variant = tuple(each is None for each in arguments)
        if variant not in self._kernels:
            self._kernels[variant] = load_kernel(run_rows, self._layout, arguments)
        return self._kernels[variant]


def _packed(values: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """`values` as the kernel was compiled to read them. It checks no shapes itself."""
    if np.shape(values) != shape:
        values = np.broadcast_to(values, shape)
    return np.require(values, float, ["C", "A", "W"])
