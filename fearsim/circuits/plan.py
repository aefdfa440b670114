"""Work out, from a Wiring, everything that one step does and the variables that it needs."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from textwrap import dedent
from typing import TYPE_CHECKING

from fearsim.circuits.wiring import Operation, Wiring, ends, identifier
from fearsim.errors import InputError, unknown

if TYPE_CHECKING:
    from fearsim.circuits.network import CircuitNetwork

SUBJECT = "subject"  # the one-cell population that holds parameters, signals and pooled values
_GIVEN_NAMES = frozenset({"dt", "inf", "pi", "unit"})
_ACTIVITY = ("rate_pre", "eligible_pre", "salient_pre")  # carried, beside what a projection sends

Variable = tuple[str, str]  # a place and a name


def knobs(place: str) -> tuple[str, str]:
    """A manipulation turns a place's output x into kept * x + added. These are the two names."""
    return f"{identifier(place)}_kept", f"{identifier(place)}_added"


class Plan:
    """The operations of one step, with transmission, manipulations and probes written in.

    `variables` gives each place's own names, and `shared` those that all read from the subject.
    """

    def __init__(
        self,
        wiring: Wiring,
        parameters: Collection[str],
        manipulated: Collection[str],
        probes: bool,
    ) -> None:
        self.wiring = wiring
        self.parameters = tuple(parameters)
        self.signals = (*wiring.signals, "probe", "condition", "treatment")
        self.manipulated = tuple(place for place in wiring.places if place in manipulated)
        self.operations = list(self._with_transmission())
        self._add_manipulations()
        self.pooled = [each.into for each in self.operations if each.kind == "pool"]
        self.variables: dict[str, set[str]] = {
            place: set(wiring.attributes(place)["initial"]) for place in wiring.places
        }
        self.variables[SUBJECT] = set()
        for operation in self.operations:
            for _, (place, name) in self._accesses(operation):
                self.variables[place].add(name)
        if probes:
            self._add_twins()
        self.shared = {*parameters, *wiring.signals, *self.pooled, *self.knobs, "save", "restore"}
        self._check_names()

    @property
    def knobs(self) -> list[str]:
        return [name for place in self.manipulated for name in knobs(place)]

    def builder(self) -> "type[CircuitNetwork]":
        """What makes this a Brian2 network. Asking for it imports Brian2."""
        from fearsim.circuits.network import CircuitNetwork

        return CircuitNetwork

    def _with_transmission(self) -> Iterator[Operation]:
        """Each projection's sum comes just before the first operation that reads it."""
        waiting = {
            (target, edge["into"]): Operation(
                "sum", f"{source}->{target}", edge["sends"], edge["into"]
            )
            for source, target, edge in self.wiring.edges(data=True)
        }
        for operation in self.wiring.operations:
            code = dedent(operation.code).strip()
            if operation.place in self.wiring:
                code = re.sub(r"\bdrive\b", f"({self._drive(operation.place)})", code)
            operation = replace(operation, code=code)
            for reads, _ in self._accesses(operation):
                yield from (waiting.pop(read) for read in reads if read in waiting)
            yield operation
        if waiting:
            unread = next(iter(waiting.values()))
            raise InputError(f"Nothing reads {unread.place}. Use `drive` or `{unread.into}` there.")

    def _drive(self, population: str) -> str:
        edges = [edge for *_, edge in self.wiring.in_edges(population, data=True) if edge["sign"]]
        terms = " ".join(f"{'+' if edge['sign'] > 0 else '-'} {edge['into']}" for edge in edges)
        return terms.removeprefix("+ ") or "0"

    def _add_manipulations(self) -> None:
        """A population's knobs act on its rate; a projection's, on the activity that it carries."""
        for place in self.manipulated:
            kept, added = knobs(place)
            for position, operation in reversed(list(enumerate(self.operations))):
                if operation.place != place:
                    continue
                if "->" in place:
                    sent = re.findall(r"\w+_pre\b", self.wiring.attributes(place)["sends"])
                    carried = "|".join([*_ACTIVITY, *sent])
                    code = re.sub(rf"\b({carried})\b", rf"({kept}*\1 + {added})", operation.code)
                    self.operations[position] = replace(operation, code=code)
                elif any(written == (place, "rate") for _, written in self._accesses(operation)):
                    code = f"{operation.code}\nrate = {kept}*rate + {added}"
                    self.operations[position] = replace(operation, code=code)
                    break

    def _add_twins(self) -> None:
        """Copy to a twin when a probe begins, and back when it ends, all that outlives a step."""
        written: set[Variable] = set()
        carried: set[Variable] = set()
        for operation in self.operations:
            for reads, target in self._accesses(operation):
                carried.update(set(reads) - written)
                written.add(target)
        states = defaultdict(list)
        for place, name in sorted(carried & written):
            states[place].append(name)
        copies = []
        for place, names in states.items():
            twins = [f"{name}_twin" for name in names]
            self.variables[place].update(twins)
            for gate, targets, sources in (("restore", names, twins), ("save", twins, names)):
                lines = map(replacement, targets, sources, [gate] * len(names))
                copies.append(Operation("update", place, "\n".join(lines)))
        self.operations[:0] = copies

    def _check_names(self) -> None:
        for operation in self.operations:
            for reads, _ in self._accesses(operation):
                for place, name in reads:
                    known = self.variables[place] | self.shared | _GIVEN_NAMES
                    if name not in known:
                        raise unknown("name", name, sorted(known), f"the code of {place}")

    def _accesses(self, operation: Operation) -> Iterator[tuple[list[Variable], Variable]]:
        """What each statement reads, and what it writes."""
        source, target = ends(operation.place)[0], ends(operation.place)[-1]
        pooled = {each.into for each in self.wiring.operations if each.kind == "pool"}

        def locate(name: str) -> Variable:
            for suffix, place in (("_pre", source), ("_post", target)):
                if name.endswith(suffix):
                    return place, name.removesuffix(suffix)
            return SUBJECT if name in pooled else operation.place, name

        try:
            statements = ast.parse(operation.code).body
        except SyntaxError as error:
            raise InputError(
                f"In the code of {operation.place}: {error.msg}: {error.text}"
            ) from None
        for statement in statements:
            match statement:
                case ast.Assign([ast.Name(name)], value):
                    yield [*map(locate, _names(value))], locate(name)
                case ast.AugAssign(ast.Name(name), _, value):
                    yield [*map(locate, [name, *_names(value)])], locate(name)
                case ast.Expr(value) if operation.into:
                    place = SUBJECT if operation.kind == "pool" else target
                    yield [*map(locate, _names(value))], (place, operation.into)
                case _:
                    text = ast.unparse(statement)
                    raise InputError(f"In the code of {operation.place}, {text!r} assigns nothing.")


def replacement(target: str, source: str, gate: str) -> str:
    """Code that copies exactly when `gate` is 1, and is skipped by the fast engine when it is 0."""
    return f"{target} *= 1 - {gate}\n{target} += {gate}*{source}"


def _names(expression: ast.expr) -> list[str]:
    nodes = list(ast.walk(expression))
    functions = [node.func for node in nodes if isinstance(node, ast.Call)]
    return [node.id for node in nodes if isinstance(node, ast.Name) and node not in functions]
