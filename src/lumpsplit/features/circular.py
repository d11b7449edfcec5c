"""Angles, hours and other columns that wrap, so that their two ends are one point: the seam."""

import re
from dataclasses import dataclass, replace

import numpy as np

from lumpsplit.features.arrays import Floats, Ints

_ANGLE = r"angle|azimuth|bearing|heading|phase|yaw|hue|dir(ection)?|wd|deg(rees)?|lon(gitude)?"
# The least value, the period, and the names that support it.
_SCALES = (
    (0, 360, _ANGLE),
    (-180, 360, _ANGLE),
    (0, 2 * np.pi, _ANGLE),
    (-np.pi, 2 * np.pi, _ANGLE),
    (0, 24, r"hour|hr|hod"),
    (0, 1_440, r"minute"),
    (0, 86_400, r"second"),
)
# Many grades and counts have these ranges too, so they need their name.
_CALENDAR = (
    (0, 12, r"month"),
    (0, 7, r"weekday|dow|day_?of_?week"),
    (0, 366, r"doy|day_?of_?year"),
)
_NEAR = 1 / 7  # of the period, on each side of the seam
_FEWEST_NEAR, _LEAST_SHARE = 5, 0.02  # rows on each side
_UNLIKE = 4  # the factor by which the sides may differ
_TAIL = 0.68  # rows whose median lies further into a side than this thin out towards the seam
_BINS, _CONCENTRATION = 96, 30  # of the von Mises kernel that estimates the density


@dataclass(frozen=True)
class Circle:
    """Values are read from `start` up to `start + period`."""

    start: float
    period: float

    def read(self, values: Floats, labels: Ints | None = None) -> Floats:
        """With `labels`, each gets a seam of its own: no one seam suits three shifts."""
        values = self.start + (values - self.start) % self.period
        for label in () if labels is None else np.unique(labels):
            own = values[labels == label]
            values[labels == label] = self.opened(own).read(own)
        return values

    def opened(self, values: Floats) -> "Circle":
        """With its seam where the values (rows,) are sparsest, if far fewer lie there."""
        turns = (values[~np.isnan(values)] - self.start) / self.period % 1
        counts = np.bincount((turns * _BINS).astype(int) % _BINS, minlength=_BINS)
        angles = 2 * np.pi * (np.arange(_BINS)[:, None] - np.arange(_BINS) - 0.5) / _BINS
        density = np.exp(_CONCENTRATION * (np.cos(angles) - 1)) @ counts
        sparsest = int(density.argmin())
        if density[0] <= 2 * density[sparsest] + 4 * np.sqrt(density[sparsest]):
            return self
        # A few rows beyond the seam join the many, and not the other way round.
        shift = sparsest / _BINS - (counts[:sparsest].sum() > 0.8 * len(turns))
        return replace(self, start=float(self.start + shift * self.period))


def find_circle(name: str, values: Floats) -> Circle | None:
    """The circle on which these values (rows,) lie, if they run on across its seam."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    for start, period, names in _SCALES + _CALENDAR:
        slack, near = 1e-3 * period, _NEAR * period + 1e-3 * period
        if not (-slack <= low - start <= near and -slack <= start + period - high <= near):
            continue
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
        is_named = re.search(rf"(?<![a-z])({names})(?![a-z])", words)
        if is_named or ((start, period, names) in _SCALES and _runs_on((values - start) / period)):
            return Circle(start, period).opened(values)
    return None


def _runs_on(turns: Floats) -> bool:
    """Whether values from 0 to 1 come right up to both ends, and thin out alike from them."""
    # Zero itself is left out, since it also stands for calm, off or unknown.
    sides = [side[(side > 1e-6) & (side < _NEAR)] for side in (turns, 1 - turns)]
    fewest = max(_FEWEST_NEAR, _LEAST_SHARE * len(turns))
    if min(map(len, sides)) < fewest or min(np.ptp(side) for side in sides) == 0:
        return False
    counts, reaches = np.array([(len(side), np.median(side)) for side in sides]).T
    # No more room is left at an end than a step of the grid, or than chance would leave.
    touches = all(
        side.min() <= max(1.01 * np.diff(np.unique(side)).min(), 10 * reach / len(side))
        for side, reach in zip(sides, reaches, strict=True)
    )
    alike = all(pair.max() <= _UNLIKE * pair.min() for pair in (counts / reaches, reaches))
    return bool(touches and alike and reaches.mean() <= _TAIL * _NEAR)
