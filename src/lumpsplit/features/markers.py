"""Choose among thousands of columns: those that vary most, and those that may mark a group."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, Mask, group_means, members
from lumpsplit.features.components import Components, moments
from lumpsplit.features.neighbours import nearest

_FEWEST_CELLS = 3
_GENES_OF_LIKE_MEAN = 501
_CUTS_A_LABEL, _CUTS_IN_ALL = 7, 40
_FEWEST_ROWS, _MOST_ROWS = 5, 2_000


def variable_genes(values: Any, count: int) -> Ints:
    """The genes whose dispersion most exceeds that of genes with a like mean (Satija et al., 2015).

    `values` are the logarithms of normalised counts, as CSR (cells, genes).
    """
    from scipy.ndimage import median_filter  # slow to import

    means, variances = moments(values.expm1())
    seen = np.bincount(values.indices, minlength=values.shape[1]) >= _FEWEST_CELLS
    genes = np.flatnonzero(seen & (variances > 0))
    if len(genes) <= count:
        return genes
    genes = genes[np.argsort(means[genes], kind="stable")]
    excess = np.log(variances[genes] / means[genes])
    excess -= median_filter(excess, _GENES_OF_LIKE_MEAN)
    excess /= median_filter(np.abs(excess), _GENES_OF_LIKE_MEAN) + 1e-9
    return np.sort(genes[np.argsort(-excess, kind="stable")[:count]])


def structured_columns(values: Any, count: int) -> Ints:
    """Of CSR (rows, columns): those that vary most, and as many that go most with others."""
    if values.shape[1] <= 2 * count:
        return np.arange(values.shape[1])
    found = Components.fit(values)
    loadings = (found.axes[:, : found.clear] ** 2).sum(1)
    merits = (moments(values)[1], loadings)[: 1 + bool(found.clear)]
    return np.unique([np.argsort(-each, kind="stable")[:count] for each in merits])


def marker_columns(values: Any, points: Floats, labels: Ints, count: int) -> Ints:
    """The columns that may mark a label, or a part of one: the best for each in turn.

    `values` (rows, columns) are dense or CSR, and `points` (rows, axes) are their embedding.
    Labels are numbered from zero with none skipped.
    """
    rankings = []
    for (mean, variance), (other_mean, other_variance) in _contrasts(values, points, labels):
        shifts = (mean - other_mean) / np.sqrt(variance + other_variance + 1e-12 * mean**2 + 1e-300)
        order = np.argsort(shifts, kind="stable")
        rankings += [order[::-1][:count].copy(), order[:count].copy()]
    in_turn = dict.fromkeys(chain(np.array(rankings, int).T.ravel().tolist(), range(count)))
    return np.sort([*in_turn][: min(count, values.shape[1])])


def best_markers(values: Floats, inside: Mask, count: int) -> Ints:
    """The columns of (rows, columns) that are higher `inside`, both clearly and by much.

    The columns share a unit. For logarithms of counts, "by much" is the fold change.
    """
    (mean, variance), (other, other_variance) = moments(values[inside]), moments(values[~inside])
    shifts = np.maximum(mean - other, 0)
    merits = shifts**3 / np.sqrt(variance + other_variance + 1e-12 * mean**2 + 1e-300)
    return np.argsort(-merits, kind="stable")[: min(count, np.count_nonzero(merits))]


def _contrasts(values: Any, points: Floats, labels: Ints) -> Iterator[tuple[Any, Any]]:
    """The `moments` of each side of the cuts within labels, and of those between them."""
    groups = members(labels, int(labels.max()) + 1)
    for rows in groups:
        for sides in _cuts(
            points[rows[:_MOST_ROWS]], max(_CUTS_A_LABEL, _CUTS_IN_ALL // len(groups))
        ):
            yield moments(values[rows[sides[0]]]), moments(values[rows[sides[1]]])
    centres, overall = group_means(points, labels, len(groups)), moments(values)
    for label, others in enumerate(nearest(centres, centres, 3)[0]):
        own = moments(values[groups[label]])
        yield own, overall
        yield from ((own, moments(values[groups[other]])) for other in others if other != label)


def _cuts(points: Floats, count: int) -> Iterator[tuple[list[int], list[int]]]:
    """The two sides of each of the last merges by Ward's method."""
    from scipy.cluster.hierarchy import linkage  # slow to import

    if len(points) < 2 * _FEWEST_ROWS:
        return
    merges = linkage(points, "ward")[:, :2].astype(int).tolist()
    leaves = [[row] for row in range(len(points))]
    for left, right in merges:
        leaves.append(leaves[left] + leaves[right])
    for left, right in merges[::-1][:count]:
        if min(len(leaves[left]), len(leaves[right])) >= _FEWEST_ROWS:
            yield leaves[left], leaves[right]
