"""Numbers for each row whose mean over a while says how a signal moves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from lumpsplit.cluster.regimes.record import BLOCK, WindowedLog
from lumpsplit.features.arrays import Floats, Ints, Mask

# The size of changes, their direction, that of the largest, and whether two signals share them.
Aspect = Literal["size", "trend", "leaps", "unison"]
Lags = Mapping[Aspect, tuple[int, ...]]

LEVELS: Lags = {"trend": (0,)}
MOVEMENT: Lags = {
    "size": (1, 2, 4, 8, 16),
    "trend": (1, 4, 16, 64),
    "leaps": (1, 2),
    "unison": (1, 4),
}
_SIGNALS_PAIRED = 24
_MOSTLY_KNOWN = 0.6
_SLOW = 0.2
_ROWS_FOR_WAVES = 4_096
_ECHO = 0.12


class WindowFeature(NamedTuple):
    aspect: Aspect
    lag: int
    signals: tuple[int, ...]
    usual: tuple[float, ...]  # the size of each signal's change over that lag

    def of(self, record: WindowedLog) -> Floats:
        """For each row. A missing value takes the mean of its block, if that has one."""
        pairs = zip(self.signals, self.usual, strict=True)
        moves = (record.changes(signal, self.lag) / usual for signal, usual in pairs)
        values = np.prod([_shaped(self.aspect, each) for each in moves], axis=0)
        return np.where(np.isnan(values), record.block_means(values).repeat(record.sizes), values)


@dataclass(frozen=True, eq=False)
class TraitTable:
    """The mean of every trait (down) in every block (across) of a record."""

    record: WindowedLog
    traits: list[WindowFeature]
    means: Floats  # less the `centres`, and zero where unknown
    known: Mask
    centres: Floats
    chance: Floats  # the variance of a block's mean, were its rows independent

    @classmethod
    def of(cls, record: WindowedLog, wanted: Lags = MOVEMENT) -> "TraitTable":
        lags = sorted({lag for lags in wanted.values() for lag in lags})
        found = [each for lag in lags for each in _traits_at(record, lag, wanted)]
        traits = [trait for own, _, _ in found for trait in own]
        table, chance = (np.concatenate([each[part] for each in found]) for part in (1, 2))
        known = ~np.isnan(table)
        kept = (known @ record.sizes >= _MOSTLY_KNOWN * len(record)) & (chance > 1e-7)
        table, known = np.nan_to_num(table[kept]), known[kept]
        centres = table.sum(1) / known.sum(1)
        table = ((table - centres[:, None]) * known).astype(np.float32)
        return cls(record, list(compress(traits, kept)), table, known, centres, chance[kept])

    @cached_property
    def beating(self) -> Mask:
        """The traits of two waves, which drift in and out of step if their pitches are near."""
        moves = np.nan_to_num(self.record.changes(slice(_SIGNALS_PAIRED), 4)[:, :_ROWS_FOR_WAVES])
        power = np.abs(np.fft.rfft(moves, 2 * _ROWS_FOR_WAVES)) ** 2
        echoes = np.abs(np.fft.irfft(power))
        waves = echoes[:, 12:100].max(1) > _ECHO * echoes[:, 0]
        return np.array(
            [t.aspect == "unison" and waves[list(t.signals)].all() for t in self.traits]
        )

    @cached_property
    def merits(self) -> Floats:
        """Short lags place a boundary better, and are preferred where they tell as much."""
        lags = np.array([trait.lag for trait in self.traits])
        return np.where(self.beating, 0.1, 1) / (1 + lags / 24)

    @cached_property
    def persistence(self) -> Floats:
        """For each trait, how well a block foretells the nearest that shares no rows with it."""
        lags = np.array([trait.lag for trait in self.traits])
        steps = 1 + np.rint(lags / BLOCK).astype(int)
        covariances = np.zeros(len(lags))
        for step in np.unique(steps).tolist():
            means = self.means[steps == step]
            covariances[steps == step] = (means[:, step:] * means[:, :-step]).sum(1)
        # A steady hum beats against the blocks: slowly, but far less than its rows vary.
        return covariances / np.maximum((self.means**2).sum(1), self.chance * self.known.sum(1))

    def contrasts(self, upper: Mask, lower: Mask) -> tuple[Floats, Floats]:
        """For each trait, the difference between these blocks and those, and their variance."""
        sides = np.stack([lower, upper], axis=1).astype(np.float32)
        sides /= sides.sum(0)
        means = self.means @ sides
        variances = (self._squares @ sides - means**2).mean(1)
        return means[:, 1] - means[:, 0], np.maximum(variances, 0) + 0.2 * self.chance

    @cached_property
    def _squares(self) -> Floats:
        return self.means**2


def _traits_at(
    record: WindowedLog, lag: int, wanted: Lags
) -> Iterator[tuple[list[WindowFeature], Floats, Floats]]:
    """For each aspect: its traits, their means in each block, and their variance by chance."""
    moves = record.changes(slice(None), lag)
    known = ~np.isnan(moves)
    moves[~known] = 0
    usual = _usual_size(moves, known)
    moves /= usual[:, None]
    blocks, sizes = _Blocks(record, known), usual.tolist()
    trends = blocks.means(_shaped("trend", moves))
    # The changes of a slow wave swell and fade with its slope, and say no more than that does.
    slopes = np.nan_to_num(trends[0])
    is_quick = (slopes[:, 1:] * slopes[:, :-1]).mean(1) - slopes.mean(1) ** 2 < _SLOW * trends[1]
    for aspect in (aspect for aspect, lags in wanted.items() if lag in lags):
        signals = np.arange(len(moves))[:, None]
        if aspect == "trend":
            means, variances = trends
        elif aspect == "unison":
            signals = np.transpose(np.triu_indices(min(len(moves), _SIGNALS_PAIRED), 1))
            means, variances = blocks.products(_shaped(aspect, moves), *signals.T)
        else:
            means, variances = blocks.means(_shaped(aspect, moves) * known)
        kept = is_quick[signals].all(1) | (aspect == "trend")
        chosen = map(tuple, signals[kept].tolist())
        traits = [
            WindowFeature(aspect, lag, each, tuple(sizes[n] for n in each)) for each in chosen
        ]
        yield traits, means[kept], variances[kept] / BLOCK


class _Blocks:
    """Block means of all signals at once, and the variance of the rows. Missing ones are zero."""

    def __init__(self, record: WindowedLog, known: Mask) -> None:
        self._record, self._known = record, known
        self._counts = np.add.reduceat(known, record.blocks, axis=1, dtype=np.float32)
        self._totals = np.maximum(self._counts.sum(1), 1)

    def means(self, values: Floats) -> tuple[Floats, Floats]:
        sums = np.add.reduceat(values, self._record.blocks, axis=1)
        variances = self._mean_squares(values) - (sums.sum(1) / self._totals) ** 2
        return sums / np.where(self._counts >= 3, self._counts, np.nan), variances

    def products(self, values: Floats, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """For each pair of signals."""
        record, squares = self._record, self._mean_squares(values)
        within = np.arange(record.sizes.max())
        rows = np.where(within < record.sizes[:, None], record.blocks[:, None] + within, -1)

        def sums(signals: Floats | Mask) -> Floats:
            padded = np.zeros((len(record) + 1, min(len(values), _SIGNALS_PAIRED)), np.float32)
            padded[:-1] = signals[:_SIGNALS_PAIRED].T
            stacked = padded[rows]
            return (stacked.transpose(0, 2, 1) @ stacked)[:, first, second].T

        counts = sums(self._known)
        means = sums(values) / np.where(counts >= 3, counts, np.nan)
        return means, squares[first] * squares[second]

    def _mean_squares(self, values: Floats) -> Floats:
        return np.einsum("ij,ij->i", values, values) / self._totals


def _shaped(aspect: Aspect, moves: Floats) -> Floats:
    """Changes are in units of the usual one, and no wild reading counts for much."""
    if aspect == "size":
        return np.log(np.abs(moves) + np.float32(0.4))
    if aspect == "leaps":
        bounded = np.clip(moves, -6, 6)
        return bounded * np.abs(bounded)
    return np.clip(moves, -2, 2)


def _usual_size(moves: Floats, known: Mask) -> Floats:
    sizes, counts = np.abs(moves), np.maximum(known.sum(1), 1).astype(np.float32)
    usual = np.minimum(sizes, 20 * (sizes.sum(1) / counts)[:, None]).sum(1) / counts
    return np.where(usual > 0, usual, np.float32(1))
