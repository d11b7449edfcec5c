"""The dendrogram of a map. Rows at the same point are one leaf, so they are never parted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from lumpsplit.cluster.exclus.spanning import single_linkage
from lumpsplit.features.arrays import Floats, Ints, group_means

LINKAGES = ("ward", "single", "average", "complete")

_MOST_EXACT_POINTS = 5_000  # their matrix of distances takes 200 MB
_CELLS = 2_000
_POINTS_TO_FIT_CELLS = 20 * _CELLS
_LLOYD_ROUNDS = 4


@dataclass(frozen=True)
class Dendrogram:
    leaves: Ints  # (rows,): the leaf of each row
    merges: Ints  # pairs of nodes, children before parents; new nodes are numbered after the leaves


class Linker:
    """Builds a map's dendrograms, sharing the work that linkages have in common."""

    def __init__(self, embedding: Floats) -> None:
        order = np.lexsort(embedding.T)
        ordered = embedding[order]
        is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(1))
        self._point_of_row = np.empty(len(order), np.intp)
        self._point_of_row[order] = np.cumsum(is_new) - 1
        # A power of two keeps squared distances in range without changing a digit.
        self._points = np.ldexp(ordered[is_new], -np.frexp(np.abs(embedding).max())[1])

    def dendrogram(self, linkage: str) -> Dendrogram:
        if len(self._points) == 1:
            return Dendrogram(self._point_of_row, np.empty((0, 2), np.intp))
        if linkage == "single":
            return Dendrogram(self._point_of_row, single_linkage(self._points))
        leaves, centres = self._cells
        return Dendrogram(leaves, _chain_linkage(centres, np.bincount(leaves), linkage))

    @cached_property
    def _cells(self) -> tuple[Ints, Floats]:
        """Each row's cell and the cells' centres: the points themselves, or else their k-means."""
        points = self._points
        if len(points) <= _MOST_EXACT_POINTS:
            return self._point_of_row, points
        sample = points[np.random.default_rng(0).permutation(len(points))[:_POINTS_TO_FIT_CELLS]]
        centres = sample[:_CELLS]
        for _ in range(_LLOYD_ROUNDS):
            centres = _gather(sample, centres)[1]
        cell_of_point, centres = _gather(points, centres)
        return cell_of_point[self._point_of_row], centres


def _gather(points: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """One round of Lloyd's, which drops a centre that has no points."""
    used, cells = np.unique(KDTree(centres).query(points)[1], return_inverse=True)
    return cells, group_means(points, cells, len(used))


def _chain_linkage(points: Floats, rows: Ints, linkage: str) -> Ints:
    """The merges (points - 1, 2), by the nearest-neighbour chain (Murtagh, 1983).

    SciPy's can't weigh the `points` (points, dimensions) by their `rows`.
    """
    sizes, count = rows.astype(float), len(points)
    distances = cdist(points, points, "sqeuclidean" if linkage == "ward" else "euclidean")
    if linkage == "ward":
        for point, size in enumerate(sizes):
            distances[point] *= size * sizes / (size + sizes)
    np.fill_diagonal(distances, np.inf)
    nodes, gone = list(range(count)), np.zeros(count)
    merges: list[tuple[int, int]] = []
    chain: list[int] = []
    while len(merges) < count - 1:
        chain = chain or [int(gone.argmin())]
        one = chain[-1]
        other = int((distances[one] + gone).argmin())
        if len(chain) == 1 or distances[one, other] < distances[one, chain[-2]]:
            chain.append(other)
            continue
        one, other = chain.pop(), chain.pop()
        distances[one] = distances[:, one] = _lance_williams(distances, sizes, one, other, linkage)
        sizes[one], gone[other] = sizes[one] + sizes[other], np.inf
        merges.append((nodes[one], nodes[other]))
        nodes[one] = count + len(merges) - 1
    return np.array(merges, np.intp).reshape(-1, 2)


def _lance_williams(distances: Floats, sizes: Floats, one: int, other: int, linkage: str) -> Floats:
    """The distance from the union of two clusters to each cluster (Lance and Williams, 1967)."""
    if linkage == "complete":
        return np.maximum(distances[one], distances[other])
    both = sizes[one] + sizes[other]
    if linkage == "average":
        return (sizes[one] * distances[one] + sizes[other] * distances[other]) / both
    apart = (sizes[one] + sizes) * distances[one] + (sizes[other] + sizes) * distances[other]
    return (apart - sizes * distances[one, other]) / (both + sizes)
