"""Each state as a multivariate Student distribution, to say how well any row fits it."""

from dataclasses import dataclass

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, members
from lumpsplit.features.numerics import winsorise_radius

_TAILS = 6  # Student's degrees of freedom
_ROWS_AT_ONCE = 4_096


@dataclass(frozen=True)
class StudentTMixture:
    centres: Floats
    axes: Floats  # for each state, the symmetric matrix that whitens it
    log_shares: Floats

    @classmethod
    def fit(cls, points: Floats, states: Ints, floor: Floats | float) -> "StudentTMixture":
        """`floor` is the least standard deviation of each column. No state number is skipped."""
        parts = members(states, int(states.max()) + 1)
        centres, axes = [], []
        for rows in parts:
            middle = np.median(points[rows], axis=0)
            tamed = winsorise_radius(points[rows] - middle)
            centres.append(middle + tamed.mean(0))
            tamed = tamed - tamed.mean(0)
            covariance = tamed.T @ tamed / len(rows)
            # Few rows can't tell correlations, and fewer still can't tell the columns apart.
            shrinkage, own = (
                len(covariance) / (len(covariance) + len(rows) / 2),
                np.diag(covariance),
            )
            plain = shrinkage * (own + 3 / len(rows) * own.mean()) + np.square(floor)
            variances, turn = np.linalg.eigh((1 - shrinkage) * covariance + np.diag(plain))
            axes.append(turn / np.sqrt(variances) @ turn.T)
        return cls(np.array(centres), np.array(axes), np.log(np.bincount(states) / len(states)))

    def squared_distances(self, points: Floats) -> Floats:
        """Of each row (down) from each state (across), whitened for that state."""
        count, width = self.centres.shape
        axes = np.hstack(list(self.axes))
        origins = np.einsum("sc,sca->sa", self.centres, self.axes).ravel()
        squares = np.empty((len(points), count))
        for start in range(0, len(points), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            offsets = (points[block] @ axes - origins).reshape(-1, count, width)
            squares[block] = np.einsum("rsa,rsa->rs", offsets, offsets)
        return squares

    def log_likelihoods(self, points: Floats) -> Floats:
        """Of each row (down) in each state (across), up to a constant."""
        falls = (_TAILS + points.shape[1]) / 2 * np.log1p(self.squared_distances(points) / _TAILS)
        return np.linalg.slogdet(self.axes)[1] - falls

    def likeliest(self, points: Floats) -> Ints:
        blocks = np.array_split(points, 1 + len(points) // _ROWS_AT_ONCE)
        return np.concatenate(
            [(self.log_likelihoods(b) + self.log_shares).argmax(1) for b in blocks]
        )

    def residuals(self, points: Floats, states: Ints) -> Floats:
        """Each row's offset from the centre of its state, whitened for that state."""
        offsets = np.empty_like(points)
        for start in range(0, len(points), 4 * _ROWS_AT_ONCE):
            block = states[start : start + 4 * _ROWS_AT_ONCE]
            for state, (centre, axes) in enumerate(zip(self.centres, self.axes, strict=True)):
                rows = start + np.flatnonzero(block == state)
                offsets[rows] = (points[rows] - centre) @ axes
        return offsets
