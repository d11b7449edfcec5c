"""The plain results of a review, from which every view of it is drawn."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from lumpsplit.cluster.sprada.summary import StateLog
from lumpsplit.compare.recommendation import Label, Recommendation
from lumpsplit.data.kinds import Kind
from lumpsplit.rules.rulebook import Rulebook


@dataclass(frozen=True)
class Overview:
    title: str
    frame: pl.DataFrame
    kinds: dict[str, Kind]  # the columns that were used
    left_out: dict[str, str]  # why each other column was not
    rulebook: Rulebook
    labels: pl.Series
    clusters: Callable[[], pl.Series]  # clustering every row is work that a summary can skip
    recommendations: tuple[Recommendation, ...]
    settled: int  # recommendations not shown, since they were rejected or would undo a decision
    too_small: tuple[Label, ...]  # labels with too few rows to tell
    warnings: tuple[str, ...]
    decisions: tuple[str, ...]
    states: StateLog | None = None  # the present labels, if the review began by finding them
    time: str | None = None  # the column that orders a log's rows
    group: str | None = None  # and the one that tells its machines apart
