"""ExClus (Vankwikelberge, Kang, Heiter and Lijffijt, 2021) as a scikit-learn estimator."""

import time
from dataclasses import KW_ONLY, dataclass
from math import ceil
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lumpsplit.cluster.exclus import defaults
from lumpsplit.cluster.exclus.attributes import Attributes
from lumpsplit.cluster.exclus.branches import WHOLE, Branches, Cuts
from lumpsplit.cluster.exclus.checks import check_parameters
from lumpsplit.cluster.exclus.choice import Chooser
from lumpsplit.cluster.exclus.equations import description_complexity, interestingness
from lumpsplit.cluster.exclus.linkage import LINKAGES, Linker
from lumpsplit.cluster.exclus.mapping import (
    LandmarkSpace,
    compute_embedding,
    landmark_rows,
    read_embedding,
)
from lumpsplit.cluster.exclus.search import Search
from lumpsplit.cluster.exclus.traits import Profiles
from lumpsplit.cluster.parameters import drawn_seed
from lumpsplit.data.estimator_inputs import read_features
from lumpsplit.data.kinds import choose_columns
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Ints
from lumpsplit.progress import stage

_STATISTICS_EACH = 3  # the least that the default alpha allows each cluster that is asked for
_BRANCHES_BY_DEFAULT = 2_000
_BRANCHES_TIMES_ATTRIBUTES = 2_000_000


