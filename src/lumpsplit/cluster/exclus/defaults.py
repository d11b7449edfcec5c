"""The settings that follow from the data when the user gives none."""

from collections.abc import Callable
from math import log

import numpy as np

from lumpsplit.cluster.silhouette import mean_silhouette
from lumpsplit.features.arrays import Floats, Ints

BETA = 1.6
# Without a limit, a large cluster's tenth column outbids the first of a smaller blob beside it.
ATTRIBUTES_EACH = 5

_LEAST_ROWS, _LEAST_SHARE = 5, 0.01
_DOUBLINGS = 4
_ABOUT_AS_WELL = 1.25  # times the least misfit, which is one less the silhouette on the map
_POINTS_TO_JUDGE = 1_000


def least_rows(rows: int, n_clusters: int | None) -> int:
    """The smallest cluster, unless the table is too small to hold clusters of that size."""
    room = max(rows // (2 * (n_clusters or 2)), 1)
    return min(max(_LEAST_ROWS, round(_LEAST_SHARE * rows)), room)


def statistics_for_size(rows: int, costs: Ints) -> float:
    """The statistics at which complexity doubles; alpha is this to the power beta.

    Information is proportional to the rows, so more rows call for only a little more detail.
    A narrow table has little to say of each cluster, and would spend the rest on cutting blobs.
    """
    return 3 * min(log(rows), int(costs.sum()))


def statistics_for_map(
    least: float, embedding: Floats, sample: Ints, labels_with: Callable[[float], Ints]
) -> float:
    """The fewest of `least` and its doubles whose clusters match the map about as well as any.

    `sample` is rows in random order; `labels_with` clusters all rows with so many statistics.
    """
    rows = sample[:_POINTS_TO_JUDGE]
    points = embedding[rows] / (np.abs(embedding).max() or 1)
    tried = [least * 2**doublings for doublings in range(_DOUBLINGS + 1)]
    misfits = np.array([1 - mean_silhouette(points, labels_with(each)[rows]) for each in tried])
    return tried[np.flatnonzero(misfits <= _ABOUT_AS_WELL * misfits.min())[0]]
