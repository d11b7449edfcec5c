"""The thresholds in a rulebook's text, each of which can be changed with all else left alone."""

from collections import defaultdict
from typing import NamedTuple

from lark import Token

from lumpsplit.rules.model import Column, Compare, Constant, Expression
from lumpsplit.rules.printing import show_value
from lumpsplit.rules.syntax.grammar import parser
from lumpsplit.rules.syntax.parsing import parse_document
from lumpsplit.rules.tree import substituted, walk

Span = tuple[int, int]
Cut = tuple[Expression, float]

_SIGNS = ("PLUS", "MINUS")
_OPERANDS = ("NUMBER", "NAME", "QUOTED_NAME", "RPAR")
_MARK = 0.123456789


class WrittenThreshold(NamedTuple):
    """One cut, which `speed <= 6` and `speed > 6` share, even on different lines."""

    subject: Expression
    value: float
    spans: tuple[Span, ...]  # where the number stands in the text
    lines: tuple[int, ...]

    def moved(self, text: str, value: float) -> str:
        return _rewritten(text, dict.fromkeys(self.spans, value))


def written_thresholds(text: str) -> list[WrittenThreshold]:
    """Each number that `<`, `<=`, `>` or `>=` compares something with, in the order written."""
    # The parsed rules keep no positions, so each number is marked, and the text parsed again.
    marks = {number + _MARK: span for number, span in enumerate(_numbers_compared(text))}
    marked = _rewritten(text, {span: mark for mark, span in marks.items()})
    found = defaultdict(list)
    spellings: dict[Cut, Cut] = {}
    for line, twin in zip(parse_document(text).lines, parse_document(marked).lines, strict=True):
        if line.statement.condition is None:
            continue
        nodes = walk(line.statement.condition), walk(twin.statement.condition)
        for cut, marked_cut in zip(*(map(_cut, each) for each in nodes), strict=True):
            if cut and marked_cut and marked_cut[1] in marks:
                # A column's name matches in any letter case.
                key = substituted(cut[0], lambda column: Column(column.name.casefold())), cut[1]
                found[spellings.setdefault(key, cut)].append((marks[marked_cut[1]], line.number))
    return [
        WrittenThreshold(
            subject, value, tuple(span for span, _ in own), tuple(sorted({n for _, n in own}))
        )
        for (subject, value), own in found.items()
    ]


def _cut(node: Expression) -> Cut | None:
    if isinstance(node, Compare) and node.operator[0] in "<>":
        for subject, other in ((node.left, node.right), (node.right, node.left)):
            if isinstance(other, Constant) and isinstance(other.value, float):
                return None if isinstance(subject, Constant) else (subject, other.value)
    return None


def _numbers_compared(text: str) -> list[Span]:
    """Those beside a comparison, with their signs."""
    edge = Token("EDGE", "")
    tokens = [edge, edge, *parser().lex(text.replace("\r", "\n")), edge]
    spans = []
    for at, token in enumerate(tokens):
        if token.type == "NUMBER":
            first = at - (tokens[at - 1].type in _SIGNS and tokens[at - 2].type not in _OPERANDS)
            if "COMPARISON" in (tokens[first - 1].type, tokens[at + 1].type):
                spans.append((tokens[first].start_pos or 0, token.end_pos or 0))
    return spans


def _rewritten(text: str, numbers: dict[Span, float]) -> str:
    for (start, end), value in sorted(numbers.items(), reverse=True):
        text = text[:start] + show_value(value) + text[end:]
    return text
