"""COP-KMeans (Wagstaff, Cardie, Rogers and Schroedl 2001) as a scikit-learn estimator."""

from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lumpsplit.cluster.cop_kmeans import diagnosis
from lumpsplit.cluster.cop_kmeans.closure import Closure, close
from lumpsplit.cluster.cop_kmeans.colouring import Obstacle, OutOfTime
from lumpsplit.cluster.cop_kmeans.columns import MixedSpace
from lumpsplit.cluster.cop_kmeans.greedy import greedy_start
from lumpsplit.cluster.cop_kmeans.metric import learn_axes
from lumpsplit.cluster.cop_kmeans.model import Pairs, UnsolvedPairs, as_row_pairs, broken_pairs
from lumpsplit.cluster.cop_kmeans.moves import scatter
from lumpsplit.cluster.cop_kmeans.problem import Problem, contract, weighted_means
from lumpsplit.cluster.cop_kmeans.solving import Solver
from lumpsplit.cluster.parameters import drawn_seed, require_choice, require_count
from lumpsplit.cluster.silhouette import mean_silhouette
from lumpsplit.data.estimator_inputs import read_features
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints

_COUNTS_PAST_THE_BEST = 6
_ROWS_TO_SCORE = 2_000
_METRIC_ROUNDS = 2
_HEAVIEST = 1e100  # so that sums of weights stay finite


