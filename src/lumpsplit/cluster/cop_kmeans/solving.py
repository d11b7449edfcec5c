"""One start of the clustering: anneal with priced pairs, make it legal, and descend."""

from time import monotonic

import numpy as np

from lumpsplit.cluster.cop_kmeans.closure import close
from lumpsplit.cluster.cop_kmeans.colouring import Obstacle, OutOfTime, colour
from lumpsplit.cluster.cop_kmeans.model import ImpossiblePairs, Pairs
from lumpsplit.cluster.cop_kmeans.moves import swap_chains, sweep
from lumpsplit.cluster.cop_kmeans.problem import Problem, weighted_means
from lumpsplit.cluster.cop_kmeans.searches import repair
from lumpsplit.cluster.kmeans import seed_centres
from lumpsplit.features.arrays import Ints

_ROWS_TO_SEED = 5_000
_MOST_SWEEPS = 300
_FEWEST_SWEEPS = 6
_ANNEALING_WORK = 1e8  # groups x clusters x columns x sweeps
_WORK_PER_COST = 100  # what a cost takes besides its columns, in columns
_FIRST_TEMPERATURE = 0.3  # of a group's mean cost
_PRICE_RISE, _PRICE_KEPT = 0.3, 0.98
_COLD_GROWTH = 1.03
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
        found = descend(problem, self._legal.copy(), count)
        firm = _start_as_if_hard(problem, count, rng) if len(problem.soft_prices) else None
        if firm is None:
            return found
        return min(found, descend(problem, firm, count), key=problem.objective)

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


def _start_as_if_hard(problem: Problem, count: int, rng: np.random.Generator) -> Ints | None:
    """A start that keeps the soft pairs too, if one comes easily. It suits heavy weights."""
    ends, prices = problem.linked.ends, problem.prices()
    try:
        closure = close(Pairs(ends[prices < 0], ends[prices > 0]), len(problem.points))
        groups, apart = closure.groups, closure.apart
        if apart.n_nodes < count:
            return None
        points, sizes = weighted_means(problem.points, problem.sizes, groups, apart.n_nodes)
        firm = Problem(points, sizes, groups[problem.groups], apart, apart, np.empty(0))
        return Solver(firm, count, seconds=0).start(rng)[groups]
    except (ImpossiblePairs, Obstacle, OutOfTime):
        return None


def anneal(problem: Problem, labels: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Cool the clustering while any pair may be broken, at a price that rises if it is.

    Groups can then pass through each other, which they can't at a pair's full price.
    """
    points, sizes, ends = problem.points, problem.sizes, problem.linked.ends
    centres, masses = problem.centres(labels, count)
    work = len(points) * count * (points.shape[1] + _WORK_PER_COST)
    sweeps = int(np.clip(_ANNEALING_WORK / work, _FEWEST_SWEEPS, _MOST_SWEEPS))
    typical = problem.scatter(labels, centres) / sizes.sum()
    first, second = ends.T.copy()
    rises = _PRICE_RISE * typical * np.minimum(sizes[first], sizes[second])
    full = problem.prices()
    fines, signs, limits = np.zeros(len(ends)), np.sign(full), np.abs(full)
    # A high temperature pays only over many sweeps, so a short schedule starts low.
    hottest = _FIRST_TEMPERATURE * typical * min(1, sweeps / 100)
    # Hard pairs are repaired afterwards. Soft ones get cold sweeps, to reach their full price.
    cold = np.zeros(sweeps if len(problem.soft_prices) else 0)
    for temperature in np.append(np.linspace(hottest, 0, sweeps), cold):
        is_broken = (labels[first] == labels[second]) == (signs > 0)
        fines = np.minimum(_PRICE_KEPT * fines + rises * is_broken, limits)
        if not temperature:
            rises *= _COLD_GROWTH
        prices, chances = signs * fines, rng.random(len(points))
        sweep(points, sizes, problem.linked, prices, labels, centres, masses, temperature, chances)
    return labels


def descend(problem: Problem, labels: Ints, count: int) -> Ints:
    """Make legal moves, of one group or of a chain, until they gain next to nothing."""
    points, sizes, graph = problem.points, problem.sizes, problem.linked
    prices, enough = problem.prices(), 0.0
    for _ in range(_MOST_SWEEPS):
        centres, masses = problem.centres(labels, count)
        enough = enough or _TOLERANCE * problem.scatter(labels, centres)
        gain = sweep(points, sizes, graph, prices, labels, centres, masses, 0.0, np.empty(0))
        if gain <= enough:
            gain = swap_chains(graph, problem.costs(centres), labels, masses, sizes)
        if gain <= enough:
            break
    return labels
