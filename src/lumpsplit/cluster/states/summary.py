"""A table's rows with their states, and how long each state lasts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lumpsplit.cluster.states.visits import Order, Visits
from lumpsplit.data.kinds import Kind
from lumpsplit.data.labels import label_codes
from lumpsplit.features.arrays import Ints

NO_LABEL = "(no label)"


@dataclass(frozen=True, eq=False)
class StateLog:
    frame: pl.DataFrame
    kinds: dict[str, Kind]
    states: Ints  # each row's position in `names`
    names: Sequence[str]
    time: str | None = None
    group: str | None = None

    @property
    def labels(self) -> pl.Series:
        return pl.Series("state", self.names, pl.String).gather(self.states)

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
        names, codes = label_codes(labels.fill_null(NO_LABEL))
        by_size = np.argsort(-np.bincount(codes), kind="stable")
        ordered = [str(names[code]) for code in by_size]
        return cls(frame, kinds, np.argsort(by_size)[codes], ordered, time, group)

    def sizes(self) -> Ints:
        return np.bincount(self.states, minlength=len(self.names))

    def summary(self, visits: Visits | None = None) -> pl.DataFrame:
        """Each state's rows and share and, in a log, its visits and the time that they took.

        Where rows last, the share is of the time.
        `typical_rows` and `typical_duration` are the median visit. Durations are in the units of
        the time column, and leave out holes. Pass the `visits` if they are already counted.
        """
        rows = self.sizes()
        table = pl.DataFrame({"state": self.names, "rows": rows, "share": rows / rows.sum()})
        if visits is None and self.time is None:
            return table
        if visits is None:
            visits = Visits(Order.of(self.frame, self.time, self.group), self.states, self.names)
        if visits.order.unit is not None and len(visits.states) and not visits.order.is_register:
            spans = np.bincount(visits.states, visits.spans, len(self.names))
            table = table.with_columns(share=spans / spans.sum())
        joined = table.join(visits.summary(), "state", "left", maintain_order="left")
        return joined.with_columns(pl.col("visits").fill_null(0))
