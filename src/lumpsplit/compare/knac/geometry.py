"""KnAC's silhouette and linkage terms: exact up to 2,000 rows, and on a sample above."""

from collections.abc import Callable

import numpy as np
from sklearn.metrics import pairwise_distances

from lumpsplit.cluster.silhouette import mean_silhouette
from lumpsplit.data.sampling import Codes, Rows, head_with_all_groups
from lumpsplit.features.arrays import Floats, Ints, group_means, members

_EXACT_ROWS = 2_000
_KEPT_OF_EACH_LABEL = 20
_MOST_ROWS = 4_000  # with those kept for small labels
_OVER_PAIRS: dict[str, Callable[[Floats], np.floating]] = {
    "single": np.min,
    "complete": np.max,
    "average": np.mean,
}
LINKAGES = (*_OVER_PAIRS, "centroid")


class Geometry:
    def __init__(self, points: Floats, labels: Codes, order: Rows) -> None:
        """`points` are (rows, features). The sample is taken in the random `order`."""
        sample = head_with_all_groups(order, labels, _EXACT_ROWS, _KEPT_OF_EACH_LABEL)
        self.rows = np.sort(sample[:_MOST_ROWS])
        self._between = pairwise_distances(points[self.rows])
        self._diameter = max(self._between.max(), 1e-300)
        self._centres = group_means(points, labels, int(labels.max()) + 1)
        self._members = members(labels[self.rows], len(self._centres))

    def silhouette(self, groups: Ints) -> float:
        """The mean silhouette of a grouping of all the rows; zero where it is undefined."""
        sampled = groups[self.rows]
        return mean_silhouette(self._between, sampled, metric="precomputed", if_undefined=0.0)

    def linkage(self, first: int, second: int, linkage: str) -> float:
        """The distance between two labels, as a share of the data's diameter."""
        block = self._between[np.ix_(self._members[first], self._members[second])]
        if linkage == "centroid" or not block.size:
            distance = np.linalg.norm(self._centres[first] - self._centres[second])
        else:
            distance = _OVER_PAIRS[linkage](block)
        return min(1.0, float(distance / self._diameter))
