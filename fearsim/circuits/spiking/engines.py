"""Run a spiking network for each subject, on the fast engine or on stock Brian2.

A circuit gives a function that builds its Brian2 network from one subject's values, which are
named as `run_subjects` takes them. The fast engine calls it once ever, and stock Brian2 each time.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from fearsim.circuits.programs import cached_program
from fearsim.contract import RunOptions
from fearsim.engine.cohort import Batch
from fearsim.engine.importing import brian2_lock, import_brian2
from fearsim.engine.subjects import Outcome, Values, run_subjects


@dataclass(frozen=True)
class Blueprint:
    """A module of the package, with a function `build(values)`.

    It is named and not imported, so that a run whose program is cached never imports Brian2.
    """

    module: str
    rewired: tuple[str, ...]  # the Synapses whose wiring is each subject's own

    def build(self, values: Values) -> Any:
        import_brian2()
        from fearsim.engine.reader import numpy_target

        with brian2_lock, numpy_target():
            return import_module(self.module).build(values)


def run(
    blueprint: Blueprint, batch: Batch, draw: Callable[[int], Values], options: RunOptions
) -> Iterator[Outcome]:
    """Each subject's outcome. Stock Brian2 fills monitors only, and no taps."""
    if options.engine == "brian2":
        return (_run_stock(blueprint, batch, draw, subject) for subject in range(len(batch.ticks)))

    def example() -> Any:
        return blueprint.build(_with_one_synapse(values_of(batch, draw, 0), blueprint.rewired))

    program = cached_program(repr(blueprint), example, blueprint.rewired)
    return run_subjects(program, batch, draw, options.threads)


def values_of(batch: Batch, draw: Callable[[int], Values], subject: int) -> Values:
    own = {name: values[subject] for name, values in batch.own.items()}
    return {**batch.shared, **own, **draw(subject)}


def connect(synapses: Any, values: Values) -> None:
    """Give a Synapses its wiring, and those of its variables and delays that `values` has."""
    synapses.connect(i=values[f"{synapses.name}.i"], j=values[f"{synapses.name}.j"])
    fill(synapses, values, *synapses.equations.names)
    for pathway in synapses._pathways:
        fill(pathway, values, "delay")


def fill(group: Any, values: Values, *variables: str) -> None:
    """Set the variables that `values` has, in base units."""
    for name in sorted(variables):
        if f"{group.name}.{name}" in values:
            setattr(group, f"{name}_", values[f"{group.name}.{name}"])


def _with_one_synapse(values: Values, rewired: Collection[str]) -> Values:
    """It stands for them all, which spares Brian2 the rest."""
    owners = {name + ending for name in rewired for ending in ("", "_pre", "_post")}
    return {
        name: np.atleast_1d(value)[:1] if name.partition(".")[0] in owners else value
        for name, value in values.items()
    }


def _run_stock(
    blueprint: Blueprint, batch: Batch, draw: Callable[[int], Values], subject: int
) -> Outcome:
    import_brian2()
    import brian2

    from fearsim.engine.stock import seeded, stock_brian2

    with stock_brian2(repr(blueprint)) as device, seeded(device, int(batch.keys[subject])):
        network = blueprint.build(values_of(batch, draw, subject))
        dt = min(item.clock.dt_ for item in network.sorted_objects)
        network.run(batch.ticks[subject] * dt * brian2.second, namespace={})
        recorded = {
            f"{monitor.name}.{name}": np.array(monitor.variables[name].get_value()).ravel()
            for monitor in network.objects
            if isinstance(monitor, brian2.EventMonitor | brian2.StateMonitor)
            for name in {"t", *monitor.record_variables}
        }
    return Outcome([], recorded)
