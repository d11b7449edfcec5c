"""The mean silhouette, for any number of clusters."""

import numpy as np
from sklearn.metrics import silhouette_score

from lumpsplit.features.arrays import Floats, Ints


def mean_silhouette(
    points: Floats, labels: Ints, *, metric: str = "euclidean", if_undefined: float = -1.0
) -> float:
    """It is undefined for one cluster, and for a cluster to each point."""
    is_defined = 1 < len(np.unique(labels)) < len(labels)
    return float(silhouette_score(points, labels, metric=metric)) if is_defined else if_undefined
