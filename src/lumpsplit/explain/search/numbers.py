"""Ordered columns as floats, and the round values that can part them."""

from datetime import UTC, datetime, timedelta
from functools import cached_property
from math import floor, log10

import numpy as np
import polars as pl

from lumpsplit.data.stored_types import as_written
from lumpsplit.features.arrays import Floats
from lumpsplit.rules.model import Value

_SECONDS_IN_ROUND_TIMES = (86_400, 3_600, 60, 1)


class Numbers:
    """A column of numbers, or of times in seconds, with NaN for whatever is missing."""

    def __init__(self, values: pl.Series) -> None:
        self.name, self.dtype = values.name, values.dtype
        if values.dtype.is_temporal():
            values = values.dt.epoch("us") / 1e6
        floats = as_written(values).cast(pl.Float64, strict=False).to_numpy()
        self.missing = ~np.isfinite(floats)
        self.values: Floats = np.where(self.missing, np.nan, floats)

    @cached_property
    def median(self) -> float:
        """The middle value, or the upper of the two."""
        known = self.values[~self.missing]
        return float(np.partition(known, len(known) // 2)[len(known) // 2]) if len(known) else 0.0

    @cached_property
    def spread(self) -> float:
        """The mean distance from the median, or 1 where that is nothing."""
        distances = np.abs(self.values[~self.missing] - self.median)
        return float((distances / max(len(distances), 1)).sum()) or 1.0

    def roundest(self, low: float, high: float) -> float:
        """The roundest number in the middle half of a gap: `low` is at most it, `high` above."""
        middle, reach = low / 2 + high / 2, high / 4 - low / 4
        if not low < middle < high or reach <= 1e-14 * abs(low):
            return low
        if self.dtype.is_temporal():
            moments = (floor(middle / step) * step for step in _SECONDS_IN_ROUND_TIMES)
            return next((moment for moment in moments if low <= moment), low)
        if low % 1 == 0 and high - low == 1:
            return low  # counts read better as `<= 3` than as `<= 3.5`
        coarsest = -floor(log10(max(abs(low), abs(high)))) - 1
        for digits in range(max(coarsest, -307), coarsest + 17):
            halves = round(2 * round(middle, digits + 1), digits) / 2
            for number in (round(middle, digits), halves):
                if abs(number - middle) <= reach and low < number < high:
                    return round(number, digits + 1) + 0.0  # adding zero turns -0.0 into 0.0
        return middle

    def as_value(self, number: float) -> Value:
        """A threshold in the column's own type."""
        if not self.dtype.is_temporal():
            return number
        moment = datetime(1970, 1, 1) + timedelta(seconds=number)
        if self.dtype == pl.Date:
            return moment.date()
        return moment.replace(tzinfo=UTC) if getattr(self.dtype, "time_zone", None) else moment


def is_ordered(dtype: pl.DataType) -> bool:
    """Whether rules can put a threshold on a column of this type."""
    return dtype.is_numeric() or dtype in (pl.Date, pl.Datetime)
