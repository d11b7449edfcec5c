"""Events: the unbroken runs of one label on one machine.

A row lasts until its machine's next row. The last before a hole, or of the log, lasts no time.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lumpsplit.data.labels import as_labels
from lumpsplit.rules.temporal.labelled_log import LabelledLog, arrivals, changes, with_texts

_KEYS = ("group", "by", "label")


def events(log: LabelledLog) -> Iterator[pl.DataFrame]:
    """At least one frame of `group`, perhaps `by`, `label`, `start`, `end`, `duration`, `rows`.

    An event comes once it has ended, so only each machine's are in order of time.
    """
    unfinished = None
    for batch in log.batches:
        runs = with_texts(_joined(batch.rename({"time": "start"}).with_columns(last="start"), log))
        if unfinished is not None:
            runs = pl.concat([unfinished, runs])
            runs = runs.sort("group", maintain_order=True) if "group" in runs else runs
            runs = _joined(runs, log)
        is_last = np.roll(arrivals(runs), -1)
        unfinished = runs.filter(is_last)
        yield _as_events(runs.filter(~is_last))
    assert unfinished is not None
    yield _as_events(unfinished)


def all_events(log: LabelledLog) -> pl.DataFrame:
    """One machine after another."""
    return pl.concat(events(log)).sort("group", maintain_order=True)


def _joined(runs: pl.DataFrame, log: LabelledLog) -> pl.DataFrame:
    """Neighbours of one label as one run. Each has a `start` and the time of its `last` row."""
    steps = (runs["start"] - runs["last"].shift()).to_physical()
    breaks = arrivals(runs) | log.holes.before(steps, runs.get_column("group", default=None))
    opens = breaks | changes(runs["label"])
    if "by" in runs:
        opens |= changes(runs["by"])
    firsts = np.flatnonzero(opens)
    stops = np.append(firsts[1:], runs.height)[: len(firsts)]
    rows = np.add.reduceat(runs["rows"].to_numpy(), firsts) if "rows" in runs else stops - firsts
    joined = runs.select(*(key for key in _KEYS if key in runs), "start")[firsts]
    is_followed = pl.Series(~np.roll(breaks[firsts], -1))
    joined = joined.with_columns(last=runs["last"].gather(stops - 1), rows=pl.Series(rows))
    last_end = pl.col("last") if log.timed else pl.col("last") + 1
    return joined.with_columns(
        end=pl.when(is_followed).then(pl.col("start").shift(-1)).otherwise(last_end)
    )


def _as_events(runs: pl.DataFrame) -> pl.DataFrame:
    keys: dict[str, pl.Expr | pl.Series] = {"group": pl.lit(None, pl.String)}
    keys |= {key: as_labels(runs[key]) for key in ("group", "by") if key in runs}
    return runs.select(
        **keys,
        label="label",
        start="start",
        end="end",
        duration=pl.col("end") - pl.col("start"),
        rows="rows",
    )
