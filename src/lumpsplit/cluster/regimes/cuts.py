"""A weighted sum of traits that tells two regimes apart, and the path that it takes."""

from dataclasses import dataclass

import numpy as np

from lumpsplit.cluster.regimes.record import BLOCK, WindowedLog
from lumpsplit.cluster.regimes.window_features import TraitTable, WindowFeature
from lumpsplit.cluster.states.stays import lasting_path
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.timeseries.runs import (
    median_run,
    run_numbers,
)

_TRAITS = 12
_WORTH_KEEPING = 0.1  # of what the best trait tells
_RELUCTANCE = 1.0  # added to the log of the odds against a change of regime
_CLEAREST = 5  # in a block's spreads; or a moment's upset would pass for a visit
_NEAR = 0.3


@dataclass(frozen=True)
class RegimeCut:
    """Scores are zero at the boundary, and the sides are about 1 apart."""

    positions: Ints  # of the traits in the table that it was fitted on, the most informative first
    traits: tuple[WindowFeature, ...]
    centres: Floats
    weights: Floats
    offset: float
    odds: float  # the log odds for the upper side, for each unit of a block's score
    visit: float  # the typical one, in blocks

    @classmethod
    def fit(cls, table: TraitTable, upper: Mask, used: Mask) -> "RegimeCut | None":
        """Fisher's discriminant between the `used` blocks of the two sides, if both have some."""
        above, below = used & upper, used & ~upper
        if min(above.sum(), below.sum()) < 2 or not table.traits:
            return None
        shifts, variances = table.contrasts(above, below)
        informative = table.merits * shifts**2 / variances
        positions = np.argsort(-informative, kind="stable")[: min(_TRAITS, 1 + used.sum() // 8)]
        positions = positions[informative[positions] > _WORTH_KEEPING * informative[positions[0]]]
        if not len(positions):
            return None
        means = table.means[positions].astype(float)
        within = sum(np.atleast_2d(np.cov(means[:, side])) for side in (above, below)) / 2
        ridge = 0.1 * variances[positions] + 0.1 * table.chance[positions]
        weights = np.linalg.solve(within + np.diag(ridge), shifts[positions])
        weights /= weights @ shifts[positions]

        # A side may hold several regimes, and the boundary lies between the nearest two.
        scores, visits = weights @ means, run_numbers(table.record.runs[table.record.blocks], upper)
        levels = (np.bincount(visits, scores * used) / np.bincount(visits, used).clip(1))[visits]
        low, high = np.quantile(levels[below], 1 - _NEAR), np.quantile(levels[above], _NEAR)
        apart = max(high - low, 0.3)
        noise = max(np.var((scores - levels)[used]), (apart / _CLEAREST) ** 2)
        traits = tuple(table.traits[position] for position in positions)
        offset, odds = (low + high) / 2 / apart, apart**2 / noise
        return cls(
            positions,
            traits,
            table.centres[positions],
            weights / apart,
            float(offset),
            odds,
            median_run(visits),
        )

    def block_scores(self, table: TraitTable) -> Floats:
        """On the table that it was fitted on. NaN where its first trait is unknown."""
        scores = self.weights @ table.means[self.positions] - self.offset
        return np.where(table.known[self.positions[0]], scores, np.nan)

    def scores(self, record: WindowedLog) -> Floats:
        """For each row of any record of the same signals."""
        scores = np.full(len(record), -self.offset)
        for position, trait in enumerate(self.traits):
            values = trait.of(record) - self.centres[position]
            scores += self.weights[position] * (np.nan_to_num(values) if position else values)
        return scores

    def block_path(self, table: TraitTable) -> Mask:
        odds = np.clip(self.block_scores(table), -1, 1) * self.odds
        return _path(odds, table.record.runs[table.record.blocks], self.visit)

    def path(self, scores: Floats, runs: Ints) -> Mask:
        """Whether each row is on the upper side."""
        return _path(scores * (self.odds / BLOCK), runs, self.visit * BLOCK)


def _path(odds: Floats, runs: Ints, visit: float) -> Mask:
    """The likeliest sides, given each row's log odds for the upper one. Each run starts afresh."""
    scores, rows = np.outer(np.nan_to_num(odds), [0, 1]), np.arange(len(odds) + 1.0)
    return lasting_path(scores, rows, runs, 0, np.log(visit) + _RELUCTANCE) > 0
