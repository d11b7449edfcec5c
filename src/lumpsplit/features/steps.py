"""Find the columns that move in steps."""

import numpy as np

from lumpsplit.data.kinds import Kind
from lumpsplit.features.arrays import Floats, Mask
from lumpsplit.features.encoding import Features

_FEW_STEPS = 6
_JITTER = 0.02  # as a share of the column's range


def find_steps(features: Features) -> tuple[Floats, Mask]:
    """Each feature's step, and whether it has so few that its whole range counts as one."""
    ordered = np.sort(features.values, axis=0)
    rows, spans = len(ordered), ordered[-1] - ordered[0]
    rises = np.diff(ordered, axis=0, prepend=ordered[:1])
    levels = 1 + (rises > 0).sum(0)
    # A sensor's jitter turns each step into a few values that nearly coincide.
    large = rises > _JITTER * spans
    clumps = 1 + large.sum(0)
    tight = (rises * ~large).sum(0) <= 4 * _JITTER * spans
    stepped = (levels <= rows / 4) & (levels <= 4 * clumps) & tight
    few = (levels <= 2) | (stepped & (clumps <= np.where(levels > clumps, 2, 1) * _FEW_STEPS))
    rises.sort(axis=0)
    steps = np.where(few, spans, rises[rows - np.maximum(levels // 2, 1), np.arange(len(levels))])
    return np.where(features.of_kind(Kind.TEXT), 0, steps), few
