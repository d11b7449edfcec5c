"""One group against the other rows: how good a formula is, and the best condition for a slot."""

from collections.abc import Collection
from math import log

import numpy as np

from lumpsplit.explain.bins import BinnedTable, CategoryBins
from lumpsplit.explain.bitsets import Mask, pack, unpack
from lumpsplit.explain.formulas import Formula, Leaf, Slot
from lumpsplit.explain.kernels import HALF, LOW, best_cuts, count_bins

# What a nat of description costs in misplaced rows. It stops a list of many categories, or one
# word among thousands, from beating a threshold by chance.
_ROWS_PER_NAT = 0.5
_FEWEST_CATEGORIES_FOR_A_LIST = 4


class Group:
    """The rows `inside`, to be told from the other rows of `among` by the columns allowed."""

    def __init__(
        self, table: BinnedTable, inside: Mask, among: Mask, without: Collection[str] = ()
    ) -> None:
        self.table = table
        self.inside_mask = inside & among
        self.inside, self.among = pack(self.inside_mask), pack(among)
        self.n_inside, self.n_rows = self.inside.bit_count(), self.among.bit_count()
        self.smaller_side = min(self.n_inside, self.n_rows - self.n_inside)
        # Misplacing one row costs about this much F1.
        self.f1_per_row = 1 / max(2 * self.n_inside, 1)
        self._f1_per_nat = self.f1_per_row * min(_ROWS_PER_NAT, self.smaller_side / 40)
        self._tallies = 1 + (self.inside_mask.astype(np.int64) << HALF)
        self._counts = np.empty(table.column_starts[-1], np.int64)
        self._scores = np.empty(2 * len(table.columns))
        self._cuts = np.empty(2 * len(table.columns), np.int64)
        costs = [
            np.inf if column.name in without or column.n_bins == 1 else column.nats(1)
            for column in table.columns
        ]
        self._handicaps = np.repeat(costs, 2) * max(self._f1_per_nat, 1e-12)
        self._listable = [
            (index, column)
            for index, column in enumerate(table.columns)
            if isinstance(column, CategoryBins)
            and column.n_bins > _FEWEST_CATEGORIES_FOR_A_LIST
            and column.name not in without
        ]
        self._leaves: dict[tuple[int, tuple[int, ...], bool], Leaf] = {}
        self._ranked: dict[tuple[int, int, int], list[tuple[float, int, tuple[int, ...]]]] = {}

    def f1(self, rows: int) -> float:
        hits = (rows & self.inside).bit_count()
        return 2 * hits / (self.n_inside + (rows & self.among).bit_count())

    def merit(self, formula: Formula) -> float:
        """What the search climbs, among formulas of one length."""
        return self.f1(formula.rows) - formula.nats * self._f1_per_nat

    def information(self, rows: int) -> float:
        """The log-likelihood of who is in the group, given only who is in `rows`."""
        hits, covered = (rows & self.inside).bit_count(), (rows & self.among).bit_count()
        return _log_likelihood(hits, covered) + _log_likelihood(
            self.n_inside - hits, self.n_rows - covered
        )

    def best_leaves(self, slot: Slot, count: int, *, alone: bool = False) -> list[Leaf]:
        """The best conditions for a slot, at most one for each column and direction.

        With `alone`, the open rows are a problem of their own, whatever the formula covers.
        """
        hits = 0 if alone else (slot.sure & self.inside).bit_count()
        size = (
            (slot.open & self.inside).bit_count()
            if alone
            else self.n_inside + slot.sure.bit_count()
        )
        key = (slot.open, hits, size)
        if key not in self._ranked:
            self._ranked[key] = self._rank(slot.open, hits, max(size, 1))
        return [
            self._leaf(choice // 2, chosen, choice % 2 == 1)
            for _, choice, chosen in self._ranked[key][:count]
        ]

    def _rank(self, rows: int, hits: int, size: int) -> list[tuple[float, int, tuple[int, ...]]]:
        table, counts, scores, cuts = self.table, self._counts, self._scores, self._cuts
        indices = unpack(rows, table.n_rows).nonzero()[0]
        total = count_bins(indices, self._tallies, table.row_starts, table.bins, counts)
        best_cuts(counts, total, table.column_starts, table.ordered, hits, size, scores, cuts)
        losses = self._handicaps - scores
        ranked: list[tuple[float, int, tuple[int, ...]]] = [
            (losses.item(choice), choice, (cuts.item(choice),))
            for choice in losses.argsort(kind="stable")[:12].tolist()
            if losses.item(choice) < 1
        ]
        for index, column in self._listable:
            ranked += self._lists(index, column, total, hits, size)
        return sorted(ranked)

    def _lists(
        self, index: int, column: CategoryBins, total: int, hits: int, size: int
    ) -> list[tuple[float, int, tuple[int, ...]]]:
        """The best `in` and `not in`: each lists the categories at one end of the group's rate."""
        start = self.table.column_starts[index]
        counts = self._counts[start + 1 : start + column.n_bins]
        seen = counts.nonzero()[0]
        if len(seen) < _FEWEST_CATEGORIES_FOR_A_LIST:
            return []
        counts = counts[seen]
        # Two average rows join each category, so that large pure ones come before small ones.
        rates = ((counts >> HALF) + 2 * (total >> HALF) / (total & LOW)) / ((counts & LOW) + 2)
        found = []
        for negated in (False, True):
            order = np.argsort(rates if negated else -rates, kind="stable")[: len(seen) // 2]
            taken = counts[order].cumsum()
            if negated:
                taken = counts.sum() - taken
            f1 = 2 * (hits + (taken >> HALF)) / (size + (taken & LOW))
            losses = column.nats_by_count[1 : len(order) + 1] * self._f1_per_nat - f1
            last = int(losses.argmin())
            chosen = tuple(sorted((seen[order[: last + 1]] + 1).tolist()))
            found.append((losses.item(last), 2 * index + negated, chosen))
        return found

    def _leaf(self, index: int, chosen: tuple[int, ...], negated: bool) -> Leaf:
        key = (index, chosen, negated)
        if key not in self._leaves:
            column = self.table.columns[index]
            if chosen == (0,):
                mask, nats = column.missing ^ negated, 0.0
            else:
                mask, nats = column.mask(chosen, negated), column.nats(len(chosen))
            self._leaves[key] = Leaf(pack(mask), nats, *key)
        return self._leaves[key]


def _log_likelihood(hits: int, rows: int) -> float:
    return sum(count * log(count / rows) for count in (hits, rows - hits) if count)
