"""The plain results of a review, from which every view of it is drawn."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import polars as pl

from lumpsplit.cluster.states.summary import StateLog
from lumpsplit.compare.advice.decision import Decision, Roles
from lumpsplit.compare.advice.recommendation import Label, Recommendation, Withheld
from lumpsplit.compare.scoring import WORTH_SHOWING
from lumpsplit.data.kinds import Kind
from lumpsplit.features.arrays import Ints
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views.palette import Palette, palette_for
from lumpsplit.views.style import Figure
from lumpsplit.views.timeline.figure import CLUSTERS, LABELS, Timeline

T = TypeVar("T")


class _Late(Generic[T]):
    """A field that may be given as a function, which is called when the field is first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: Any, value: T | Callable[[], T]) -> None:
        vars(instance)[self._name] = value

    def __get__(self, instance: Any, owner: type) -> T:
        if instance is None:
            raise AttributeError(self._name)  # which tells `dataclass` that there is no default
        if callable(value := vars(instance)[self._name]):
            value = vars(instance)[self._name] = value()
        return value


class Searched(NamedTuple):
    """The rows that a review holds in memory: all, or a large table's sample."""

    frame: pl.DataFrame
    labels: pl.Series
    numbers: Ints  # of each row in the table


class Extent(Protocol):
    """All the rows of a large table, for the views that must not hold its `frame` in memory."""

    @property
    def rows(self) -> int: ...

    @property
    def searched(self) -> int: ...

    @property
    def sizes(self) -> dict[Label, int]: ...

    @property
    def has_times(self) -> bool: ...

    def heat_map(self) -> Figure: ...

    def timeline(self, palette: Palette) -> Timeline: ...


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Overview:
    title: str
    frame: _Late[pl.DataFrame] = _Late()  # every row and column
    kinds: dict[str, Kind]  # the columns that were used
    deciding: frozenset[str] = frozenset()  # those of them that count as evidence
    readable: dict[str, Kind] = field(default_factory=dict)  # and those that new rules may read
    left_out: dict[str, str]  # why each other column was not
    rulebook: Rulebook
    labels: _Late[pl.Series] = _Late()
    clusters: Callable[[], pl.Series]  # clustering every row is work that a summary can skip
    recommendations: tuple[Recommendation, ...]
    settled: int  # recommendations not shown, since they were rejected or would undo a decision
    too_small: tuple[Label, ...]  # labels with too few rows to tell
    warnings: tuple[str, ...]
    history: tuple[Decision, ...] = ()
    first_rulebook: str = ""  # its text, before any decision
    locked: tuple[Label, ...] = ()
    roles: Roles = field(default_factory=Roles)
    # The most alike pairs, and the most doubtful of the rows that were searched.
    overlaps: Callable[[], pl.DataFrame] = pl.DataFrame
    suspects: Callable[[], pl.DataFrame] = pl.DataFrame
    searched: Callable[[], Searched] | None = None
    withheld: tuple[Withheld, ...] = ()
    states: StateLog | None = None  # the present labels, if the review began by finding them
    time: str | None = None  # the column that orders a log's rows
    group: str | None = None  # and the one that tells its machines apart
    extent: Extent | None = None  # if the table is large

    @property
    def decisions(self) -> tuple[str, ...]:
        return tuple(each.summary for each in self.history)

    @property
    def changes(self) -> tuple[str, ...]:
        """The decisions that changed labels."""
        return tuple(each.summary for each in self.history if each.changes_labels)

    @property
    def advice(self) -> list[Recommendation]:
        """The recommendations that are more than faint hints."""
        return [each for each in self.recommendations if each.confidence >= WORTH_SHOWING]

    @property
    def rows(self) -> int:
        return self.extent.rows if self.extent else self.frame.height

    @property
    def sizes(self) -> dict[Label, int]:
        """The rows of each label, the largest first. None stands for all that have no label."""
        counts = (
            self.extent.sizes if self.extent else dict(self.labels.alias("").value_counts().rows())
        )
        return dict(sorted(counts.items(), key=lambda each: (-each[1], each[0] or "")))

    @property
    def judges(self) -> list[str]:
        """The columns that decide. Rules may read others."""
        chosen = self.roles.judge_by or self.kinds
        return [name for name in chosen if name in self.kinds and name not in self.roles.despite]

    @property
    def label_count(self) -> int:
        return len(self.sizes.keys() - {None})

    @property
    def palette(self) -> Palette:
        return palette_for(list(self.sizes), self.recommendations, {})

    def timeline(self, palette: Palette | None = None) -> Timeline:
        """The labels above the clusters or, if the labels were discovered, those alone."""
        palette = palette or self.palette
        if self.extent:
            return self.extent.timeline(palette)
        if self.states:
            return Timeline({LABELS: self.states}, self.rulebook.hole, palette)
        logs = {
            title: StateLog.of_labels(self.frame, self.kinds, labels, self.time, self.group)
            for title, labels in {LABELS: self.labels, CLUSTERS: self.clusters()}.items()
        }
        return Timeline(logs, self.rulebook.hole, palette)
