"""The clustering problem once must-link groups are single points."""

from dataclasses import dataclass

import numpy as np

from lumpsplit.cluster.cop_kmeans.closure import Closure
from lumpsplit.cluster.cop_kmeans.graph import Graph, graph_of
from lumpsplit.cluster.cop_kmeans.moves import add_up, fill_costs, scatter
from lumpsplit.features.arrays import Floats, Ints


@dataclass(frozen=True)
class Problem:
    """Points are centred, and scaled so that the mean squared length of a row is one."""

    points: Floats  # (groups, columns)
    sizes: Floats  # (groups,)
    groups: Ints  # of each row
    hard: Graph
    linked: Graph  # the hard edges, and then the soft ones
    soft_prices: Floats  # for sharing a cluster, so negative for a must-link

    def prices(self) -> Floats:
        return np.append(np.full(len(self.hard.ends), np.inf), self.soft_prices)

    def centres(self, labels: Ints, count: int) -> tuple[Floats, Floats]:
        return weighted_means(self.points, self.sizes, labels, count)

    def costs(self, centres: Floats) -> Floats:
        costs = np.empty((len(self.points), len(centres)), np.float32)
        fill_costs(self.points, self.sizes, centres, costs)
        return costs

    def scatter(self, labels: Ints, centres: Floats) -> float:
        """The inertia, less the part within groups, which no clustering changes."""
        return scatter(self.points, self.sizes, centres, labels)

    def objective(self, labels: Ints) -> float:
        together = np.equal(*labels[self.linked.ends[len(self.hard.ends) :]].T)
        centres, _ = self.centres(labels, int(labels.max()) + 1)
        return self.scatter(labels, centres) + float(self.soft_prices[together].sum())


def weighted_means(
    points: Floats, sizes: Floats, labels: Ints, count: int
) -> tuple[Floats, Floats]:
    """Each label's mean (count, columns) and total size (count,). An unused one's mean is zero."""
    sums, masses = np.zeros((count, points.shape[1])), np.bincount(labels, sizes, count)
    add_up(points, sizes, labels, sums)
    sums /= np.maximum(masses, 1)[:, None]
    return sums, np.asarray(masses, float)


def contract(values: Floats, closure: Closure, soft_pairs: Ints, soft_prices: Floats) -> Problem:
    ones, n_groups = np.ones(len(values)), closure.apart.n_nodes
    points, sizes = weighted_means(values, ones, closure.groups, n_groups)
    middle = sizes @ points / len(values)
    variance = scatter(values, ones, middle[None], np.zeros(len(values), np.intp)) / len(values)
    points -= middle
    points /= np.sqrt(variance) or 1.0

    ends = closure.groups[soft_pairs]
    is_open = ends[:, 0] != ends[:, 1]
    linked = closure.apart
    if is_open.any():
        linked = graph_of(np.vstack([linked.ends, ends[is_open]]), n_groups)
    return Problem(points, sizes, closure.groups, closure.apart, linked, soft_prices[is_open])
