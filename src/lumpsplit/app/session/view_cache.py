"""One state of a review, with what its screens need worked out once."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from secrets import token_hex
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from lumpsplit.app.session.preview import Preview
from lumpsplit.cluster.cop_kmeans.model import Pairs, broken_pairs
from lumpsplit.compare.advice.recommendation import Label, Recommendation
from lumpsplit.data.io.h5ad import is_h5ad
from lumpsplit.data.kinds import Kind
from lumpsplit.data.labels import label_codes
from lumpsplit.data.names import match_column
from lumpsplit.data.vectors import is_summary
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
                self.time_in_states(None)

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
        book, columns = rulebook or overview.rulebook, overview.frame.columns
        inputs = (name for name in book.inputs if not match_column(name, book.targets))
        read = filter(None, (match_column(name, columns) for name in inputs))
        evidence = (name for name, kind in overview.kinds.items() if kind is not Kind.EMBEDDING)
        return [*columns[: self.is_of_cells], *read, *evidence]  # the first column names the cells

    @cached_property
    def is_of_cells(self) -> bool:
        return is_h5ad(self.overview.title) or any(map(is_summary, self.overview.kinds))

    def rows_of_pair(self, labels: Sequence[Label]) -> pl.DataFrame:
        """Each `row` of these labels. Those that look like the other, `likely`, come first."""
        rows = self.overview.labels.alias("label").to_frame().with_row_index("row")
        suspects = self.review.suspects.filter(pl.col("likely").is_in(labels))
        return (
            rows.filter(pl.col("label").is_in(labels))
            .cast({"row": pl.Int64})
            .join(suspects.drop("label"), on="row", how="left")
            .sort("score", "row", descending=[True, False], nulls_last=True)
            .drop("score")
        )

    def time_in_states(self, every: str | float | None) -> pl.DataFrame:
        """Without the column of machines, if there is only one."""
        overview = self.overview

        def add_up() -> pl.DataFrame:
            stage("Adding up the times")
            order: dict[str, Any] = {"time": overview.time, "group": overview.group}
            table = overview.rulebook.time_in_states(overview.frame, every, **order)
            return table.rename({"group": "machine"}) if overview.group else table.drop("group")

        return self.once(("times", every), add_up)

    @cached_property
    def column_uses(self) -> dict[str, str]:
        """What the review does with each column, in words."""
        overview, roles = self.overview, self.overview.roles

        def use(name: str) -> str:
            if name in roles.despite:
                return "Its effect is no reason to split"
            if name in overview.left_out:
                return f"Left out: {overview.left_out[name]}"
            kind = overview.kinds.get(name)
            verbs = ["decides"] * (name in overview.deciding) + ["explains"] * (
                name in overview.readable
            )
            return (
                f"{kind.name.capitalize()}: {' and '.join(verbs)}" if kind and verbs else "Not used"
            )

        return {name: use(name) for name in overview.frame.columns}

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
