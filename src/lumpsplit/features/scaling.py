"""Scale features and fill their missing values, so that no result depends on units."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lumpsplit.data.kinds import LATENT, Kind
from lumpsplit.features.arrays import Floats, Ints, group_sums
from lumpsplit.features.encoding import Features, MissingCodes
from lumpsplit.features.imputation import fill
from lumpsplit.features.numerics import quantiles
from lumpsplit.jit import njit

_FARTHEST = 1e3  # in spreads; a sentinel such as 1e38 would overflow a distance
_ABSURD = 1e6  # likewise; such a number is no reading


@dataclass(frozen=True)
class Scale:
    """Measures each feature in its spread within groups of rows."""

    middle: Floats
    spread: Floats

    @classmethod
    def fit(cls, features: Features, groups: Ints) -> "Scale":
        values, count = features.values, int(groups.max()) + 1
        known = ~features.missing
        ends = quantiles(values, [0, 0.005, 0.5, 0.995, 1])
        least, low, middle, high, most = np.nan_to_num(ends)
        low, high = np.where(high > low, low, least), np.where(high > low, high, most)
        span = np.where(high > low, high - low, 1)

        tamed = np.where(known, np.clip(values, low, high) - middle, 0) / span
        centres = group_sums(tamed, groups, count) / np.maximum(group_sums(known, groups, count), 1)
        variance = ((tamed - centres[groups]) ** 2 * known).sum(0) / np.maximum(known.sum(0), 1)
        # The floor keeps a column that hardly moves within any group from drowning the others.
        spread = span * np.maximum(np.sqrt(variance), 0.05)
        spread = np.where(features.of_kind(Kind.BOOLEAN, Kind.CATEGORICAL), span / 2, spread)
        for source in np.unique(features.sources[features.of_kind(*LATENT)]):
            topics = features.sources == source
            spread[topics] = np.sqrt(np.mean(spread[topics] ** 2))
        return cls(middle, spread)

    def of(self, values: Floats) -> Floats:
        """Both are (rows, features), with NaN for missing."""
        scaled = values - self.middle
        scaled /= self.spread  # in place: on a large table, fresh memory costs more than sums do
        return np.clip(scaled, -_FARTHEST, _FARTHEST, out=scaled)

    def of_columns(self, frame: pl.DataFrame, no_readings: MissingCodes) -> Floats:
        """For a pass over all rows: as (columns, rows), so that each is written in one sweep."""
        values = np.empty((frame.width, frame.height), np.float32)
        for column, middle, spread, row in zip(
            frame, self.middle, self.spread, values, strict=True
        ):
            numbers = column.cast(pl.Float64).fill_null(np.nan).to_numpy()
            _measure(numbers, middle, 1 / spread, row)
            if column.name in no_readings:
                row[np.isin(numbers, no_readings[column.name])] = np.nan
        return values

    def measure(self, features: Features) -> Features:
        return replace(features, values=self.of(features.values))

    def apply(self, features: Features, groups: Ints) -> Features:
        """The features scaled, with each missing value filled from a like row of the same group."""
        return fill(self.measure(features), groups)


def standardised(features: Features) -> Floats:
    """The features scaled and filled with no labels in view, as a clusterer should get them."""
    together = np.zeros(len(features.values), int)
    return Scale.fit(features, together).apply(features, together).values


def z_scores(values: Floats) -> Floats:
    return (values - values.mean(0)) / np.maximum(values.std(0), 1e-9)


def half_ranked(values: Floats) -> Floats:
    """The mean of each column's z-scores and its z-scored ranks: tails shrink, and valleys stay."""
    ranks = pl.DataFrame(values, orient="row").select(pl.all().rank()).to_numpy()
    return np.clip((z_scores(values) + z_scores(ranks)) / 2, -4, 4)


@njit(cache=True, nogil=True)
def _measure(numbers: Floats, middle: float, scale: float, measured: Floats) -> None:
    for row in range(len(numbers)):
        value = (numbers[row] - middle) * scale
        measured[row] = value if abs(value) < _ABSURD else np.nan
