"""The algorithm as the paper gives it, in Table 1."""

import numpy as np

from lumpsplit.cluster.cop_kmeans.closure import Closure
from lumpsplit.cluster.cop_kmeans.moves import assign_greedily, fill_costs
from lumpsplit.cluster.cop_kmeans.problem import weighted_means
from lumpsplit.features.arrays import Floats, Ints

_MOST_ROUNDS = 100


def greedy_start(
    values: Floats, closure: Closure, count: int, rng: np.random.Generator
) -> Ints | None:
    """A cluster for each group, from random rows as centres; None if it meets a dead end.

    Rows come in a random order, and the first row of a group decides for all of it.
    """
    rows, ones = rng.permutation(len(values)), np.ones(len(values))
    turns = np.unique(closure.groups[rows], return_index=True)[1]
    deciding, order = values[rows[turns]], np.argsort(turns)
    centres = values[rng.choice(len(values), count, replace=False)]
    costs, before = np.empty((len(turns), count), np.float32), np.empty(0, np.intp)
    for _ in range(_MOST_ROUNDS):
        fill_costs(deciding, ones, centres, costs)
        labels = np.full(len(turns), -1)
        if not assign_greedily(closure.apart, order, costs, labels):
            return None
        _fill_empty(labels, costs)
        if np.array_equal(labels, before):
            break
        centres, before = weighted_means(values, ones, labels[closure.groups], count)[0], labels
    return labels


def _fill_empty(labels: Ints, costs: Floats) -> None:
    """Give each empty cluster the worst placed group that can be spared."""
    for empty in np.setdiff1d(np.arange(costs.shape[1]), labels):
        can_leave = np.bincount(labels)[labels] > 1
        labels[np.where(can_leave, costs[np.arange(len(labels)), labels], -1).argmax()] = empty
