"""The branches of a dendrogram that may be cut, and the information on each side of each cut."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lumpsplit.cluster.exclus.attributes import Attributes
from lumpsplit.cluster.exclus.linkage import Dendrogram
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.jit import njit

Cuts = tuple[int, ...]  # sorted branches, each the top of a cluster; the first is the whole tree
WHOLE: Cuts = (0,)
_CACHED_NUMBERS = 16_000_000


class Cluster(NamedTuple):
    """A branch, less the branches cut from it."""

    top: int
    holes: tuple[int, ...]

    def joined(self, inner: "Cluster") -> "Cluster":
        """With one of the clusters that were cut from it merged back."""
        return Cluster(self.top, tuple(sorted(without_cut(self.holes, inner.top) + inner.holes)))


@dataclass(frozen=True)
class Splits:
    """Every way to cut one branch from a cluster, with each attribute's information."""

    branches: Ints  # (cuts,)
    inside: Floats  # (cuts, attributes)
    outside: Floats  # (cuts, attributes)


class Branches:
    """Branches are numbered depth first, so those within a branch follow it without a break."""

    def __init__(
        self, tree: Dendrogram, attributes: Attributes, least_rows: int, most_branches: int
    ) -> None:
        self._attributes, self._least_rows = attributes, least_rows
        self._parents, self._ends, self._of_rows = _prune(tree, least_rows, most_branches)
        # The rows of each branch that are in no smaller one, counted in the last column.
        count = len(self._parents)
        rows = np.bincount(self._of_rows, minlength=count)
        self._own = np.column_stack([attributes.sums(self._of_rows, count), rows])
        self._totals = self._own.copy()
        _add_upwards(self._totals, self._parents)
        # All rows tell nothing new. Rounding error there would decide the attributes.
        self._information: dict[Cluster, Floats] = {Cluster(0, ()): np.zeros(len(attributes.each))}
        self._splits: dict[Cluster, Splits] = {}

    def clusters(self, cuts: Cuts) -> list[Cluster]:
        holes: dict[int, list[int]] = {cut: [] for cut in cuts}
        around = [0]
        for cut in cuts[1:]:
            while self._ends[around[-1]] <= cut:
                around.pop()
            holes[around[-1]].append(cut)
            around.append(cut)
        return [Cluster(top, tuple(own)) for top, own in holes.items()]

    def labels(self, cuts: Cuts) -> Ints:
        """For each row, the index in `cuts` of its cluster."""
        owners = np.empty(len(self._parents), np.intp)
        for cluster, cut in enumerate(cuts):
            owners[cut : self._ends[cut]] = cluster
        return owners[self._of_rows]

    def information(self, cuts: Cuts) -> Floats:
        """Equation 1, as (clusters, attributes)."""
        return np.array([self.information_of(cluster) for cluster in self.clusters(cuts)])

    def splits(self, cluster: Cluster) -> Splits:
        """Remembered, since a step of the search changes only one or two clusters."""
        if cluster in self._splits:
            self._splits[cluster] = self._splits.pop(cluster)
            return self._splits[cluster]
        held = sum(2 * each.inside.size for each in self._splits.values())
        while held > _CACHED_NUMBERS:
            held -= 2 * self._splits.pop(next(iter(self._splits))).inside.size
        self._splits[cluster] = self._find_splits(cluster)
        return self._splits[cluster]

    def information_of(self, cluster: Cluster) -> Floats:
        if cluster not in self._information:
            sums = self._totals[cluster.top] - self._totals[list(cluster.holes)].sum(0)
            self._information[cluster] = self._attributes.information(sums[None])[0]
        return self._information[cluster]

    def _find_splits(self, cluster: Cluster) -> Splits:
        top = cluster.top
        belongs = np.ones(self._ends[top] - top, bool)
        for hole in cluster.holes:
            belongs[hole - top : self._ends[hole] - top] = False
        members = top + np.flatnonzero(belongs)
        sums = self._own.take(members, axis=0)
        _add_upwards(sums, np.searchsorted(members, self._parents[members]))
        rows = sums[:, -1]
        allowed = np.flatnonzero(np.minimum(rows, rows[0] - rows) >= self._least_rows)
        inside, measure = sums.take(allowed, axis=0), self._attributes.information
        return Splits(members[allowed], measure(inside), measure(sums[0] - inside))


def with_cut(cuts: Cuts, branch: int) -> Cuts:
    return tuple(sorted((*cuts, branch)))


def without_cut(cuts: Cuts, branch: int) -> Cuts:
    return tuple(cut for cut in cuts if cut != branch)


def _prune(tree: Dendrogram, least_rows: int, most_branches: int) -> tuple[Ints, Ints, Ints]:
    """Each kept branch's parent and the end of its descendants, and each row's smallest one.

    Too many branches are thinned to those that reach a further multiple of some number of rows
    by their next merge. That keeps both sides of each merge of two large branches.
    """
    count = 2 * len(tree.merges) + 1
    parents = np.full(count, count - 1)
    parents[tree.merges] = np.arange(len(tree.merges) + 1, count)[:, None]
    sizes = np.bincount(tree.leaves, minlength=count)
    _count_rows(sizes, parents)
    kept, grain = sizes >= least_rows, 1
    while kept.sum() > most_branches:
        grain *= 2
        kept = (sizes >= max(least_rows, grain)) & (sizes // grain < sizes[parents] // grain)
    kept[-1] = True

    firsts, homes = np.zeros(count, np.intp), np.arange(count)
    _lay_out(tree.merges, sizes, kept, firsts, homes)
    nodes = np.flatnonzero(kept)
    nodes = nodes[np.lexsort((-sizes[nodes], firsts[nodes]))]
    numbers = np.zeros(count, np.intp)
    numbers[nodes] = np.arange(len(nodes))
    ends = np.searchsorted(firsts[nodes], firsts[nodes] + sizes[nodes])
    return numbers[homes[parents[nodes]]], ends, numbers[homes[tree.leaves]]


@njit(cache=True)
def _count_rows(sizes: Ints, parents: Ints) -> None:
    for node in range(len(sizes) - 1):
        sizes[parents[node]] += sizes[node]


@njit(cache=True)
def _lay_out(merges: Ints, sizes: Ints, kept: Mask, firsts: Ints, homes: Ints) -> None:
    """Give each node the index of its first row, and the smallest kept node that holds it."""
    for merge in range(len(merges) - 1, -1, -1):
        node = len(merges) + 1 + merge
        first = firsts[node]
        for child in merges[merge]:
            firsts[child] = first
            first += sizes[child]
            if not kept[child]:
                homes[child] = homes[node]


@njit(cache=True)
def _add_upwards(sums: Floats, parents: Ints) -> None:
    for branch in range(len(sums) - 1, 0, -1):
        for column in range(sums.shape[1]):
            sums[parents[branch], column] += sums[branch, column]
