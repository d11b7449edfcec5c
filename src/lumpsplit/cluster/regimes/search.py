"""Cut a record in two again and again, then join the pieces that held-out rows don't part."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np

from lumpsplit.cluster.regimes.cuts import RegimeCut
from lumpsplit.cluster.regimes.record import BLOCK, WindowedLog
from lumpsplit.cluster.regimes.signals import LazySignals
from lumpsplit.cluster.regimes.validation import (
    SHORTEST_VISIT,
    RegimeTest,
    contrast,
    is_lasting,
    judge,
)
from lumpsplit.cluster.regimes.window_features import Aspect, TraitTable
from lumpsplit.cluster.states.pipeline import thread_pools
from lumpsplit.evidence.bisections import otsu
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.numerics import quantiles
from lumpsplit.features.timeseries.runs import (
    excerpt,
    median_run,
)

MOST_REGIMES = 8
_FEWEST_ROWS = 400
_STARTS: dict[Aspect, int] = {"size": 3, "leaps": 1, "unison": 2, "trend": 2}
_SIGNALS_A_START = 6
_ROUNDS = 6
_BEYOND_CHANCE = 3.0  # standard errors
_SAME_START = 0.6
_PROMISING = -0.2
_ROWS_FITTED, _ROWS_A_SIDE = 24_000, 10_000
_ROWS_AT_A_GLANCE = 6_000
_LASTING = 0.25
_FLICKER = 0.01

Pieces = tuple[int, ...]


@dataclass(frozen=True)
class Regimes:
    labels: Ints  # of each position
    verdict: RegimeTest  # on the largest two
    tested: Ints  # the positions in the middle of its windows


def find_regimes(signals: LazySignals, most: int = MOST_REGIMES) -> Regimes | None:
    """None if they move in one way throughout. The tests see an excerpt of a long log."""
    # The matrices are small: threads only slow them, and would make sums depend on the machine.
    with thread_pools().limit(limits=1, user_api="blas"):
        return _joined(signals, _pieces(signals), most) if _is_worth_a_search(signals) else None


def some_of_each(lower: Mask, upper: Mask) -> Ints:
    """Enough positions of two sets to compare them, in rising order."""
    sides = [excerpt(np.flatnonzero(side), _ROWS_A_SIDE) for side in (lower, upper)]
    return np.sort(np.concatenate(sides))


def _is_worth_a_search(signals: LazySignals) -> bool:
    """Most logs have no lasting trait, and a glance at a long one shows that."""
    if not _could_hold_regimes(signals.runs):
        return False
    if len(signals) <= 2 * _ROWS_AT_A_GLANCE:
        return True
    table = TraitTable.of(signals.read(excerpt(np.arange(len(signals)), _ROWS_AT_A_GLANCE)))
    return bool(table.persistence.max(initial=0) > _LASTING)


def _joined(signals: LazySignals, labels: Ints, most: int) -> Regimes | None:
    """Join the two least distinct groups of pieces, until all are regimes and few enough."""

    @cache
    def between(first: Pieces, second: Pieces) -> tuple[RegimeTest | None, Ints]:
        positions = some_of_each(np.isin(labels, first), np.isin(labels, second))
        return contrast(
            signals.read(positions), np.isin(labels[positions], second), by_visit=False
        ), positions

    def margin(pair: tuple[Pieces, Pieces]) -> tuple[float, float]:
        verdict = between(*pair)[0]
        return (verdict.margin, verdict.accuracy) if verdict else (-1, 0)

    groups: list[Pieces] = [(piece,) for piece in range(labels.max() + 1)]
    while len(groups) > 1:
        pairs = list(combinations(groups, 2))
        unclear = [pair for pair in pairs if margin(pair)[0] <= 0]
        if not unclear and len(groups) <= most:
            break
        first, second = min(unclear or pairs, key=lambda pair: margin(pair)[::-1])
        groups = sorted([*(each for each in groups if each not in (first, second)), first + second])
    if len(groups) == 1:
        return None
    sizes, regimes = np.bincount(labels), np.zeros(labels.max() + 1, int)
    groups.sort(key=lambda pieces: -sizes[list(pieces)].sum())
    for regime, pieces in enumerate(groups):
        regimes[list(pieces)] = regime
    verdict, positions = between(*sorted(groups[:2]))
    assert verdict is not None
    return Regimes(regimes[labels], verdict, positions[verdict.middles])


def _pieces(signals: LazySignals, most: int = MOST_REGIMES) -> Ints:
    """A side that holds several regimes blurs a cut, so one that leads to others may be unclear."""
    whole, positions = np.zeros(len(signals), int), np.arange(len(signals))
    found = _best_cut(signals.read(excerpt(positions, _ROWS_FITTED))) if most > 1 else None
    if found is None:
        return whole
    (cut, margin), record = found, signals.read(positions)
    upper, labels, count = cut.path(cut.scores(record), record.runs), whole.copy(), 0
    if upper.all() or not upper.any():
        return whole
    for side, reserved in ((upper, 1), (~upper, 0)):
        labels[side] = count + _pieces(signals.only(positions[side]), most - count - reserved)
        count = labels.max() + 1
    return labels if margin > 0 or count > 2 else whole


def _could_hold_regimes(runs: Ints) -> bool:
    return len(runs) >= _FEWEST_ROWS and median_run(runs) >= SHORTEST_VISIT


def _best_cut(record: WindowedLog) -> tuple[RegimeCut, float] | None:
    if not _could_hold_regimes(record.runs):
        return None
    # A flicker that is nothing beside the signal's whole range marks no state.
    low, high = quantiles(record.values.T[:: 1 + len(record) // 2_000], [0.01, 0.99])
    table = TraitTable.of(replace(record, values=record.values * (high - low > _FLICKER)[:, None]))
    paths: list[Mask] = []
    best, margin = None, _PROMISING
    for start in _starts(table):
        if settled := _settled(table, start):
            cut, path = settled
            if all(0.03 < np.mean(path == other) < 0.97 for other in paths):
                paths.append(path)
                if (verdict := judge(table, cut)) and verdict.margin > margin:
                    best, margin = cut, verdict.margin
    return (best, margin) if best else None


def _starts(table: TraitTable) -> Iterator[Mask]:
    """Guesses at each block's side, from lasting traits that don't follow one another."""
    ranked = np.argsort(-table.persistence * np.where(table.beating, 0.3, 1), kind="stable")
    ranked = ranked[table.persistence[ranked] > _BEYOND_CHANCE / np.sqrt(table.means.shape[1])]
    width = min(1 + len(table.record.values) // _SIGNALS_A_START, 4)
    left, taken = {aspect: width * count for aspect, count in _STARTS.items()}, list[Floats]()
    for position in ranked:
        aspect = table.traits[position].aspect
        if left[aspect]:
            calm = np.convolve(table.means[position], [1, 2, 1], "same")
            calm /= np.linalg.norm(calm)
            if all(abs(calm @ other) < _SAME_START for other in taken):
                left[aspect] -= 1
                taken.append(calm)
                yield otsu(calm[None])[0]


def _settled(table: TraitTable, upper: Mask) -> tuple[RegimeCut, Mask] | None:
    """Refit the cut to its own path, less the blocks in which the side may change."""
    runs = table.record.runs[table.record.blocks]
    used = np.ones(len(upper), bool)
    for _ in range(_ROUNDS):
        cut = RegimeCut.fit(table, upper, used)
        if cut is None:
            return None
        before, upper = upper, cut.block_path(table)
        if not is_lasting(upper, runs, SHORTEST_VISIT // BLOCK):
            return None
        if (before == upper).all():
            break
        changes = (upper[1:] != upper[:-1]) & (runs[1:] == runs[:-1])
        used = ~(np.append(changes, False) | np.append(False, changes))
    return (cut, upper) if cut else None
