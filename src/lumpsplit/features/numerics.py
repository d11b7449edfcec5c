"""The shape that groups of rows share."""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, group_means


def shared_covariance(values: Floats, groups: Ints) -> Floats:
    """The covariance within groups, its correlations trusted as far as the rows allow."""
    residuals = winsorise_radius(
        values - group_means(values, groups, int(groups.max()) + 1)[groups]
    )
    covariance = residuals.T @ residuals / len(values)
    if values.shape[1] > len(values) / 2:
        # It would then describe each row, and carry held-out rows into what is fitted without them.
        covariance = np.diag(covariance.diagonal())
    doubt = 1e-4 + 0.1 * (values.shape[1] / len(values)) ** 2
    return covariance + doubt * np.eye(len(covariance))


def whitening(covariance: Floats) -> Floats:
    """Axes along which a covariance is round: they shrink a load that moves every column."""
    variances, axes = np.linalg.eigh(covariance)
    return axes / np.sqrt(variances)


def winsorise_radius(centred: Floats) -> Floats:
    """Pull the farthest rows in, so that a heavy tail doesn't decide a covariance."""
    radii = np.linalg.norm(centred, axis=1)
    limit = np.partition(radii, kth := int(0.95 * (len(radii) - 1)))[kth]
    return centred * np.minimum(1, limit / np.maximum(radii, 1e-12))[:, None] if limit else centred


def quantiles(values: Floats, shares: list[float]) -> Floats:
    """Of each column's known values, as (shares, columns); NaN if it has none."""
    last = np.maximum((~np.isnan(values)).sum(0) - 1, 0)
    positions = np.round(np.outer(shares, last)).astype(int)
    return np.take_along_axis(np.sort(values, axis=0), positions, axis=0)


def typical(variances: Floats) -> float:
    """The lower median of the ascending variances that are not zero; one if all are."""
    positive = variances[variances > 1e-6 * variances[-1] + 1e-12]
    return float(positive[(len(positive) - 1) // 2]) if len(positive) else 1.0


def principal_components(centred: Floats, most: int) -> tuple[Floats, Floats]:
    """The rows along their widest axes (rows, axes), and the variance along each, ascending.

    One call of LAPACK, since importing scikit-learn's PCA adds half to a small review's time.
    """
    is_wide = centred.shape[1] > len(centred)
    products = centred @ centred.T if is_wide else centred.T @ centred
    squares, axes = np.linalg.eigh(products)
    kept = np.flatnonzero(squares >= 1e-9 * squares[-1])[-most:]
    squares, axes = np.maximum(squares[kept], 0), axes[:, kept]
    return axes * np.sqrt(squares) if is_wide else centred @ axes, squares / len(centred)
