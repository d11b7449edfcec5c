"""Held-out scores from extremely randomised trees (Geurts, Ernst and Wehenkel, 2006).

With scikit-learn's, which take 50 ms a call, a whole review takes about twice as long.
"""

import numpy as np

from lumpsplit.evidence.classifiers import contrast
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.jit import njit

_TREES_A_FOLD = 16
_LEAF_ROWS = 3


def forest_scores(values: Floats, upper: Mask, folds: Ints, rng: np.random.Generator) -> Floats:
    """Each row's vote for the `upper` side, from -0.5 to 0.5, by trees grown on the other folds.

    `values` is (rows, features). The sides are weighted alike.
    """
    columns = np.ascontiguousarray(values.T, np.float32)
    tries = max(int(2 * np.sqrt(len(columns))), 3)
    votes, draws = np.zeros(len(upper)), rng.random(1 << 14 | 1)
    for fold in np.unique(folds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        _grow(columns, contrast(upper), train, test, tries, np.roll(draws, 1009 * fold), votes)
    return votes / _TREES_A_FOLD


@njit(cache=True, nogil=True)
def _grow(
    columns: Floats,
    weights: Floats,
    train: Ints,
    test: Ints,
    tries: int,
    draws: Floats,
    votes: Floats,
) -> None:
    """The test rows go down each tree as it grows, so no tree is stored."""
    nodes, drawn = np.empty((len(train) + 2, 4), np.int64), 0
    for _ in range(_TREES_A_FOLD):
        nodes[0, 0], nodes[0, 1], nodes[0, 2], nodes[0, 3] = 0, len(train), 0, len(test)
        pending = 1
        while pending:
            pending -= 1
            start, stop = nodes[pending, 0], nodes[pending, 1]
            first, last = nodes[pending, 2], nodes[pending, 3]
            net, total = 0.0, 0.0
            for row in train[start:stop]:
                net += weights[row]
                total += abs(weights[row])
            best, column, threshold = -1.0, 0, 0.0
            is_mixed = stop - start > _LEAF_ROWS and abs(net) < 0.999999 * total
            tried = 0
            for _ in range(4 * tries if is_mixed and last > first else 0):
                drawn = (drawn + 3) % (len(draws) - 3)
                feature = int(draws[drawn] * len(columns))
                values = columns[feature]
                one = values[train[start + int(draws[drawn + 1] * (stop - start))]]
                other = values[train[start + int(draws[drawn + 2] * (stop - start))]]
                cut = (one + other) / 2
                low_net, low_total = 0.0, 0.0
                for row in train[start:stop]:
                    weight = weights[row] * (values[row] <= cut)
                    low_net += weight
                    low_total += abs(weight)
                if 0 < low_total < 0.999999 * total:
                    purity = low_net**2 / low_total + (net - low_net) ** 2 / (total - low_total)
                    if purity > best:
                        best, column, threshold = purity, feature, cut
                    tried += 1
                    if tried == tries:
                        break
            if best < 0:
                for row in test[first:last]:
                    votes[row] += net / total / 2
                continue
            middle = partition_rows(columns[column], threshold, train, start, stop)
            parted = partition_rows(columns[column], threshold, test, first, last)
            nodes[pending, 1], nodes[pending, 3] = middle, parted
            pending += 1
            nodes[pending, 0], nodes[pending, 1] = middle, stop
            nodes[pending, 2], nodes[pending, 3] = parted, last
            pending += 1


@njit(cache=True, nogil=True)
def partition_rows(values: Floats, threshold: float, rows: Ints, start: int, stop: int) -> int:
    """Put those at or below the threshold first, and say where the others begin."""
    for at in range(start, stop):
        if values[rows[at]] <= threshold:
            rows[start], rows[at] = rows[at], rows[start]
            start += 1
    return start
