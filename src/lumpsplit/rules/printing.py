"""Write expressions, rules and amendments as text that parses back to the same meaning."""

import math
import re
from datetime import date
from enum import IntEnum
from typing import NamedTuple

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.spelling import quote, spell_name
from lumpsplit.rules.tree import fold


class _Binding(IntEnum):
    """How tightly a piece of text holds together, loosest first."""

    OR = 0
    AND = 1
    NOT = 2
    TEST = 3
    SUM = 4
    PRODUCT = 5
    NUMBER = 6  # needs brackets after a minus, which would otherwise become its sign
    ATOM = 7


class _Piece(NamedTuple):
    text: str
    binding: _Binding

    def at(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def show(node: model.Expression | model.Rule | model.Amendment) -> str:
    """One line of the rule language, with no more brackets and backticks than it needs."""
    match node:
        case model.Rule(target, value, condition, certainty):
            doubt = "" if certainty == 1 else f" certainty {show_value(certainty)}"
            return f"{spell_name(target)} = {_given(value, target)}{_if(condition)}{doubt}"
        case model.Amendment(target, sources, value, condition):
            listed = ", ".join("uncovered" if old is None else quote(old) for old in sources)
            return f"{spell_name(target)}: {listed} -> {_given(value, target)}{_if(condition)}"
        case _:
            return fold(node, _piece).text


def show_comment(text: str) -> str:
    """Any text as comment lines, so that nothing in it can become a rule."""
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in text.splitlines())
    return "\n".join(f"# {line}".rstrip() for line in lines) or "#"


def show_value(value: model.Value) -> str:
    """A literal; numbers take the fewest digits that read back exactly."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, date):
        return f'date("{value}")'
    if isinstance(value, model.LongNumber):
        return str(value.whole)
    if not math.isfinite(value):
        raise LumpsplitError(f"A rule can't hold the number {value}. Test with `is missing`.")
    return re.sub(r"e\+?(-?)0*", r"e\1", repr(float(value) + 0.0).removesuffix(".0"))


def _given(value: str | model.Keep, target: str) -> str:
    return quote(value) if isinstance(value, str) else f"previous({spell_name(target)})"


def _if(condition: model.Expression | None) -> str:
    return "" if condition is None else f" if {show(condition)}"


def _piece(node: model.Expression, parts: list[_Piece]) -> _Piece:
    match node:
        case model.Column(name):
            return _Piece(spell_name(name), _Binding.ATOM)
        case model.Constant(value):
            is_number = not isinstance(value, bool | str | date)
            return _Piece(show_value(value), _Binding.NUMBER if is_number else _Binding.ATOM)
        case model.Call(function):
            return _Piece(f"{function}({', '.join(part.text for part in parts)})", _Binding.ATOM)
        case model.Negate():
            return _Piece(f"-{parts[0].at(_Binding.ATOM)}", _Binding.ATOM)
        case model.Arithmetic(operator):
            # The right side keeps its brackets: floating-point sums depend on their order.
            binding = _Binding.SUM if operator in "+-" else _Binding.PRODUCT
            return _Piece(f"{parts[0].at(binding)} {operator} {parts[1].at(binding + 1)}", binding)
        case model.Compare(operator):
            return _test(parts[0], f"{operator} {parts[1].at(_Binding.SUM)}")
        case model.In(_, values, negated):
            listed = ", ".join(map(show_value, values))
            return _test(parts[0], f"{'not in' if negated else 'in'} ({listed})")
        case model.IsMissing(_, negated):
            return _test(parts[0], "is not missing" if negated else "is missing")
        case model.Has(_, words):
            return _test(parts[0], f"has {quote(words)}")
        case model.Not():
            return _Piece(f"not {parts[0].at(_Binding.NOT)}", _Binding.NOT)
        case model.And():
            return _joined(parts, " and ", _Binding.AND) if parts else _Piece("true", _Binding.ATOM)
        case model.Or():
            return _joined(parts, " or ", _Binding.OR) if parts else _Piece("false", _Binding.ATOM)


def _test(subject: _Piece, predicate: str) -> _Piece:
    return _Piece(f"{subject.at(_Binding.SUM)} {predicate}", _Binding.TEST)


def _joined(parts: list[_Piece], word: str, binding: _Binding) -> _Piece:
    if len(parts) == 1:
        return parts[0]
    return _Piece(word.join(part.at(binding) for part in parts), binding)
