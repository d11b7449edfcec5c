"""The timeline's axis: ticks as Plotly reads them, and a user's moments as ticks."""

import math
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.cluster.states.visits import Order
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats
from lumpsplit.views.style import plain

Moment = datetime | date | str | float

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


class TimeAxis:
    def __init__(self, frame: pl.DataFrame, time: str | None, order: Order) -> None:
        unit = order.unit
        self.is_dates = unit in (pl.Date, pl.Datetime)
        self._ticks_a_unit = 1e6 if unit is not None and unit.is_temporal() else 1
        self._is_days = unit == pl.Date
        self._has_fractions = self.is_dates and bool((order.begins % 1e6).any())
        self._zone = UTC
        self.title = "row" if time is None else plain(time)
        if time is not None and unit is None:
            self.title = f"rows in the order of {self.title}"
        elif time is not None and getattr(unit, "time_zone", None):
            # The first row's offset throughout, so that the axis runs on when the clocks change.
            self._zone = timezone(frame[time][int(order.rows[0])].utcoffset())
            self.title += f" ({self._zone})"
        elif self._ticks_a_unit > 1 and not self.is_dates:
            self.title += " (s)"

    @property
    def hover_format(self) -> str:
        """Every digit. Plotly would round a time to suit the zoom, and give many rows the same."""
        if not self.is_dates:
            return ",.15~g"
        return "%Y-%m-%d" if self._is_days else "%Y-%m-%d %H:%M:%S" + ".%L" * self._has_fractions

    def shown(self, ticks: Floats) -> list[Any]:
        """NaN becomes None, which breaks a line."""
        if not self.is_dates:
            return listed(ticks / self._ticks_a_unit)
        # As text, since Plotly would move a number into the browser's own time zone.
        local = pl.Series(ticks, nan_to_null=True) + self._zone.utcoffset(None) / _MICROSECOND
        moments = local.cast(pl.Int64).cast(pl.Datetime("us"))
        return moments.cast(pl.String).str.strip_suffix(".000000").to_list()

    def tick(self, moment: Moment) -> float:
        """A moment with no zone is one as the axis shows it."""
        try:
            if self.is_dates:
                parsed = datetime.fromisoformat(str(moment))
                since = parsed.replace(tzinfo=parsed.tzinfo or self._zone) - _EPOCH
                return since / _MICROSECOND
            if math.isfinite(number := float(str(moment))):
                return number * self._ticks_a_unit
        except ValueError:
            pass
        example = "a date such as 2024-03-05 14:30" if self.is_dates else "a number"
        raise LumpsplitError(f"{moment!r} is not a time of this log. Give {example}.")


def listed(values: Floats) -> list[float | None]:
    return pl.Series(values.astype(np.float64), nan_to_null=True).to_list()
