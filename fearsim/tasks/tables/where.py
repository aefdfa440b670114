"""Conditions that pick a table's rows: `cue == 3 and group in (placebo, "low dose")`."""

import operator
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from lark import Lark, Token, Tree, UnexpectedInput
from numpy.typing import NDArray

from fearsim.errors import InputError, unknown
from fearsim.tasks.limits import MOST_DESIGN_CHARACTERS, MOST_NESTING, at_most
from fearsim.tasks.notation import with_caret
from fearsim.tasks.tables.table import Table

GRAMMAR = r"""
?any: all (("or"i | "|") all)*
?all: test (("and"i | "&") test)*
?test: "not"i test -> negation
     | "(" any ")"
     | _word OPERATOR _word -> comparison
     | _word "in"i _words -> among
     | _word "not"i "in"i _words -> outside
_words: "(" _word ("," _word)* ")" | "[" _word ("," _word)* "]"
_word: WORD | QUOTED
OPERATOR: /[<>!=]=|[<>=]/
WORD: /[\w.+-]+/
QUOTED: /"[^"]*"|'[^']*'|`[^`]*`/
%ignore /\s+/
"""
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, start="any", parser="lalr")


def _text(word: Token) -> str:
    return word[1:-1] if word.type == "QUOTED" else str(word)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _equal(table: Table, heading: str, words: list[Token]) -> NDArray[np.bool_]:
    codes, names = table.levels(heading)
    known = [name.casefold() for name in names]
    texts = {text: _number(text) for text in map(_text, words)}
    for text, number in texts.items():
        if np.isnan(number) and text.casefold() not in known:
            raise unknown("value", text, names, f"column {heading!r} (--where)")
    named = np.isin(known, [text.casefold() for text in texts])[codes]
    return named | np.isin(table.numbers(heading, strict=False), list(texts.values()))


def matching(table: Table, condition: str, aliases: Mapping[str, str]) -> NDArray[np.bool_]:
    """Which rows meet the condition. A column goes by its own name or by one in `aliases`."""

    def evaluate(node: Any, depth: int) -> NDArray[np.bool_]:
        at_most(MOST_NESTING, depth, "levels of nesting in --where")
        if isinstance(node.children[0], Tree):
            parts = [evaluate(child, depth + 1) for child in node.children]
            if node.data == "negation":
                return ~parts[0]
            return (np.logical_or if node.data == "any" else np.logical_and).reduce(parts)
        name, *words = node.children
        name = _text(name)
        heading = table.heading(name) or table.require(aliases.get(name.lower(), name))
        sign = words.pop(0) if node.data == "comparison" else node.data
        if sign not in _ORDERINGS:
            return _equal(table, heading, words) ^ (sign in ("!=", "outside"))
        if np.isnan(number := _number(_text(words[0]))):
            raise InputError(f"In --where, {sign} needs a number, not {_text(words[0])!r}.")
        return _ORDERINGS[sign](table.numbers(heading), number)

    at_most(MOST_DESIGN_CHARACTERS, len(condition), "characters in --where")
    try:
        return evaluate(_parser().parse(condition), 0)
    except UnexpectedInput as error:
        at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
        caret = with_caret(condition, len(condition) if at_end else error.pos_in_stream or 0)
        raise InputError(
            f"Cannot read --where:\n{caret}\nCompare a column with a value, as in "
            "cue == 3 and group != placebo, or visit in (1, 2)."
        ) from None
