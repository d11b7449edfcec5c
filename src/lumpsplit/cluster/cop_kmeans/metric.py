"""Learn a metric in which rows that belong together are close."""

import numpy as np

from lumpsplit.cluster.cop_kmeans.problem import weighted_means
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.numerics import whitening

# No direction is stretched without bound for being constant within the groups seen.
_LEAST_VARIANCE = 0.02


def learn_axes(values: Floats, groups: Ints) -> Floats:
    """A matrix (columns, columns) that whitens `values` (rows, columns) within their groups.

    This is relevant component analysis (Bar-Hillel, Hertz, Shental and Weinshall, 2005).
    The fewer rows share a group, the nearer it stays to standardising each column.
    """
    scales = np.where(np.ptp(values, axis=0) > 0, values.std(0), 1.0)
    means, _ = weighted_means(values, np.ones(len(values)), groups, int(groups.max()) + 1)
    residuals = (values - means[groups]) / scales
    evidence, identity = len(values) - len(means), np.eye(values.shape[1])
    scatter = residuals.T @ residuals
    variances = (scatter.diagonal() + 1) / (evidence + 1)
    # Correlations take more rows to learn than variances: as many as there are columns.
    within = (scatter + len(identity) * np.diag(variances)) / (evidence + len(identity))
    return whitening(within + _LEAST_VARIANCE * identity) / scales[:, None]