@dataclass(eq=False, repr=False)
class ExClus(ClusterMixin, BaseEstimator):
    """Clusters that are coherent on a map, each explained by the few columns that say most.

    Args:
        alpha: the fixed part of an explanation's complexity; more buys more detail. By default
            it follows from the table's size, the map and `detail`.
        beta: how steeply complexity grows with the number of statistics; 1.6 by default.
        linkage: "single", "complete", "average" or "ward", or "auto" for whichever scores best.
        epsilon: added to every variance. By default each column's own resolution.
        min_cluster_size: by default 1% of the rows and at least 5, where the table has room.
        n_clusters: the number of clusters, as far as the map allows. By default the best.
        max_attributes: the most for one cluster. By default 5, or no limit if `alpha` is given.
        detail: below 1 for simpler, above for more detailed. It scales the default
            `max_attributes`, and the number of statistics at which the default `alpha` aims.
        time_limit: the seconds after which a search returns the best that it has found.
        mapper: what draws the map if `fit` is given none: "pacmap", "pca", an object with
            `fit_transform`, or "auto" for PaCMAP where it is installed.
        random_state: seeds the computed map. The search involves no chance.

    Attributes:
        labels_: each row's cluster; 0 is the largest.
        attributes_: for each cluster the indices of its columns, most informative first.
        profiles_: for each cluster its size and attributes, in the user's units.
        interestingness_: equation 3 for the whole solution: `information_` over `complexity_`.
        n_clusters_: the number in effect; likewise `alpha_`, `beta_`, `linkage_`,
            `min_cluster_size_` and `embedding_`.
        timed_out_: whether the last search was stopped by `time_limit`.
        left_out_: each column that can explain nothing, with the reason.
    """

    alpha: float | None = None
    beta: float | None = None
    linkage: str = "auto"
    epsilon: float | None = None
    min_cluster_size: int | None = None
    _: KW_ONLY
    n_clusters: int | None = None
    max_attributes: int | None = None
    detail: float = 1.0
    time_limit: float | None = None
    mapper: Any = "auto"
    random_state: Any = 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any = None, *, embedding: Any = None) -> Self:
        """Cluster the rows on `embedding`, which has a point for each, or on a computed map."""
        check_parameters(self.get_params(deep=False))
        frame = read_features(self, X, reset=True)
        given = None if embedding is None else read_embedding(embedding, frame.height)
        columns = choose_columns(frame)
        self._attributes = Attributes(frame, columns.kinds, self.epsilon)
        if not self._attributes.each:
            raise LumpsplitError(
                f"No column can explain a cluster (n_samples={frame.height}): constants, ids "
                "and times are left out. Add a column that varies."
            )
        self.left_out_, self._kinds = columns.left_out, columns.kinds
        seed = drawn_seed(self.random_state)
        self._landmark_rows = landmark_rows(frame, self._kinds, seed)
        self._landmarks = frame[self._landmark_rows]
        if given is None:
            stage("Drawing a map")
            given = compute_embedding(frame, self._kinds, self._landmark_rows, self.mapper, seed)
        self.embedding_ = given
        stage("Searching the map for clusters")
        return self._keep(*self._search_linkages())

    def refine(self, alpha: float | None = None, beta: float | None = None, **more: Any) -> Self:
        """Split and merge the present clusters to suit new parameters, which then stay set.

        `more` is any of `detail`, `n_clusters`, `max_attributes` and `time_limit`.
        """
        search = self._retune(alpha, beta, more)
        return self._keep(search.refine(self._cuts).cuts, search)

    def recalculate(
        self, alpha: float | None = None, beta: float | None = None, **more: Any
    ) -> Self:
        """Like `refine`, but from one cluster. The map and the dendrogram are kept."""
        search = self._retune(alpha, beta, more)
        return self._keep(search.from_scratch().cuts, search)

    def predict(self, X: Any) -> Ints:
        """The cluster of the most similar fitted row, since new rows have no point on the map."""
        check_is_fitted(self, "labels_")
        frame = read_features(self, X, reset=False)
        frame = frame.rename(dict(zip(frame.columns, self._landmarks.columns, strict=True)))
        nearest = LandmarkSpace(self._landmarks, self._kinds).nearest_landmarks(frame)
        return self.labels_[self._landmark_rows[nearest]]

    def _search_linkages(self) -> tuple[Cuts, Search]:
        rows, attributes = len(self.embedding_), self._attributes
        most = _BRANCHES_TIMES_ATTRIBUTES // len(attributes.each)
        if self.min_cluster_size is None:
            most = min(most, _BRANCHES_BY_DEFAULT)
        self.min_cluster_size_ = self.min_cluster_size or defaults.least_rows(rows, self.n_clusters)
        self._statistics = defaults.statistics_for_size(rows, attributes.costs)
        linker, best = Linker(self.embedding_), None
        for linkage in LINKAGES if self.linkage == "auto" else [self.linkage]:
            tree = linker.dendrogram(linkage)
            branches = Branches(tree, attributes, self.min_cluster_size_, most)
            if best is None:
                deadline = self._deadline()
                if self.alpha is None:
                    self._suit_alpha_to_map(branches, deadline)
            search = Search(branches, self._chooser(), self.n_clusters, deadline)
            found = search.from_scratch()
            if best is None or search.prefers(found, best):
                best, self._branches, self.linkage_ = found, branches, linkage
            if search.is_late():
                break
        assert best is not None
        return best.cuts, search

    def _suit_alpha_to_map(self, branches: Branches, deadline: float) -> None:
        # Half of any time limit is left for the search proper.
        deadline = (time.monotonic() + deadline) / 2

        def labels_with(statistics: float) -> Ints:
            search = Search(branches, self._default_chooser(statistics), self.n_clusters, deadline)
            return branches.labels(search.refine(WHOLE).cuts)

        self._statistics = defaults.statistics_for_map(
            self._statistics, self.embedding_, self._landmark_rows, labels_with
        )

    def _retune(self, alpha: float | None, beta: float | None, more: dict[str, Any]) -> Search:
        check_is_fitted(self, "labels_")
        for name in sorted(more.keys() - {"detail", "n_clusters", "max_attributes", "time_limit"}):
            raise LumpsplitError(f"{name} can't be changed here. Use set_params and fit again.")
        # The newest request wins over an older one that would mask it.
        changes: dict[str, Any] = {"alpha": None} if "detail" in more else {}
        if "detail" in more or alpha is not None or beta is not None:
            changes["n_clusters"] = None
        changes |= {name: v for name, v in (("alpha", alpha), ("beta", beta)) if v is not None}
        check_parameters(self.get_params(deep=False) | changes | more)
        self.set_params(**changes | more)
        return Search(self._branches, self._chooser(), self.n_clusters, self._deadline())

    def _deadline(self) -> float:
        return time.monotonic() + (np.inf if self.time_limit is None else self.time_limit)

    def _chooser(self) -> Chooser:
        if self.alpha is None:
            return self._default_chooser(self._statistics, self.detail)
        beta = float(self.beta or defaults.BETA)
        return Chooser(self._attributes.costs, float(self.alpha), beta, self.max_attributes)

    def _default_chooser(self, statistics: float, detail: float = 1.0) -> Chooser:
        beta = float(self.beta or defaults.BETA)
        alpha = (detail * max(statistics, _STATISTICS_EACH * (self.n_clusters or 0))) ** beta
        most_each = self.max_attributes or ceil(detail * defaults.ATTRIBUTES_EACH)
        return Chooser(self._attributes.costs, float(alpha), beta, most_each)

    def _keep(self, cuts: Cuts, search: Search) -> Self:
        self.timed_out_ = search.is_late()
        labels = self._branches.labels(cuts)
        sizes, first_rows = np.bincount(labels), np.unique(labels, return_index=True)[1]
        order = np.lexsort((first_rows, -sizes))
        self._cuts, self.n_clusters_, self.labels_ = cuts, len(cuts), np.argsort(order)[labels]
        chooser = self._chooser()
        self.alpha_, self.beta_ = chooser.alpha, chooser.beta
        chosen = chooser.attributes(self._branches.information(cuts)[order])
        names = [str(cluster) for cluster in range(len(cuts))]
        self.profiles_: Profiles = self._attributes.profiles(self.labels_, names, chosen)
        column_index = self._landmarks.get_column_index
        self.attributes_ = [
            list(dict.fromkeys(column_index(trait.column) for trait in profile.traits))
            for profile in self.profiles_.values()
        ]
        terms = self._attributes.costs[np.concatenate(chosen)].sum(), self.alpha_, self.beta_
        self.information_ = sum(profile.information for profile in self.profiles_.values())
        self.complexity_ = float(description_complexity(*terms))
        self.interestingness_ = float(interestingness(self.information_, *terms))
        return self
