"""SPRADA as a scikit-learn estimator."""

from numbers import Real
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lumpsplit.cluster.parameters import check_number, seed_of
from lumpsplit.cluster.sprada.grain import at_grain, check_count
from lumpsplit.cluster.sprada.integrity import MEASURES
from lumpsplit.cluster.sprada.method import Method
from lumpsplit.cluster.sprada.splitters import SPLITTERS, Splitter
from lumpsplit.cluster.states.novelty import KnownStates
from lumpsplit.cluster.states.summary import StateLog
from lumpsplit.data.estimator_inputs import read_features
from lumpsplit.data.names import find_column
from lumpsplit.data.time_index import Clock
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.narrowing import to_components
from lumpsplit.workflow.discovery.first_rules import first_rules
from lumpsplit.workflow.discovery.groups import unlabelled
from lumpsplit.workflow.discovery.state_columns import marking_states
from lumpsplit.workflow.discovery.states import featureless, find_states
from lumpsplit.workflow.logs.filling import with_fills
from lumpsplit.workflow.source import Options


class SPRADA(ClusterMixin, BaseEstimator):
    """A machine's regular states and rare episodes, with no number of clusters to choose.

    They are those that `review` finds with no labels.

    Args:
        clusterer: what splits a piece: "kmeans" (k = 2), "som" or "bsom" (3 by 3), or an object
            with `fit_predict`.
        integrity: what says how loose a piece is: "scatter" (its sum of squares),
            "hyper-density", "avstd" or "silhouette".
        split_ratio: split a piece whose integrity is below this share of the best in the first
            split; 0.1 in the paper. By default the loosest is split until there are 64.
        epsilon: merge exactly as published, linking pieces whose mean ECDs are within this share
            of the greatest distance; 0.66 in the paper. By default pieces are merged unless a
            valley lies between them.
        time, group: the columns that order the rows and tell machines apart. A table's only
            column of dates is its `time`.
        random_state: draws the sample of a large table that is not a log, and seeds the maps.

    Attributes:
        labels_: each row's state; 0 is the largest.
        n_clusters_: the number of states, rare episodes included.
        rare_: for each state, whether it is a rare episode.
        summary_: a frame of each state's rows, share, visits and typical duration.
        tree_: the decomposition of the rows `tree_rows_`.
        left_out_: each column that was not used, with the reason.
    """

    def __init__(
        self,
        clusterer: Any = "kmeans",
        integrity: str = "scatter",
        *,
        split_ratio: float | None = None,
        epsilon: float | None = None,
        time: str | None = None,
        group: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.clusterer = clusterer
        self.integrity = integrity
        self.split_ratio = split_ratio
        self.epsilon = epsilon
        self.time = time
        self.group = group
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the states of a frame or an array, text and missing values too. `y` is ignored."""
        method, seed = self._method(), seed_of(self.random_state)
        frame = read_features(self, X, reset=True, narrow=to_components)
        time, group = (
            name and find_column(name, frame.columns) for name in (self.time, self.group)
        )
        source = unlabelled(frame, Options(title="", time=time, group=group, random_state=seed))
        dataset, self.left_out_ = source.prepared(source.rulebook)
        self._states = states = find_states(source, method=method)
        self.labels_, self.rare_ = states.labels, states.rare
        self.n_clusters_, self.tree_, self.tree_rows_ = len(self.rare_), states.tree, states.sample
        names = [f"{state} (rare)" if rare else str(state) for state, rare in enumerate(self.rare_)]
        self.log_ = StateLog(frame, dataset.kinds, self.labels_, names, dataset.time, group)
        self._encoder = marking_states(dataset).encoder if dataset.kinds else None
        self._known, self._rules = KnownStates(states, dataset.order, dataset.clock), None
        if not states.by_level:
            rules = first_rules(dataset, self.labels_.astype(np.intp))
            numbers = list(map(str, range(self.n_clusters_)))
            self._rules = with_fills(rules.rulebook(numbers, source.rulebook.target), dataset)
        return self

    @property
    def summary_(self) -> pl.DataFrame:
        check_is_fitted(self)
        return self.log_.summary()

    def labels_at(self, n_states: int) -> Ints:
        """The fitted rows' labels for more or fewer regular states, without refitting.

        Rare episodes stay apart, and are numbered after the states.
        """
        check_is_fitted(self)
        check_count(n_states)
        return at_grain(self._states, n_states, ~self.rare_[self.labels_])

    def predict(self, X: Any) -> Ints:
        """Each row's likeliest state, however badly it fits.

        States that differ in motion, or curl round each other, are told by their first rules.
        """
        frame = self._read(X)
        clock = Clock.of(frame, self.log_.time, self.log_.group)
        likeliest = self._known.position(self._points(frame), clock)
        if self._rules is None:
            return likeliest
        return self._rules.label(frame).cast(pl.Int64).fill_null(pl.Series(likeliest)).to_numpy()

    def is_novel(self, X: Any) -> Mask:
        """For each row, whether it fits no known state or episode."""
        frame = self._read(X)
        return self._known.fit_none(self._points(frame))

    def _method(self) -> Method:
        if not isinstance(self.integrity, str) or self.integrity not in MEASURES:
            raise LumpsplitError(f"integrity must be one of {[*MEASURES]}, not {self.integrity!r}.")
        check_number(self.split_ratio, "split_ratio", Real, 1e-300, 1)
        check_number(self.epsilon, "epsilon", Real, 0, 1)
        return Method(_splitter(self.clusterer), self.integrity, self.split_ratio, self.epsilon)

    def _read(self, X: Any) -> pl.DataFrame:
        check_is_fitted(self)
        frame = read_features(self, X, reset=False)
        return frame.rename(dict(zip(frame.columns, self.log_.frame.columns, strict=True)))

    def _points(self, frame: pl.DataFrame) -> Floats:
        features = self._encoder.encode(frame) if self._encoder else featureless(frame.height)
        return self._states.space.position(features).values


def _splitter(clusterer: Any) -> Splitter:
    if isinstance(clusterer, str) and clusterer in SPLITTERS:
        return SPLITTERS[clusterer]
    if not hasattr(clusterer, "fit_predict"):
        raise LumpsplitError(
            f"clusterer must be one of {[*SPLITTERS]} or have fit_predict, not {clusterer!r}."
        )
    wanted = getattr(clusterer, "n_clusters", None) or getattr(clusterer, "n_components", None)
    fewest = wanted if isinstance(wanted, int) else 2

    def split(points: Floats, rng: np.random.Generator) -> Ints:
        if len(np.unique(points, axis=0)) < fewest:
            return np.zeros(len(points), int)
        return np.asarray(clone(clusterer, safe=False).fit_predict(points))

    return split
