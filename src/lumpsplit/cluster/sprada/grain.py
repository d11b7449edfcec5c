"""Coarser or finer states, from the leaves and regions that are already there."""

from dataclasses import replace

import numpy as np

from lumpsplit.cluster.kmeans import assign
from lumpsplit.cluster.sprada.growing import Regions
from lumpsplit.cluster.states.pipeline import States, largest_first
from lumpsplit.data.sampling import first_of_each
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Ints, Mask, group_means, renumbered


def check_count(count: object) -> None:
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 1:
        raise LumpsplitError(f"The number of states must be a whole number from 1, not {count!r}.")


def exactly(states: States, count: int) -> Ints:
    """Labels for `count` states in all. A rare episode with no place joins the nearest state."""
    labels, points = states.labels.copy(), states.points * states.weights
    kept = max(count, int((~states.rare).sum()))
    if (extra := labels >= kept).any():
        labels[extra] = assign(points[extra], group_means(points[~extra], labels[~extra], kept))
    return at_grain(replace(states, labels=labels), count, np.ones(len(labels), bool))


def at_grain(states: States, count: int, regular: Mask) -> Ints:
    """Labels that put the `regular` rows in `count` states, which nest with the found ones.

    The other rows keep their states, which are numbered after these.
    """
    points, labels = (states.points * states.weights)[regular], states.labels[regular]
    found = int(labels.max()) + 1
    leaves = labels
    if count > found:
        tree = states.tree.leaves
        centres = group_means(states.points[states.sample], tree, int(tree.max()) + 1)
        leaves = renumbered(assign(points, centres * states.weights) * found + labels)
        if count > leaves.max() + 1:
            raise LumpsplitError(
                f"The rows were cut into only {leaves.max() + 1} pieces, too few for {count} "
                "states. Ask for fewer."
            )
    judged = np.zeros(len(regular), bool)
    judged[states.sample] = True
    judged = judged[regular]
    judged[first_of_each(leaves, 1)] = True
    regions, homes = Regions(points[judged], leaves[judged]), labels[judged]
    regions.grow(lambda first, second: count > found and homes[first[0]] != homes[second[0]], count)
    regrained = states.labels + count - found
    regrained[regular] = largest_first(regions.of_leaves[leaves])
    return regrained
