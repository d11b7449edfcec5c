"""In a machine's log, which gaps mark states and which only mark circumstances."""

import numpy as np

from lumpsplit.evidence.cloud import Cloud
from lumpsplit.evidence.rows import Timeline
from lumpsplit.features.arrays import Mask

_MEASURED = 2  # in spreads within the other labels
_FEWEST_VISITS = 5
_ROWS_A_VISIT = 4


def is_log(timeline: Timeline) -> bool:
    """Whether these rows come in several visits, each long enough to show phases."""
    visits = len(np.unique(timeline.visits))
    return _FEWEST_VISITS <= visits <= len(timeline.visits) / _ROWS_A_VISIT


def mark_states(cloud: Cloud, timeline: Timeline, sides: Mask) -> Mask:
    """For each cut (a row of `sides`), whether a measurement shows it or it is a lasting phase.

    Switches that keep their setting for whole visits tell which product or station it was, and
    those that flicker tell nothing; neither says that the machine is doing something else.
    """
    shares = sides.mean(1, keepdims=True)
    contrast = sides / np.maximum(shares, 1e-9) - ~sides / np.maximum(1 - shares, 1e-9)
    shifts = (contrast @ cloud.values / cloud.usual)[:, cloud.smooth] / len(cloud)
    measured = np.abs(shifts).max(1, initial=0) >= _MEASURED

    order = np.argsort(timeline.times)
    rarer = (sides ^ (shares > 0.5))[:, order]
    starts = np.flatnonzero(np.diff(timeline.visits[order], prepend=-1))
    in_visit = np.add.reduceat(rarer, starts, axis=1, dtype=int)
    shared = (in_visit > 0) & (in_visit < np.diff(starts, append=len(order)))
    within_visits = shared.sum(1) >= 0.5 * (in_visit > 0).sum(1)
    runs = 1 + (rarer[:, 1:] & ~rarer[:, :-1]).sum(1)
    lasting = runs <= 1.5 * (in_visit > 0).sum(1)
    return measured | (within_visits & lasting)
