"""From a table of vehicle positions to a lane for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.cluster.cop_kmeans.model import codes_of
from lumpsplit.cluster.lanes.layouts import choose_layout, widest_lane
from lumpsplit.cluster.lanes.traces import Traces
from lumpsplit.data.frames import as_frame
from lumpsplit.data.names import find_column
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats

_METRES = {"metres": 1.0, "feet": 0.3048}
# In metres.
_SPACING, _SEPARATION = 2.2, 4.0
_WIDEST_ROAD = 150


@dataclass(frozen=True)
class Road:
    """The lanes of a road. Distances are in `units`, and lanes count from 1 by rising offset."""

    points: pl.DataFrame  # along, offset and lane of each input row; null where it is incomplete
    lanes: pl.DataFrame  # lane, offset, start, end, points, traces
    lane_changes: int
    units: str
    warnings: tuple[str, ...]

    @property
    def labels(self) -> pl.Series:
        return self.points["lane"]


def find_lanes(
    data: Any,
    *,
    along: str,
    offset: str,
    trace: str,
    units: str = "metres",
    min_spacing: float | None = None,
    max_separation: float | None = None,
) -> Road:
    """Find lanes from each point's distance along the road, its offset, and its trace.

    A trace is one pass of one vehicle; rows may come in any order. Lanes are at least
    `min_spacing` apart (2.2 m), and traces `max_separation` apart (4 m) don't share one.
    """
    if units not in _METRES:
        raise LumpsplitError(f"There is no unit {units!r}. Use 'metres' or 'feet'.")
    metre = _METRES[units]
    spacing = _in_metres(min_spacing, metre, "minimum spacing") or _SPACING
    separation = _in_metres(max_separation, metre, "maximum separation") or _SEPARATION
    frame = as_frame(data)
    names = [find_column(name, frame.columns) for name in (along, offset, trace)]
    if len(set(names)) < len(names):
        raise LumpsplitError("One column is named twice. Give along, offset and trace one each.")
    x, y = (_distances(frame[name]) for name in names[:2])
    codes = codes_of(frame[names[2]])
    rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y) & (codes >= 0))
    if not len(rows):
        raise LumpsplitError(f"No row has all of {', '.join(map(repr, names))}. Check the columns.")
    if len(np.unique(np.round(y[rows] * metre))) > _WIDEST_ROAD:
        raise LumpsplitError(
            f"{names[1]!r} covers more than {_WIDEST_ROAD} m, which is too wide for a road. "
            "Give the distance from the centre line, and check the units."
        )

    traces = Traces(x[rows] * metre, y[rows] * metre, codes[rows])
    pieces = traces.cut()
    centres = choose_layout(pieces, spacing, separation)
    used, lanes = np.unique(traces.assign(centres), return_inverse=True)
    rows = rows[traces.order]
    labels = pl.repeat(None, frame.height, dtype=pl.Int64, eager=True).scatter(rows, lanes + 1)
    points = pl.DataFrame({"along": x, "offset": y, "lane": labels})

    warnings = []
    if len(rows) < frame.height:
        warnings.append(
            f"{frame.height - len(rows):,} of the rows lack a position or a trace, so have no lane."
        )
    if (width := widest_lane(pieces, centres)) >= separation:
        warnings.append(
            f"Traces {width / metre:.1f} {units} apart share a lane, because no layout keeps both "
            "the maximum separation and the minimum spacing. Check the units and the centre line."
        )
    changes = int(((np.diff(lanes) != 0) & (np.diff(codes[rows]) == 0)).sum())
    summary = _summary(points.with_columns(trace=codes), centres[used] / metre)
    return Road(points, summary, changes, units, tuple(warnings))


def _summary(points: pl.DataFrame, offsets: Floats) -> pl.DataFrame:
    return (
        points.drop_nulls("lane")
        .group_by("lane")
        .agg(
            start=pl.col("along").min(),
            end=pl.col("along").max(),
            points=pl.len(),
            traces=pl.col("trace").n_unique(),
        )
        .sort("lane")
        .insert_column(1, pl.Series("offset", offsets))
    )


def _distances(column: pl.Series) -> Floats:
    if not (column.dtype.is_numeric() or column.null_count() == column.len()):
        raise LumpsplitError(f"{column.name!r} holds {column.dtype}. Name a column of distances.")
    return column.cast(pl.Float64).to_numpy()


def _in_metres(distance: float | None, metre: float, name: str) -> float | None:
    if distance is not None and not 0 < distance * metre < _WIDEST_ROAD:
        raise LumpsplitError(f"The {name} can't be {distance}. Give about a lane's width.")
    return None if distance is None else distance * metre
