"""Out-of-bag votes for any number of labels, from extremely randomised trees.

Every report needs them, and scikit-learn's import and fit would double the time of a command.
"""

import numpy as np

from lumpsplit.evidence.trees import partition_rows
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.jit import njit

_TREES = 128
_LEAF_ROWS = 5  # a wrong label must not get a leaf of its own


def forest_votes(values: Floats, labels: Ints, blocks: Ints, count: int, seed: int) -> Floats:
    """Each row's share of votes for each label (rows, count), by trees that did not see its block.

    `values` is (rows, features). Trees learn from the first rows, which have `labels` and `blocks`.
    """
    columns, rng = np.ascontiguousarray(values.T, np.float32), np.random.default_rng(seed)
    tries = max(int(1.5 * np.sqrt(len(columns))), 3)
    votes, others = np.zeros((len(values), count), np.float32), np.arange(len(labels), len(values))
    for _ in range(_TREES // 2):
        half = (rng.permutation(blocks.max(initial=0) + 1) % 2 == 0)[blocks]
        for seen in (half, ~half):
            test = np.append(np.flatnonzero(~seen), others)
            _vote(columns, labels, np.flatnonzero(seen), test, tries, rng.random(4099), votes)
    return votes / np.maximum(votes.sum(1, keepdims=True), 1e-9)


@njit(cache=True, nogil=True)
def _vote(
    columns: Floats, labels: Ints, train: Ints, test: Ints, tries: int, draws: Floats, votes: Floats
) -> None:
    """The test rows go down the tree as it grows, so it is not stored."""
    counts = np.zeros((2, votes.shape[1]), np.int64)
    pending, drawn = [(0, len(train), 0, len(test))], 0
    while pending:
        start, stop, first, last = pending.pop()
        rows, best, column, threshold, tried = train[start:stop], -1.0, 0, 0.0, 0
        is_mixed = False
        for row in rows:
            is_mixed |= labels[row] != labels[rows[0]]
        for _ in range(6 * tries if is_mixed and len(rows) > _LEAF_ROWS and last > first else 0):
            drawn = (drawn + 3) % (len(draws) - 3)
            feature = int(draws[drawn] * len(columns))
            values = columns[feature]
            one = values[rows[int(draws[drawn + 1] * len(rows))]]
            cut = (one + values[rows[int(draws[drawn + 2] * len(rows))]]) / 2
            purity = _purity(values, cut, rows, labels, counts)
            if purity > best:
                best, column, threshold = purity, feature, cut
            tried += purity > 0
            if tried == tries:
                break
        if best <= 0:
            # Once for each label, since tied rows can make a leaf of thousands.
            for row in rows:
                counts[0, labels[row]] += 1
            for row in rows:
                share, counts[0, labels[row]] = counts[0, labels[row]] / len(rows), 0
                for other in test[first : last if share else first]:
                    votes[other, labels[row]] += share
            continue
        middle = partition_rows(columns[column], threshold, train, start, stop)
        parted = partition_rows(columns[column], threshold, test, first, last)
        pending.append((start, middle, first, parted))
        pending.append((middle, stop, parted, last))


@njit(cache=True, nogil=True)
def _purity(values: Floats, cut: float, rows: Ints, labels: Ints, counts: Ints) -> float:
    """Gini's, times the rows; zero unless each side has two. `counts` is zero before and after."""
    above = 0
    for row in rows:
        side = int(values[row] > cut)
        counts[side, labels[row]] += 1
        above += side
    low, high = 0, 0
    for label in labels[rows] if len(rows) < counts.shape[1] else np.arange(counts.shape[1]):
        low += counts[0, label] ** 2
        high += counts[1, label] ** 2
        counts[0, label], counts[1, label] = 0, 0
    return low / (len(rows) - above) + high / above if 1 < above < len(rows) - 1 else 0.0
