"""Find very short runs: a label that a series takes and leaves again within a row or two."""

import numpy as np
import polars as pl

from lumpsplit.rules.temporal.past import Past
from lumpsplit.rules.temporal.windows import Result, Track

SHORT_STAY = 2  # rows


def ended_runs(labels: pl.Series, numbers: np.ndarray, past: Past) -> pl.DataFrame:
    """The runs that end in this frame: their `label`, whether `short`, and their last `row`.

    Rows without a label are passed over. A series' last run has not ended, and its first may
    have begun before the log did, so neither is short.
    """
    rows = pl.DataFrame({"label": labels, "row": numbers}).to_struct()
    return past.look("runs", _endings, rows).drop_nulls().struct.unnest()


def _endings(rows: pl.Series, track: Track) -> Result:
    """Each run is told on the first row of the next, so that only the past is needed."""
    labels = rows.struct["label"]
    known = np.flatnonzero(labels.is_not_null().to_numpy())
    labelled = Track(track.series[known], track.ticks[known], track.ticks_a_unit)
    labels = labels.drop_nulls()
    opens = labelled.age == 0
    starts = np.flatnonzero(opens | labels.ne_missing(labels.shift()).to_numpy())
    followed = ~opens[starts[1:]]
    short = (np.diff(starts) <= SHORT_STAY) & ~opens[starts[:-1]]
    nexts = starts[1:][followed]
    runs = rows.gather(known[nexts - 1]).struct.unnest().with_columns(short=short[followed])
    told = pl.repeat(None, rows.len(), dtype=pl.UInt32, eager=True)
    told = told.scatter(known[nexts], np.arange(len(nexts)))
    return runs.to_struct().gather(told), lambda: known[labelled.last_rows(SHORT_STAY + 1)]
