"""A table's rows with their states, and how long each state lasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.data.labels import label_codes
from lumpsplit.data.series import Clock
from lumpsplit.features.arrays import Ints


@dataclass(frozen=True, eq=False)
class StateLog:
    frame: pl.DataFrame
    kinds: dict[str, Kind]
    states: Ints  # each row's place in `names`
    names: Sequence[str]
    time: str | None = None
    group: str | None = None

    @property
    def labels(self) -> pl.Series:
        return pl.Series("state", self.names, pl.String).gather(self.states)

    @cached_property
    def in_order(self) -> Ints:
        """The rows in the order of time, one machine after another, or else as they came."""
        clock = Clock.of(self.frame, self.time, self.group)
        return np.arange(self.frame.height) if clock is None else clock.rows

    @classmethod
    def of_labels(
        cls,
        frame: pl.DataFrame,
        kinds: dict[str, Kind],
        labels: pl.Series,
        time: str | None,
        group: str | None,
    ) -> "StateLog":
        """With the largest state first."""
        names, codes = label_codes(labels.fill_null("(no label)"))
        by_size = np.argsort(-np.bincount(codes), kind="stable")
        ordered = [str(names[code]) for code in by_size]
        return cls(frame, kinds, np.argsort(by_size)[codes], ordered, time, group)

    def summary(self) -> pl.DataFrame:
        """Each state's rows and share and, in a log, its visits and the median length of one.

        `typical_rows` counts rows, and `typical_duration` is in the units of the time column.
        """
        rows = np.bincount(self.states, minlength=len(self.names))
        table = pl.DataFrame({"state": self.names, "rows": rows, "share": rows / rows.sum()})
        if self.time is None:
            return table
        return table.join(
            self._visits(self.frame[self.time]), "state", "left", maintain_order="left"
        )

    def _visits(self, clock: pl.Series) -> pl.DataFrame:
        machines = self.frame[self.group] if self.group else np.zeros(len(clock), int)
        log = pl.DataFrame({"state": self.labels, "machine": machines, "time": clock})[
            self.in_order
        ]
        visits = log.group_by(visit=pl.struct("state", "machine").rle_id()).agg(
            pl.col("state").first(), rows=pl.len()
        )
        lengths = visits.group_by("state").agg(
            visits=pl.len(), typical_rows=pl.col("rows").median()
        )
        if not (clock.dtype.is_numeric() or clock.dtype.is_temporal()):
            return lengths
        # By the usual step between rows, so that a night with the logger off is no long visit.
        step = log.select(pl.col("time").diff().over("machine").median()).to_series()
        return lengths.with_columns(typical_duration=pl.lit(step).first() * pl.col("typical_rows"))
