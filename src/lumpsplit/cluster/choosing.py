"""Cluster rows by the method that a user names or passes."""

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from lumpsplit.cluster.kmeans import assign, seed_centres
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints

_METHODS = ("auto", "sprada", "kmeans", "exclus", "dtc")
_ROWS_TO_FIT = 5_000
_STARTS = 10


def check_method(method: Any) -> None:
    if not hasattr(method, "fit_predict") and not (isinstance(method, str) and method in _METHODS):
        raise LumpsplitError(
            f"There is no method {method!r}. Use {', '.join(map(repr, _METHODS))} or, from "
            "Python, an object with fit_predict."
        )


def cluster_rows(method: Any, values: Floats, order: Ints, count: int, seed: int) -> Any:
    """One cluster for each row. k-means makes `count`, fitted on the first rows in `order`."""
    if hasattr(method, "fit_predict"):
        return method.fit_predict(values)
    if not isinstance(method, str) or method != "kmeans":
        raise LumpsplitError(f"The clusterer must be 'kmeans' or have fit_predict, not {method!r}.")
    sample, rng = values[order[:_ROWS_TO_FIT]], np.random.default_rng(seed)
    return assign(values, best_centres(sample, count, _STARTS, rng))


def best_centres(points: Floats, count: int, starts: int, rng: np.random.Generator) -> Floats:
    """The tightest of several runs of k-means; fewer centres if there are fewer distinct points."""
    from sklearn.cluster import KMeans  # slow to import

    seeds = [seed_centres(points, count, rng) for _ in range(starts)]
    with threadpool_limits(1):  # sums would depend on the number of threads
        runs = [KMeans(len(each), init=each, n_init=1).fit(points) for each in seeds]
    return min(runs, key=lambda run: run.inertia_).cluster_centers_
