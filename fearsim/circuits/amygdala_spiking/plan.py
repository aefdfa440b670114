"""Turn the step of a rate circuit into a window of spiking.

The statements that gave a population's rate now give its cells' current, on every tick, from
inputs that spikes deliver. When the window closes, the rate is read off the cells' own spikes, and
the circuit's slow variables and weights follow their usual rules.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fearsim.circuits.amygdala_spiking import cells
from fearsim.circuits.amygdala_spiking.cells import Pool
from fearsim.circuits.plan import Plan, knobs
from fearsim.circuits.wiring import Operation, ends

if TYPE_CHECKING:
    from fearsim.circuits.network import CircuitNetwork

# What a unit shares with its cells: their current, and their spikes in this tick and this window.
POOLED = ("current", "volley", "spikes")
_PASSING = "_now"  # ends the name of a value that is not kept beyond its statements


@dataclass(frozen=True)
class Fast(Operation):
    """Runs on every tick. Operations before these open a window, and those after them close it."""


class SpikingPlan(Plan):
    def pool(self, population: str) -> Pool:
        return self.wiring.nodes[population]["pool"]

    def builder(self) -> "type[CircuitNetwork]":
        from fearsim.circuits.amygdala_spiking.network import SpikingNetwork

        return SpikingNetwork

    def _add_manipulations(self) -> None:
        """They act on currents, so they are written in before the step is divided."""
        super()._add_manipulations()
        opening = [each for each in self.operations if self._is_slow_synapse(each)]
        firing = [each for population in self.wiring for each in self._firing(population)]
        closing = [self._counting(each) for each in self.operations if each not in opening]
        read = {name for each in closing for names, _ in self._accesses(each) for name in names}
        closing = [
            each
            for each in closing
            if each.code and (each.kind != "sum" or (ends(each.place)[1], each.into) in read)
        ]
        self.operations = [*opening, *sorted(firing, key=lambda x: isinstance(x, Fast)), *closing]

    def _check_names(self) -> None:
        for population in self.wiring:
            self.variables[population].update(POOLED, ["sent"])
        super()._check_names()
        for names in self.variables.values():
            names -= {name for name in names if name.endswith(_PASSING)}

    def _is_slow_synapse(self, operation: Operation) -> bool:
        return operation.kind == "sum" and "slow" in self.wiring.attributes(operation.place)

    def _firing(self, population: str) -> Iterator[Operation]:
        """What the rate would be, were the step to end now. It changes no slow variable."""
        statements = self._leading_to_rate(population)
        needed = set().union(*(_read_by(each) for each in statements))
        inputs = [
            each
            for each in self.operations
            if each.kind == "sum"
            and (ends(each.place)[1], each.into in needed) == (population, True)
            and not self._is_slow_synapse(each)
        ]
        now = {each.into: f"{each.into}_input" for each in inputs}
        lines = []
        for statement in statements:
            name, value = _assignment(statement)
            value = re.sub(r"\w+", lambda word: now.get(word[0], word[0]), value)
            now[name] = name + _PASSING
            lines.append(f"{now[name]} = {value}")
        pool = self.pool(population)
        tone = f" + {self._kept(population)}*{pool.tone}" if pool.tone else ""
        lines.append(f"current = {pool.efficacy * pool.peak}*(rate{_PASSING}{tone})")
        sources = [self.pool(ends(each.place)[0]) for each in inputs]
        lines += [f"{x.into}_input *= {y.lasting}" for x, y in zip(inputs, sources, strict=True)]
        yield from _by_pace(population, lines, {f"{each.into}_input" for each in inputs})
        for each, source in zip(inputs, sources, strict=True):
            # Steady firing at a source's peak builds an input of 1, times the weight.
            efficacy = self.wiring.attributes(each.place).get("efficacy", 1)
            gain = f"{efficacy}*{1 - source.lasting}"
            sent = re.sub(
                r"\w+_pre\b", f"sent_pre/{source.cells * source.peak * cells.TICK}", each.code
            )
            yield Fast("transmit", each.place, f"{gain}*({sent})", f"{each.into}_input")

    def _leading_to_rate(self, population: str) -> list[ast.stmt]:
        updates = [x for x in self.operations if (x.kind, x.place) == ("update", population)]
        statements = [statement for each in updates for statement in ast.parse(each.code).body]
        wanted, chosen = {"rate"}, []
        for statement in reversed(statements):
            if (name := _assignment(statement)[0]) in wanted:
                wanted = wanted - {name} | _read_by(statement)
                chosen.append(statement)
        return chosen[::-1]

    def _counting(self, operation: Operation) -> Operation:
        """The operation, with the rate taken from the spikes of the window that has ended."""
        if operation.kind != "update" or operation.place not in self.wiring:
            return operation
        pool, lines = self.pool(operation.place), []
        fired = f"fired = spikes/{pool.spikes_at_peak}"
        if pool.tone:
            # Targets adapt to a tone that is silenced, which is therefore no lasting dip.
            fired += f" - {self._kept(operation.place)}*{pool.tone}"
        if pool.dead_zone:
            fired += f"\nfired -= clip(fired, -{pool.dead_zone}, {pool.dead_zone})"
        for statement in ast.parse(operation.code).body:
            sets_rate = _assignment(statement)[0] == "rate"
            lines.append(f"{fired}\nrate = fired" if sets_rate else ast.unparse(statement))
        return replace(operation, code="\n".join(dict.fromkeys(lines)))

    def _kept(self, population: str) -> str:
        return knobs(population)[0] if population in self.manipulated else "1"


def _by_pace(population: str, lines: list[str], inputs: set[str]) -> Iterator[Operation]:
    """Functions that no spike bears on are worked out once, as the window opens."""
    if not inputs:
        yield Operation("update", population, "\n".join(lines))
        return
    changing = inputs | {line.split()[0] for line in lines}
    held: dict[str, str] = {}

    class Holder(ast.NodeTransformer):
        def visit_Call(self, call: ast.Call) -> ast.AST:
            if changing.intersection(re.findall(r"\w+", text := ast.unparse(call))):
                return self.generic_visit(call)
            return ast.Name(held.setdefault(text, f"held{len(held)}"))

    each_tick = ast.unparse(Holder().visit(ast.parse("\n".join(lines))))
    if held:
        yield Operation("update", population, "\n".join(f"{x} = {y}" for y, x in held.items()))
    yield Fast("update", population, each_tick)


def _assignment(statement: ast.stmt) -> tuple[str, str]:
    """The name that a statement sets, and its new value."""
    if isinstance(statement, ast.AugAssign):
        value = ast.BinOp(statement.target, statement.op, statement.value)
        return ast.unparse(statement.target), ast.unparse(value)
    assert isinstance(statement, ast.Assign)
    return ast.unparse(statement.targets[0]), ast.unparse(statement.value)


def _read_by(statement: ast.stmt) -> set[str]:
    return set(re.findall(r"\w+", _assignment(statement)[1]))
