"""The order of a log's rows, and where the record is broken."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lumpsplit.data.sampling import places_in_time
from lumpsplit.features.arrays import Ints

_PAUSE = 20  # in usual steps between rows


@dataclass(frozen=True)
class Clock:
    places: Ints  # of each row in time
    rows: Ints  # at each place
    stretches: Ints  # for each place; a new one begins with each machine and after each pause

    @classmethod
    def of(cls, frame: pl.DataFrame, time: str | None, group: str | None) -> "Clock | None":
        places = places_in_time(frame, time, group)
        if time is None or places is None:
            return None
        rows = np.empty_like(places)
        rows[places] = np.arange(len(places))
        clock, breaks = frame[time].gather(rows), np.zeros(len(rows), bool)
        if clock.dtype.is_numeric() or clock.dtype.is_temporal():
            steps = clock.to_physical().cast(pl.Float64).diff().to_numpy()
            breaks = steps > _PAUSE * np.median(steps[steps > 0]) if (steps > 0).any() else breaks
        machines = 0 if group is None else frame[group].gather(rows).rle_id().to_numpy()
        return cls(places, rows, np.cumsum(breaks) + machines)
