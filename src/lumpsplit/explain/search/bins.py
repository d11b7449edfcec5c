"""Columns as bins of rows, from which single conditions are made.

In every column, bin 0 holds the rows whose value is missing. Each kind of column has `mask`, the
rows in the chosen bins (negated: the known rows outside them); `test`, the same as a condition
or a threshold; and `nats`, the information that it takes to choose so many bins.
"""

from collections.abc import Mapping
from functools import cached_property
from math import lgamma, log

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lumpsplit.data.kinds import Kind
from lumpsplit.data.parsing.categories import rare_spellings_in
from lumpsplit.data.text import tidy
from lumpsplit.explain.search.numbers import Numbers, is_ordered
from lumpsplit.features.arrays import Floats, Mask
from lumpsplit.features.text.words import count_words
from lumpsplit.rules.model import Column, Compare, Constant, Expression, Has, In, Not, Value

_QUANTILES = 96
_EVEN_STEPS = 32
_OFF_GRID = 0.4142135  # keeps even steps away from round values, where rounding would decide
_THRESHOLD_NATS = 1.0


class NumberBins(Numbers):
    """Quantiles and even steps: the first follow the rows, the second fall into wide gaps."""

    def __init__(self, values: pl.Series) -> None:
        super().__init__(values)
        known = np.flatnonzero(~self.missing)
        order = known[self.values[known].argsort()]
        ascending = self.values[order]
        is_new = ascending[1:] != ascending[:-1]
        if np.count_nonzero(is_new) > _QUANTILES + _EVEN_STEPS:
            share = (np.arange(_EVEN_STEPS) + _OFF_GRID) / _EVEN_STEPS
            steps = ascending[0] * (1 - share) + ascending[-1] * share
            quantiles = ascending[np.arange(1, _QUANTILES) * len(order) // _QUANTILES]
            is_edge = np.zeros(len(order) + 1, np.bool_)
            is_edge[np.searchsorted(ascending, np.concatenate([steps, quantiles]))] = True
            is_edge[np.searchsorted(ascending, quantiles, side="right")] = True
            is_new &= is_edge[1:-1]
        self.codes = np.zeros(len(values), np.uint32)
        self.codes[order[:1]] = 1
        self.codes[order[1:]] = 1 + np.cumsum(is_new)
        self._highest = np.concatenate([ascending[:-1][is_new], ascending[-1:]])
        self.n_bins = len(self._highest) + 1

    def mask(self, chosen: tuple[int, ...], negated: bool) -> Mask:
        return self.codes > chosen[0] if negated else (self.codes <= chosen[0]) & ~self.missing

    def nats(self, n_chosen: int) -> float:
        return _THRESHOLD_NATS

    def test(self, chosen: tuple[int, ...], negated: bool) -> float:
        return float(self._highest[chosen[0] - 1])


class CategoryBins:
    """One bin for each value, whichever way it is spelled."""

    def __init__(self, values: pl.Series) -> None:
        self.name = values.name
        self._rare: dict[str, str] = {}
        if values.dtype.is_numeric():
            values = pl.Series(Numbers(values).values, nan_to_null=True)
        elif values.dtype != pl.Boolean:
            values = tidy(values.cast(pl.String))
            self._rare = rare_spellings_in(values)
            values = values.replace(self._rare) if self._rare else values
        self.levels: list[Value] = values.drop_nulls().unique().sort().to_list()
        self.codes = values.rank("dense").fill_null(0).to_numpy().astype(np.uint32)
        self.missing = self.codes == 0
        self.n_bins = len(self.levels) + 1

    def mask(self, chosen: tuple[int, ...], negated: bool) -> Mask:
        wanted = np.full(self.n_bins, negated)
        wanted[list(chosen)] = not negated
        wanted[0] = False
        return wanted[self.codes]

    def nats(self, n_chosen: int) -> float:
        return float(self.nats_by_count[n_chosen])

    @cached_property
    def nats_by_count(self) -> Floats:
        """The logarithm of the number of ways to choose each number of values."""
        factorials = np.array([lgamma(count + 1) for count in range(self.n_bins)])
        return factorials[-1] - factorials - factorials[::-1]

    def test(self, chosen: tuple[int, ...], negated: bool) -> Expression:
        if negated and len(self.levels) - len(chosen) == 1:  # `== true` rather than `!= false`
            chosen, negated = tuple(set(range(1, self.n_bins)) - set(chosen)), False
        values = tuple(self.levels[position - 1] for position in sorted(chosen))
        values += tuple(rare for rare, common in self._rare.items() if common in values)
        if len(values) > 1:
            return In(Column(self.name), values, negated)
        return Compare("!=" if negated else "==", Column(self.name), Constant(values[0]))


class WordBins:
    """One bin for each word; a row is in the bin of every word that it has."""

    def __init__(self, values: pl.Series) -> None:
        self.name = values.name
        self.counts, self.words = count_words(values)
        self.missing = tidy(values.cast(pl.String)).is_null().to_numpy()
        self.n_bins = len(self.words) + 1
        self._by_word = self.counts.tocsc()

    def mask(self, chosen: tuple[int, ...], negated: bool) -> Mask:
        start, end = self._by_word.indptr[chosen[0] - 1 : chosen[0] + 1]
        has = np.zeros_like(self.missing)
        has[self._by_word.indices[start:end]] = True
        return ~has & ~self.missing if negated else has

    def nats(self, n_chosen: int) -> float:
        return log(self.n_bins)

    def irrelevance(self, inside: Mask, outside: Mask) -> Floats:
        """For having each word, and for lacking it: 0 for the most informative, 1 for the least.

        A word marks a side if many of its texts have it, and repeat it.
        """
        lead = (inside / max(inside.sum(), 1) - outside / max(outside.sum(), 1)) @ self._stress
        leads = np.maximum([lead, -lead], 0)
        return 1 - leads / np.maximum(leads.max(axis=1, keepdims=True, initial=0), 1e-12)

    @cached_property
    def _stress(self) -> csr_array:
        return self.counts.astype(float).log1p()

    def test(self, chosen: tuple[int, ...], negated: bool) -> Expression:
        has = Has(Column(self.name), self.words[chosen[0] - 1])
        return Not(has) if negated else has


class BinnedTable:
    """The bins of all columns, numbered in one run, and for each row those that it is in."""

    def __init__(self, frame: pl.DataFrame, kinds: Mapping[str, Kind]) -> None:
        self.n_rows = frame.height
        binned = (
            _bins(frame[name], kinds[name])
            for name in sorted(kinds)
            if is_readable(frame[name].dtype)
        )
        self.columns = [column for column in binned if column.n_bins > 1]
        self.has_words = any(isinstance(column, WordBins) for column in self.columns)
        self.nats_for_one = np.array([column.nats(1) for column in self.columns])
        self.column_starts = np.cumsum([0, *(column.n_bins for column in self.columns)])
        self.ordered = np.array([isinstance(column, NumberBins) for column in self.columns], bool)
        self.row_starts, self.bins = self._bins_by_row()

    def _bins_by_row(self) -> tuple[NDArray[np.uint64], NDArray[np.uint32]]:
        placed = list(zip(self.columns, self.column_starts[:-1].tolist(), strict=True))
        codes = [c.codes + start for c, start in placed if not isinstance(c, WordBins)]
        bins = np.array(codes, np.uint32).T.ravel()
        row_starts = np.arange(self.n_rows + 1) * len(codes)
        shape = (self.n_rows, int(self.column_starts[-1]))
        for column, start in placed:
            if isinstance(column, WordBins):
                rows, words = column.counts.nonzero()
                blank = np.flatnonzero(column.missing)
                positions = np.r_[rows, blank], start + np.r_[words + 1, np.zeros_like(blank)]
                joined = csr_array((np.ones(len(positions[0])), positions), shape) + csr_array(
                    (np.ones(len(bins)), bins, row_starts), shape
                )
                row_starts, bins = joined.indptr, joined.indices
        # Unsigned indices spare the kernel a check for negative ones.
        return row_starts.astype(np.uint64), bins.astype(np.uint32)


def is_readable(dtype: pl.DataType) -> bool:
    """Whether rules can test the values of a column of this type."""
    return is_ordered(dtype) or dtype in (pl.Boolean, pl.String, pl.Categorical, pl.Enum)


def _bins(values: pl.Series, kind: Kind) -> NumberBins | CategoryBins | WordBins:
    if kind is Kind.TEXT:
        return WordBins(values)
    if kind is Kind.BOOLEAN and values.dtype.is_float():
        # Equality with a fraction is fragile, and a threshold says the same.
        is_flag = not (Numbers(values).values % 1 > 0).any()
        return CategoryBins(values) if is_flag else NumberBins(values)
    return NumberBins(values) if kind in (Kind.NUMERIC, Kind.TIME) else CategoryBins(values)
