"""Read rules from text, and point at where it goes wrong."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Generic, TypeVar

from lark import Token, UnexpectedCharacters, UnexpectedToken

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.syntax import hints
from lumpsplit.rules.syntax.grammar import Fill, Header, Slip, located, parser
from lumpsplit.rules.tree import check_depth

MAX_CHARACTERS = 5_000_000
MAX_LINES = 50_000
MAX_TOKENS = 25_000  # in one statement

Statement = TypeVar("Statement", bound=model.Rule | model.Amendment)

_EXCERPT_REACH = 70
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Line(Generic[Statement]):
    """A statement, the line on which it starts, and its words as written, singly spaced."""

    number: int
    text: str
    statement: Statement


@dataclass(frozen=True)
class Document:
    headers: dict[str, str]
    lines: tuple[Line, ...]
    fills: dict[str, float | None]  # how old a column's last known value may be, if that is limited
    verbatim_above: int = 0  # the number of the line `compare verbatim`


def parse_condition(text: str) -> model.Expression:
    """The expression that `text` spells."""
    with _reading(text, None) as source:
        tokens = [token for statement in _statements(source) for token in statement]
        if not tokens:
            raise Slip("The condition is empty. Write one, such as speed > 5.", 0)
        condition = _parse(tokens, "condition")
        with located(tokens[0]):
            check_depth(condition)
        return condition


def parse_document(text: str, file: str | None = None) -> Document:
    """The headers and statements of a rulebook; `file` names it in messages."""
    headers: dict[str, str] = {}
    lines, verbatim_above = [], 0
    fills: dict[str, float | None] = {}
    with _reading(text, file) as source:
        for tokens in _statements(source):
            statement = _parse(tokens, "statement")
            if isinstance(statement, Fill):
                if fills.setdefault(statement.column, statement.length) != statement.length:
                    raise Slip("This column is already filled. Keep one line.", tokens[0].start_pos)
            elif not isinstance(statement, Header):
                if statement.condition is not None:
                    with located(tokens[0]):
                        check_depth(statement.condition)
                lines.append(Line(tokens[0].line or 0, _spaced(tokens), statement))
            elif headers.setdefault(statement.word, statement.name) != statement.name:
                message = f"There is already a `{statement.word}` line. Keep one."
                raise Slip(message, tokens[0].start_pos)
            elif statement.word == "hole":
                hole_at = tokens[0].start_pos
            elif statement.word == "compare":
                verbatim_above = tokens[0].line or 0
        if "hole" in headers and "time" not in headers:
            raise Slip("A hole is a step in time. Name its column on a `time` line.", hole_at)
    return Document(headers, tuple(lines), fills, verbatim_above)


def line_name(file: str | None, line: int) -> str:
    """How a message names a line."""
    return f"{file}, line {line}" if file else f"Line {line}"


@contextmanager
def blaming(file: str | None, line: Line) -> Iterator[None]:
    """Name the line in a mistake found inside the block, unless it has a class to be caught by."""
    try:
        yield
    except LumpsplitError as error:
        if type(error) is not LumpsplitError:
            raise
        raise LumpsplitError(f"{line_name(file, line.number)}: {error}") from None


def _check_size(text: str, file: str | None) -> None:
    if len(text) > MAX_CHARACTERS or max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise LumpsplitError(
            f"{file or 'The rulebook'} is too long: the limits are {MAX_LINES:,} lines and "
            f"{MAX_CHARACTERS:,} characters. Check that it holds rules, or divide it."
        )


@contextmanager
def _reading(text: str, file: str | None) -> Iterator[str]:
    """The text with plain line ends; a slip inside the block becomes a message about it."""
    _check_size(text, file)
    source = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    try:
        if broken := _SURROGATE.search(source):
            raise Slip("This is not a character. Save the rules as UTF-8.", broken.start())
        yield source
    except Slip as slip:
        number = source.count("\n", 0, slip.offset) + 1
        excerpt = _excerpt(source, slip.offset)
        raise LumpsplitError(f"{line_name(file, number)}: {slip}\n{excerpt}") from None


def _excerpt(source: str, offset: int) -> str:
    """The line, cut short if it is long, with a caret under the offset."""
    before = source[:offset].rpartition("\n")[2]
    after = source[offset:].partition("\n")[0]
    if len(before) > _EXCERPT_REACH:
        before = "…" + before[-_EXCERPT_REACH:]
    if len(after) > _EXCERPT_REACH:
        after = after[:_EXCERPT_REACH] + "…"
    line = "".join(character if character.isprintable() else " " for character in before + after)
    return f"    {line}\n    {' ' * len(before)}^"


def _statements(source: str) -> Iterator[list[Token]]:
    """The tokens of each statement. A statement ends with its line, unless a bracket is open."""
    tokens: list[Token] = []
    brackets: list[Token] = []
    for token in _tokens(source):
        if tokens and not brackets and token.line != tokens[-1].line:
            yield tokens
            tokens = []
        tokens.append(token)
        if token.type == "LPAR":
            brackets.append(token)
        elif token.type == "RPAR" and brackets:
            brackets.pop()
        if len(tokens) > MAX_TOKENS:
            message = f"This is longer than the limit of {MAX_TOKENS:,} words and signs."
            raise Slip(f"{message} Divide it, or close its brackets.", tokens[0].start_pos)
    if brackets:
        raise Slip("This bracket is never closed.", brackets[-1].start_pos)
    if tokens:
        yield tokens


def _tokens(source: str) -> Iterator[Token]:
    try:
        # `Lark.lex` would build a new lexer on every call.
        yield from parser().parse_interactive(source, "statement").lexer_thread.lex(None)
    except UnexpectedCharacters as error:
        raise Slip(hints.for_character(error.char), error.pos_in_stream) from None


def _parse(tokens: list[Token], start: str) -> Any:
    machine = parser().parse_interactive("", start)
    for index, token in enumerate(tokens):
        try:
            machine.feed_token(token)
        except UnexpectedToken:
            hint = hints.for_token(tokens[:index], token, machine.accepts())
            raise Slip(hint, token.start_pos) from None
    try:
        return machine.feed_eof()
    except UnexpectedToken:
        raise Slip(hints.for_end(machine.accepts()), tokens[-1].end_pos) from None


def _spaced(tokens: list[Token]) -> str:
    rest = (
        token if token.start_pos == previous.end_pos else f" {token}"
        for previous, token in pairwise(tokens)
    )
    return tokens[0].value + "".join(rest)
