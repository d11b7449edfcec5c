"""One state of a review, with what its screens need worked out once."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from secrets import token_hex
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lumpsplit.app.session.preview import Preview
from lumpsplit.cluster.cop_kmeans.model import Pairs, broken_pairs
from lumpsplit.compare.advice.recommendation import Label, Recommendation
from lumpsplit.data.labels import label_codes
from lumpsplit.data.names import match_column
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.progress import stage
from lumpsplit.rules.audit.results import Audit
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views.figures.case import Case
from lumpsplit.views.figures.charts import Groups
from lumpsplit.views.figures.contingency import Contingency
from lumpsplit.views.overview import Overview
from lumpsplit.views.palette import Palette, palette_for
from lumpsplit.views.timeline.figure import Timeline
from lumpsplit.views.wording import label_name
from lumpsplit.workflow.review import Review

T = TypeVar("T")


class MarkedPair(NamedTuple):
    summary: str  # with what it did to the clusters
    labels: list[Label]  # of the two rows
    is_broken: bool  # by those labels


@dataclass(frozen=True, eq=False)
class ViewCache:
    """A review as a page shows it. A page names its `revision`, to prove that it is up to date."""

    review: Review
    overview: Overview
    sizes: dict[Label, int]  # the largest first
    palette: Palette
    revision: str = field(default_factory=lambda: token_hex(6))
    _made: dict[Hashable, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, review: Review, earlier: Palette) -> "ViewCache":
        overview = review.overview()
        sizes = overview.sizes
        palette = palette_for(list(sizes), overview.recommendations, earlier)
        return cls(review, overview, sizes, palette)

    def prepare(self) -> None:
        """Work out what the other screens will ask for. A screen that fails will say why."""
        with suppress(LumpsplitError):
            _ = self.contingency, self.groups, self.audit
            if self.overview.time:
                self.timeline.figure()

    def case(self, recommendation: Recommendation) -> Case:
        kinds = self.overview.kinds
        return self.once(recommendation.id, lambda: Case(recommendation, kinds, self.palette))

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def palette_after(self, renamed: Sequence[tuple[Label, Label]]) -> Palette:
        """In each pair, a new name takes over the colour of the old one before it."""
        known = (pair for pair in renamed if pair[0] in self.palette)
        inherited = {new: self.palette[old] for old, new in known if new not in self.sizes}
        return {**self.palette, **inherited}

    def leading_columns(self, rulebook: Rulebook | None = None) -> list[str]:
        """For a list of rows: those that the rules read, and then the other evidence."""
        overview = self.overview
        inputs = (rulebook or overview.rulebook).inputs
        read = (match_column(name, overview.frame.columns) for name in inputs)
        return [*filter(None, read), *overview.kinds]

    @cached_property
    def undoing(self) -> Preview | None:
        return Preview(self.review, self.review.undo()) if self.review.decisions else None

    @cached_property
    def pairs(self) -> list[MarkedPair]:
        """Those that decisions have marked, the earliest first."""
        marked, seen = [], set[tuple[int, int]]()
        for decision in (each for each in self.review.decisions if each.action == "pair"):
            (rows,) = {*decision.must_link, *decision.cannot_link} - seen
            seen.add(rows)
            labels, ends = self.overview.labels.gather(list(rows)), np.array([[0, 1]])
            pair = Pairs(must_link=ends) if rows in decision.must_link else Pairs(cannot_link=ends)
            is_broken = bool(broken_pairs(pair, labels))
            marked.append(MarkedPair(decision.summary, labels.to_list(), is_broken))
        return marked

    @cached_property
    def groups(self) -> Groups:
        """Each row's label, as figures take it."""
        names, codes = self._coded
        return Groups(list(map(label_name, names)), codes, [self.palette[name] for name in names])

    def sizes_among(self, rows: Mask) -> list[tuple[Label, int]]:
        """The labels of these rows, the commonest first."""
        names, codes = self._coded
        sizes = np.bincount(codes[rows])
        return [(names[at], int(sizes[at])) for at in np.argsort(-sizes) if sizes[at]]

    @cached_property
    def _coded(self) -> tuple[list[Label], Ints]:
        return label_codes(self.overview.labels)

    @cached_property
    def contingency(self) -> Contingency:
        stage("Clustering every row")
        return Contingency.of(self.overview)

    @cached_property
    def timeline(self) -> Timeline:
        stage("Putting the log in order")
        return self.overview.timeline(self.palette)

    @cached_property
    def audit(self) -> Audit:
        return self.overview.rulebook.audit(self.overview.frame)
