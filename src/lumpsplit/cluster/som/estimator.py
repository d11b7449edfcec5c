"""SOM and BSOM as scikit-learn estimators."""

from contextlib import suppress
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from lumpsplit.cluster.parameters import check_number, require_count, seed_of
from lumpsplit.cluster.som.maps import Shape, train_bilevel_map, train_map, winners
from lumpsplit.data.estimator_inputs import read_features
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints

_MOST_UNITS = 4_096


class SOM(ClusterMixin, BaseEstimator):
    """Kohonen's self-organising map. Each unit that wins any row is a cluster.

    Like k-means it takes numbers as they are, so scale columns whose units differ.

    Args:
        shape: the grid's rows and columns.
        n_steps: the number of rows drawn in training; by default 300 a unit, and 10,000 or more.

    Attributes:
        labels_: each row's cluster, numbered in the order of the grid.
        n_clusters_: the number of clusters.
        cluster_centers_: their prototypes.
        prototypes_: each unit's position among the rows, as grid rows by grid columns by features.
        hits_: the number of rows that each unit wins.
        quantisation_error_: the mean distance from a row to its unit.
    """

    def __init__(
        self, shape: Shape = (3, 3), *, n_steps: int | None = None, random_state: Any = 0
    ) -> None:
        self.shape = shape
        self.n_steps = n_steps
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the map on rows of numbers. `y` is ignored."""
        shape = _checked_shape(self.shape)
        check_number(self.n_steps, "n_steps", Integral, 1)
        points = self._points(X, reset=True)
        prototypes = self._train(points, shape, np.random.default_rng(seed_of(self.random_state)))
        units, lengths = winners(points, prototypes)
        hits = np.bincount(units, minlength=len(prototypes))
        self.prototypes_, self.hits_ = prototypes.reshape(*shape, -1), hits.reshape(shape)
        self.cluster_centers_, self.n_clusters_ = prototypes[hits > 0], int((hits > 0).sum())
        self.labels_ = (np.cumsum(hits > 0) - 1)[units]
        self.quantisation_error_ = float(lengths.mean())
        return self

    def predict(self, X: Any) -> Ints:
        """The cluster whose centre is nearest."""
        check_is_fitted(self)
        return winners(self._points(X, reset=False), self.cluster_centers_)[0]

    def score(self, X: Any, y: Any = None) -> float:
        """As for k-means, minus the sum of squared distances to the nearest centres."""
        check_is_fitted(self)
        lengths = winners(self._points(X, reset=False), self.cluster_centers_)[1]
        return -float(np.square(lengths).sum())

    def _train(self, points: Floats, shape: Shape, rng: np.random.Generator) -> Floats:
        return train_map(points, shape, rng, self.n_steps)

    def _points(self, X: Any, *, reset: bool) -> Floats:
        if isinstance(X, np.ndarray) and X.dtype == object:
            with suppress(ValueError):  # text is refused below, by name
                X = X.astype(float)
        frame = read_features(self, X, reset=reset)
        for name, dtype in frame.schema.items():
            if not dtype.is_numeric() and dtype.to_python() is not bool:
                raise LumpsplitError(f"A map needs numbers, but {name!r} holds {dtype}. Drop it.")
        points = np.asarray(frame.to_numpy(), float)
        if not np.isfinite(points).all():
            name = frame.columns[np.isfinite(points).all(0).argmin()]
            raise LumpsplitError(f"{name!r} has gaps, NaN or inf. Fill them, or use SPRADA.")
        return points


class BSOM(SOM):
    """A bi-level SOM: one more map, trained on the prototypes of `n_maps` others.

    It depends less on the seed than one map does, and drowns small groups more.
    """

    def __init__(
        self,
        shape: Shape = (3, 3),
        *,
        n_maps: int = 10,
        n_steps: int | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(shape, n_steps=n_steps, random_state=random_state)
        self.n_maps = n_maps

    def _train(self, points: Floats, shape: Shape, rng: np.random.Generator) -> Floats:
        require_count("n_maps", self.n_maps)
        return train_bilevel_map(points, shape, rng, self.n_steps, self.n_maps)


def _checked_shape(shape: Any) -> Shape:
    match shape:
        case (Integral(), Integral()) if min(shape) > 0 and shape[0] * shape[1] <= _MOST_UNITS:
            return int(shape[0]), int(shape[1])
    raise LumpsplitError(
        f"shape must be two whole numbers such as (3, 3), for at most {_MOST_UNITS:,} units, "
        f"not {shape!r}."
    )
