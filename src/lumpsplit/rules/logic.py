"""Build conditions from others, in the form that a person would write."""

from collections.abc import Iterable
from dataclasses import replace

from lumpsplit.rules.model import (
    And,
    Compare,
    Comparison,
    Constant,
    Expression,
    In,
    IsMissing,
    Not,
    Or,
)

_OPPOSITE: dict[Comparison, Comparison] = {
    "<": ">=",
    "<=": ">",
    ">": "<=",
    ">=": "<",
    "==": "!=",
    "!=": "==",
}


def opposite(condition: Expression) -> Expression:
    """True where `condition` is false, and undecided where it is undecided."""
    match condition:
        case Compare("==", left, Constant(bool(value))):
            return Compare("==", left, Constant(not value))
        case Compare():
            return replace(condition, operator=_OPPOSITE[condition.operator])
        case In() | IsMissing():
            return replace(condition, negated=not condition.negated)
        case Not():
            return condition.operand
        case And():
            return Or(tuple(map(opposite, condition.operands)))
        case Or():
            return all_of(map(opposite, condition.operands))
    return Not(condition)


def all_of(conditions: Iterable[Expression]) -> Expression:
    """Their conjunction, flat and without repeats."""
    flat = [part for c in conditions for part in (c.operands if isinstance(c, And) else (c,))]
    operands = tuple(dict.fromkeys(flat))
    return And(operands) if len(operands) > 1 else operands[0]
