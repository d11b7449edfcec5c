"""The grammar of one statement, and the model objects that its productions make."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, v_args

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.engine.verbatim import VERBATIM_LINE
from lumpsplit.rules.functions import (
    SHARED_WORDS,
    TIME_FUNCTIONS,
    check_time_call,
    find_function,
    listed_words,
)
from lumpsplit.rules.literals import as_label, phrase_pattern
from lumpsplit.rules.spelling import NAME_PATTERN, unquote
from lumpsplit.rules.syntax import hints

HEADER_WORDS = ("label", "time", "group")

# A header is any two names, so that its words stay free for columns and targets.
_GRAMMAR = r"""
?statement: name name [NUMBER]                                          -> header
          | name NUMBER                                                 -> hole
          | name "=" value [_IF condition] [CERTAINTY number]           -> rule
          | name ":" sources _ARROW value [_IF condition]               -> amendment
sources: source ("," source)*
?source: label | UNCOVERED                                              -> uncovered
?value: label | NAME ["(" name ")"]                                     -> kept
label: TEXT | TRUE | FALSE | number

?condition: conjunction | conjunction (_OR conjunction)+                -> any_of
?conjunction: negation | negation (_AND negation)+                      -> all_of
?negation: test | NOT negation                                          -> opposite
?test: sum
     | sum COMPARISON sum                                               -> compare
     | sum [NOT] IN "(" items ")"                                       -> among
     | sum _IS [NOT] MISSING                                            -> is_missing
     | sum _HAS TEXT                                                    -> has
?sum: product | sum (PLUS | MINUS) product                              -> arithmetic
?product: factor | product TIMES_OR_OVER factor                         -> arithmetic
?factor: operand | number                                               -> constant
?operand: "(" condition ")"
        | MINUS operand                                                 -> negate
        | name                                                          -> column
        | NAME "(" items ")"                                            -> call
        | (TEXT | TRUE | FALSE)                                         -> constant
items: (condition ",")* condition?
number: (PLUS | MINUS)? NUMBER
?name: NAME | QUOTED_NAME | MISSING | CERTAINTY | UNCOVERED

_IF: "if"i
_OR: "or"i
_AND: "and"i
NOT: "not"i
IN: "in"i
_IS: "is"i
_HAS: "has"i
TRUE: "true"i
FALSE: "false"i
MISSING: "missing"i
CERTAINTY: "certainty"i
UNCOVERED: "uncovered"i

