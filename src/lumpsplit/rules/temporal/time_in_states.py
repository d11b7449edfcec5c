"""Add up the time of each label, for each machine and period."""

import numpy as np
import polars as pl

from lumpsplit.rules.temporal.events import events
from lumpsplit.rules.temporal.labelled_log import LabelledLog
from lumpsplit.rules.temporal.periods import Periods


def time_in_states(log: LabelledLog, periods: Periods | None) -> pl.DataFrame:
    """`group`, perhaps `period` and `by`, then `label`, `duration` and its `share` of those."""
    totals = []
    for frame in events(log):
        frame = frame if periods is None else _cut(frame, periods)
        within = [key for key in ("group", "period", "by") if key in frame]
        totals.append(frame.group_by(*within, "label").agg(pl.sum("duration")))
    length = pl.col("duration").to_physical()
    return (
        pl.concat(totals, how="vertical_relaxed")
        .group_by(*within, "label")
        .agg(pl.sum("duration"))
        .filter(length > 0)
        .with_columns(share=length / length.sum().over(within))
        .sort(*within, "label", nulls_last=True)
    )


def _cut(frame: pl.DataFrame, periods: Periods) -> pl.DataFrame:
    """A piece of each event for each period that it reaches into."""
    if frame.is_empty():
        return frame.with_columns(period="start")
    edges = periods.edges(frame.select(pl.min("start").append(pl.max("end"))).to_series())
    moments = edges.to_physical().to_numpy()
    first, last = (
        np.searchsorted(moments, frame[end].to_physical().to_numpy(), "right") - 1
        for end in ("start", "end")
    )
    pieces = last - first + 1
    positions = np.arange(pieces.sum()) + np.repeat(last + 1 - np.cumsum(pieces), pieces)
    begins, ends = edges.gather(positions), edges.shift(-1).gather(positions)
    return frame[np.repeat(np.arange(frame.height), pieces)].with_columns(
        period=begins,
        duration=pl.min_horizontal("end", ends) - pl.max_horizontal("start", begins),
    )
