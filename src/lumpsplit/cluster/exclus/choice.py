"""Choose each cluster's attributes so that equation 3 is greatest, and bound it cheaply."""

import numpy as np

from lumpsplit.cluster.exclus.equations import description_complexity, interestingness
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.jit import njit

MOST_STATISTICS = 1_000  # binds only where beta is near 1 or alpha is huge


class Chooser:
    """An exact knapsack, in which an attribute costs one or two statistics.

    `costs` are (attributes,), and `information` is (clusters, attributes).
    """

    def __init__(self, costs: Ints, alpha: float, beta: float, most_each: int | None) -> None:
        """`most_each` limits the attributes of one cluster."""
        self.costs, self.alpha, self.beta = costs, alpha, beta
        self._most_each = min(most_each or len(costs), len(costs))
        self._by_cost = np.flatnonzero(costs == 1), np.flatnonzero(costs == 2)
        self._complexities: dict[int, Floats] = {}

    def best(self, information: Floats) -> tuple[float, int]:
        """The greatest interestingness of these clusters, and the statistics that it takes."""
        return self._solve(information)[:2]

    def attributes(self, information: Floats) -> list[Ints]:
        """The attributes with which each cluster reaches it; each has at least one."""
        _, left, takes = self._solve(information)
        chosen: list[Ints] = []
        for own, taken in zip(information[::-1], takes[::-1], strict=True):
            picks = [
                indices[np.argsort(-own[indices], kind="stable")[:count]]
                for indices, count in zip(self._by_cost, taken[left], strict=True)
            ]
            chosen.append(np.concatenate(picks))
            left -= self.costs[chosen[-1]].sum()
        return chosen[::-1]

    def price(self, score: float, statistics: int) -> float:
        """The information that one more statistic must bring to leave the score as it is."""
        return score * self.beta * float(statistics) ** (self.beta - 1)

    def surplus(self, information: Floats, price: float) -> Floats:
        """For each cluster, the most information less `price` a statistic that it can state."""
        surplus = np.empty(len(information))
        _surplus(information, price * self.costs, np.empty(self._most_each), surplus)
        return surplus

    def surplus_to_beat(self, score: float, price: float, clusters: int) -> float:
        """Clusters whose surpluses add up to no more than this can't score above `score`."""
        complexities = self._complexities_for(clusters)
        return float((score * complexities - price * np.arange(len(complexities)))[clusters:].min())

    def _solve(self, information: Floats) -> tuple[float, int, Ints]:
        count = len(information)
        totals = np.full((count + 1, len(self._complexities_for(count))), -np.inf)
        takes = np.zeros((count, totals.shape[1], 2), np.intp)
        ones, twos = (np.sort(information.take(indices, axis=1)) for indices in self._by_cost)
        scratch = np.empty(totals.shape[1]), np.zeros_like(takes[0])
        _knapsack(ones, twos, self._most_each, totals, takes, *scratch)
        statistics = np.arange(count, totals.shape[1])
        scores = interestingness(totals[-1, count:], statistics, self.alpha, self.beta)
        return float(scores.max()), int(statistics[scores.argmax()]), takes

    def _complexities_for(self, clusters: int) -> Floats:
        """Equation 2 for 0, 1, 2, … statistics, as far as the best choice can go.

        The weakest attribute that could be dropped brings no more than the average for each
        statistic, so it is dropped once a statistic adds a greater share to the complexity.
        """
        if clusters not in self._complexities:
            each = int(np.sort(self.costs)[-self._most_each :].sum())
            most = min(clusters * each, max(MOST_STATISTICS, 2 * clusters))
            complexities = description_complexity(np.arange(most + 1), self.alpha, self.beta)
            rises = np.diff(complexities)
            spare = np.arange(2, most + 1) - 2 * clusters
            possible = np.minimum(rises[1:], rises[:-1]) * spare <= complexities[2:]
            last = 2 + np.flatnonzero(possible).max(initial=0)
            self._complexities[clusters] = complexities[: last + 1]
        return self._complexities[clusters]


@njit(cache=True)
def _surplus(information: Floats, prices: Floats, kept: Floats, surplus: Floats) -> None:
    for cluster in range(len(information)):
        gains, best, count = 0.0, -np.inf, 0
        for attribute in range(len(prices)):
            gain = information[cluster, attribute] - prices[attribute]
            best = max(best, gain)
            if gain > 0 and count < len(kept):
                gains, kept[count], count = gains + gain, gain, count + 1
            elif gain > 0:
                # Pass the gain along those kept; what drops out at the end is the least.
                gains += gain
                for slot in range(count):
                    kept[slot], gain = max(kept[slot], gain), min(kept[slot], gain)
                gains -= gain
        surplus[cluster] = gains + min(best, 0.0)


@njit(cache=True)
def _best_by_cost(ones: Floats, twos: Floats, limit: int, best: Floats, mixes: Ints) -> int:
    """One cluster's most information at each cost, and the attributes of each kind it takes."""
    most = min(len(ones) + 2 * len(twos), 2 * limit, len(best) - 1)
    for cost in range(most + 1):
        best[cost] = -np.inf
    from_twos = 0.0
    for two in range(min(len(twos), most // 2) + 1):
        from_twos += twos[-two] if two else 0.0
        total = from_twos
        for one in range(min(len(ones), most - 2 * two, limit - two) + 1):
            total += ones[-one] if one else 0.0
            cost = one + 2 * two
            if total > best[cost]:
                best[cost], mixes[cost, 0], mixes[cost, 1] = total, one, two
    return most


@njit(cache=True)
def _knapsack(
    ones: Floats, twos: Floats, limit: int, totals: Floats, takes: Ints, best: Floats, mixes: Ints
) -> None:
    """Fill `totals[c, t]`, the most information that c clusters state in t statistics."""
    totals[0, 0] = 0.0
    for cluster in range(len(takes)):
        most = _best_by_cost(ones[cluster], twos[cluster], limit, best, mixes)
        for spent in range(cluster + 1, totals.shape[1]):
            greatest, chosen = -np.inf, 0
            for cost in range(1, min(most, spent - cluster) + 1):
                total = totals[cluster, spent - cost] + best[cost]
                if total > greatest:
                    greatest, chosen = total, cost
            totals[cluster + 1, spent] = greatest
            takes[cluster, spent, 0], takes[cluster, spent, 1] = mixes[chosen, 0], mixes[chosen, 1]
