"""The one rule type, and the expressions that its conditions are made of."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, datetime
from enum import Enum
from typing import Literal

Value = bool | float | str | date | datetime
Comparison = Literal["<", "<=", ">", ">=", "==", "!="]
Operator = Literal["+", "-", "*", "/"]


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(frozen=True)
class Constant:
    value: Value


@dataclass(frozen=True)
class Negate:
    operand: Expression


@dataclass(frozen=True)
class Arithmetic:
    operator: Operator
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Compare:
    operator: Comparison
    left: Expression
    right: Expression


@dataclass(frozen=True)
class In:
    operand: Expression
    values: tuple[Value, ...]
    negated: bool = False


@dataclass(frozen=True)
class IsMissing:
    operand: Expression
    negated: bool = False


@dataclass(frozen=True)
class Has:
    """Whole words, in any letter case."""

    operand: Expression
    words: str


@dataclass(frozen=True)
class Not:
    operand: Expression


@dataclass(frozen=True)
class And:
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Or:
    operands: tuple[Expression, ...]


Expression = (
    Column | Constant | Negate | Arithmetic | Call | Compare | In | IsMissing | Has | Not | And | Or
)


class Keep(Enum):
    """The value `previous(target)`: whatever label the row before has."""

    KEEP = "previous"


KEEP = Keep.KEEP


@dataclass(frozen=True)
class Rule:
    """`target = value [if condition] [certainty c]`; with no condition, the fallback."""

    target: str
    value: str | Keep
    condition: Expression | None = None
    certainty: float = 1.0

    def __str__(self) -> str:
        return _printed(self)


@dataclass(frozen=True)
class Amendment:
    """`target: sources -> value [if condition]`; a source of None is the uncovered rows."""

    target: str
    sources: tuple[str | None, ...]
    value: str | Keep
    condition: Expression | None = None

    def __str__(self) -> str:
        return _printed(self)


def _printed(statement: Rule | Amendment) -> str:
    from lumpsplit.rules.printing import show  # which imports this module

    return show(statement)
