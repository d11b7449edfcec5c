"""Sets of 64-bit floats. Every interval is closed: `x > 5` starts at the float after 5."""

import math
import sys
from collections.abc import Iterable

Intervals = list[tuple[float, float]]  # in order, and neither overlapping nor touching

LARGEST = sys.float_info.max
EVERY_NUMBER: Intervals = [(-LARGEST, LARGEST)]


def after(number: float) -> float:
    return math.nextafter(number, math.inf)


def before(number: float) -> float:
    return math.nextafter(number, -math.inf)


def united(pieces: Iterable[tuple[float, float]]) -> Intervals:
    """The numbers in any of the pieces, which may be empty and in any order."""
    result: Intervals = []
    for low, high in sorted(piece for piece in pieces if piece[0] <= piece[1]):
        if result and low <= after(result[-1][1]):
            result[-1] = (result[-1][0], max(result[-1][1], high))
        else:
            result.append((low, high))
    return result


def complement(intervals: Intervals) -> Intervals:
    lows = [-LARGEST, *(after(high) for _, high in intervals)]
    highs = [*(before(low) for low, _ in intervals), LARGEST]
    return united(zip(lows, highs, strict=True))


def common(first: Intervals, second: Intervals) -> Intervals:
    result, one, other = [], 0, 0
    while one < len(first) and other < len(second):
        low, high = max(first[one][0], second[other][0]), min(first[one][1], second[other][1])
        if low <= high:
            result.append((low, high))
        if first[one][1] == high:
            one += 1
        else:
            other += 1
    return result


def satisfying(symbol: str, number: float) -> Intervals:
    """Each x for which `x symbol number` holds."""
    if symbol == "!=":
        return complement([(number, number)])
    low = {">": after(number), ">=": number, "==": number}.get(symbol, -LARGEST)
    high = {"<": before(number), "<=": number, "==": number}.get(symbol, LARGEST)
    return united([(low, high)])
