"""Build a SpikingPlan in Brian2: the rate circuit's groups and synapses, with cells behind them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import brian2
import numpy as np
from numpy.typing import NDArray

from fearsim.circuits.amygdala_spiking import cells
from fearsim.circuits.amygdala_spiking.plan import POOLED, Fast, SpikingPlan
from fearsim.circuits.network import CircuitNetwork
from fearsim.circuits.plan import SUBJECT, knobs
from fearsim.circuits.wiring import Operation
from fearsim.engine.cohort import Batch

_GOLDEN = (1 + 5**0.5) / 2


class SpikingNetwork(CircuitNetwork):
    """Adds the groups "cells" and "pools", in which each population's follow the last one's.

    A window closes on the first tick of the next, so step k is recorded in row k + 1.
    """

    _plan: SpikingPlan

    def __init__(
        self, plan: SpikingPlan, batch: Batch, step: float, constants: Mapping[str, float]
    ) -> None:
        self._ticks = brian2.Clock(cells.TICK * brian2.second, name="ticks")
        self._first_fast = next(k for k, x in enumerate(plan.operations) if isinstance(x, Fast))
        units = [len(batch.ticks) * size for _, size in plan.wiring.nodes(data="size")]
        self._first_pools = dict(zip(plan.wiring, np.cumsum(units) - units, strict=True))
        model = "\n".join(f"{name} : 1" for name in POOLED)
        self._pools = brian2.NeuronGroup(sum(units), model, clock=self._ticks, name="pools")
        self._pools.run_regularly("volley = 0", name="pools_tick")
        super().__init__(plan, batch, step, constants)
        self._namespace["window"] = self._clock.dt
        self._pools.run_regularly("spikes = 0", clock=self._clock, name="pools_window")
        for name in set(plan.parameters) - constants.keys():
            setattr(self._groups[SUBJECT], name, batch.own.get(f"{SUBJECT}.{name}", 1))
        self._add_cells()

    def spikes(self) -> list[tuple[NDArray[np.float64], NDArray[np.int32]]]:
        """After a run: each subject's spike times, and the cells, numbered as if it were alone."""
        times, fired = (np.array(self.network["spikes"].variables[x].get_value()) for x in "ti")
        own = (np.flatnonzero(self._owners == subject) for subject in range(self._subjects))
        return [
            (times[chosen], np.searchsorted(members, fired[chosen]).astype(np.int32))
            for members in own
            for chosen in [np.isin(fired, members)]
        ]

    def _add_cells(self) -> None:
        by_population = [self._cell_values(name) for name in self._plan.wiring]
        values = {key: np.concatenate([x[key] for x in by_population]) for key in by_population[0]}
        pools, self._owners = self._pools, values["owner_index"]
        constants = ["rank : 1", "stride : 1", "pool_index : integer", "owner_index : integer"]
        model = "\n".join(
            [cells.EQUATIONS, "current : 1 (linked)", "noise : 1 (linked)"]
            + [f"{each} (constant)" for each in constants]
        )
        group = brian2.NeuronGroup(
            len(values["rank"]),
            model,
            method="exact",
            threshold=cells.THRESHOLD,
            reset=cells.RESET,
            clock=self._ticks,
            order=len(self._plan.operations),
            namespace={},
            name="cells",
        )
        group.set_states(values)
        group.current = brian2.linked_var(pools, "current", "pool_index")
        group.noise = brian2.linked_var(self._groups[SUBJECT], "noise", "owner_index")
        group.run_regularly(
            cells.FRESH_START, clock=self._clock, when="groups", order=0, name="cells_start"
        )

        counted = f"int(t_in_timesteps % {cells.WINDOW} >= {cells.SETTLING})"
        arrival = f"volley_post += 1\nspikes_post += {counted}"
        axons = brian2.Synapses(group, pools, on_pre=arrival, clock=self._ticks, name="axons")
        axons.connect(i=np.arange(len(group)), j=values["pool_index"])
        axons.pre.when, axons.pre.order = "thresholds", group.order + 1
        self.network.add(pools, group, axons, brian2.SpikeMonitor(group, name="spikes"))

    def _cell_values(self, population: str) -> dict[str, Any]:
        pool, (size,) = self._plan.pool(population), self._plan.wiring.shape(population)
        owner, unit, member = np.indices((self._subjects, size, pool.cells)).reshape(3, -1)
        first = self._first_pools[population]
        # An order that has nothing in common with that of excitability.
        shuffled = np.argsort(np.arange(pool.cells) * _GOLDEN % 1).argsort()
        return {
            "owner_index": owner,
            "pool_index": first + owner * size + unit,
            "rank": shuffled[member] / pool.cells,
            "stride": 100 + _GOLDEN * (first // self._subjects + unit),
            "background": np.full(len(member), pool.background),
            "excitability": 1 + pool.diversity * ((2 * member + 1) / pool.cells - 1),
        }

    def _cells(self, name: str, size: int, equations: list[str]) -> Any:
        """A unit passes on its pool's volley, whenever there is one or its axons are stimulated."""
        plan = self._plan
        if name == SUBJECT:
            return super()._cells(name, size, equations)
        equations = [line + " (linked)" * (line.split()[0] in POOLED) for line in equations]
        group = brian2.NeuronGroup(
            size,
            "\n".join([*equations, "pool_index : integer (constant)"]),
            threshold=" + ".join(["volley", *self._stimulation(name)]) + " > 0",
            reset="sent = volley",
            clock=self._ticks,
            order=len(plan.operations) + 2,
            namespace=self._namespace,
            name=name,
        )
        group.pool_index = self._first_pools[name] + np.arange(size)
        group.variables["pool_index"].unique = True  # or Brian2 warns of writing through it
        for variable in POOLED:
            setattr(group, variable, brian2.linked_var(self._pools, variable, "pool_index"))
        # Synapses cannot read a linked variable, so the volley is copied before they run.
        copy = group.resetter["spike"]
        copy.when, copy.order = "thresholds", group.order + 1
        copy.active = group.thresholder["spike"].active = bool(self._axons(name))
        return group

    def _axons(self, population: str) -> list[str]:
        sent = (each.place for each in self._plan.operations if each.kind == "transmit")
        return [place for place in sent if place.startswith(f"{population}->")]

    def _stimulation(self, population: str) -> list[str]:
        return [
            knobs(each)[1] for each in self._axons(population) if each in self._plan.manipulated
        ]

    def _operations(self, place: str, *kinds: str) -> list[Operation]:
        """With the threshold, so that its knobs are linked."""
        threshold = Operation("update", place, " + ".join(self._stimulation(place)))
        return [*super()._operations(place, *kinds), threshold]

    def _schedule(self, operation: Operation, order: int) -> Any:
        if operation.kind == "transmit":
            return self._groups[operation.place].pre
        runner = super()._schedule(
            replace(operation, code=re.sub(r"\bdt\b", "window", operation.code)), order
        )
        fast = isinstance(operation, Fast)
        # Brian2 has no public way to give a summed variable a clock other than its target's.
        runner._clock = self._ticks if fast else self._clock
        if order > self._first_fast and not fast:
            runner.when = "before_start"
        return runner
