"""Prepare a log for a clusterer of the user's own."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from lumpsplit.data.frames import as_frame
from lumpsplit.data.kinds import Kind, choose_columns, clock_among, present
from lumpsplit.data.names import find_columns
from lumpsplit.data.time_index import Clock
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.timeseries.cleaning import clean_log


class PreparedLog(NamedTuple):
    frame: pl.DataFrame  # `time`, `group` and the columns kept, in the input's order of rows
    left_out: dict[str, str]  # why each other column was


def prepare_log(
    data: Any,
    *,
    time: str | None = None,
    group: str | None = None,
    important: str | Iterable[str] = (),
    impute: str | Iterable[str] = (),
    max_missing: float | None = None,
    max_correlation: float | None = None,
) -> PreparedLog:
    """Leave out a log's empty and repeated columns, other than `important` ones, and fill it.

    Missing values are interpolated within each series. What that leaves, and all in the columns
    to `impute`, take the mean of a measurement or the commonest value of anything else. The KnAC
    paper has `max_missing=0.65` and `max_correlation=0.75`.
    """
    frame = as_frame(data)
    for name, share in (("max_missing", max_missing), ("max_correlation", max_correlation)):
        if share is not None and not 0 < share <= 1:
            raise LumpsplitError(f"{name} must be above 0 and at most 1, not {share!r}.")

    columns = partial(find_columns, columns=frame.columns)
    keys = columns(time) + columns(group)
    chosen = choose_columns(frame, skip=dict.fromkeys(keys, ""))
    time = columns(time)[0] if time else clock_among(chosen.left_out)
    clock = Clock.of(frame, time, columns(group)[0] if group else None)
    if time is None or clock is None:
        raise LumpsplitError("A log needs one column of times. Name it as `time`.")
    keep = [name for name in columns(important) if present(frame[name]).len()]
    log = clean_log(
        frame,
        chosen.kinds,
        clock,
        keep,
        max_missing=max_missing,
        max_correlation=max_correlation,
        everywhere=True,
    )
    left_out = chosen.left_out | log.left_out
    left_out = {name: why for name, why in left_out.items() if name not in (time, *keys, *keep)}
    filled = log.frame.with_columns(frame[name] for name in columns(impute))
    kept = (column for column in filled if column.name not in left_out)
    kinds = {name: Kind.CATEGORICAL for name in keep if name not in (time, *keys)} | chosen.kinds
    return PreparedLog(pl.DataFrame(_imputed(c, kinds.get(c.name)) for c in kept), left_out)


def _imputed(column: pl.Series, kind: Kind | None) -> pl.Series:
    known = present(column)
    if kind in (None, Kind.TEXT) or known.len() == column.len():
        return column
    if column.dtype.is_float():
        column = column.set(~column.is_finite().fill_null(False), None)
    return column.fill_null(known.mean() if kind is Kind.NUMERIC else known.mode().min())
