"""Leave out a log's empty and repeated columns, and fill the gaps in the others."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import polars as pl

from lumpsplit.data.kinds import LATENT, Kind, present
from lumpsplit.data.time_index import Clock
from lumpsplit.features.timeseries.duplicates import find_copies
from lumpsplit.features.timeseries.interpolation import interpolated
from lumpsplit.features.timeseries.on_change import held, is_logged_on_change

_NEARLY_EMPTY = 0.9


@dataclass(frozen=True)
class CleanLog:
    frame: pl.DataFrame  # every column, with the gaps that its neighbours could fill filled
    left_out: dict[str, str]  # the reason for each


def clean_log(
    frame: pl.DataFrame,
    kinds: Mapping[str, Kind],
    clock: Clock,
    keep: Collection[str] = (),
    *,
    max_missing: float | None = None,
    max_correlation: float | None = None,
    everywhere: bool = False,
) -> CleanLog:
    """By default a column is too empty only if it still is after filling: it may just be slow."""
    signals = [name for name, kind in kinds.items() if kind not in LATENT]
    gappy = [name for name in signals if share_missing(frame[name])]
    filled = frame.with_columns(_filled(frame[name], clock, everywhere) for name in gappy)
    judged, limit = (filled, _NEARLY_EMPTY) if max_missing is None else (frame, max_missing)
    left_out = {
        name: f"it is more than {limit:.0%} empty"
        for name in gappy
        if name not in keep and share_missing(judged[name]) > limit
    }
    if len(left_out) == len(kinds):
        return CleanLog(filled, {})
    signals = [name for name in signals if name not in left_out]
    copies = find_copies(frame, signals, clock, keep, max_correlation)
    return CleanLog(filled, left_out | {name: f"it repeats {of!r}" for name, of in copies.items()})


def _filled(column: pl.Series, clock: Clock, everywhere: bool) -> pl.Series:
    if is_logged_on_change(column, clock):
        return held(column, clock)
    return interpolated(column, clock, everywhere=everywhere)


def share_missing(column: pl.Series) -> float:
    return 1 - present(column).len() / column.len()
