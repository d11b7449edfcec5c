"""Scale features and fill their gaps, so that no result depends on units."""

from dataclasses import dataclass, replace

import numpy as np

from lumpsplit.data.kinds import Kind
from lumpsplit.features.arrays import Floats, Ints, group_means, group_sums, members
from lumpsplit.features.encoding import Features
from lumpsplit.features.neighbours import nearest

_FARTHEST = 1e3  # in spreads; a sentinel such as 1e38 would overflow a distance
_DONORS = 1_000
_DONORS_TRIED = 12


@dataclass(frozen=True)
class Scale:
    """Measures each feature in its spread within groups of rows."""

    middle: Floats
    spread: Floats

    @classmethod
    def fit(cls, features: Features, groups: Ints) -> "Scale":
        values, count = features.values, int(groups.max()) + 1
        known = ~np.isnan(values)
        least, low, middle, high, most = _quantiles(values, [0, 0.005, 0.5, 0.995, 1])
        low, high = np.where(high > low, low, least), np.where(high > low, high, most)
        span = np.where(high > low, high - low, 1)

        tamed = np.where(known, np.clip(values, low, high) - middle, 0) / span
        centres = group_sums(tamed, groups, count) / np.maximum(group_sums(known, groups, count), 1)
        variance = ((tamed - centres[groups]) ** 2 * known).sum(0) / np.maximum(known.sum(0), 1)
        # The floor keeps a column that hardly moves within any group from drowning the others.
        spread = span * np.maximum(np.sqrt(variance), 0.05)
        spread = np.where(features.of_kind(Kind.BOOLEAN, Kind.CATEGORICAL), span / 2, spread)
        for source in np.unique(features.sources[features.of_kind(Kind.TEXT)]):
            topics = features.sources == source
            spread[topics] = np.sqrt(np.mean(spread[topics] ** 2))
        return cls(middle, spread)

    def measure(self, features: Features) -> Features:
        """The features scaled, gaps and all."""
        scaled = (features.values - self.middle) / self.spread
        return replace(features, values=np.clip(scaled, -_FARTHEST, _FARTHEST))

    def apply(self, features: Features, groups: Ints) -> Features:
        """The features scaled, with each gap filled from a like row of the same group."""
        scaled = self.measure(features).values
        if np.isnan(scaled).any():
            for rows in members(groups, int(groups.max()) + 1):
                scaled[rows] = _fill(scaled[rows])
        return replace(features, values=scaled)


def standardised(features: Features) -> Floats:
    """The features scaled and filled with no labels in view, as a clusterer should get them."""
    together = np.zeros(len(features.values), int)
    return Scale.fit(features, together).apply(features, together).values


def shared_covariance(values: Floats, groups: Ints) -> Floats:
    """The covariance within groups, its correlations trusted as far as the rows allow."""
    residuals = rein_in(values - group_means(values, groups, int(groups.max()) + 1)[groups])
    covariance = residuals.T @ residuals / len(values)
    doubt = 1e-4 + 0.1 * (values.shape[1] / len(values)) ** 2
    return covariance + doubt * np.eye(len(covariance))


def whitening(covariance: Floats) -> Floats:
    """Axes along which a covariance is round: they shrink a load that moves every column."""
    variances, axes = np.linalg.eigh(covariance)
    return axes / np.sqrt(variances)


def rein_in(centred: Floats) -> Floats:
    """Pull the farthest rows in, so that a heavy tail doesn't decide a covariance."""
    radii = np.linalg.norm(centred, axis=1)
    limit = np.partition(radii, kth := int(0.95 * (len(radii) - 1)))[kth]
    return centred * np.minimum(1, limit / np.maximum(radii, 1e-12))[:, None] if limit else centred


def typical(variances: Floats) -> float:
    """The lower median of the ascending variances that are not zero; one if all are."""
    positive = variances[variances > 1e-6 * variances[-1] + 1e-12]
    return float(positive[(len(positive) - 1) // 2]) if len(positive) else 1.0


def _quantiles(values: Floats, shares: list[float]) -> Floats:
    ordered = np.sort(values, axis=0)
    last = np.maximum((~np.isnan(values)).sum(0) - 1, 0)
    places = np.round(np.outer(shares, last)).astype(int)
    return np.nan_to_num(np.take_along_axis(ordered, places, axis=0))


def _fill(values: Floats) -> Floats:
    """Copy from the nearest row: a mean would land between two humps and hide their valley."""
    gaps = np.isnan(values)
    needy = np.flatnonzero(gaps.any(1))
    if not len(needy):
        return values
    filled = np.where(gaps, np.nansum(values, 0) / np.maximum((~gaps).sum(0), 1), values)
    donors = np.argsort(gaps.sum(1), kind="stable")[:_DONORS]
    for choice in donors[nearest(values[needy], filled[donors], _DONORS_TRIED)[0]].T[::-1]:
        filled[needy] = np.where(gaps[needy] & ~gaps[choice], values[choice], filled[needy])
    return filled
