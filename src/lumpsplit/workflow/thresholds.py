"""The numbers at which a split's rules cut, and the same split with other numbers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from math import floor, isfinite, log10
from numbers import Real
from typing import Any, NamedTuple

from lumpsplit.compare.advice.recommendation import Recommendation, listing
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.partition import PartStep
from lumpsplit.explain.temporal.lag_features import outside_calls
from lumpsplit.rules.model import Column, Compare, Constant, Expression
from lumpsplit.rules.printing import show, show_value
from lumpsplit.rules.tree import fold, walk, with_children

_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Threshold(NamedTuple):
    """One cut, which `speed <= 6` and `speed > 6` share."""

    subject: str
    value: float


class Entry(NamedTuple):
    """What the user gives in place of a recommendation's own names and thresholds, and why."""

    names: Sequence[str] | None = None
    thresholds: Sequence[float] | None = None
    note: str | None = None


def thresholds_of(recommendation: Recommendation) -> list[Threshold]:
    """Each once, in the order of the rules. A merge applies no condition, and so has none."""
    applied = [test for _, test in recommendation.steps]
    tests = [part.condition for part in recommendation.parts if part.condition in applied] + applied
    nodes = (node for test in tests if test for node in walk(test, outside_calls))
    return list(dict.fromkeys(filter(None, map(_threshold, nodes))))


def with_thresholds(recommendation: Recommendation, values: Sequence[Any]) -> Recommendation:
    """With a value for each of `thresholds_of`, and its figures counted again on all rows."""
    old = thresholds_of(recommendation)
    if len(values) != len(old):
        raise LumpsplitError(f"Give a number for each of {len(old)} thresholds, not {len(values)}.")
    for threshold, value in zip(old, values, strict=True):
        if not isinstance(value, Real) or not isfinite(value):
            raise LumpsplitError(f"The threshold for {threshold.subject} must be a number.")
    moves = {was: float(now) for was, now in zip(old, values, strict=True) if was.value != now}
    if not moves:
        return recommendation

    for low, high in permutations(old, 2):
        below, above = moves.get(low, low.value), moves.get(high, high.value)
        if low.subject == high.subject and low.value < high.value and below >= above:
            raise LumpsplitError(
                f"The thresholds for {low.subject} cross: {show_value(below)} must be below "
                f"{show_value(above)}."
            )

    steps = tuple(PartStep(part, _moved(test, moves)) for part, test in recommendation.steps)
    parts = tuple(replace(p, condition=_moved(p.condition, moves)) for p in recommendation.parts)
    moved = replace(recommendation, steps=steps, parts=parts, exact_steps=()).counted()
    # A threshold in the user's own rules may now reach more labels or fewer, each a part.
    for part, before in zip(moved.parts, recommendation.parts, strict=False):
        if before.rows and not part.rows:
            raise LumpsplitError(
                f"With those thresholds {listing([part.name])} would get no rows. "
                "Choose numbers that lie between the parts."
            )
    return moved


def typed_threshold(text: str) -> float:
    """A comma is a decimal mark, unless it could also part thousands."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if _THOUSANDS_OR_DECIMALS.fullmatch(text):
        ways = f"{text.replace(',', '')} or {text.replace(',', '.')}"
        raise LumpsplitError(f"{text} can be read in two ways. Write {ways}.")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise LumpsplitError(f"A threshold must be a number, such as 4.5, not {text!r}.") from None


def dragged(value: float, was: float) -> float:
    """As round as a hand can place it: to two digits of the distance that it moved."""
    return round(value, 1 - floor(log10(abs(value - was)))) if value != was else was


def _threshold(node: Expression) -> Threshold | None:
    match node:
        case Compare("<" | "<=" | ">" | ">=", subject, Constant(float(value))):
            return Threshold(subject.name if isinstance(subject, Column) else show(subject), value)
    return None


def _moved(condition: Expression | None, moves: Mapping[Threshold, float]) -> Expression | None:
    def rebuilt(node: Expression, below: list[Expression]) -> Expression:
        if (threshold := _threshold(node)) and threshold in moves:
            below[1] = Constant(moves[threshold])
        return with_children(node, below) if below else node

    return condition and fold(condition, rebuilt, outside_calls)
