"""The one rule type, and the expressions that its conditions are made of."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from enum import Enum
from typing import Literal

from lumpsplit.rules.printing import Piece, Precedence, Printable, show_value
from lumpsplit.rules.spelling import LongNumber as LongNumber
from lumpsplit.rules.spelling import Value, quote, spell_name

Comparison = Literal["<", "<=", ">", ">=", "==", "!="]
Operator = Literal["+", "-", "*", "/"]


@dataclass(frozen=True)
class Column(Printable):
    name: str

    def printed(self, parts: list[Piece]) -> Piece:
        return Piece(spell_name(self.name), Precedence.ATOM)


@dataclass(frozen=True)
class Constant(Printable):
    value: Value

    def printed(self, parts: list[Piece]) -> Piece:
        is_number = not isinstance(self.value, bool | str | date)
        return Piece(show_value(self.value), Precedence.NUMBER if is_number else Precedence.ATOM)


@dataclass(frozen=True)
class _Unary(Printable):
    operand: Expression

    @property
    def children(self) -> tuple[Expression, ...]:
        return (self.operand,)


@dataclass(frozen=True)
class Negate(_Unary):
    def printed(self, parts: list[Piece]) -> Piece:
        return Piece(f"-{parts[0].at(Precedence.ATOM)}", Precedence.ATOM)


@dataclass(frozen=True)
class Arithmetic(Printable):
    operator: Operator
    left: Expression
    right: Expression

    @property
    def children(self) -> tuple[Expression, ...]:
        return (self.left, self.right)

    def printed(self, parts: list[Piece]) -> Piece:
        # The right side keeps its brackets: floating-point sums depend on their order.
        precedence = Precedence.SUM if self.operator in "+-" else Precedence.PRODUCT
        left, right = parts[0].at(precedence), parts[1].at(precedence + 1)
        return Piece(f"{left} {self.operator} {right}", precedence)


@dataclass(frozen=True)
class Call(Printable):
    function: str
    arguments: tuple[Expression, ...]

    @property
    def children(self) -> tuple[Expression, ...]:
        return self.arguments

    def printed(self, parts: list[Piece]) -> Piece:
        return Piece(f"{self.function}({', '.join(part.text for part in parts)})", Precedence.ATOM)


@dataclass(frozen=True)
class Compare(Printable):
    operator: Comparison
    left: Expression
    right: Expression

    @property
    def children(self) -> tuple[Expression, ...]:
        return (self.left, self.right)

    def printed(self, parts: list[Piece]) -> Piece:
        return _test(parts[0], f"{self.operator} {parts[1].at(Precedence.SUM)}")


@dataclass(frozen=True)
class In(_Unary):
    values: tuple[Value, ...]
    negated: bool = False

    def printed(self, parts: list[Piece]) -> Piece:
        listed = ", ".join(map(show_value, self.values))
        return _test(parts[0], f"{'not in' if self.negated else 'in'} ({listed})")


@dataclass(frozen=True)
class IsMissing(_Unary):
    negated: bool = False

    def printed(self, parts: list[Piece]) -> Piece:
        return _test(parts[0], "is not missing" if self.negated else "is missing")


@dataclass(frozen=True)
class Has(_Unary):
    """Whole words, in any letter case."""

    words: str

    def printed(self, parts: list[Piece]) -> Piece:
        return _test(parts[0], f"has {quote(self.words)}")


@dataclass(frozen=True)
class Not(_Unary):
    def printed(self, parts: list[Piece]) -> Piece:
        return Piece(f"not {parts[0].at(Precedence.NOT)}", Precedence.NOT)


@dataclass(frozen=True)
class _Connective(Printable):
    operands: tuple[Expression, ...]

    @property
    def children(self) -> tuple[Expression, ...]:
        return self.operands


@dataclass(frozen=True)
class And(_Connective):
    def printed(self, parts: list[Piece]) -> Piece:
        return _joined(parts, " and ", Precedence.AND) if parts else Piece("true", Precedence.ATOM)


@dataclass(frozen=True)
class Or(_Connective):
    def printed(self, parts: list[Piece]) -> Piece:
        return _joined(parts, " or ", Precedence.OR) if parts else Piece("false", Precedence.ATOM)


Expression = (
    Column | Constant | Negate | Arithmetic | Call | Compare | In | IsMissing | Has | Not | And | Or
)


class Keep(Enum):
    """The value `previous(target)`: whatever label the row before has."""

    KEEP = "previous"


KEEP = Keep.KEEP


@dataclass(frozen=True)
class Rule(Printable):
    """`target = value [if condition] [certainty c]`; with no condition, the fallback."""

    target: str
    value: str | Keep
    condition: Expression | None = None
    certainty: float = 1.0

    def printed(self, parts: list[Piece]) -> Piece:
        certainty = "" if self.certainty == 1 else f" certainty {show_value(self.certainty)}"
        return Piece(f"{spell_name(self.target)} = {_outcome(self)}{certainty}", Precedence.OR)


@dataclass(frozen=True)
class Amendment(Printable):
    """`target: sources -> value [if condition]`; a source of None is the uncovered rows."""

    target: str
    sources: tuple[str | None, ...]
    value: str | Keep
    condition: Expression | None = None

    def printed(self, parts: list[Piece]) -> Piece:
        listed = ", ".join("uncovered" if old is None else quote(old) for old in self.sources)
        return Piece(f"{spell_name(self.target)}: {listed} -> {_outcome(self)}", Precedence.OR)


def _outcome(statement: Rule | Amendment) -> str:
    value, condition = statement.value, statement.condition
    given = quote(value) if isinstance(value, str) else f"previous({spell_name(statement.target)})"
    return given if condition is None else f"{given} if {condition}"


def _test(subject: Piece, predicate: str) -> Piece:
    return Piece(f"{subject.at(Precedence.SUM)} {predicate}", Precedence.TEST)


def _joined(parts: list[Piece], word: str, precedence: Precedence) -> Piece:
    if len(parts) == 1:
        return parts[0]
    return Piece(word.join(part.at(precedence) for part in parts), precedence)
