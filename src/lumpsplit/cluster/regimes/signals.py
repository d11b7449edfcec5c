"""A log's signals, of which only the rows that a step needs are ever read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lumpsplit.cluster.regimes.record import WindowedLog, runs_of
from lumpsplit.data.kinds import Kind
from lumpsplit.data.time_index import Clock
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.encoding import MissingCodes, readings

_ROWS_FOR_SCALE, _SPIKES = 1_000, 2
_FARTHEST = 1e6  # in standard deviations, so that single precision holds any square


@dataclass(frozen=True, eq=False)
class LazySignals:
    columns: pl.DataFrame
    rows: Ints  # the table's row at each position in time
    runs: Ints  # of each position
    origins: Floats
    units: Floats  # how far each signal strays from its origin, spikes aside
    no_readings: MissingCodes

    @classmethod
    def of(
        cls,
        frame: pl.DataFrame,
        kinds: Mapping[str, Kind],
        clock: Clock,
        missing_codes: MissingCodes | None = None,
    ) -> "LazySignals | None":
        """Its measurements and switches. None if it has neither."""
        names = [
            name
            for name, kind in kinds.items()
            if kind in (Kind.NUMERIC, Kind.BOOLEAN)
            and (frame[name].dtype.is_numeric() or frame[name].dtype == pl.Boolean)
        ]
        if not names:
            return None
        codes = missing_codes or {}
        some = _numbers(frame[names].gather_every(1 + frame.height // _ROWS_FOR_SCALE), codes)
        known = [line[~np.isnan(line)] for line in some]
        origins = np.array([np.median(line) if len(line) else 0 for line in known])
        away = [np.sort(np.abs(line - origin)) for line, origin in zip(known, origins, strict=True)]
        units = [next(filter(None, line[-_SPIKES - 1 :]), 1) for line in away]
        return cls(frame[names], clock.rows, clock.segments, origins, np.array(units), codes)

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, positions: Ints) -> "LazySignals":
        """These positions, in rising order. A run ends wherever some are left out."""
        return replace(self, rows=self.rows[positions], runs=runs_of(positions, self.runs))

    def read(self, positions: Ints) -> WindowedLog:
        values = _numbers(self.columns[self.rows[positions]], self.no_readings)
        values -= self.origins[:, None]
        values /= self.units[:, None]
        values = np.clip(values, -_FARTHEST, _FARTHEST, out=values).astype(np.float32)
        return WindowedLog(values, runs_of(positions, self.runs))


def _numbers(columns: pl.DataFrame, no_readings: MissingCodes) -> Floats:
    return np.array([readings(column, no_readings) for column in columns])
