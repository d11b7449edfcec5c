"""Reduce an embedding, or a table's many columns, to principal components."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lumpsplit.features.arrays import Floats

WIDEST = 256  # columns; the tests' time grows with the cube of their number

_EMBEDDING_AXES, _ROWS_AN_AXIS = 128, 8
_COLUMN_AXES = (20, 50)
_FARTHEST = 10  # in standard deviations
_FEWEST_ROWS, _ROWS_A_COLUMN = 5_000, 10


def rows_to_fit(columns: int) -> int:
    """With fewer, the rows that were fitted would lie farther out than the others."""
    return max(_FEWEST_ROWS, _ROWS_A_COLUMN * columns)


def embedding_axes(vectors: Floats) -> Floats:
    """The leading axes (length, axes) of an embedding (rows, length); all of a short one."""
    known = vectors[~np.isnan(vectors[:, 0])]
    count = int(np.clip(len(known) // _ROWS_AN_AXIS, _COLUMN_AXES[1], _EMBEDDING_AXES))
    if vectors.shape[1] <= count or len(known) < 2:
        return np.eye(vectors.shape[1], min(vectors.shape[1], count))
    return _principal_axes(known - known.mean(0), count)[0]


def project(vectors: Floats, axes: Floats) -> Floats:
    # A batch of a large table may have no vector, and so not show their length.
    return np.broadcast_to(vectors, (len(vectors), len(axes))) @ axes


@dataclass(frozen=True)
class Components:
    """The principal components of standardised columns: twenty, or all that stand out from noise.

    Values are (rows, columns): dense with NaN for missing, or a SciPy CSR array, which stays so.
    """

    centres: Floats
    deviations: Floats  # infinite for a column that never changes
    axes: Floats  # (columns, components)
    clear: int  # how many of them stand out

    @classmethod
    def fit(cls, values: Any) -> "Components":
        centres, variances = moments(values)
        deviations = np.where(variances > 1e-12 * centres**2, np.sqrt(variances), np.inf)
        scaled = _standardised(values, centres, deviations)
        axes, found = _principal_axes(scaled, _COLUMN_AXES[1])
        # The most that independent columns give (Marchenko and Pastur, 1967).
        rows, columns = values.shape[0], max(int(np.isfinite(deviations).sum()), 1)
        noise = moments(scaled)[1].sum() / columns * (1 + np.sqrt(columns / rows)) ** 2
        clear = int((found > noise).sum())
        return cls(centres, deviations, axes[:, : max(clear, _COLUMN_AXES[0])], clear)

    def of(self, values: Any) -> Floats:
        """As (rows, components)."""
        return np.asarray(_standardised(values, self.centres, self.deviations) @ self.axes, float)


def moments(values: Any) -> tuple[Floats, Floats]:
    """Each column's mean and variance."""
    if isinstance(values, np.ndarray):
        if len(values) and not np.isnan(values).any():
            return values.mean(0, float), values.var(0, float)
        counts = np.maximum((~np.isnan(values)).sum(0), 1)
        means = np.nansum(values, 0, float) / counts
        return means, np.nansum((values - means) ** 2, 0) / counts
    from sklearn.utils.sparsefuncs import mean_variance_axis  # slow to import

    means, variances = mean_variance_axis(values, axis=0)
    return np.nan_to_num(means).astype(float), np.nan_to_num(variances).astype(float)


def _standardised(values: Any, centres: Floats, deviations: Floats) -> Any:
    """Sparse values are not centred, which would fill them."""
    if isinstance(values, np.ndarray):
        scores = np.clip((values - centres) / deviations, -_FARTHEST, _FARTHEST)
        return np.nan_to_num(scores.astype(np.float32), copy=False)
    means = (centres / deviations).astype(np.float32)[values.indices]
    scores = (values.data / deviations[values.indices]).astype(np.float32) - means
    np.nan_to_num(np.clip(scores, -_FARTHEST, _FARTHEST, out=scores), copy=False)
    scores += means
    return type(values)((scores, values.indices, values.indptr), values.shape)


def _principal_axes(values: Any, count: int) -> tuple[Floats, Floats]:
    """The axes (columns, count) and the variance along each, the largest first."""
    from sklearn.utils.extmath import randomized_svd  # slow to import

    if not isinstance(values, np.ndarray) and values.shape[1] > values.shape[0]:
        values = values.tocsc()  # products then jump about in the shorter side, which stays cached
    # One more, for the mean of values that are not centred.
    axes = randomized_svd(values, min(count + 1, *values.shape), n_iter=3, random_state=0)[2].T
    scores = np.asarray(values @ axes, float)
    scores -= scores.mean(0)
    variances, turn = np.linalg.eigh(scores.T @ scores / len(scores))
    kept = np.flatnonzero(variances >= 1e-9 * variances[-1])[::-1][:count]
    return (axes @ turn[:, kept]).astype(np.float32), variances[kept]
