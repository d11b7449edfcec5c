"""The best single conditions for a slot of a formula, from histograms of the slot's rows."""

from collections.abc import Collection
from math import log

import numpy as np

from lumpsplit.explain.search.bins import BinnedTable, CategoryBins, WordBins
from lumpsplit.explain.search.bitsets import pack, unpack
from lumpsplit.explain.search.formulas import Leaf, Slot
from lumpsplit.explain.search.group import Group
from lumpsplit.explain.search.kernels import HALF, LOW, best_cuts, count_bins
from lumpsplit.features.arrays import Floats
from lumpsplit.rules.model import Column, Expression, IsMissing

# What a nat of description costs in misplaced rows. It stops a list of many categories, or one
# word among thousands, from beating a threshold by chance.
_ROWS_PER_NAT = 0.5
_ROWS_FOR_FULL_PRICE = 20
# Among thousands of words, some fit a few dozen texts by chance. The least useful pays this.
_ROWS_FOR_A_POOR_WORD = 1.0
_PREFERENCE = 0.01  # the F1 that is given up for each condition on a preferred column
_FEWEST_CATEGORIES_FOR_A_LIST = 4
_MOST_RANKED = 24
# A row that must be covered counts as this many hits, which are taken off the total first.
_MUST_COVER = 1 << 28

Ranking = list[tuple[float, int, tuple[int, ...]]]  # loss, 2 * column + negated, chosen bins


