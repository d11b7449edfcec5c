"""The one rule type, and the expressions that its conditions are made of."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, datetime
from enum import Enum
from typing import Any, Literal

Value = bool | float | str | date | datetime
Comparison = Literal["<", "<=", ">", ">=", "==", "!="]
Operator = Literal["+", "-", "*", "/"]


class LongNumber(float):
    """A whole number, such as an id, that remembers the digits which a float can't hold."""

    def __init__(self, whole: int | float) -> None:
        self.whole = int(whole)

    def __eq__(self, other: object) -> bool:
        return self.whole == other.whole if isinstance(other, LongNumber) else float(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = float.__hash__


class _Printable:
    def __str__(self: Any) -> str:
        from lumpsplit.rules.printing import show  # which imports this module

        return show(self)


@dataclass(frozen=True)
class Column(_Printable):
    name: str


@dataclass(frozen=True)
class Constant(_Printable):
    value: Value


@dataclass(frozen=True)
class Negate(_Printable):
    operand: Expression


@dataclass(frozen=True)
class Arithmetic(_Printable):
    operator: Operator
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Call(_Printable):
    function: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Compare(_Printable):
    operator: Comparison
    left: Expression
    right: Expression


@dataclass(frozen=True)
class In(_Printable):
    operand: Expression
    values: tuple[Value, ...]
    negated: bool = False


@dataclass(frozen=True)
class IsMissing(_Printable):
    operand: Expression
    negated: bool = False


@dataclass(frozen=True)
class Has(_Printable):
    """Whole words, in any letter case."""

    operand: Expression
    words: str


@dataclass(frozen=True)
class Not(_Printable):
    operand: Expression


@dataclass(frozen=True)
class And(_Printable):
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Or(_Printable):
    operands: tuple[Expression, ...]


Expression = (
    Column | Constant | Negate | Arithmetic | Call | Compare | In | IsMissing | Has | Not | And | Or
)


class Keep(Enum):
    """The value `previous(target)`: whatever label the row before has."""

    KEEP = "previous"


KEEP = Keep.KEEP


@dataclass(frozen=True)
class Rule(_Printable):
    """`target = value [if condition] [certainty c]`; with no condition, the fallback."""

    target: str
    value: str | Keep
    condition: Expression | None = None
    certainty: float = 1.0


@dataclass(frozen=True)
class Amendment(_Printable):
    """`target: sources -> value [if condition]`; a source of None is the uncovered rows."""

    target: str
    sources: tuple[str | None, ...]
    value: str | Keep
    condition: Expression | None = None
