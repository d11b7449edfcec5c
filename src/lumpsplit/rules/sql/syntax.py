"""Put pieces of SQL together, with brackets only where they are needed."""

import re
from collections.abc import Iterator, Sequence

from lumpsplit.rules.printing import Precedence

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|--.*|\d[\d.]*e[-+]?\d+|\w+|\|\||\S""")
_OPENERS, _CLOSERS = ("(", "CASE"), (")", "END")
_TERMS_IN_A_ROW = 100  # a chain is a deep tree to an engine, and SQLite stops at 1,000 levels
_PRECEDENCES = {
    "OR": Precedence.OR,
    "AND": Precedence.AND,
    "NOT": Precedence.NOT,
    **dict.fromkeys(["<", ">", "=", "IS", "IN", "~", "GLOB", "LIKE", "BETWEEN"], Precedence.TEST),
    **dict.fromkeys(["+", "-", "||"], Precedence.SUM),
    **dict.fromkeys(["*", "/", "%"], Precedence.PRODUCT),
}


def tokens(sql: str) -> Iterator[tuple[str, int]]:
    """Each word, sign or quoted text, and how many brackets and CASEs are open around it."""
    depth = 0
    for token in _TOKEN.findall(sql):
        depth += (token in _OPENERS) - (token in _CLOSERS)
        yield token, depth


def bracketed(sql: str, needed: int = Precedence.SUM) -> str:
    """In brackets, unless it binds as tightly as needed. The default suits a test's operand."""
    outermost = (
        _PRECEDENCES.get(token, Precedence.ATOM) for token, depth in tokens(sql) if not depth
    )
    return sql if min(outermost, default=Precedence.ATOM) >= needed else f"({sql})"


def infix(left: str, symbol: str, right: str) -> str:
    precedence = _PRECEDENCES[symbol[0]]
    left = bracketed(left, max(precedence, Precedence.SUM))
    return f"{left} {symbol} {bracketed(right, precedence + 1)}"


def chain(symbol: str, operands: Sequence[str]) -> str:
    """Operands joined by AND, OR or +."""
    if len(operands) > _TERMS_IN_A_ROW:
        return chain(symbol, [f"({chain(symbol, part)})" for part in in_parts(operands)])
    if len(operands) == 1:
        return operands[0]
    return f" {symbol} ".join(bracketed(each, _PRECEDENCES[symbol]) for each in operands)


def in_parts(operands: Sequence[str]) -> list[Sequence[str]]:
    return [operands[at : at + _TERMS_IN_A_ROW] for at in range(0, len(operands), _TERMS_IN_A_ROW)]


def negated(truth: str) -> str:
    return f"NOT {bracketed(truth, Precedence.ATOM)}"


def is_known(sql: str) -> str:
    return f"{bracketed(sql)} IS NOT NULL"


def when(test: str, value: str, otherwise: str | None = None) -> str:
    return case([(test, value)], otherwise)


def case(arms: Sequence[tuple[str, str]], otherwise: str | None = None) -> str:
    tests = " ".join(f"WHEN {test} THEN {value}" for test, value in arms)
    return f"CASE {tests}{'' if otherwise is None else f' ELSE {otherwise}'} END"


def listed(items: Sequence[str]) -> str:
    """One item a line, indented."""
    return ",".join(f"\n  {item}" for item in items)
