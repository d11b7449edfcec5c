"""Search for the most interesting cuts of a dendrogram, by splits, merges and swaps."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lumpsplit.cluster.exclus.branches import WHOLE, Branches, Cuts, with_cut, without_cut
from lumpsplit.cluster.exclus.choice import Chooser
from lumpsplit.features.arrays import Floats

MOST_CLUSTERS = 100

_PATIENCE = 3  # steps without a better score, since one cut often pays only with the next
_EXACT_TRIES = 4
_REPRICINGS = 4
_ROUNDING = 1 + 1e-9


class Solution(NamedTuple):
    score: float
    statistics: int
    cuts: Cuts

    def beats(self, other: "Solution") -> bool:
        return self.score > other.score * _ROUNDING


@dataclass(frozen=True)
class Search:
    branches: Branches
    chooser: Chooser
    n_clusters: int | None  # None leaves the number to the score
    deadline: float  # on the monotonic clock

    def from_scratch(self) -> Solution:
        """The paper's greedy splits, then any merge, split or moved cut that scores higher."""
        best = self.refine(WHOLE)
        while (swapped := self._swap_each(best)).beats(best):
            best = self.refine(swapped.cuts)
        return best

    def refine(self, cuts: Cuts) -> Solution:
        """Section 3.2: split and merge, starting from these cuts."""
        best = self._scored(cuts)
        if self.n_clusters is not None:
            return self._reach(best, self.n_clusters)
        if cuts == WHOLE:
            best = self._split(best) or best
        while True:
            grown = self._walk(best, self._split)
            best = self._walk(grown, self._merge)
            if best is grown:
                return best

    def prefers(self, one: Solution, other: Solution) -> bool:
        """The number of clusters that was asked for comes before the score."""
        if self.n_clusters is not None and len(one.cuts) != len(other.cuts):
            return len(one.cuts) > len(other.cuts)
        return one.beats(other)

    def is_late(self) -> bool:
        return time.monotonic() > self.deadline

    def _reach(self, solution: Solution, count: int) -> Solution:
        while len(solution.cuts) != count:
            step = self._split if len(solution.cuts) < count else self._merge
            if (solution.cuts != WHOLE and self.is_late()) or not (following := step(solution)):
                break
            solution = following
        return solution

    def _walk(self, start: Solution, step: Callable[[Solution], Solution | None]) -> Solution:
        """The best solution met in taking the best step again and again."""
        best, here, idle = start, start, 0
        while idle < _PATIENCE and not self.is_late() and (following := step(here)):
            here = following
            best, idle = (here, 0) if here.beats(best) else (best, idle + 1)
        return best

    def _swap_each(self, best: Solution) -> Solution:
        for cut in best.cuts[1:]:
            if self.is_late():
                break
            swapped = self._split(best._replace(cuts=without_cut(best.cuts, cut)))
            if swapped and swapped.beats(best):
                best = swapped
        return best

    def _merge(self, solution: Solution) -> Solution | None:
        """The best cut to remove, among the few whose removal loses least surplus."""
        if solution.cuts == WHOLE:
            return None
        clusters = {cluster.top: cluster for cluster in self.branches.clusters(solution.cuts)}
        pairs = [(outer, clusters[hole]) for outer in clusters.values() for hole in outer.holes]
        price = self.chooser.price(solution.score, solution.statistics)
        outers, inners, unions = (
            self.chooser.surplus(np.array(list(map(self.branches.information_of, each))), price)
            for each in (*zip(*pairs, strict=True), [outer.joined(inner) for outer, inner in pairs])
        )
        best = None
        for pair in np.argsort(outers + inners - unions, kind="stable")[:_EXACT_TRIES]:
            merged = self._scored(without_cut(solution.cuts, pairs[pair][1].top))
            best = merged if best is None or merged.beats(best) else best
        return best

    def _split(self, solution: Solution) -> Solution | None:
        """The best cut to add. Cuts are ranked by a bound, and scored until it rules out the rest.

        That makes the first cut exact. Later ones, which are greedy anyway, get a few tries.
        """
        cuts, chooser = solution.cuts, self.chooser
        splits = [self.branches.splits(cluster) for cluster in self.branches.clusters(cuts)]
        candidates = np.concatenate([each.branches for each in splits])
        if not len(candidates) or len(cuts) == MOST_CLUSTERS:
            return None
        information = self.branches.information(cuts)

        def surpluses_at(price: float) -> Floats:
            now = chooser.surplus(information, price)
            after = [
                chooser.surplus(each.inside, price) + chooser.surplus(each.outside, price) + others
                for each, others in zip(splits, now.sum() - now, strict=True)
            ]
            return np.concatenate(after)

        # The bound holds at any price, but is tight only near that of the best split.
        best, fair = None, chooser.price(solution.score, solution.statistics + 1)
        for _ in range(_REPRICINGS):
            price, surpluses = fair, surpluses_at(fair)
            leader = self._scored(with_cut(cuts, int(candidates[surpluses.argmax()])))
            best = leader if best is None or leader.beats(best) else best
            fair = chooser.price(best.score, best.statistics)
            if abs(fair - price) <= 0.15 * fair:
                break
        assert best is not None

        needed = chooser.surplus_to_beat(best.score * _ROUNDING, price, len(cuts) + 1)
        hopeful = np.flatnonzero(surpluses > needed)
        if cuts != WHOLE and len(hopeful) > _EXACT_TRIES:
            hopeful = hopeful[np.argpartition(-surpluses[hopeful], _EXACT_TRIES)[:_EXACT_TRIES]]
        ranked = hopeful[np.argsort(-surpluses[hopeful], kind="stable")]
        for candidate in ranked[1:]:
            if surpluses[candidate] <= needed or self.is_late():
                break
            if (tried := self._scored(with_cut(cuts, int(candidates[candidate])))).beats(best):
                best = tried
                needed = chooser.surplus_to_beat(best.score * _ROUNDING, price, len(cuts) + 1)
        return best

    def _scored(self, cuts: Cuts) -> Solution:
        return Solution(*self.chooser.best(self.branches.information(cuts)), cuts)
