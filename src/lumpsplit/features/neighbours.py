"""Distances and nearest rows, by matrix products.

A small review imports no scikit-learn. With its neighbours, it takes 1.5 to 1.9 times as long.
"""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.jit import njit

_CELLS_AT_ONCE = 1 << 18  # stays in the processor's cache


def distances(first: Floats, second: Floats) -> Floats:
    """The Euclidean distance from each row of `first` to each row of `second`."""
    centre = second.mean(0)
    first, second = first - centre, second - centre
    squares = -2 * first @ second.T
    squares += (first**2).sum(1)[:, None]
    squares += (second**2).sum(1)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def nearest(queries: Floats, references: Floats, count: int) -> tuple[Ints, Floats]:
    """Each query's `count` nearest references, nearest first, and their distances.

    A NaN in a query leaves that column out of its distances.
    """
    centre = references.mean(0)
    queries, references = queries - centre, references - centre
    known = ~np.isnan(queries)
    queries = np.where(known, queries, 0)
    if known.all():
        left = np.column_stack([queries, np.ones(len(queries))])
        right = np.column_stack([-2 * references, (references**2).sum(1)]).T
    else:
        left, right = np.hstack([queries, known]), np.hstack([-2 * references, references**2]).T
    right = np.ascontiguousarray(right)
    shape = len(queries), min(count, len(references))
    positions, costs = np.zeros(shape, np.intp), np.full(shape, np.inf)
    step = max(1, _CELLS_AT_ONCE // len(references))
    for start in range(0, len(queries), step):
        block = slice(start, start + step)
        _keep_smallest(left[block] @ right, positions[block], costs[block])
    return positions, np.sqrt(np.maximum(costs + (queries**2).sum(1)[:, None], 0))


@njit(cache=True, nogil=True)
def _keep_smallest(costs: Floats, positions: Ints, smallest: Floats) -> None:
    last = positions.shape[1] - 1
    for row in range(costs.shape[0]):
        bar = np.inf
        for position in range(costs.shape[1]):
            cost = costs[row, position]
            if cost < bar:
                slot = last
                while slot > 0 and smallest[row, slot - 1] > cost:
                    smallest[row, slot] = smallest[row, slot - 1]
                    positions[row, slot] = positions[row, slot - 1]
                    slot -= 1
                smallest[row, slot] = cost
                positions[row, slot] = position
                bar = smallest[row, last]
