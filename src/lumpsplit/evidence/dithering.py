"""The rows of one test, with stepped columns blurred so that their steps are no valleys."""

from functools import cached_property

import numpy as np

from lumpsplit.evidence.classifiers import contrast
from lumpsplit.evidence.cross_fit import Sample
from lumpsplit.features.arrays import Floats, Ints, Mask, group_means
from lumpsplit.features.numerics import typical, whitening, winsorise_radius
from lumpsplit.features.steps import find_steps

_ROWS_A_COLUMN = 4


class DitheredSample:
    """Every switch or category has a perfect valley, which alone says nothing.

    So each column's share of a score is smeared evenly over one of its steps, or over all of
    them if it has only a few. A valley is then left only where several columns move together.
    """

    def __init__(self, sample: Sample, rng: np.random.Generator) -> None:
        features = sample.features
        steps, few = find_steps(features, sample.grid, is_log=sample.timeline is not None)
        self.varying = np.ptp(features.values, axis=0) > 0
        self.values = (features.values - features.values.mean(0))[:, self.varying]
        self._shared = sample.shared[np.ix_(self.varying, self.varying)]
        self._steps = steps[self.varying]
        self._starts = np.flatnonzero(np.diff(features.sources[self.varying], prepend=-1))
        self._jitter = rng.uniform(-0.5, 0.5, (len(sample), len(self._starts)))
        curving = (~few & sample.informative)[self.varying]
        smear = rng.uniform(-0.5, 0.5, (len(sample), curving.sum())) * self._steps[curving]
        self.points = self.values[:, curving] + smear  # the space in which to follow curves

    def __len__(self) -> int:
        return len(self.values)

    def scores(self, rows: Ints, directions: Floats) -> Floats:
        """The blurred score of each row (across) along each direction (down)."""
        reach = directions * self._steps
        blur = np.maximum.reduceat(np.maximum(reach, 0), self._starts, axis=1)
        blur -= np.minimum.reduceat(np.minimum(reach, 0), self._starts, axis=1)
        return directions @ self.values[rows].T + blur @ self._jitter[rows].T

    def discriminant(self, rows: Ints, upper: Mask) -> tuple[Floats, Floats]:
        """The direction that best parts the sides, and each row's blurred score along it.

        A row's own pull on the direction is taken out, or many columns would fake a valley.
        """
        values = self.values[rows]
        # Whitened, any two sets of very few rows would lie far apart.
        if len(rows) >= _ROWS_A_COLUMN * values.shape[1]:
            whitened, axes = self.whiten(rows, like_others=False, sides=upper)
        else:
            whitened, axes = values - values.mean(0), np.eye(values.shape[1])
        weights = contrast(upper)
        direction = axes @ (weights @ whitened)
        return direction, self.scores(rows, direction[None])[0] - weights * (whitened**2).sum(1)

    def whiten(
        self, rows: Ints, *, like_others: bool, sides: Mask | None = None
    ) -> tuple[Floats, Floats]:
        """The rows, centred and whitened, and the axes that do it, the widest last.

        The fewer the rows, the more their shape is taken to be white already or, with
        `like_others`, to be that which all labels share. Known `sides` keep their means
        when far rows are pulled in.
        """
        centred = self.values[rows] - self.values[rows].mean(0)
        base = self._shared_axes if like_others else np.eye(centred.shape[1])
        centred = centred @ base
        homes = 0 if sides is None else group_means(centred, sides * 1, 2)[sides * 1]
        centred = homes + winsorise_radius(centred - homes)
        centred -= centred.mean(0)
        covariance = centred.T @ centred / len(rows) + (base.T * self._steps**2 / 12) @ base
        variances, axes = np.linalg.eigh(covariance)
        shrinkage = (1.5 if like_others else 6) * len(variances) / len(rows)
        ridge = typical(variances) * (shrinkage + 1e-3)
        axes = axes / np.sqrt(np.maximum(variances, 0) + ridge)
        return centred @ axes, base @ axes

    @cached_property
    def _shared_axes(self) -> Floats:
        return whitening(self._shared + np.diag(self._steps**2 / 12))