@dataclass(eq=False, repr=False)
class COPKMeans(ClusterMixin, BaseEstimator):
    """k-means that keeps must-link pairs of rows together and cannot-link pairs apart.

    Args:
        n_clusters: how many clusters, none of them empty; "auto" takes the best silhouette.
        n_init: how many starts to take the best of.
        metric: "euclidean" takes numbers as they are, and a mismatch of text as a squared distance
            of one. "hamming" reads every column as symbols. "learned" fits a metric to the pairs.
        assignment: "search" finds a solution if there is one. "greedy" is the paper's step.
        max_seconds: the time allowed to the complete search, which few inputs reach.
        random_state: the seed.

    Attributes:
        labels_: each row's cluster.
        n_clusters_: how many there are.
        cluster_centers_: the means, with a share for each symbol.
        center_columns_: the names of their columns.
        inertia_: the sum of squared distances to the centres, in the metric.
        axes_: the learned metric, as a matrix that rows are multiplied by; otherwise None.
        broken_: the soft `Pairs` that were not kept.
    """

    n_clusters: int | str = 8
    n_init: int = 10
    _: KW_ONLY
    metric: str = "euclidean"
    assignment: str = "search"
    max_seconds: float = 60.0
    random_state: Any = 0

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        must_link: Any = None,
        cannot_link: Any = None,
        must_link_weight: Any = np.inf,
        cannot_link_weight: Any = np.inf,
    ) -> Self:
        """Cluster the rows of `X`, given pairs of row numbers. `y` is ignored.

        A weight is one number or one for each pair. An infinite weight is a hard pair. Breaking
        any other costs its weight times the mean squared distance of a row from the mean row.
        Raises `ImpossiblePairs` with a proof, or else `UnsolvedPairs`.

        Cross-validation renumbers the rows but not the pairs. To search over parameters with
        pairs, fit on every row: `cv=[(rows, rows)]`.
        """
        self._check_parameters()
        frame = read_features(self, X, reset=True)
        self._space = MixedSpace(frame, all_symbols=self.metric == "hamming")
        values = self._space.encode(frame)
        must, soft_must, pulls = _by_weight(must_link, must_link_weight, "must_link", len(values))
        cannot, soft_cannot, pushes = _by_weight(
            cannot_link, cannot_link_weight, "cannot_link", len(values)
        )
        soft = Pairs(soft_must, soft_cannot)
        if soft and self.assignment == "greedy":
            raise LumpsplitError("The greedy step knows no weights. Use assignment='search'.")
        closure = close(Pairs(must, cannot), len(values))
        priced = np.vstack([soft_must, soft_cannot]), np.append(-pulls, pushes)
        rng = np.random.default_rng(drawn_seed(self.random_state))

        # The first metric is learned from the must-links, and later ones from the clusters.
        labels, is_learned = closure.groups, self.metric == "learned"
        for _ in range(1 + _METRIC_ROUNDS * is_learned):
            self.axes_ = learn_axes(values, labels) if is_learned else None
            seen = self._project(values)
            labels = self._cluster(seen, closure, contract(seen, closure, *priced), rng)

        ones = np.ones(len(values))
        self.labels_, self.n_clusters_ = labels, int(labels.max()) + 1
        centres, _ = weighted_means(values, ones, labels, self.n_clusters_)
        self.cluster_centers_ = centres / self._space.units
        self.center_columns_ = self._space.names
        self.inertia_ = scatter(seen, ones, self._project(centres), labels)
        self.broken_ = broken_pairs(soft, labels) if soft else soft
        return self

    def predict(self, X: Any) -> Ints:
        """The nearest centre. Pairs speak only of the fitted rows, so they play no part."""
        return self._costs(X).argmin(1)

    def score(self, X: Any, y: Any = None) -> float:
        """As for k-means, minus the sum of squared distances to the nearest centres."""
        return -float(self._costs(X).min(1).sum())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags

    def _costs(self, X: Any) -> Floats:
        check_is_fitted(self)
        values = self._project(self._space.encode(read_features(self, X, reset=False)))
        centres = self._project(self.cluster_centers_ * self._space.units)
        return cdist(values, centres, "sqeuclidean")

    def _project(self, values: Floats) -> Floats:
        return values if self.axes_ is None else values @ self.axes_

    def _cluster(
        self, values: Floats, closure: Closure, problem: Problem, rng: np.random.Generator
    ) -> Ints:
        if self.n_clusters != "auto":
            return self._best_start(values, closure, problem, int(self.n_clusters), rng)
        n_groups = closure.apart.n_nodes
        sample = rng.permutation(len(values))[:_ROWS_TO_SCORE]
        tried, scores = [], []
        fewest = diagnosis.fewest_clusters(closure.apart, 2)
        for count in range(min(fewest, n_groups), n_groups + 1):
            tried.append(self._best_start(values, closure, problem, count, rng))
            scores.append(mean_silhouette(values[sample], tried[-1][sample]))
            if len(scores) - np.argmax(scores) > _COUNTS_PAST_THE_BEST:
                break
        return tried[np.argmax(scores)]

    def _best_start(
        self,
        values: Floats,
        closure: Closure,
        problem: Problem,
        count: int,
        rng: np.random.Generator,
    ) -> Ints:
        diagnosis.check_enough_groups(closure, count)
        solver, is_greedy = Solver(problem, count, self.max_seconds), self.assignment == "greedy"
        starts = (
            greedy_start(values, closure, count, rng) if is_greedy else solver.start(rng)
            for _ in range(self.n_init)
        )
        try:
            solved = (labels for labels in starts if labels is not None)
            best = min(solved, key=problem.objective, default=None)
        except Obstacle as obstacle:
            raise diagnosis.impossible(closure, count, obstacle) from None
        except OutOfTime:
            raise diagnosis.out_of_time(closure, count, self.max_seconds) from None
        if best is None:
            raise UnsolvedPairs(
                "The greedy step met a dead end in every start, though a solution may exist. "
                "Use assignment='search'."
            )
        return best[closure.groups]

    def _check_parameters(self) -> None:
        if isinstance(self.n_clusters, str):
            require_choice("n_clusters", self.n_clusters, ["auto"])
        else:
            require_count("n_clusters", self.n_clusters)
        require_count("n_init", self.n_init)
        require_choice("metric", self.metric, ("euclidean", "hamming", "learned"))
        require_choice("assignment", self.assignment, ("search", "greedy"))
        if not isinstance(self.max_seconds, Real) or not float(self.max_seconds) >= 0:
            raise LumpsplitError(f"max_seconds must be a number from 0, not {self.max_seconds!r}.")


def _by_weight(pairs: Any, weight: Any, name: str, n_rows: int) -> tuple[Ints, Ints, Floats]:
    """The hard pairs, the soft ones, and the weights of the soft ones."""
    rows = as_row_pairs(pairs, name, n_rows)
    message = f"{name}_weight must be a number from 0, or one for each of the {len(rows):,} pairs."
    try:
        weights = np.broadcast_to(np.asarray(weight, float), len(rows))
    except (TypeError, ValueError) as error:
        raise LumpsplitError(message) from error
    if not (weights >= 0).all():
        raise LumpsplitError(message)
    is_soft = np.isfinite(weights)
    return rows[~is_soft], rows[is_soft], np.minimum(weights[is_soft], _HEAVIEST)
