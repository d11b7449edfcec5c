"""Add up the time of each label, for each machine and period. Rows last as they do in `events`."""

import numpy as np
import polars as pl

from lumpsplit.rules.temporal.labelled_log import Keys, LabelledLog, with_texts
from lumpsplit.rules.temporal.periods import Periods


def time_in_states(log: LabelledLog, periods: Periods | None) -> pl.DataFrame:
    """`group`, perhaps `period` and `by`, then `label`, `duration` and its `share` of those."""
    totals = []
    latest: list[pl.DataFrame] = []
    for batch in log.batches:
        total, firsts, lasts = _totals(batch, log, periods)
        totals.append(total)
        if latest:  # the time from each machine's last row in the batches before
            totals.append(
                _totals(
                    pl.concat([*latest, firsts]).sort("time", maintain_order=True), log, periods
                )[0]
            )
        latest = [pl.concat([*latest, lasts]).unique("group", keep="last")]
    if not log.timed:
        ends = latest[0].with_columns(pl.col("time") + 1)
        totals.append(_totals(pl.concat([*latest, ends]).sort("time"), log, periods)[0])
    within = [key for key in ("group", "period", "by") if key in totals[0]]
    length = pl.col("duration").to_physical()
    return (
        pl.concat(totals, how="vertical_relaxed")
        .group_by(*within, "label")
        .agg(pl.sum("duration"))
        .with_columns(share=length / length.sum().over(within))
        .sort(*within, "label", nulls_last=True)
    )


def _totals(
    batch: pl.DataFrame, log: LabelledLog, periods: Periods | None
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Partial totals within a batch, and each machine's first and last row in it."""
    from lumpsplit.rules.temporal.scans import add_up

    times, machines = batch["time"], Keys.of(batch, "group")
    labels = batch["label"]
    if labels.dtype == pl.Enum and not labels.has_nulls():
        keys = labels.to_physical().to_numpy()
    else:
        keys = Keys.of(batch, "label").codes
    if "by" in batch:
        by = Keys.of(batch, "by")
        keys = keys.astype(np.int64) * len(by.names) + by.codes
    edges = times.head(0)
    if batch.height:
        edges = times.head(1) if periods is None else periods.edges(times.gather([0, -1]))
    numbers = times.to_physical().cast(edges.to_physical().dtype).to_numpy()
    rows, whens, sums, lasts = add_up(
        numbers, machines.codes, keys, log.holes.of(machines.names), edges.to_physical().to_numpy()
    )
    total = with_texts(batch[rows]).drop("time")
    total = total.with_columns(duration=pl.Series(sums).cast((edges - edges).dtype))
    total = total if periods is None else total.with_columns(period=edges.gather(whens))
    return total, with_texts(batch[machines.firsts]), with_texts(batch[lasts])
