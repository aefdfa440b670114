"""Simulated subjects who differ from one another, and meet their group's one sequence of trials."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from fearsim import running
from fearsim.analysis.comparing.mimicry import Mimic
from fearsim.analysis.fitting.space import Floats, Space
from fearsim.contract import Model, ParameterValues, RunOptions
from fearsim.distributions import Distribution
from fearsim.parameters import Parameter
from fearsim.randomness import Streams
from fearsim.settings import parameter_values, settings_for
from fearsim.tasks.schedule import Schedule

_EDGE = 1e-12  # keeps the log odds of a bound finite


@dataclass(frozen=True, eq=False)
class Population:
    """A model whose `free` parameters vary: as they are set to, or else by `spread`.

    `spread` is the SD of the log odds of a parameter's place between its bounds. With a `mimic`,
    the median subject has that fit's parameters, and the responses pass through its link.
    """

    label: str
    model: Model
    free: Mapping[str, Parameter]
    spread: float
    seed: int
    options: RunOptions
    mimic: Mimic | None = None

    def streams(self, groups: int, subjects: range) -> Streams:
        """Those of `simulate`'s subjects with these positions, group after group."""
        whose = np.tile(subjects, groups), np.arange(groups).repeat(len(subjects))
        return Streams.for_subjects(self.seed, *whose)

    def responses(self, sequences: Schedule, subjects: range) -> Floats:
        """Noiseless, with shape (groups, subjects, trials), and 0 past a group's last trial."""
        schedule = sequences[np.arange(len(sequences)).repeat(len(subjects))]
        random = self.streams(len(sequences), subjects)
        values = self._parameters(schedule, random)
        response = running.run_checked(self.model, schedule, values, random, self.options).response
        response = self.mimic.read_out(response) if self.mimic else response
        return np.where(schedule.valid, response, 0).reshape(len(sequences), len(subjects), -1)

    def _parameters(self, schedule: Schedule, random: Streams) -> ParameterValues:
        values = parameter_values(self.model, schedule, random, self.label)
        fixed = [settings_for(self.model, c.settings, self.label) for c in schedule.conditions]
        for name, own in self.free.items():
            line = Space({name: replace(own, scale="linear")})

            def odds(value: Floats | float, line: Space = line) -> Floats:
                return logit(line.points(np.atleast_1d(value)).clip(_EDGE, 1 - _EDGE))

            centre, shift = self.model.settings[name], np.zeros((len(schedule), 1))
            if isinstance(centre, Distribution):
                centre = centre.quantiles(np.array([0.5]), own.low, own.high)
            else:
                shift += self.spread * random.child(f"spread of {name}").normal(1)
            if self.mimic:
                shift += odds(self.mimic.own_values[name]) - odds(centre)
            unset = [name not in each for each in fixed]  # a protocol's own settings stand
            values[name][:, unset] = line.values(expit(odds(values[name][:, unset]) + shift))
        return values
