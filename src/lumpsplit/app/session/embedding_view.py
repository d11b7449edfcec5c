"""A review's table on a map: its ExClus clusters, and what marks any selection of its rows."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from secrets import token_hex
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lumpsplit.cluster.exclus.attributes import Attributes
from lumpsplit.cluster.exclus.traits import Profile
from lumpsplit.data.kinds import Kind
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.progress import stage
from lumpsplit.rules.model import Expression
from lumpsplit.views.figures.maps import plane

_FIRST_SECONDS = 5
_TRAITS, _CONDITIONS = 4, 3
_ROWS_TO_LEARN_FROM, _ROWS_OF_A_SELECTION = 2_000, 200

Range = Sequence[float]


class Counts(NamedTuple):
    """The dashboard of the ExClus paper."""

    clusters: int
    attributes: int
    information: float


@dataclass(frozen=True, eq=False)
class EmbeddingView:
    """It never changes: a new search returns the next, on the same map."""

    frame: pl.DataFrame
    kinds: Mapping[str, Kind]
    exclus: Any
    points: Floats
    order: Ints  # the rows, shuffled
    attributes: Attributes
    before: Counts | None = None  # of the search before this one
    revision: str = field(init=False, default_factory=lambda: token_hex(6))

    @classmethod
    def of(cls, frame: pl.DataFrame, kinds: Mapping[str, Kind]) -> "EmbeddingView":
        from lumpsplit.cluster.exclus.estimator import ExClus  # scikit-learn is slow to import

        used = frame[[name for name in frame.columns if name in kinds]]
        exclus = ExClus(time_limit=_FIRST_SECONDS).fit(used)
        order = np.random.default_rng(0).permutation(frame.height)
        return cls(frame, kinds, exclus, plane(exclus.embedding_), order, Attributes(frame, kinds))

    @property
    def profiles(self) -> list[Profile]:
        return list(self.exclus.profiles_.values())

    @property
    def counts(self) -> Counts:
        attributes = sum(len(profile.traits) for profile in self.profiles)
        return Counts(len(self.profiles), attributes, self.exclus.information_)

    def searched(
        self, alpha: float, beta: float, seconds: float, *, afresh: bool
    ) -> "EmbeddingView":
        """The paper's recalc if `afresh`, and otherwise its refine."""
        from lumpsplit.cluster.exclus.defaults import ATTRIBUTES_EACH

        stage("Searching the map for clusters")
        exclus = copy(self.exclus)
        search = exclus.recalculate if afresh else exclus.refine
        # Giving alpha would lift the limit, so that sliders left alone would change the result.
        search(alpha, beta, time_limit=seconds, max_attributes=ATTRIBUTES_EACH)
        return replace(self, exclus=exclus, before=self.counts)

    def shows(self, frame: pl.DataFrame, kinds: Mapping[str, Kind]) -> bool:
        return kinds == self.kinds and (frame is self.frame or frame.equals(self.frame))

    def rows_within(self, across: Range, up: Range) -> Ints:
        """In random order."""
        return self.order[self._within(across, up)[self.order]]

    def enclosed(self, across: Sequence[float], up: Sequence[float]) -> Mask:
        """The rows inside the polygon with these corners, whether or not they are drawn."""
        near = np.flatnonzero(self._within(across, up))
        near = near[np.argsort(self.points[near, 1])]
        x, y = self.points[near].T
        odd = np.zeros(len(near), bool)
        corners = list(zip(across, up, strict=True))
        for (x0, y0), (x1, y1) in zip(corners, [*corners[1:], corners[0]], strict=True):
            if y0 != y1:
                level = slice(*np.searchsorted(y, sorted((y0, y1))))
                odd[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
        inside = np.zeros(len(self.points), bool)
        inside[near[odd]] = True
        return inside

    def profile(self, inside: Mask) -> Profile:
        if not inside.any():
            raise LumpsplitError("The selection is empty. Draw round at least one dot.")
        groups = (~inside).astype(np.intp)
        information = self.attributes.information(self.attributes.sums(groups, 2))[0]
        informative = np.argsort(-information, kind="stable")[:_TRAITS]
        return self.attributes.profiles(groups, ["Selection"], [informative])["Selection"]

    def marking(self, inside: Mask, readable: Mapping[str, Kind]) -> Expression | None:
        """The best short rule for these rows, if any beats guessing.

        It is learned from a sample, in which even a small selection has rows.
        """
        own = self.order[inside[self.order]][:_ROWS_OF_A_SELECTION]
        rows = np.union1d(self.order[:_ROWS_TO_LEARN_FROM], own)
        if inside[rows].all() or not readable:
            return None
        search = RuleSearch(self.frame[rows], readable)
        return search.best(inside[rows], max_conditions=_CONDITIONS)

    def _within(self, across: Range, up: Range) -> Mask:
        x, y = self.points.T
        return (x >= min(across)) & (x <= max(across)) & (y >= min(up)) & (y <= max(up))
