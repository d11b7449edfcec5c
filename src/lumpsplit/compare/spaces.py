"""The sample as the user's labels measure it: how wide a label is, and how far apart two are."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lumpsplit.data.kinds import LATENT
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.encoding import Features
from lumpsplit.features.neighbours import distances
from lumpsplit.features.numerics import principal_components
from lumpsplit.features.scaling import half_ranked

ROWS_A_LABEL = 200
_ROWS_FOR_FULL_WEIGHT = 60
_MOST_AXES = 300


@dataclass(frozen=True)
class LabelSpace:
    points: Floats  # (positions, features)
    centres: Floats  # (labels, features)
    spreads: Floats  # each label's, as `spread` gives it

    @classmethod
    def of(cls, points: Floats, positions: list[Ints]) -> "LabelSpace":
        centres = np.array([points[own].mean(0) for own in positions])
        return cls(points, centres, np.array([spread(points[own]) for own in positions]))


class Spaces:
    """Three views of the rows.

    `plain` has each column standardised. `weighted` stresses the columns in which labels
    differ. `whitened` shrinks the directions in which all labels vary, such as a load or a batch.
    """

    def __init__(self, features: Features, positions: list[Ints]) -> None:
        positions = [own[:ROWS_A_LABEL] for own in positions]
        self.sizes = np.array([len(own) for own in positions])
        # A text's or an embedding's coordinates share one scale, which says how much each matters.
        values = np.where(features.of_kind(*LATENT), features.values, half_ranked(features.values))
        self.plain = LabelSpace.of(values, positions)
        self.variances = np.array([values[own].var(0) for own in positions])  # (labels, features)
        self._weights = np.minimum(self.sizes, _ROWS_FOR_FULL_WEIGHT)
        self.relevance = self.share_between(self.plain.centres, self._weights)
        self.weighted = LabelSpace.of(values * np.sqrt(self.relevance), positions)

        residuals = np.vstack([values[own] - values[own].mean(0) for own in positions])
        components, variances = principal_components(residuals, _MOST_AXES)
        axes = residuals.T @ components / (len(residuals) * variances + 1e-12)
        shrinkage = min(0.9, 0.1 + values.shape[1] / sum(residuals.shape))
        floor = shrinkage * residuals.var() + 1e-6
        kept = np.sqrt(floor / ((1 - shrinkage) * variances + floor))
        self.whitened = LabelSpace.of(
            (values - values @ axes * (1 - kept) @ axes.T) / floor**0.5, positions
        )

        self.separations = self._separations()
        pairs = self.separations[np.triu_indices(len(self.sizes), 1)]
        self.mean_separation = pairs.sum() / max(len(pairs), 1)

    def __iter__(self) -> Iterator[LabelSpace]:
        return iter((self.plain, self.weighted, self.whitened))

    def share_between(self, centres: Floats, weights: Ints | None = None) -> Floats:
        """Each feature's share of variance between these centres; 1 if there is only one."""
        if len(centres) < 2:
            return np.ones(centres.shape[1])
        offsets = centres - np.average(centres, axis=0, weights=weights)
        between = np.average(offsets**2, axis=0, weights=weights)
        return between / (
            between + np.average(self.variances, axis=0, weights=self._weights) + 1e-9
        )

    def _separations(self) -> Floats:
        """For each two labels, their `separation`; infinite for a label and itself."""
        centres, totals = self.plain.centres, self.variances.sum(1)
        found = separation(
            distances(centres, centres) ** 2,
            totals,
            totals[:, None],
            self.sizes,
            self.sizes[:, None],
        )
        return found + np.diag(np.full(len(found), np.inf))


def spread(points: Floats) -> float:
    """The logarithm of the rows' mean distance from their centre."""
    return float(np.log(np.linalg.norm(points - points.mean(0), axis=1).mean() + 1e-6))


def separation(
    square: Floats, variance: Floats, other_variance: Floats, rows: Ints, other_rows: Ints
) -> Floats:
    """The `square` of two centres' distance, less what chance gives, over the mean variance."""
    chance = variance / rows + other_variance / other_rows
    return np.maximum(square - chance, 0) / ((variance + other_variance) / 2 + 1e-9)
