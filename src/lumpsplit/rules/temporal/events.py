"""Events: the unbroken runs of one label on one machine.

A row lasts until its machine's next row. The last before a hole, or of the log, lasts no time.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lumpsplit.rules.temporal.labelled_log import Keys, LabelledLog, with_texts

_KEYS = ("group", "by", "label")


def events(log: LabelledLog) -> Iterator[pl.DataFrame]:
    """At least one frame of `group`, perhaps `by`, `label`, `start`, `end`, `duration`, `rows`.

    An event comes once it has ended, so only each machine's are in order of time.
    """
    unfinished = None
    for batch in log.batches:
        runs = _joined(batch.rename({"time": "start"}).with_columns(last="start"), log)
        if unfinished is not None:
            runs = _joined(pl.concat([unfinished, runs]), log)
        is_last = np.roll(_changes(runs["group"]), -1)
        unfinished = runs.filter(is_last)
        yield _as_events(runs.filter(~is_last))
    assert unfinished is not None
    yield _as_events(unfinished)


def all_events(log: LabelledLog) -> pl.DataFrame:
    """One machine after another."""
    return pl.concat(events(log)).sort("group", maintain_order=True)


def _joined(runs: pl.DataFrame, log: LabelledLog) -> pl.DataFrame:
    """Each machine's rows of one label as one run, with a `start` and its `last` row's time."""
    machines = Keys.of(runs, "group")
    if "by" in runs:
        runs = runs.with_columns(by=Keys.of(runs, "by").as_enum())
    codes = machines.codes
    if (codes[1:] < codes[:-1]).any():
        order = np.argsort(codes, kind="stable")
        runs, codes = runs.drop("group")[order], codes[order]
    steps = (runs["start"] - runs["last"].shift()).to_physical().to_numpy()
    holes = log.holes.of(machines.names)
    breaks = _changes(pl.Series(codes)) | (steps > (holes[codes] if len(holes) > 1 else holes))
    opens = breaks | _changes(runs["label"])
    if "by" in runs:
        opens |= _changes(runs["by"])
    firsts = np.flatnonzero(opens)
    stops = np.append(firsts[1:], runs.height)[: len(firsts)]
    rows = np.add.reduceat(runs["rows"].to_numpy(), firsts) if "rows" in runs else stops - firsts
    joined = with_texts(runs.select(*(key for key in _KEYS[1:] if key in runs), "start")[firsts])
    joined = joined.with_columns(group=machines.names[codes[firsts]])
    is_followed = pl.Series(~np.roll(breaks[firsts], -1))
    joined = joined.with_columns(last=runs["last"].gather(stops - 1), rows=pl.Series(rows))
    last_end = pl.col("last") if log.timed else pl.col("last") + 1
    return joined.with_columns(
        end=pl.when(is_followed).then(pl.col("start").shift(-1)).otherwise(last_end)
    )


def _changes(values: pl.Series) -> np.ndarray:
    """Which values are the first, or differ from the one before."""
    values = values.to_physical()
    found = values.ne_missing(values.shift()).to_numpy(writable=True)
    found[:1] = True
    return found


def _as_events(runs: pl.DataFrame) -> pl.DataFrame:
    keys, duration = (key for key in _KEYS if key in runs), pl.col("end") - pl.col("start")
    return runs.select(*keys, "start", "end", duration.alias("duration"), "rows")
