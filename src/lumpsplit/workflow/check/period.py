"""The reviewed or the new data, in order of time, and the windows that show ordinary variation."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lumpsplit.cluster.states.visits import Order
from lumpsplit.data.names import find_column, match_column
from lumpsplit.data.partitions.spill import frame_of
from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.features.arrays import Floats, Mask
from lumpsplit.features.encoding import readings
from lumpsplit.features.timeseries.signal import Signal
from lumpsplit.rules.engine import streaming
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.temporal.past import Ordering
from lumpsplit.views.wording import percent

MOST_ROWS = 500_000  # a larger table is checked on excerpts, spread evenly over it
EXCERPT_ROWS = 500
DRIFTING = 0.25  # the share of its variance from which a column counts as one that drifts
_MOST_WINDOWS = 100
_PARTS = 8


def evenly(rows: int, most: int) -> np.ndarray:
    return np.linspace(0, rows - 1, min(rows, most)).astype(int)


@dataclass(frozen=True, eq=False)
class Period:
    """Rows in order of time, one machine after another."""

    frame: pl.DataFrame
    labels: pl.Series | None  # None if the rules can't run on it
    arrivals: Mask  # which rows are the first of their machine
    lasts: Floats  # how long each row does
    is_log: bool
    stride: int  # one excerpt in so many was kept
    inputs: set[str]  # the columns that the rules read

    @classmethod
    def of(
        cls, table: Partitioned, columns: list[str], book: Rulebook | None, ordering: Ordering
    ) -> "Period":
        stride = 1 + (table.rows - 1) // MOST_ROWS

        def excerpts(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
            return pl.concat(
                frame.filter((np.arange(frame.height) + start) // EXCERPT_ROWS % stride == 0)
                for frame, start in zip(frames, table.starts, strict=True)
            )

        # Columns go by the review's names, whatever their letter case is here.
        names = table.schema.names()
        own = {name: find_column(name, names) for name in (*columns, *ordering.columns)}
        frame = excerpts(table.batches([*{*own.values()}] or names[:1]))
        frame = frame_of((frame[found].alias(name) for name, found in own.items()), frame.height)
        order = Order.of(frame, ordering.time, ordering.group, ordering.hole)
        if not len(order.rows):  # no row has a time
            order = Order.of(frame, None, ordering.group)
        labels = None
        if book is not None:
            labels = excerpts(streaming.results(book, table, streaming.labels)).to_series()
        arrivals = np.zeros(len(order.rows), bool)
        arrivals[order.machines] = True
        return cls(
            frame=frame_of((column[order.rows] for column in frame), len(order.rows)),
            labels=None if labels is None else labels.gather(order.rows),
            arrivals=arrivals,
            lasts=np.diff(order.elapsed),
            is_log=ordering.time is not None and not order.is_register,
            stride=stride,
            inputs={name for name in columns if book and match_column(name, book.inputs)},
        )

    def __len__(self) -> int:
        return self.frame.height

    @cached_property
    def machines(self) -> np.ndarray:
        """Each row's, numbered from zero."""
        return np.cumsum(self.arrivals) - 1

    def numbers(self, name: str) -> Floats:
        """NaN where a value is missing or is no number."""
        return readings(self.frame[name], {})

    def readings(self, name: str) -> Floats:
        """The numbers that are not missing."""
        values = self.numbers(name)
        return values[~np.isnan(values)]

    def signal(self, name: str) -> Signal:
        known = np.flatnonzero(~np.isnan(self.numbers(name)))
        return Signal(known, self.readings(name), self.machines[known], ordered=True)

    def drift(self, name: str) -> float:
        """The share of a column's variance that lies between long parts of the period."""
        values = self.readings(name)
        if len(values) < _PARTS or not values.var():
            return 0.0
        return float(np.var([*map(np.mean, np.array_split(values, _PARTS))]) / values.var())

    def share(self, chosen: Mask, span: slice = slice(None)) -> float:
        """Of the time."""
        return float(self.lasts[span] @ chosen[span] / (self.lasts[span].sum() or 1))

    @property
    def whole(self) -> str:
        return "the time" if self.is_log else "the table"

    def against(self, share: float, earlier: float) -> str:
        return f"{percent(share)} of {self.whole}, against {percent(earlier)} in the review."

    def windows(self, other: "Period") -> list[slice]:
        """Windows as long as the other period, or as a quarter of this one if that is less."""
        length = max(min(len(other) * other.stride // self.stride, len(self) // 4), 1)
        starts = evenly(len(self) - length + 1, min(4 * len(self) // length, _MOST_WINDOWS))
        return [slice(start, start + length) for start in starts]
