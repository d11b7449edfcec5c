"""Leave out a log's empty and repeated columns and false readings, and fill missing values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from lumpsplit.data.kinds import LATENT, Kind, present
from lumpsplit.data.time_index import Clock
from lumpsplit.features.circular import find_circle
from lumpsplit.features.timeseries.duplicates import find_copies
from lumpsplit.features.timeseries.flicker import without_flicker
from lumpsplit.features.timeseries.frozen import Freeze, find_freezes
from lumpsplit.features.timeseries.interpolation import interpolated
from lumpsplit.features.timeseries.on_change import held, is_logged_on_change
from lumpsplit.features.timeseries.signal import Signal

_NEARLY_EMPTY = 0.9


@dataclass(frozen=True)
class TrustedLog:
    frame: pl.DataFrame  # with frozen readings missing, and no flicker
    unwrapped: pl.DataFrame  # and with angles and hours running on across their seam
    freezes: list[Freeze]


@dataclass(frozen=True)
class CleanLog:
    frame: pl.DataFrame  # every column, with missing values filled where neighbours in time allow
    left_out: dict[str, str]  # the reason for each


def trusted_log(frame: pl.DataFrame, kinds: Mapping[str, Kind], clock: Clock) -> TrustedLog:
    """The readings from which methods may learn. Rules still read them as they came."""
    measured = [n for n, kind in kinds.items() if kind is Kind.NUMERIC and not clock.is_register]
    signals = [name for name, kind in kinds.items() if kind not in LATENT]
    freezes = find_freezes(frame, signals, clock) if measured else []
    for name, _, rows in freezes:
        frame = frame.with_columns(frame[name].clone().scatter(np.sort(rows), None))
    frame = frame.with_columns(without_flicker(frame[name], clock) for name in measured)
    return TrustedLog(
        frame, frame.with_columns(_unwrapped(frame[n], clock) for n in measured), freezes
    )


def _unwrapped(column: pl.Series, clock: Clock) -> pl.Series:
    signal = Signal.of(column, clock)
    if (circle := find_circle(column.name, signal.values)) is None:
        return column
    values = np.full(column.len(), np.nan)
    values[clock.rows[signal.positions]] = np.unwrap(signal.values, period=circle.period)
    return pl.Series(column.name, values, nan_to_null=True)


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
    incomplete = [name for name in signals if share_missing(frame[name])]
    filled = frame.with_columns(_filled(frame[name], clock, everywhere) for name in incomplete)
    judged, limit = (filled, _NEARLY_EMPTY) if max_missing is None else (frame, max_missing)
    left_out = {
        name: f"it is more than {limit:.0%} empty"
        for name in incomplete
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
