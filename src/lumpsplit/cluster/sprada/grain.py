"""Coarser or finer states, from the leaves and regions that are already there."""

from dataclasses import replace

import numpy as np

from lumpsplit.cluster.kmeans import assign
from lumpsplit.cluster.sprada.growing import Regions
from lumpsplit.cluster.states.pipeline import States, largest_first
from lumpsplit.data.sampling import first_of_each
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints, Mask, group_means, group_sums, renumbered


def check_count(count: object) -> None:
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 1:
        raise LumpsplitError(f"The number of states must be a whole number from 1, not {count!r}.")


def exactly(states: States, count: int) -> Ints:
    """Labels for `count` states in all. A rare episode with no room joins the nearest state."""
    labels, points = states.labels.copy(), states.points * states.weights
    kept = max(count, int((~states.rare).sum()))
    if (extra := labels >= kept).any():
        labels[extra] = assign(points[extra], group_means(points[~extra], labels[~extra], kept))
    return at_grain(replace(states, labels=labels), count, np.ones(len(labels), bool))


def at_grain(states: States, count: int, regular: Mask) -> Ints:
    """Labels that put the `regular` rows in `count` states, which nest with the found ones.

    The other rows keep their states, which are numbered after these.
    """
    labels = states.labels[regular]
    found = int(labels.max()) + 1
    regrained = states.labels + count - found
    if count > found:
        labels = _finer(states, regular, count)
    else:
        labels = _coarser(states.points[regular], labels, states.floor, count)
    regrained[regular] = largest_first(labels)
    return regrained


def _finer(states: States, regular: Mask, count: int) -> Ints:
    """Grow the leaves within each state again, and stop early."""
    points, labels = (states.points * states.weights)[regular], states.labels[regular]
    tree = states.tree.leaves
    centres = group_means(states.points[states.sample], tree, int(tree.max()) + 1)
    leaves = renumbered(assign(points, centres * states.weights) * (labels.max() + 1) + labels)
    if count > leaves.max() + 1:
        raise LumpsplitError(
            f"The rows were cut into only {leaves.max() + 1} pieces, too few for {count} "
            "states. Ask for fewer."
        )
    judged = np.isin(np.flatnonzero(regular), states.sample)
    judged[first_of_each(leaves, 1)] = True
    regions, homes = Regions(points[judged], leaves[judged]), labels[judged]
    regions.grow(lambda first, second: homes[first[0]] != homes[second[0]], count)
    return regions.of_leaves[leaves]


def _coarser(points: Floats, labels: Ints, floor: Floats, count: int) -> Ints:
    """Join the two states that lose least likelihood in one Gaussian, until `count` are left.

    By distance, two quiet states would join before the two halves of a noisy one.
    """
    homes = np.arange(labels.max() + 1)
    # Each state's sums of the powers of its values, as (states, 3, features).
    sums = np.stack([group_sums(points**power, labels, len(homes)) for power in range(3)], axis=1)

    def costs(sums: Floats) -> Floats:
        rows, first, second = np.moveaxis(sums, -2, 0)
        return (rows * np.log(second / rows - (first / rows) ** 2 + floor**2)).sum(-1)

    while len(left := np.unique(homes)) > count:
        kept, joined = left[np.array(np.triu_indices(len(left), 1))]
        best = (costs(sums[kept] + sums[joined]) - costs(sums[kept]) - costs(sums[joined])).argmin()
        sums[kept[best]] += sums[joined[best]]
        homes[homes == joined[best]] = kept[best]
    return renumbered(homes)[labels]
