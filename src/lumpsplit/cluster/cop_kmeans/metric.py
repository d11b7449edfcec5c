"""Learn a metric in which rows that belong together are close."""

import numpy as np

from lumpsplit.cluster.cop_kmeans.problem import weighted_means
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.numerics import whitening

# No direction is stretched without bound for being constant within the groups seen.
_LEAST_VARIANCE = 0.02


def learn_axes(values: Floats, groups: Ints) -> Floats:
    """A matrix that makes the spread within groups round (relevant component analysis).

    The fewer rows share a group, the nearer it stays to standardising each column.
    """
    scales = np.where(np.ptp(values, axis=0) > 0, values.std(0), 1.0)
    means, _ = weighted_means(values, np.ones(len(values)), groups, int(groups.max()) + 1)
    residuals = (values - means[groups]) / scales
    evidence, identity = len(values) - len(means), np.eye(values.shape[1])
    spread = residuals.T @ residuals
    variances = (spread.diagonal() + 1) / (evidence + 1)
    # Correlations take more rows to learn than variances: as many as there are columns.
    within = (spread + len(identity) * np.diag(variances)) / (evidence + len(identity))
    return whitening(within + _LEAST_VARIANCE * identity) / scales[:, None]
