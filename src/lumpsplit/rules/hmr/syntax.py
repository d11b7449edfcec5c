"""Parse HMR into plain statements. Actions, callbacks and links are read past, and never run."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.hmr.notation import MAX_STATEMENTS, ORDERINGS
from lumpsplit.rules.syntax.parsing import MAX_CHARACTERS, MAX_TOKENS

_GRAMMAR = r"""
?start: (XTYPE | XATTR) "[" _some{field} "]" "."                        -> declaration
      | "xschm" name ["/" name] ":" names "==>" names "."               -> schema
      | "xrule" name "/" NUMBER ":" tests "==>" decisions _unread "." ["#" number] -> rule
field: NAME ":" value                                                   -> several
names: "[" _some{name} "]"                                              -> several
tests: "[" _some{test} "]"                                              -> several
test: name NAME value
decisions: "[" _some{decision} "]"                                      -> several
decision: name "set" value                                              -> several
_unread: actions? links?
actions: "**>" names                                                    -> several
links: ":" (item | "[" _some{item} "]")                                 -> several
?value: atom | "[" _some{item} "]"                                      -> several
?item: atom | atom "to" atom                                            -> span
     | name "/" number                                                  -> ranked
?atom: name | number
name: NAME | QUOTED
number: NUMBER
_some{each}: each ("," each)*

