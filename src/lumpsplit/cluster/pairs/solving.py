"""One start of the clustering: anneal with priced pairs, make it legal, and descend."""

from time import monotonic

import numpy as np

from lumpsplit.cluster.kmeans import seed_centres
from lumpsplit.cluster.pairs.colouring import OutOfTime, colour
from lumpsplit.cluster.pairs.moves import swap_chains, sweep
from lumpsplit.cluster.pairs.problem import Problem
from lumpsplit.cluster.pairs.searches import repair
from lumpsplit.features.arrays import Floats, Ints

_ROWS_TO_SEED = 5_000
_MOST_SWEEPS = 300
_FEWEST_SWEEPS = 6
_ANNEALING_WORK = 1e8  # groups x clusters x columns x sweeps
_WORK_PER_COST = 100  # what a cost takes besides its columns, in columns
_FIRST_TEMPERATURE = 0.3  # of a group's mean cost
_PRICE_RISE, _PRICE_KEPT = 0.3, 0.98
_REPAIR_PASSES = 50
_TOLERANCE = 1e-5


class Solver:
    """Runs starts that share one allowance of time for the complete search."""

    def __init__(self, problem: Problem, n_clusters: int, seconds: float) -> None:
        self._problem, self._n_clusters, self._seconds = problem, n_clusters, seconds
        self._legal: Ints | None = None

    def start(self, rng: np.random.Generator) -> Ints:
        """A cluster for each group, with no hard pair broken and no cluster empty."""
        problem, count = self._problem, self._n_clusters
        rows = rng.permutation(problem.groups)[: max(_ROWS_TO_SEED, 20 * count)]
        seeds = seed_centres(problem.points[rows], count, rng)
        labels = anneal(problem, problem.costs(seeds).argmin(1), count, rng)
        self._legal = self._make_legal(labels)
        return descend(problem, self._legal.copy(), count)

    def _make_legal(self, labels: Ints) -> Ints:
        problem, graph, count = self._problem, self._problem.hard, self._n_clusters
        if np.not_equal(*labels[graph.ends].T).all():
            return labels
        costs = problem.costs(problem.centres(labels, count)[0])
        budget = _REPAIR_PASSES * (costs.size + len(graph.edges))
        if repair(graph, costs, labels, np.ones(len(graph.ends)), budget):
            return labels
        began = monotonic()
        try:
            return colour(graph, count, labels, began + self._seconds)
        except OutOfTime:
            if self._legal is None:
                raise
            return self._legal
        finally:
            self._seconds -= monotonic() - began


def anneal(problem: Problem, labels: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Cool the clustering while a hard pair may still be broken, at a price that rises if it is.

    Groups can then pass through each other, which they can't once every pair must hold.
    """
    points, sizes, ends = problem.points, problem.sizes, problem.hard.ends
    centres, masses = problem.centres(labels, count)
    work = len(points) * count * (points.shape[1] + _WORK_PER_COST)
    sweeps = int(np.clip(_ANNEALING_WORK / work, _FEWEST_SWEEPS, _MOST_SWEEPS))
    typical = problem.scatter(labels, centres) / sizes.sum()
    first, second = ends.T.copy()
    rises = _PRICE_RISE * typical * np.minimum(sizes[first], sizes[second])
    prices = problem.prices(0.0)
    hard = prices[: len(ends)]
    # Heat needs time to be of use, so a short schedule starts cool.
    hottest = _FIRST_TEMPERATURE * typical * min(1, sweeps / 100)
    for temperature in np.linspace(hottest, 0, sweeps):
        hard *= _PRICE_KEPT
        hard += rises * (labels[first] == labels[second])
        chances = rng.random(len(points))
        sweep(points, sizes, problem.linked, prices, labels, centres, masses, temperature, chances)
    return labels


def descend(problem: Problem, labels: Ints, count: int) -> Ints:
    """Make legal moves, of one group or of a chain, until they gain next to nothing."""
    prices, enough = problem.prices(np.inf), 0.0
    for _ in range(_MOST_SWEEPS):
        centres, masses = problem.centres(labels, count)
        enough = enough or _TOLERANCE * problem.scatter(labels, centres)
        if _cold_sweep(problem, prices, labels, centres, masses) <= enough:
            costs = problem.costs(centres)
            if swap_chains(problem.linked, costs, labels, masses, problem.sizes) <= enough:
                break
    return labels


def _cold_sweep(
    problem: Problem, prices: Floats, labels: Ints, centres: Floats, masses: Floats
) -> float:
    points, sizes = problem.points, problem.sizes
    return sweep(points, sizes, problem.linked, prices, labels, centres, masses, 0.0, np.empty(0))
