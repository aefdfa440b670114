"""Fold an integrator's stages into fewer operations, with coefficients that all cells share.

Under RK4, a synaptic conductance passes through four stages that only scale and add it. Written
as a weighted sum of the old values, each stage takes a product or two. A membrane's equation is
linear in its potential, so each of its stages becomes a + b*(v + k/2).
"""

import ast
from dataclasses import replace
from functools import lru_cache
from typing import Any

import sympy

from fearsim.engine.idle import names_in, steady_names
from fearsim.engine.program import Code, Statement

Polynomial = Any  # SymPy's
Statements = tuple[Statement, ...]
_MOST_VARIABLES = 8  # in one polynomial


def fold(code: Code) -> Code:
    steady = frozenset(steady_names(code, across_rows=True))
    shared, each = _fold(_without_idle_guards(code), steady)
    return replace(code, once=code.once + shared, each=each)


@lru_cache(maxsize=64)
def _fold(statements: Statements, steady: frozenset[str]) -> tuple[Statements, Statements]:
    folder, each = _Folder(steady), []
    for statement in statements:
        folded = ast.unparse(folder.visit(statement.result))
        each.append(replace(statement, operator="=", expression=folded))
        folder.remember(statement)
    shared = (Statement(name, "=", value) for value, name in folder.coefficients.items())
    return tuple(shared), tuple(each)


class _Folder(ast.NodeTransformer):
    def __init__(self, steady: frozenset[str]) -> None:
        self.coefficients: dict[str, str] = {}  # each expression, to its name
        self._steady = set(steady)
        self._forms: dict[str, Polynomial] = {}  # of the temporaries that are weighted sums
        self._assigned: list[str] = []

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.BinOp) and (polynomial := self._polynomial(node)) is not None:
            folded = ast.parse(self._text(polynomial), mode="eval").body
            if self._operations(folded) < self._operations(node):
                return folded
        return self.generic_visit(node)

    def remember(self, statement: Statement) -> None:
        target, form = sympy.Symbol(statement.target), self._polynomial(statement.result)
        self._forms = {
            n: f for n, f in self._forms.items() if n != target.name and not f.has(target)
        }
        self._assigned.append(target.name)
        # Only the integrator's own temporaries have no kind.
        if form is None or statement.kind or form.has(target):
            return
        slopes = {variable: form.coeff(variable) for variable in self._variables(form)}
        if not any(map(self._variables, slopes.values())):
            constant = form.subs(dict.fromkeys(slopes, 0))
            terms = (self._named(slope) * variable for variable, slope in slopes.items())
            self._forms[target.name] = sum(terms, self._named(constant))

    def _polynomial(self, node: ast.expr) -> Polynomial | None:
        """The expression, if it is a sum of products of one or two different variables."""
        match node:
            case ast.Name(name):
                return self._forms.get(name, sympy.Symbol(name))
            case ast.Constant(float() | int() as number):
                return sympy.Rational(float(number))
            case ast.UnaryOp(ast.USub(), operand):
                return self._polynomial(ast.BinOp(ast.Constant(-1), ast.Mult(), operand))
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() as operator, right):
                a, b = self._polynomial(left), self._polynomial(right)
                if a is None or b is None:
                    return None
                if isinstance(operator, ast.Mult):
                    apart = set(self._variables(a)).isdisjoint(self._variables(b))
                    whole = sympy.expand(a * b) if apart else None
                else:
                    whole = a + b if isinstance(operator, ast.Add) else a - b
                return whole if whole is not None and self._is_small(whole) else None
        return None

    def _is_small(self, polynomial: Polynomial) -> bool:
        degrees = (len(self._variables(term)) for term in sympy.Add.make_args(polynomial))
        return max(degrees) <= 2 and len(self._variables(polynomial)) <= _MOST_VARIABLES

    def _text(self, polynomial: Polynomial) -> str:
        """As rest + slope*(x + 0.5*y), with the variable that is known last used last."""
        if not (variables := self._variables(polynomial)):
            return self._coefficient(polynomial)
        slopes = {variable: polynomial.coeff(variable) for variable in variables}
        lead = max(variables, key=lambda x: (self._age(x), len(self._variables(slopes[x]))))
        ratios = {x: sympy.cancel(slope / slopes[lead]) for x, slope in slopes.items()}
        ratios = {x: ratio for x, ratio in ratios.items() if ratio.is_Number}
        scale = max(ratios.values(), key=abs)
        slope, ratios = slopes[lead] * scale, {x: ratio / scale for x, ratio in ratios.items()}
        rest = sympy.expand(polynomial - slope * sum(x * ratio for x, ratio in ratios.items()))
        group = " + ".join(_product(self._coefficient(by), x.name) for x, by in ratios.items())
        term = _product(self._text(sympy.expand(slope)), group)
        return term if rest == 0 else f"{self._text(rest)} + {term}"

    def _variables(self, polynomial: Polynomial) -> list[Any]:
        return sorted((x for x in polynomial.free_symbols if x.name not in self._steady), key=str)

    def _age(self, variable: Any) -> int:
        return self._assigned.index(variable.name) if variable.name in self._assigned else -1

    def _named(self, coefficient: Polynomial) -> Polynomial:
        """A single symbol for it, so that coefficients do not grow from stage to stage."""
        return (
            coefficient if coefficient.is_Number else sympy.Symbol(self._coefficient(coefficient))
        )

    def _coefficient(self, value: Polynomial) -> str:
        if value.is_Atom:
            return repr(float(value)) if value.is_Number else value.name
        text = str(sympy.nfloat(value, 17))
        self._steady.add(self.coefficients.setdefault(text, f"_linear{len(self.coefficients)}"))
        return self.coefficients[text]

    def _operations(self, node: ast.AST) -> int:
        """Those that each cell must do."""
        return sum(
            isinstance(x, ast.BinOp) and not names_in(x) <= self._steady for x in ast.walk(node)
        )


def _without_idle_guards(code: Code) -> Statements:
    """Brian2 multiplies by int(not_refractory) in stages whose result is then not even written."""
    needed: dict[str, set[str]] = {}  # the flags under which each name is read; "" is always
    each = []
    for statement in reversed(code.each):
        flags = {""} if statement.target in code.operands else needed.get(statement.target, {""})
        if len(flags) == 1 and "" not in flags:
            unguarded = statement.expression.replace(f"int({next(iter(flags))})", "1")
            statement = replace(statement, expression=unguarded)
        match statement.result:
            case ast.IfExp(ast.Name(flag), body, ast.Name(old)) if old == statement.target:
                reads, flags = names_in(body), {flag}
                needed.setdefault(flag, set()).add("")
            case result:
                reads = names_in(result)
        for name in reads:
            needed.setdefault(name, set()).update(flags)
        each.append(statement)
    return tuple(each[::-1])


def _product(factor: str, other: str) -> str:
    return other if factor == "1.0" else f"({factor})*({other})"