XTYPE: "xtype"
XATTR: "xattr"
NAME: /[a-z][A-Za-z0-9_]*/
QUOTED: /'[^']*'/
NUMBER: /(-\s*)?[0-9]+(\.[0-9]+)?/
%ignore /\s+/
%ignore /%[^\n]*/
%ignore /\/\*.*?\*\//s
"""

_COMMENT = r"%[^\n]*+|/\*.*?\*/"
_BLANK = rf"\s++|{_COMMENT}"
_ANNOTATION = r"""@[\w.]++(?:\s*+\((?:'[^']*+'|"[^"]*+"|[^'"()]++)*+\))?"""
_LEAD = re.compile(rf"(?:{_BLANK}|{_ANNOTATION})*+", re.DOTALL)
# Ends at its full stop or certainty, or else where a quote or a comment is left open.
_STATEMENT = re.compile(
    rf"(?:[^.'%/]++|'[^']*+'|{_COMMENT}|/(?!\*)|(?<=[0-9])\.(?=[0-9]))*+"
    rf"(\.(?:(?:{_BLANK})*+#(?:{_BLANK}|-)*+[0-9]*+(?:\.[0-9]++)?)?)?",
    re.DOTALL,
)
_WORD_OR_SIGN = re.compile(rf"'[^']*+'|{_COMMENT}|-?[\w.]++|\S", re.DOTALL)
_SKIPPED = (":-", "xstat", "xtraj", "xtpgr", "xatgr", "xcall", "xactn", "xhalv")
_SET_OPERATORS = ("sim", "notsim", "subset", "supset")

Atom = str | float


@dataclass(frozen=True)
class ValueRange:
    low: Atom
    high: Atom


@dataclass(frozen=True)
class Ranked:
    symbol: str
    rank: float


Given = Atom | tuple[Atom | ValueRange | Ranked, ...]


@dataclass(frozen=True)
class Declaration:
    word: str
    fields: dict[str, Given]


@dataclass(frozen=True)
class Schema:
    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


@dataclass(frozen=True)
class HmrRule:
    table: str
    number: str
    tests: tuple[tuple[str, str, Given], ...]  # attribute, operator, value
    decisions: tuple[tuple[str, Given], ...]
    certainty: float


Statement = Declaration | Schema | HmrRule


class Refusal(Exception):
    """Something at a line of the model that can't be read or carried over."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


@contextmanager
def at_line(line: int) -> Iterator[None]:
    try:
        yield
    except LumpsplitError as error:
        raise Refusal(str(error), line) from None


def parse(text: str) -> list[tuple[int, Statement]]:
    """Each statement that bears on the labels, with the line on which it starts."""
    if len(text) > MAX_CHARACTERS:
        raise Refusal(_past(f"{MAX_CHARACTERS:,} characters"), 1)
    # Divided first, so that a model past a limit is refused before the slower parsing.
    pieces = list(_pieces(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))))
    return [(line, _statement(piece, line)) for line, piece in pieces]


def _past(limit: str) -> str:
    return f"This is longer than the limit of {limit}. Check that it is HMR, or divide it."


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    line, start, end = 1, 0, 0
    for number in range(MAX_STATEMENTS + 1):
        previous, start = start, _match(_LEAD, text, end).end()
        line += text.count("\n", previous, start)
        if start == len(text):
            return
        if number == MAX_STATEMENTS:
            raise Refusal(_past(f"{MAX_STATEMENTS:,} statements"), line)
        found = _match(_STATEMENT, text, start)
        piece, end = found[0], found.end()
        if found[1] is None:
            what = {"'": "quote", "/": "comment"}.get(text[end : end + 1])
            if what is None:
                raise Refusal("This statement never ends. End it with a full stop.", line)
            raise Refusal(f"A {what} is never closed. Close it.", line + piece.count("\n"))
        if len(piece) > MAX_TOKENS < _WORD_OR_SIGN.subn("", piece, MAX_TOKENS + 1)[1]:
            raise Refusal(_past(f"{MAX_TOKENS:,} words and signs"), line)
        if not piece.startswith(_SKIPPED):
            yield line, piece


def _match(pattern: re.Pattern[str], text: str, start: int) -> re.Match[str]:
    found = pattern.match(text, start)
    assert found is not None  # both patterns match the empty text
    return found


def _statement(piece: str, line: int) -> Any:
    try:
        return _parser().parse(piece)
    except Refusal as refusal:
        raise Refusal(str(refusal), line + refusal.line - 1) from None
    except UnexpectedInput as error:
        found = (
            str(error.token)
            if isinstance(error, UnexpectedToken)
            else piece[error.pos_in_stream or 0]
        )
        raise Refusal(_hint(piece, found), line + max(error.line, 1) - 1) from None


def _hint(piece: str, found: str) -> str:
    if not piece.startswith(("xtype", "xattr", "xschm", "xrule")):
        return "This is no HMR statement. One starts with xtype, xattr, xschm or xrule."
    if piece.startswith("xrule") and found[:1] in tuple("(+-*/{"):
        return (
            "Arithmetic, functions and tests of history can't be carried over. "
            "Compute the value in a column, and compare that with a constant."
        )
    if not found:
        return "The statement ends too soon. Complete it."
    return (
        f"{found[:40]!r} is out of place. Check the brackets, commas and full stops before it; "
        "a name that doesn't start with a small letter goes in single quotes."
    )


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Builder())


@v_args(inline=True)
class _Builder(Transformer):
    """A refusal from here counts lines from the start of its statement."""

    span, ranked = staticmethod(ValueRange), staticmethod(Ranked)

    def declaration(self, word: Token, *fields: tuple[str, Given]) -> Declaration:
        return Declaration(word.value, dict(fields))

    def schema(self, name: str, _: str | None, inputs: Any, outputs: Any) -> Schema:
        return Schema(name, inputs, outputs)

    def rule(self, table: str, number: Token, tests: Any, decisions: Any, *rest: Any) -> HmrRule:
        return HmrRule(table, number.value, tests, decisions, 1.0 if rest[-1] is None else rest[-1])

    def test(self, attribute: str, word: Token, value: Given) -> tuple[str, str, Given]:
        if word in _SET_OPERATORS:
            raise Refusal(
                f"`{word}` is a set operator, and a cell holds one value. "
                "Give each member of the set an attribute of its own.",
                word.line or 1,
            )
        if word not in ("eq", "in", "notin", *ORDERINGS):
            raise Refusal(
                f"`{word[:40]}` is no operator that the engine runs. "
                "Use eq, lt, lte, gt, gte, in or notin, and `notin [value]` for unequal.",
                word.line or 1,
            )
        return attribute, word.value, value

    def several(self, *items: Any) -> tuple[Any, ...]:
        return items

    def name(self, token: Token) -> str:
        return token.value.strip("'")

    def number(self, token: Token) -> float:
        if math.isinf(number := float("".join(token.split()))):
            raise Refusal("This number is too large for a 64-bit float.", token.line or 1)
        return number
