"""HMR compares an attribute with a number, so a formula of one column is solved for the column.

The solution is exact: it searches the floats themselves, and so rounds as labelling does.
"""

import math
import operator
import struct
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.hmr.intervals import LARGEST, Intervals, united
from lumpsplit.rules.printing import show
from lumpsplit.rules.tree import fold

_MOST_SEARCHES = 1_000
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def _round(number: float) -> float:
    whole = math.floor(abs(number))
    return math.copysign(whole + (abs(number) - whole >= 0.5), number)


@dataclass(frozen=True)
class _Step:
    """A function, and the spans on each of which it only rises or only falls."""

    apply: Callable[[float], float]
    spans: tuple[tuple[float, float], ...] = ((-LARGEST, LARGEST),)


_FUNCTIONS = {
    "abs": _Step(abs, ((-LARGEST, 0.0), (0.0, LARGEST))),
    "sqrt": _Step(math.sqrt, ((0.0, LARGEST),)),
    "floor": _Step(math.floor),
    "ceil": _Step(math.ceil),
    "round": _Step(_round),
}


@dataclass(frozen=True)
class Formula:
    column: str
    steps: tuple[_Step, ...] = ()

    def giving(self, results: Intervals) -> Intervals:
        """The column's values for which the formula gives one of the results."""
        for step in reversed(self.steps):
            if len(results) * len(self.steps) > _MOST_SEARCHES:
                raise LumpsplitError(
                    f"A formula of {self.column!r} is too intricate for HMR's thresholds. "
                    "Compute it in a column of its own."
                )
            results = united(
                _solve(step.apply, span, wanted) for span in step.spans for wanted in results
            )
        return results


def formula_of(expression: model.Expression) -> Formula | float:
    """The expression as steps from one column, or its value if it reads none."""
    return fold(expression, _formula)


def cannot_say(node: model.Expression) -> LumpsplitError:
    text = show(node)
    return LumpsplitError(
        f"HMR can't say {text if len(text) <= 80 else text[:79] + '…'}. "
        "Compute it in a column of its own, or export to SQL."
    )


def _formula(node: model.Expression, parts: list[Formula | float]) -> Formula | float:
    match node, parts:
        case model.Column(name), _:
            return Formula(name)
        case model.Constant(float(number) | int(number)), _:
            return float(number)
        case model.Negate(), [inner]:
            step = _Step(operator.neg)
        case model.Call(name), [inner] if name in _FUNCTIONS:
            step = _FUNCTIONS[name]
        case model.Call("min" | "max" as name), [inner, float(limit)] | [float(limit), inner]:
            step = _Step(partial(min if name == "min" else max, limit))
        case model.Arithmetic(symbol), [inner, float(number)] if number or symbol != "/":
            step = _Step(lambda x: _ARITHMETIC[symbol](x, number))
        case model.Arithmetic("+" | "-" | "*" as symbol), [float(number), inner]:
            step = _Step(partial(_ARITHMETIC[symbol], number))
        case _:
            raise cannot_say(node)
    if isinstance(inner, Formula):
        return replace(inner, steps=(*inner.steps, step))
    if inner < step.spans[0][0] or not math.isfinite(result := step.apply(inner)):
        raise cannot_say(node)
    return float(result)


def _solve(
    function: Callable[[float], float], span: tuple[float, float], wanted: tuple[float, float]
) -> tuple[float, float]:
    """The part of the span that gives the wanted results; its ends cross if there is none."""
    sign = 1 if function(span[0]) <= function(span[1]) else -1
    least, most = sorted(sign * end for end in wanted)
    first = _first(span, lambda x: sign * function(x) >= least)
    beyond = _first(span, lambda x: sign * function(x) > most)
    return (_float_at(first), _float_at(beyond - 1)) if first < beyond else (1.0, 0.0)


def _first(span: tuple[float, float], reached: Callable[[float], bool]) -> int:
    """The ordinal of the first float in the span that has `reached`, or else the one after it."""
    low, high = map(_ordinal_of, span)
    # A range may be at most 2⁶³ long, so the side of zero is settled first.
    if low < 0 < high:
        low, high = (low, 0) if reached(0.0) else (0, high)
    return low + bisect_left(range(low, high + 1), True, key=lambda at: reached(_float_at(at)))


def _ordinal_of(number: float) -> int:
    """Floats numbered in order, with 0 for zero."""
    (bits,) = struct.unpack("q", struct.pack("d", abs(number)))
    return -bits if number < 0 else bits


def _float_at(ordinal: int) -> float:
    return math.copysign(struct.unpack("d", struct.pack("q", abs(ordinal)))[0], ordinal)