class CandidateConditions:
    """The conditions that a table offers for marking one group."""

    def __init__(
        self,
        table: BinnedTable,
        group: Group,
        width: int,
        forbid: Collection[str] = (),
        prefer: Collection[str] = (),
        lacking_words: bool = True,
    ) -> None:
        self.table, self.group, self.width = table, group, width
        price = _ROWS_PER_NAT * min(1, group.smaller_side / _ROWS_FOR_FULL_PRICE)
        self._fit_per_nat = price * group.fit_per_row
        self._tallies = 1 + (group.inside_mask.astype(np.int64) << HALF)
        if group.around is not None:
            self._tallies[group.around] += _MUST_COVER << HALF
        self._counts = np.empty(table.column_starts[-1], np.int64)
        self._scores = np.empty(2 * len(table.columns))
        self._cuts = np.empty(2 * len(table.columns), np.int64)
        self._column_penalties = [
            np.inf if column.name in forbid else _PREFERENCE * (column.name not in prefer)
            for column in table.columns
        ]
        self._handicaps = np.repeat(
            self._column_penalties + table.nats_for_one * self._fit_per_nat, 2
        )
        self._penalties = self._word_penalties(lacking_words)
        self._listable = [
            (index, column)
            for index, column in enumerate(table.columns)
            if isinstance(column, CategoryBins)
            and column.n_bins > _FEWEST_CATEGORIES_FOR_A_LIST
            and column.name not in forbid
        ]
        self._leaves: dict[tuple[int, tuple[int, ...]], Leaf] = {}
        self._rankings: dict[tuple[int, int, float], Ranking] = {}

    def best(self, slot: Slot, count: int, *, alone: bool = False) -> list[Leaf]:
        """The best conditions for a slot, each on a different column or in the other direction.

        With `alone`, the open rows are a problem of their own, whatever the formula covers.
        """
        if alone:
            key = (slot.open, 0, float(self.group.count(slot.open)[0]))
        else:
            hits, covered = self.group.count(slot.sure)
            key = (slot.open, hits, self.group.head_start + covered)
        return self._top(key, count)

    def purest(self, rows: int) -> list[Leaf]:
        """The condition, if any, that most exceeds a precision halfway from chance to 1."""
        size = 2.0 * self.group.n_inside
        return self._top(
            (rows, round(size * (1 + self.group.n_inside / self.group.n_among) / 2), size), 1
        )

    def _word_penalties(self, lacking_words: bool) -> Floats:
        table, group = self.table, self.group
        penalties = np.zeros((2, len(self._counts)))
        for column, end in zip(table.columns, table.column_starts[1:], strict=True):
            if isinstance(column, WordBins):
                outside = unpack(group.among & ~group.inside, table.n_rows)
                penalties[:, end - len(column.words) : end] = column.irrelevance(
                    group.inside_mask, outside
                )
                if not lacking_words:
                    penalties[1, end - len(column.words) : end] = np.inf
        return penalties * (_ROWS_FOR_A_POOR_WORD * group.fit_per_row)

    def _top(self, key: tuple[int, int, float], count: int) -> list[Leaf]:
        if key not in self._rankings:
            self._rankings[key] = self._rank(*key)
        return [self._leaf(choice, chosen) for _, choice, chosen in self._rankings[key][:count]]

    def _rank(self, rows: int, hits: int, size: float) -> Ranking:
        table, counts, scores, cuts = self.table, self._counts, self._scores, self._cuts
        if self.group.around is not None:
            hits -= _MUST_COVER
        indices = unpack(rows, table.n_rows).nonzero()[0]
        total = count_bins(indices, self._tallies, table.row_starts, table.bins, counts)
        best_cuts(
            counts,
            total,
            table.column_starts,
            table.ordered,
            self._penalties,
            hits,
            size,
            scores,
            cuts,
        )
        losses = self._handicaps - scores
        choices = losses.argsort(kind="stable")[: min(self.width, _MOST_RANKED)]
        best = zip(losses[choices].tolist(), choices.tolist(), cuts[choices].tolist(), strict=True)
        ranking: Ranking = [(loss, choice, (cut,)) for loss, choice, cut in best]
        for index, column in self._listable:
            ranking += self._lists(index, column, total, hits, size)
        return sorted(entry for entry in ranking if entry[0] < 1)

    def _lists(
        self, index: int, column: CategoryBins, total: int, hits: int, size: float
    ) -> Ranking:
        """The best `in` and `not in`: each lists the categories at one end of the group's rate."""
        start = self.table.column_starts[index]
        counts = self._counts[start + 1 : start + column.n_bins]
        seen = counts.nonzero()[0]
        if len(seen) < _FEWEST_CATEGORIES_FOR_A_LIST:
            return []
        counts = counts[seen]
        # Two average rows join each category, so that large pure ones come before small ones.
        average = ((total >> HALF) % _MUST_COVER) / (total & LOW)
        rates = ((counts >> HALF) + 2 * average) / ((counts & LOW) + 2)
        ranking = []
        for negated in (False, True):
            order = np.argsort(rates if negated else -rates, kind="stable")[: len(seen) // 2]
            taken = counts[order].cumsum()
            if negated:
                taken = counts.sum() - taken
            fits = 2 * (hits + (taken >> HALF)) / (size + (taken & LOW))
            losses = column.nats_by_count[1 : len(order) + 1] * self._fit_per_nat - fits
            last = int(losses.argmin())
            if last:  # a single category is ranked already
                chosen = tuple(sorted((seen[order[: last + 1]] + 1).tolist()))
                loss = losses.item(last) + self._column_penalties[index]
                ranking.append((loss, 2 * index + negated, chosen))
        return ranking

    def _leaf(self, choice: int, chosen: tuple[int, ...]) -> Leaf:
        if (choice, chosen) not in self._leaves:
            index, negated = choice // 2, choice % 2 == 1
            column = self.table.columns[index]
            if chosen == (0,):
                mask, nats = column.missing ^ negated, column.nats(1)
                test: Expression | float = IsMissing(Column(column.name), negated)
            else:
                mask, nats = column.mask(chosen, negated), column.nats(len(chosen))
                test = column.test(chosen, negated)
            penalty = self._penalties.item(choice % 2, self.table.column_starts[index] + chosen[0])
            self._leaves[choice, chosen] = Leaf(
                rows=pack(mask),
                size=1,
                nats=nats + log(len(self._scores)),
                handicap=nats * self._fit_per_nat + self._column_penalties[index] + penalty,
                column=column.name,
                negated=negated,
                test=test,
            )
        return self._leaves[choice, chosen]
