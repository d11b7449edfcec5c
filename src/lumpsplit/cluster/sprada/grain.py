"""Coarser or finer states, from the leaves and regions that are already there."""

import numpy as np

from lumpsplit.cluster.kmeans import assign
from lumpsplit.cluster.sprada.growing import Regions
from lumpsplit.cluster.states.pipeline import States, largest_first
from lumpsplit.data.sampling import first_of_each
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Ints, group_means, renumbered


def at_grain(states: States, count: int) -> Ints:
    """Labels for `count` regular states, which nest with the found ones, then the rare episodes."""
    if not isinstance(count, int | np.integer) or count < 1:
        raise LumpsplitError(f"The number of states must be a whole number from 1, not {count!r}.")
    regular = ~states.rare[states.labels]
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