_ARROW.2: /[-\u2013]>|\u2192/
COMPARISON.2: /<>|[<>=!]=|[<>≤≥≠]/
PLUS: "+"
MINUS: /[-\u2212\u2013]/
TIMES_OR_OVER: /[*\/]/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?/
QUOTED_NAME: /`([^`\\\n]|\\.)*+`/
TEXT: /"([^"\\\n]|\\.)*+"/
    | /'([^'\\\n]|\\.)*+'/
    | /[\u201c\u201d\u201e]([^\u201c\u201d"\\\n]|\\.)*+[\u201c\u201d"]/
    | /[\u2018\u2019\u201a]([^\u2018\u2019'\\\n]|\\.)*+[\u2018\u2019']/

%ignore /[\s\ufeff\u200b]+/
%ignore /#[^\n]*/
"""
_NO_START = (
    'A rule starts `target = "value"`, a header with label, time, group, hole or fill, and a '
    "comment with #. A name with spaces goes in backticks."
)
_HOLE = "After `hole` comes a length of time, as in hole 300."
_SYNONYMS = {"≤": "<=", "≥": ">=", "≠": "!=", "<>": "!="}


@dataclass(frozen=True)
class Header:
    word: str
    name: str


@dataclass(frozen=True)
class Fill:
    column: str
    length: float | None


class Slip(Exception):
    """A mistake at an offset in the text."""

    def __init__(self, message: str, offset: int | None) -> None:
        super().__init__(message)
        self.offset = offset or 0


@contextmanager
def located(token: Token) -> Iterator[None]:
    """Blame the token for a mistake found inside the block."""
    try:
        yield
    except LumpsplitError as error:
        raise Slip(str(error), token.start_pos) from None


@cache
def parser() -> Lark:
    return Lark(
        f"{_GRAMMAR}NAME: /{NAME_PATTERN}/i",
        start=["statement", "condition"],
        parser="lalr",
        lexer="basic",
        transformer=_Builder(),
    )


@v_args(inline=True)
class _Builder(Transformer):
    """Called at each reduction, so no parse tree is built and nothing recurses."""

    def header(self, word: Token, name: Token, length: Token | None) -> Header | Fill:
        if word.lower() == "fill":
            return Fill(_name(name), None if length is None else float(self.number(length)))
        if f"{word} {name}".lower() == VERBATIM_LINE and length is None:
            return Header("compare", "verbatim")
        if word.lower() not in HEADER_WORDS or length is not None:
            raise Slip(_HOLE if word.lower() == "hole" else _NO_START, word.start_pos)
        return Header(word.lower(), _name(name))

    def hole(self, word: Token, length: Token) -> Header:
        if word.lower() != "hole":
            raise Slip(_NO_START, word.start_pos)
        return Header("hole", repr(float(self.number(length))))

    def kept(self, function: Token, name: Token | None) -> Token:
        if name is None:
            raise Slip(hints.for_bare_text(function), function.start_pos)
        if function.lower() != "previous":
            message = "A value is quoted text or a number, or previous(target) to keep a state."
            raise Slip(message, function.start_pos)
        return name

    def rule(
        self, target: Token, value: str, condition: Any, _: Token | None, certainty: Token | None
    ) -> model.Rule:
        if certainty is not None and not 0 <= float(certainty) <= 1:
            raise Slip("A certainty lies between 0 and 1.", certainty.start_pos)
        return model.Rule(_name(target), _given(value, target), condition, float(certainty or 1))

    def amendment(self, target: Token, sources: Any, value: str, condition: Any) -> model.Amendment:
        return model.Amendment(_name(target), sources, _given(value, target), condition)

    def sources(self, *sources: str | None) -> tuple[str | None, ...]:
        return sources

    def uncovered(self, _: Token) -> None:
        return None

    def label(self, token: Token) -> str:
        # Long codes would lose digits on their way through a float.
        is_whole = token.type == "NUMBER" and token.isdigit()
        label = str(token.lstrip("0") or "0") if is_whole else as_label(_value(token))
        if not label.strip():
            raise Slip("A label can't be blank. Give it a name.", token.start_pos)
        return label

    def any_of(self, *operands: model.Expression) -> model.Or:
        return model.Or(_flattened(operands, model.Or))

    def all_of(self, *operands: model.Expression) -> model.And:
        return model.And(_flattened(operands, model.And))

    def opposite(self, _: Token, operand: model.Expression) -> model.Not:
        return model.Not(operand)

    def compare(self, left: Any, symbol: Token, right: Any) -> model.Compare:
        operator: Any = _SYNONYMS.get(symbol, symbol.value)
        return model.Compare(operator, left, right)

    def among(self, operand: Any, negation: Token | None, word: Token, items: Any) -> model.In:
        if not all(isinstance(item, model.Constant) for item in items):
            raise Slip("The list after `in` holds numbers, dates or quoted text.", word.start_pos)
        return model.In(operand, tuple(item.value for item in items), negation is not None)

    def is_missing(self, operand: Any, negation: Token | None, _: Token) -> model.IsMissing:
        return model.IsMissing(operand, negation is not None)

    def has(self, operand: model.Expression, phrase: Token) -> model.Has:
        with located(phrase):
            phrase_pattern(unquote(phrase))
        return model.Has(operand, unquote(phrase))

    def arithmetic(self, left: Any, symbol: Token, right: Any) -> model.Arithmetic:
        return model.Arithmetic("-" if symbol.type == "MINUS" else symbol.value, left, right)

    def negate(self, _: Token, operand: model.Expression) -> model.Negate:
        return model.Negate(operand)

    def constant(self, token: Token) -> model.Constant:
        return model.Constant(_value(token))

    def column(self, name: Token) -> model.Column:
        return model.Column(_name(name))

    def call(self, name: Token, arguments: tuple[model.Expression, ...]) -> model.Expression:
        with located(name):
            if name.lower() == "date":
                return model.Constant(_date(arguments))
            if name.lower() == SHARED_WORDS:
                listed_words(arguments)
            elif name.lower() in TIME_FUNCTIONS:
                check_time_call(name.lower(), arguments)
            else:
                find_function(name.lower(), len(arguments))
        return model.Call(name.lower(), arguments)

    def items(self, *items: model.Expression) -> tuple[model.Expression, ...]:
        return items

    def number(self, *tokens: Token) -> Token:
        digits = tokens[-1]
        if math.isinf(float(digits)):
            raise Slip("This number is too large for a 64-bit float.", digits.start_pos)
        return digits.update(value=f"-{digits}") if tokens[0].type == "MINUS" else digits


def _name(token: Token) -> str:
    return unquote(token) if token.type == "QUOTED_NAME" else token.value


def _given(value: str, target: Token) -> str | model.Keep:
    """A label, or else the token is the name in `previous(name)`."""
    if not isinstance(value, Token):
        return value
    if _name(value).casefold() != _name(target).casefold():
        raise Slip(f"Only its own target can be kept: write previous({target}).", value.start_pos)
    return model.KEEP


def _value(token: Token) -> model.Value:
    if token.type == "TEXT":
        return unquote(token)
    if token.type != "NUMBER":
        return token.type == "TRUE"
    is_long = token.lstrip("-").isdigit() and abs(float(token)) >= 2**53 and len(token) < 38
    return model.LongNumber(int(token)) if is_long else float(token)


def _date(arguments: tuple[model.Expression, ...]) -> date:
    match arguments:
        case (model.Constant(str(text)),):
            with suppress(ValueError):
                return date.fromisoformat(text)
            with suppress(ValueError, OverflowError):
                moment = datetime.fromisoformat(text)
                if moment.tzinfo:
                    moment.astimezone(UTC)  # overflows at the very ends of the calendar
                return moment
    raise LumpsplitError('Write a date as date("2024-03-05") or date("2024-03-05 14:30").')


def _flattened(
    operands: tuple[model.Expression, ...], kind: type[model.And] | type[model.Or]
) -> tuple[model.Expression, ...]:
    groups = (operand.operands if isinstance(operand, kind) else (operand,) for operand in operands)
    return tuple(operand for group in groups for operand in group)
