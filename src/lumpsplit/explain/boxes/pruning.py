"""Step 3: cut the sparse end off a box."""

from typing import NamedTuple

import numpy as np

from lumpsplit.explain.boxes.box import PLACES, THINNEST, Box
from lumpsplit.features.arrays import Floats, Ints


class BoxCut(NamedTuple):
    """The interval that one column keeps. Cuts sort best first."""

    rows_lost: int
    shortfall: float  # the density difference, negated
    column: int
    low: float
    high: float


def prune(points: Floats, primary: int, most_lost: int) -> Box:
    """The box around the points, less the one of each column's best cuts that loses fewest."""
    box = Box.around(points)
    others = (int(column) for column in np.flatnonzero(box.widths) if column != primary)
    cuts = [cut for column in others if (cut := best_cut(points, column, most_lost))]
    if not cuts:
        return box
    cut, low, high = min(cuts), box.low.copy(), box.high.copy()
    low[cut.column], high[cut.column] = cut.low, cut.high
    return Box(low, high)


def best_cut(points: Floats, column: int, most_lost: int) -> BoxCut | None:
    """Equations 11 and 13: the line through a point that best parts dense from sparse."""
    values = np.sort(points[~np.isnan(points[:, column]), column])
    lost_below = 1 + np.flatnonzero(np.diff(values[: most_lost + 1]))
    lost_above = 1 + np.flatnonzero(np.diff(values[::-1][: most_lost + 1]))
    lows = np.r_[values[lost_below], np.full(len(lost_above), values[0])]
    highs = np.r_[np.full(len(lost_below), values[-1]), values[-1 - lost_above]]
    lost, kept_width = np.r_[lost_below, lost_above], (highs - lows) / (values[-1] - values[0])
    gains = (density_difference(len(values) - lost, lost, kept_width) / len(values)).round(PLACES)
    if not (gains > 0).any():
        return None
    best = gains.argmax()
    return BoxCut(int(lost[best]), -gains[best], column, lows[best], highs[best])


def density_difference(kept: Ints, lost: Ints, kept_width: Floats) -> Floats:
    """Equation 12, for a box of unit volume. It is positive where the kept side is the denser."""
    return kept / np.maximum(kept_width, THINNEST) - lost / np.maximum(1 - kept_width, THINNEST)
