"""Find gates: values that, when zero, make a loop change nothing, so that the kernel can skip it.

Gated plasticity is idle on most ticks, and a silent cell's row of synapses adds nothing to a sum.
"""

import ast
from dataclasses import replace

from fearsim.engine.noise import is_random
from fearsim.engine.program import Affine, Code, Statement

# What an expression is known to equal: a number, the old value of a variable, or nothing known.
Known = float | str | None


def loop_gates(code: Code, term: str | None = None) -> list[str]:
    """The gates that have one value for all elements."""
    return [name for name in steady_names(code, across_rows=True) if is_gate(code, name, term)]


def hoist_row_terms(code: Code) -> tuple[tuple[Statement, ...], Code]:
    """Statements for the terms that change only from row to row, and the code that uses them."""
    everywhere, in_a_row = (set(steady_names(code, across)) for across in (True, False))
    repeatable = {name for name, f in code.functions.items() if not is_random(f)}
    hoisted: dict[str, str] = {}

    class Hoister(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            names = names_in(node)
            if names - repeatable <= in_a_row and not names - repeatable <= everywhere:
                return ast.Name(hoisted.setdefault(ast.unparse(node), f"_row{len(hoisted)}"))
            return self.generic_visit(node)

    each = tuple(
        replace(statement, operator="=", expression=ast.unparse(Hoister().visit(statement.result)))
        for statement in code.each
    )
    terms = tuple(Statement(name, "=", expression) for expression, name in hoisted.items())
    return terms, replace(code, each=each)


def is_gate(code: Code, gate: str, term: str | None = None) -> bool:
    """Whether, with `gate` at zero, the code changes no variable and leaves `term` at zero."""
    known: dict[str, Known] = {gate: 0.0}
    targets = [statement.target for statement in code.once]
    # The gate is tested after the statements that run once, so it tells only of its last value.
    if gate not in targets and len(set(targets)) == len(targets):
        _trace(code.once, known)
        known = {name: value for name, value in known.items() if isinstance(value, float)}
    _trace(code.each, known)
    unchanged = all(known[s.target] == s.target for s in code.each if s.target in code.operands)
    return unchanged and (term is None or known.get(term) == 0)


def steady_names(code: Code, across_rows: bool) -> list[str]:
    """The names that keep one value along a row, or across all rows too."""
    assigned = {statement.target for statement in code.each}
    written = {operand.array for operand in code.outputs(code.each)}
    names = [statement.target for statement in code.once] + [
        name
        for name, operand in code.operands.items()
        if isinstance(operand.index, Affine)
        and operand.index.per_column == 0
        and not (across_rows and operand.index.per_row)
        and operand.array not in written
    ]
    return [name for name in names if name not in assigned]


def names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _trace(statements: tuple[Statement, ...], known: dict[str, Known]) -> None:
    for statement in statements:
        result = _simplify(statement.result, known)
        rounded = statement.kind in ("int", "bool") and result != statement.target
        known[statement.target] = None if rounded else result


def _simplify(node: ast.expr, known: dict[str, Known]) -> Known:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(id=name):
            return known.get(name, name)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            value = _simplify(operand, known)
            return -value if isinstance(value, float) else None
        case ast.IfExp(body=body, orelse=otherwise):
            value = _simplify(body, known)
            return value if value == _simplify(otherwise, known) else None
        case ast.Compare(ast.Call(ast.Name("rand"), []), [ast.Lt()], [chance]):
            return 0.0 if _simplify(chance, known) == 0 else None
        case ast.BinOp():
            match _simplify(node.left, known), node.op, _simplify(node.right, known):
                case (0, ast.Mult() | ast.Div(), _) | (_, ast.Mult(), 0):
                    return 0.0
                case (0, ast.Add(), same) | (1, ast.Mult(), same):
                    return same
                case (same, ast.Add() | ast.Sub(), 0) | (same, ast.Mult() | ast.Div(), 1):
                    return same
    return None
