"""Write expressions, rules and amendments as text that parses back to the same meaning."""

import math
import re
from datetime import date
from enum import IntEnum
from typing import Any, NamedTuple

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.spelling import LongNumber, Value, quote
from lumpsplit.rules.traversal import fold


class Precedence(IntEnum):
    """How tightly a piece of text holds together, loosest first."""

    OR = 0
    AND = 1
    NOT = 2
    TEST = 3
    SUM = 4
    PRODUCT = 5
    NUMBER = 6  # needs brackets after a minus, which would otherwise become its sign
    ATOM = 7


class Piece(NamedTuple):
    text: str
    precedence: Precedence

    def at(self, precedence: int) -> str:
        """In brackets, unless it holds together at least this tightly."""
        return self.text if self.precedence >= precedence else f"({self.text})"


class Printable:
    """A part of a rulebook, which prints itself given the text of its children."""

    @property
    def children(self) -> tuple[Any, ...]:
        return ()

    def printed(self, parts: list[Piece]) -> Piece:
        raise NotImplementedError

    def __str__(self) -> str:
        return show(self)


def show(node: Printable) -> str:
    """One line of the rule language, with no more brackets and backticks than it needs."""
    whole: Piece = fold(node, lambda each, parts: each.printed(parts))
    return whole.text


def show_comment(text: str) -> str:
    """Any text as comment lines, so that nothing in it can become a rule."""
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in text.splitlines())
    return "\n".join(f"# {line}".rstrip() for line in lines) or "#"


def show_value(value: Value) -> str:
    """A literal; numbers take the fewest digits that read back exactly."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, date):
        return f'date("{value}")'
    if isinstance(value, LongNumber):
        return str(value.whole)
    if not math.isfinite(value):
        raise LumpsplitError(f"A rule can't hold the number {value}. Test with `is missing`.")
    return re.sub(r"e\+?(-?)0*", r"e\1", repr(float(value) + 0.0).removesuffix(".0"))
