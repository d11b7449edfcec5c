"""A box, its volume and its density."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from lumpsplit.features.arrays import Floats, Mask

# Flat boxes are common, so no side counts as less than this share of its column's range.
THINNEST = 1e-3
# Scores are compared to this many places, lest rounding errors, and so units, decide a tie.
PLACES = 9


@dataclass(frozen=True)
class Box:
    """A closed interval on each column; NaN where none of the box's rows has a value."""

    low: Floats
    high: Floats

    @staticmethod
    def around(points: Floats) -> Box:
        return Box(np.fmin.reduce(points), np.fmax.reduce(points))

    @cached_property
    def widths(self) -> Floats:
        return np.fmax(self.high - self.low, 0)

    def holds(self, points: Floats) -> Mask:
        """The points that break no bound. A missing value breaks none."""
        return ~np.logical_or.reduce((points < self.low) | (points > self.high), axis=1)

    def joined(self, other: Box) -> Box:
        """The paper's operator ∘: the smallest box that holds both."""
        return Box(np.fmin(self.low, other.low), np.fmax(self.high, other.high))

    def shares(self, lengths: Floats) -> Floats:
        """Lengths along each column as shares of this box's sides, and so free of units."""
        return lengths / self._units

    @cached_property
    def _units(self) -> Floats:
        return np.where(self.widths > 0, self.widths, np.inf)


def log_density(box: Box, count: int, within: Box) -> float:
    """Equation 7, as a logarithm, with the volume of `within` as the unit."""
    sides = within.shares(box.widths)[within.widths > 0]
    return log(count) - float(np.log(np.maximum(sides, THINNEST)).sum())
