"""The numbers at which a split's rules cut, and the same split with other numbers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import floor, isfinite, log10
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from lumpsplit.compare.advice.recommendation import Part, Recommendation
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.partition import PartStep, assign_parts
from lumpsplit.explain.scoring import score
from lumpsplit.explain.temporal.lag_features import outside_calls
from lumpsplit.rules.engine.evaluation import readings_in
from lumpsplit.rules.model import And, Column, Compare, Constant, Expression, Not, Or
from lumpsplit.rules.printing import show
from lumpsplit.rules.tree import fold, walk

_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Threshold(NamedTuple):
    """One cut, which `speed <= 6` and `speed > 6` share."""

    subject: str
    value: float


class Entry(NamedTuple):
    """What the user gives in place of a recommendation's own names and thresholds."""

    names: Sequence[str] | None = None
    thresholds: Sequence[float] | None = None


def thresholds_of(recommendation: Recommendation) -> list[Threshold]:
    """Each once, in the order of the rules. A merge applies no condition, and so has none."""
    nodes = (node for _, test in recommendation.steps if test for node in walk(test, outside_calls))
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

    steps = tuple(PartStep(part, _moved(test, moves)) for part, test in recommendation.steps)
    read = dict.fromkeys(name for _, test in steps for name in readings_in(test))
    own = recommendation.row_parts >= 0
    frame, truth = recommendation.frame[list(read)].filter(own), recommendation.row_parts[own]

    def recounted(position: int, part: Part) -> Part:
        condition = _moved(part.condition, moves)
        counted = score(condition, frame, truth == position)
        return replace(
            part, condition=condition, precision=counted.precision, coverage=counted.coverage
        )

    # A part that keeps the label gets no amendment: it is whatever the others leave.
    names, label = recommendation.names, recommendation.labels[0]
    kept = names.index(label) if label in names else -1
    assigned = assign_parts(frame, [step for step in steps if step.part != kept])
    hits = np.bincount(truth, np.where(assigned < 0, kept, assigned) == truth)
    return replace(
        recommendation,
        steps=steps,
        parts=tuple(recounted(*each) for each in enumerate(recommendation.parts)),
        fidelity=float(np.mean(hits / np.bincount(truth))),
    )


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
        match node:
            case And() | Or():
                return type(node)(tuple(below))
            case Not():
                return Not(below[0])
            case Compare() if (threshold := _threshold(node)) and threshold in moves:
                return replace(node, right=Constant(moves[threshold]))
        return node

    return condition and fold(condition, rebuilt)
