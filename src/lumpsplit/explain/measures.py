"""How long rules are, and how far rows are from meeting them."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from lumpsplit.explain.search.numbers import Numbers
from lumpsplit.features.arrays import Floats
from lumpsplit.rules.engine.evaluation import holds
from lumpsplit.rules.model import And, Column, Compare, Constant, Expression, Or, Rule

_UNDECIDABLE = 0.5


def count_conditions(rules: Iterable[Rule]) -> int:
    """An interval counts as two conditions, and a list of categories as one."""
    return sum(len(tests_in(rule.condition)) for rule in rules)


def tests_in(condition: Expression | None) -> list[Expression]:
    """The conditions that `and` and `or` join."""
    if isinstance(condition, And | Or):
        return [test for operand in condition.operands for test in tests_in(operand)]
    return [] if condition is None else [condition]


def alternatives_in(condition: Expression | None) -> tuple[Expression, ...]:
    """The parts of a condition that can each be a rule of their own."""
    if condition is None:
        return ()
    return condition.operands if isinstance(condition, Or) else (condition,)


def distance_to(condition: Expression, frame: pl.DataFrame, spreads: Mapping[str, float]) -> Floats:
    """How far each row must move to meet a condition: in spreads, or 1 for another value."""
    match condition:
        case And(parts):
            return np.sum([distance_to(part, frame, spreads) for part in parts], axis=0)
        case Or(parts):
            return np.min([distance_to(part, frame, spreads) for part in parts], axis=0)
    fails = (~holds(condition, frame)).cast(pl.Float64).fill_null(_UNDECIDABLE).to_numpy()
    match condition:
        case Compare("<" | "<=" | ">" | ">=", Column(name), Constant(limit)):
            offsets = Numbers(frame[name]).values - Numbers(pl.Series([limit])).values
            return np.where(fails == 1, np.abs(offsets) / spreads[name], fails)
    return fails
