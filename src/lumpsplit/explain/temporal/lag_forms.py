"""The functions of time that may tell two groups of a log's rows apart, found cheaply."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lumpsplit.cluster.regimes.record import BLOCK
from lumpsplit.cluster.regimes.signals import LazySignals
from lumpsplit.cluster.regimes.window_features import TraitTable, WindowFeature
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.timeseries.runs import run_ages
from lumpsplit.rules.model import Arithmetic, Call, Column, Compare, Constant, Expression

_WINDOWS = (3, 5, 10, 15, 20, 30, 50, 100, 200)
_LAGS = (1, 2, 5, 10, 20, 30, 50, 100, 200)
_TRAITS_TRIED = 3
_WORTH_TRYING = 0.15  # of what the best trait tells
_EMPTY_MIDDLE = 0.03


@dataclass(frozen=True)
class Form:
    """A call that lacks only its length."""

    function: str
    argument: Expression

    def calls(self) -> Iterator[Call]:
        """The shortest first."""
        if self.function == "held_for":
            yield Call(self.function, (self.argument,))
        elif self.function == "change":
            yield from (change(self.argument, lag) for lag in _LAGS)
        else:
            yield from (Call(self.function, (self.argument, Constant(float(n)))) for n in _WINDOWS)


def change(signal: Expression, lag: int) -> Call:
    return Call("change", (signal,) if lag == 1 else (signal, Constant(float(lag))))


class Forms:
    """For some `positions` of a log, whose groups are `codes`."""

    def __init__(self, signals: LazySignals, positions: Ints, codes: Ints) -> None:
        self._signals, self._record, self._codes = signals, signals.read(positions), codes
        self._runs = self._record.cut_at(codes)
        self._columns = [Column(name) for name in signals.columns.columns]

    def between(self, first: int, second: int) -> list[Form]:
        """The plainest first."""
        lower, upper = self._codes == first, self._codes == second

        def best(values: Floats, count: int) -> list[int]:
            return np.argsort(-_informative(values, lower, upper), kind="stable")[:count].tolist()

        forms = [Form("rolling_mean", self._columns[n]) for n in best(self._record.values, 2)]
        forms += [Form("change", self._columns[best(moves, 1)[0]]) for moves in self._changes]
        if self._settings:
            conditions, held = zip(*self._settings.items(), strict=True)
            forms.insert(0, Form("held_for", conditions[best(np.array(held), 1)[0]]))
        for trait in self._traits(lower, upper):
            forms += self._forms_of(trait)
        return list(dict.fromkeys(forms))

    def _traits(self, lower: Mask, upper: Mask) -> list[WindowFeature]:
        """The best few, and the best of each aspect."""
        blocks, whole = self._runs.blocks, self._runs.sizes >= BLOCK // 2
        sides = upper[blocks] & whole, lower[blocks] & whole
        if min(map(np.sum, sides)) < 3 or not self._table.traits:
            return []
        shifts, variances = self._table.contrasts(*sides)
        informative = self._table.merits * shifts**2 / variances
        worthy = np.argsort(-informative)[: (informative > _WORTH_TRYING * informative.max()).sum()]
        ranked = [self._table.traits[position] for position in worthy]
        return [*ranked[:_TRAITS_TRIED], *{trait.aspect: trait for trait in ranked[::-1]}.values()]

    def _forms_of(self, trait: WindowFeature) -> list[Form]:
        signals = [self._columns[signal] for signal in trait.signals]
        moves = [change(signal, trait.lag) for signal in signals]
        if trait.aspect == "size":
            return [Form("rolling_spread", signals[0]), Form("rolling_spread", moves[0])]
        if trait.aspect == "trend":
            return [Form("change", signals[0]), Form("rolling_mean", moves[0])]
        if trait.aspect == "leaps":
            return [Form("rolling_mean", Arithmetic("*", moves[0], Call("abs", (moves[0],))))]
        return [Form("rolling_mean", Arithmetic("*", *factors)) for factors in (signals, moves)]

    @cached_property
    def _table(self) -> TraitTable:
        return TraitTable.of(self._runs)

    @cached_property
    def _changes(self) -> list[Floats]:
        """Up to each row, as rules see them."""
        return [np.roll(self._record.changes(slice(None), n), n // 2, axis=1) for n in (1, 10)]

    @cached_property
    def _settings(self) -> dict[Expression, Floats]:
        """For each signal with two levels: the test for each, and how freshly it holds."""
        settings: dict[Expression, Floats] = {}
        for signal, values in enumerate(self._record.values):
            if (middle := _middle(values)) is not None:
                is_high = values > middle
                freshness = 1 / np.sqrt(1 + run_ages(self._record.runs, is_high))
                for test, holds in zip(
                    self._tests(signal, values), (~is_high, is_high), strict=True
                ):
                    settings[test] = holds * freshness
        return settings

    def _tests(self, signal: int, values: Floats) -> tuple[Expression, Expression]:
        column, signals = self._columns[signal], self._signals
        if not signals.columns.dtypes[signal].is_numeric():
            return Compare("==", column, Constant(False)), Compare("==", column, Constant(True))
        low, high = _ends(values) * signals.units[signal] + signals.origins[signal]
        limit = Constant(round(float(low + high) / 2, 1 - int(np.floor(np.log10(high - low)))))
        return Compare("<=", column, limit), Compare(">", column, limit)


def _ends(values: Floats) -> Floats:
    return np.nanquantile(values, [0.02, 0.98]).astype(float)


def _middle(values: Floats) -> float | None:
    """The middle of a signal's range, if hardly a row is near it."""
    if np.isnan(values).all():
        return None
    low, high = _ends(values)
    near = np.abs(values - (low + high) / 2) <= (high - low) / 10
    return (low + high) / 2 if high > low and near.mean() < _EMPTY_MIDDLE else None


def _informative(values: Floats, lower: Mask, upper: Mask) -> Floats:
    """For each line, the squared distance between the sides' means over their variances."""
    moments = []
    for side in (lower, upper):
        own = values[:, np.flatnonzero(side)[:: 1 + side.sum() // 1_000]]
        counts, own = np.maximum((~np.isnan(own)).sum(1), 1), np.nan_to_num(own).astype(float)
        means = own.sum(1) / counts
        moments.append((means, (own**2).sum(1) / counts - means**2))
    (low, low_variance), (high, high_variance) = moments
    return (high - low) ** 2 / (np.abs(low_variance + high_variance) + 1e-12)
