"""Days, shifts and other periods, whose edges follow the clock on the wall."""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import polars as pl

from lumpsplit.errors import LumpsplitError

Length = str | float | timedelta

MAX_PERIODS = 10_000_000
_CLOCK_CHANGE = timedelta(hours=1)


@dataclass(frozen=True)
class Periods:
    """They start at whole multiples of `every`, shifted by `offset`."""

    every: Length
    offset: Length | None = None

    def edges(self, span: pl.Series) -> pl.Series:
        """The starts of the periods, from one before the span's first time up to its last."""
        if span.dtype == pl.Datetime:
            return self._on_the_clock(span)
        every, offset = (_as_number(each or 0, span.dtype) for each in (self.every, self.offset))
        if not 0 < every < math.inf or not math.isfinite(offset):
            raise self._mistake()
        first, last = ((time - offset) // every for time in span.to_physical())
        self._check_count(last - first)
        numbers = pl.int_range(int(first) - 1, int(last) + 1, eager=True) * every + offset
        return numbers.cast(span.dtype) if span.dtype.is_temporal() else numbers

    def _on_the_clock(self, span: pl.Series) -> pl.Series:
        every, offset = _as_text(self.every), _as_text(self.offset or 0)
        back = offset[1:] if offset.startswith("-") else f"-{offset}"
        try:
            first, last = span.dt.replace_time_zone(None).dt.offset_by(back)
            # A clock that is put back can show the last time before the first.
            wall = pl.Series([first - _CLOCK_CHANGE]).dt.truncate(every)
            length = wall.dt.offset_by(every)[0] - wall[0]
            self._check_count((last - first) / length)
            wall = pl.datetime_range(wall[0], last + _CLOCK_CHANGE, every, eager=True)
        except (pl.exceptions.PolarsError, ZeroDivisionError):
            raise self._mistake() from None
        wall, zone = wall.dt.offset_by(offset), getattr(span.dtype, "time_zone", None)

        def instants(times: pl.Series, ambiguous: Any = "earliest") -> pl.Series:
            return times.dt.replace_time_zone(zone, ambiguous=ambiguous, non_existent="null")

        # An edge that the clocks skip comes an hour later, and a repeated hour has its own edges.
        edges = instants(wall).fill_null(instants(wall + _CLOCK_CHANGE))
        if length <= _CLOCK_CHANGE:
            edges = pl.concat([edges, instants(wall, "latest")])
        return edges.drop_nulls().unique().sort()

    def _check_count(self, periods: float) -> None:
        if periods > MAX_PERIODS:
            raise LumpsplitError(
                f"A period of {self.every} cuts the log into more than {MAX_PERIODS:,}. "
                "Choose a longer one."
            )

    def _mistake(self) -> LumpsplitError:
        given = f"{self.every!r}" + (f" from {self.offset!r}" if self.offset else "")
        return LumpsplitError(
            f"{given} is no period. Write a positive length such as 15m, 8h, 1d, 1w or 1mo."
        )


def _as_text(length: Length) -> str:
    """As Polars spells lengths of time. A number is of seconds."""
    with suppress(ValueError, OverflowError):
        seconds = length.total_seconds() if isinstance(length, timedelta) else float(length)
        return f"{round(seconds * 1e6)}us"
    return str(length)


def _as_number(length: Length, dtype: pl.DataType) -> float:
    if dtype.is_temporal():
        try:
            return pl.Series([0], dtype=pl.Datetime).dt.offset_by(_as_text(length)).to_physical()[0]
        except pl.exceptions.PolarsError:
            return math.nan
    with suppress(ValueError, TypeError):
        number = float(length)  # type: ignore[arg-type]
        return int(number) if number.is_integer() and dtype.is_integer() else number
    raise LumpsplitError(
        f"The times are plain numbers, so {length!r} has no meaning. Give the period in their "
        "own units, such as 3600, or name a column of dates as `time` (--time)."
    )
