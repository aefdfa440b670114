"""Turn Brian2's variables into numbered arrays, and its abstract code into Code."""

import inspect
from collections.abc import Collection, Mapping
from typing import Any

import brian2
import numpy as np
from brian2.codegen.translation import make_statements
from brian2.core.namespace import DEFAULT_UNITS
from brian2.core.variables import ArrayVariable, Constant
from brian2.input.timedarray import _find_K
from brian2.utils.stringtools import get_identifiers, word_substitute
from numpy.typing import ArrayLike, NDArray

from fearsim.engine.binomial import binomial_table
from fearsim.engine.patterns import Positions, count_rows, find_levels, fit_affine
from fearsim.engine.program import (
    Affine,
    Binomial,
    Code,
    Function,
    Gather,
    Grid,
    Kind,
    Listed,
    Operand,
    Slot,
    Statement,
    Table,
    UnsupportedError,
)
from fearsim.errors import InputError

_KINDS: dict[str, Kind] = {"b": "bool", "i": "int", "u": "int", "f": "float"}
_BUILT_IN = {id(function): name for name, function in brian2.DEFAULT_FUNCTIONS.items()}

# The index variables that lead from an element to a position, each indexed by the one before.
Path = tuple[Any, ...]


class Translator:
    """Code on the Synapses named in `rewired` assumes nothing about their wiring."""

    def __init__(self, rewired: Collection[str]) -> None:
        self.arrays: list[NDArray[Any]] = []
        self.names: dict[str, Slot] = {}
        self.sizes: dict[Slot, int] = {}
        self.slots: dict[Any, Slot] = {}  # by Brian2 variable or function
        self.gathers: list[Gather] = []
        self.index_variables: dict[Any, str] = {}  # each with an object that uses it
        self.rewired = rewired

    def add(self, values: ArrayLike, name: str | None = None, fixed: bool = False) -> Slot:
        """A `fixed` array, like a single number, keeps its length in every run."""
        slot = len(self.arrays)
        self.arrays.append(np.atleast_1d(values))
        if name:
            self.names[name] = slot
        if fixed or np.ndim(values) == 0:
            self.sizes[slot] = len(self.arrays[slot])
        return slot

    def slot(self, variable: Any, owner: str | None = None) -> Slot:
        if variable not in self.slots:
            name = f"{owner or variable.owner.name}.{variable.name}"
            self.slots[variable] = self.add(variable.get_value(), name, fixed=not variable.dynamic)
        return self.slots[variable]

    def gather(self, *chain: Slot) -> Slot:
        if len(chain) == 1:
            return chain[0]
        self.gathers.append(Gather(self.add(self.arrays[chain[-1]][:0]), chain))
        return self.gathers[-1].target

    def code(
        self,
        runner: Any,
        elements: Positions | None = None,
        extra: Mapping[str, tuple[Any, Path]] | None = None,
        order: Slot | None = None,
        rows: int | None = None,
    ) -> tuple[Grid, Code]:
        """The runner's statements, for these values of Brian2's `_idx`, or for all of its group.

        `extra` names further variables, each with its path. A pathway's synapses are taken in the
        `order` that an array will hold, or else as so many equal `rows`.
        """
        variables, index_names = runner.codeobj.variables, runner.codeobj.variable_indices
        float_type = brian2.prefs.core.default_float_dtype
        once, each = make_statements(runner.abstract_code, variables, float_type, blockname=None)
        conditions = _write_conditions(runner, {statement.var for statement in each})
        used = {name for s in once + each for name in {s.var, *get_identifiers(s.expr)}}

        operands: dict[str, Operand] = {}
        functions: dict[str, Function] = {}
        renamed: dict[str, str] = {}
        indexed = dict(extra or {})
        for name in sorted(used.union(conditions.values()) & set(variables)):
            variable, index = variables[name], index_names[name]
            if isinstance(variable, brian2.BinomialFunction):
                # Brian2 numbers these names after the objects that happen to be alive.
                renamed[name] = f"_binomial{len(renamed)}"
                functions[renamed[name]] = self._binomial(variable)
            elif isinstance(variable, brian2.Function):
                functions[name] = self._function(name, variable, runner)
            elif isinstance(variable, Constant) and _is_base_unit(name, variable):
                renamed[name] = "1.0"
            elif isinstance(variable, Constant):
                operands[name] = Operand(self.add(np.asarray(variable.value)))
            elif isinstance(variable, ArrayVariable) and (variable.scalar or index == "0"):
                operands[name] = Operand(self.slot(variable))
            elif isinstance(variable, ArrayVariable):
                indexed[name] = variable, self._path(runner, index)

        if elements is None:
            elements = np.arange(len(runner.group), dtype=np.int32)
        positions = {path: _follow(path, elements) for _, path in indexed.values()}
        for name, (variable, path) in indexed.items():
            reached = positions[path]
            if reached.size and not 0 <= reached.min() <= reached.max() < variable.size:
                raise InputError(f"The index of {name!r} in {runner.name!r} is out of range.")
        if order is not None:
            grid, indices = Grid(), {path: self._gathered(path, order) for path in positions}
        elif runner.group.name in self.rewired:
            grid = Grid(count=self.slot(runner.group.variables["N"]))
            indices = {path: self._gathered(path) for path in positions}
        else:
            grid, indices = self._lay_out(runner, len(elements), positions, rows)
        for name, (variable, path) in indexed.items():
            operands[name] = Operand(self.slot(variable), indices[path])

        def translate(statement: Any) -> Statement:
            target, operator = statement.var, statement.op.lstrip(":")
            expression = word_substitute(str(statement.expr).strip(), renamed)
            if target in conditions:
                written = f"{target} {operator[:-1]} " if operator != "=" else ""
                expression = f"{written}({expression}) if {conditions[target]} else {target}"
                operator = "="
            typed = statement.subexpression or target in operands
            kind = _KINDS[np.dtype(statement.dtype).kind] if typed else None
            return Statement(target, operator, expression, kind)

        statements = (tuple(map(translate, block)) for block in (once, each))
        return grid, Code(next(statements), next(statements), operands, functions)

    def _path(self, runner: Any, index: str) -> Path:
        if index in ("_idx", "0"):
            return ()
        variable = runner.codeobj.variables[index]
        if not isinstance(variable, ArrayVariable):
            raise UnsupportedError(f"the computed index {index!r}", runner.name)
        self.index_variables[variable] = runner.name
        outer = "0" if variable.scalar else runner.codeobj.variable_indices[index]
        return (None, variable) if outer == "0" else (*self._path(runner, outer), variable)

    def _gathered(self, path: Path, *order: Slot) -> Affine | Listed:
        if path and path[0] is None:
            return Affine(int(_follow(path, np.zeros(1, int))[0]))
        chain = (*order, *map(self.slot, path))
        return Listed(self.gather(*chain)) if chain else Affine(per_column=1)

    def _lay_out(
        self, runner: Any, count: int, positions: Mapping[Path, Positions], rows: int | None
    ) -> tuple[Grid, dict[Path, Affine | Listed]]:
        synaptic, sparse = isinstance(runner.group, brian2.Synapses), False
        if synaptic and rows is None:
            rows = count_rows(positions.values())
            ends = (runner.group.variables[f"_synaptic_{end}"] for end in ("pre", "post"))
            sparse = rows == 1 and not all(fit_affine(end.get_value(), 1) for end in ends)
        rows = rows or 1

        # Random wiring differs with the seed, in length and in pattern. The kernel must not.
        def listed(values: Positions) -> Listed:
            slot = self.add(values.astype(np.int32))
            levels = None if synaptic else find_levels(values)
            return Listed(slot, None if levels is None else self.add(levels, fixed=True))

        indices = {path: fit_affine(each, rows) or listed(each) for path, each in positions.items()}
        grid = Grid(count=self.add(np.int64(count))) if sparse else Grid(rows, count // rows)
        return grid, indices

    def _function(self, name: str, function: Any, runner: Any) -> Function:
        if id(function) in _BUILT_IN:
            return _BUILT_IN[id(function)]
        if type(function) is not brian2.TimedArray:
            raise UnsupportedError(f"the function {name!r}", runner.name)
        if function not in self.slots:
            self.slots[function] = self.add(function.values.ravel(), function.name)
            self.add(np.array([*function.values.shape, 1][:2], np.int64), fixed=True)
        values = self.slots[function]
        quanta = _find_K(runner.codeobj.owner.clock.dt_, function.dt)
        return Table(values, values + 1, self.add([function.dt / quanta, 1 / quanta], fixed=True))

    def _binomial(self, function: Any) -> Binomial:
        sample = function.implementations["numpy"].get_code(None)
        law = {key: float(x) for key, x in inspect.getclosurevars(sample).nonlocals.items()}
        normal = "loc" in law
        if function not in self.slots:
            values = [law["loc"], law["scale"]] if normal else binomial_table(law["n"], law["p"])
            self.slots[function] = self.add(values, function.name)
        return Binomial(self.slots[function], normal)


def _is_base_unit(name: str, constant: Any) -> bool:
    """Such as `second` and `volt`, by which the kernel need not multiply."""
    return name in DEFAULT_UNITS and float(DEFAULT_UNITS[name]) == constant.value == 1


def _follow(path: Path, elements: Positions) -> Positions:
    """A path that starts with None leads every element to the same place."""
    for variable in path:
        elements = np.zeros_like(elements) if variable is None else variable.get_value()[elements]
    return elements


def _write_conditions(runner: Any, targets: Collection[str]) -> dict[str, str]:
    """For each target that is held still in refractoriness, the name of what frees it."""
    variables, overridden = runner.codeobj.variables, runner.override_conditional_write or ()
    held = {name: getattr(variables.get(name), "conditional_write", None) for name in targets}
    return {
        name: by.name for name, by in held.items() if by is not None and by.name not in overridden
    }
