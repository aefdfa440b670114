"""Run one Brian2 network, with vectors across its cells."""

from collections.abc import Mapping
from typing import Any

import brian2
import numpy as np
from brian2.core.namespace import get_local_namespace

from fearsim.engine.compiler import doubles_per_vector
from fearsim.engine.layout import Layout
from fearsim.engine.machine import Machine
from fearsim.engine.reader import Reading
from fearsim.engine.routing import route
from fearsim.errors import InputError
from fearsim.randomness import Streams


def run(
    network: Any, duration: Any, seed: int | None = None, namespace: Mapping[str, Any] | None = None
) -> None:
    """As `network.run(duration)`: variables, monitors and the network's time all advance.

    Noise is a function of `seed` and the time; without a seed it is fresh on each call. Names
    in the equations are looked up in `namespace` or, by default, where this is called from.
    After an error or an interrupt, the network is as it was.
    """
    if (
        not brian2.have_same_dimensions(duration, brian2.second)
        or not 0 <= float(duration) < np.inf
    ):
        raise InputError(f"The duration must be a time of zero or more, like 2*second: {duration}.")
    if isinstance(network, brian2.MagicNetwork) or not isinstance(network, brian2.Network):
        raise InputError("Give a Network. For the objects in scope, that is Network(collect()).")
    if namespace is None:
        namespace = get_local_namespace(level=1)
    reading = Reading(network, float(duration), namespace)
    program = reading.program
    arrays = route(program, program.arrays, reading.in_flight)
    if program.clocks:
        if seed is None:
            seed = int(np.random.default_rng().integers(2**63))
        arrays[program.seed] = Streams.for_subjects(seed, 0).keys.view(np.int64)
        machine = Machine(Layout(program, subjects=1, cells=doubles_per_vector()), arrays)
        machine.run()
        machine.require_finite()
        reading.write_back([array[0, :, 0] for array in machine.arrays])
