"""The published KnAC as an estimator: one clustering, two thresholds and two weights."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import combinations
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lumpsplit.cluster.choosing import cluster_rows
from lumpsplit.cluster.parameters import drawn_seed, require_choice, require_count, require_share
from lumpsplit.compare.knac import equations
from lumpsplit.compare.knac.geometry import LINKAGES, Geometry
from lumpsplit.data.estimator_inputs import read_classes, read_features
from lumpsplit.data.frames import as_series
from lumpsplit.data.kinds import Kind, kind_of
from lumpsplit.data.names import find_column
from lumpsplit.data.sampling import Codes, Rows, shuffled_rows
from lumpsplit.data.vectors import why_no_vectors
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.inputs import are_column, namesake
from lumpsplit.explain.search.bins import is_readable
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.encoding import Encoder, Features
from lumpsplit.features.narrowing import to_components
from lumpsplit.features.neighbours import nearest
from lumpsplit.features.scaling import Scale

_SHARES = ("split_threshold", "merge_threshold", "silhouette_weight", "linkage_weight", "min_share")


@dataclass(frozen=True)
class Proposal:
    """A split of one label into `clusters`, or a merge of two labels into the one they share."""

    kind: Literal["split", "merge"]
    labels: tuple[Any, ...]
    clusters: tuple[Any, ...]
    confidence: float


@dataclass(eq=False, repr=False)
class KnAC(ClassifierMixin, BaseEstimator):
    """Compare labels with one clustering, as the KnAC paper does.

    It is only as good as the clustering; `lumpsplit.review` needs neither one nor a threshold.

    Args:
        n_clusters: for k-means; by default the number of labels.
        clusterer: any object with `fit_predict`, in place of k-means.
        split_threshold, merge_threshold: the epsilons of equations 3 and 5.
        silhouette_weight, linkage_weight: the lambdas of equations 4 and 5.
        linkage: "single", "complete", "average" or "centroid".
        min_share: a cluster must hold this share of a label to be split from it. The paper has
            0, with which one stray row makes a split.
        scale: whether to standardise the columns, so that units don't matter.

    Attributes:
        classes_: the labels, sorted.
        clusters_: the clusters, sorted.
        contingency_: the rows of each label (down) in each cluster (across).
        split_scores_: equation 1, in the same shape.
        merge_scores_: equation 2, in the same shape.
        similarity_: labels by labels.
        recommendations_: each a `Proposal`, the most confident first.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    clusterer: Any = None
    split_threshold: float = 0.8
    merge_threshold: float = 0.8
    silhouette_weight: float = 0.1
    linkage_weight: float = 0.2
    linkage: str = "average"
    min_share: float = 0.02
    scale: bool = True
    random_state: int | None = 0

    def fit(self, X: Any, y: Any, *, clusters: Any = None) -> Self:
        """`clusters` is one value a row or a column's name. Unlabelled rows are ignored."""
        self._check_parameters()
        frame = read_features(self, X, reset=True, narrow=to_components)
        self._columns = frame.columns
        self.classes_, labels = read_classes(self, y, frame.height)
        if isinstance(clusters, str):
            clusters = frame[find_column(clusters, frame.columns)]
        if clusters is not None and as_series(clusters, "clusters").len() != frame.height:
            raise LumpsplitError(f"clusters needs one value for each of the {frame.height:,} rows.")
        kinds, seed = _feature_kinds(frame, [y, clusters]), drawn_seed(self.random_state)
        order = shuffled_rows(frame, kinds, seed)
        self._encoder = Encoder(frame, kinds, order)
        features = self._encoder.encode(frame)
        together = np.zeros(frame.height, int)
        self._scale = Scale.fit(features, together)
        points = self._points(self._scale.apply(features, together))
        if clusters is None:
            clusters = self._cluster(points, order, seed)
        self.clusters_, cells = read_classes(self, clusters, frame.height)
        if (cells < 0).any():
            raise LumpsplitError(f"Row {np.argmax(cells < 0)} has no cluster. Give each row one.")

        labelled = labels >= 0
        order = (np.cumsum(labelled) - 1)[order[labelled[order]]]
        self._compare(points[labelled], labels[labelled], cells[labelled], order)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of the nearest of some thousands of training rows."""
        check_is_fitted(self)
        frame = read_features(self, X, reset=False)
        features = self._encoder.encode(
            frame.rename(dict(zip(frame.columns, self._columns, strict=True)))
        )
        points = self._points(self._scale.measure(features))
        known, labels = self._known
        return self.classes_[labels[nearest(points, known, 1)[0][:, 0]]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _cluster(self, points: Floats, order: Rows, seed: int) -> Any:
        count = self.n_clusters or len(self.classes_)
        if self.clusterer is not None:
            return cluster_rows(clone(self.clusterer, safe=False), points, order, count, seed)
        # In very small units, k-means would take all the points for one.
        unit = 1 if self.scale else self._scale.spread.max()
        return cluster_rows("kmeans", points / unit, order, count, seed)

    def _points(self, scaled: Features) -> Floats:
        return scaled.values if self.scale else scaled.values * self._scale.spread

    def _compare(self, points: Floats, labels: Codes, clusters: Ints, order: Rows) -> None:
        counts = equations.contingency(labels, clusters)
        self.contingency_ = np.pad(counts, ((0, 0), (0, len(self.clusters_) - counts.shape[1])))
        self.split_scores_ = equations.split_scores(self.contingency_)
        self.merge_scores_ = equations.merge_scores(self.contingency_)
        self.similarity_ = equations.similarity(self.contingency_)
        geometry = Geometry(points, labels, order)
        proposals = [*self._splits(geometry, labels, clusters), *self._merges(geometry)]
        self.recommendations_ = sorted(proposals, key=lambda proposal: -proposal.confidence)
        self._known = points[geometry.rows], labels[geometry.rows]

    def _splits(self, geometry: Geometry, labels: Ints, clusters: Ints) -> Iterator[Proposal]:
        weight = self.silhouette_weight
        before = geometry.silhouette(labels)
        for label, name in enumerate(self.classes_.tolist()):
            scores, counts = self.split_scores_[label], self.contingency_[label]
            parts = equations.split_candidates(scores, self.split_threshold, weight)
            parts = parts[counts[parts] >= self.min_share * counts.sum()]
            if len(parts) > 1:
                moved = (labels == label) & np.isin(clusters, parts)
                after = geometry.silhouette(np.where(moved, -1 - clusters, labels))
                confidence = equations.split_confidence(scores[parts], before, after, weight)
                yield Proposal("split", (name,), tuple(self.clusters_[parts].tolist()), confidence)

    def _merges(self, geometry: Geometry) -> Iterator[Proposal]:
        weight = self.linkage_weight
        for pair in map(list, combinations(range(len(self.classes_)), 2)):
            cosine = float(self.similarity_[pair[0], pair[1]])
            if equations.merge_confidence(cosine, 0, weight) <= self.merge_threshold:
                continue
            distance = geometry.linkage(pair[0], pair[1], self.linkage)
            confidence = equations.merge_confidence(cosine, distance, weight)
            if confidence > self.merge_threshold:
                shared = self.clusters_[[self.merge_scores_[pair].prod(0).argmax()]].tolist()
                yield Proposal(
                    "merge", tuple(self.classes_[pair].tolist()), tuple(shared), confidence
                )

    def _check_parameters(self) -> None:
        if self.n_clusters is not None:
            require_count("n_clusters", self.n_clusters)
        require_choice("linkage", self.linkage, LINKAGES)
        for name in _SHARES:
            require_share(name, getattr(self, name))


def _feature_kinds(frame: pl.DataFrame, groupings: list[Any]) -> dict[str, Kind]:
    """The columns to cluster on. One that a grouping is named after would give it away."""
    readable = sorted(c.name for c in frame if is_readable(c.dtype) or not why_no_vectors(c))
    kinds = {name: kind_of(frame[name]) for name in readable}
    for grouping in groupings:
        # A measurement from which the groups were cut is a feature all the same.
        name = namesake(grouping, frame)
        if name in kinds and (kinds[name] is not Kind.NUMERIC or are_column(grouping, frame[name])):
            del kinds[name]
    kinds = {name: kind for name, kind in kinds.items() if kind is not Kind.TIME}
    if not kinds:
        raise LumpsplitError("X has no column to cluster on besides labels, clusters or times.")
    return kinds
