"""More rows like those of a small table, so that a rule can't hang on single rows.

Each new row is a real one that takes about half of its numbers from its neighbours in its
group, and is then shaken a little. Every number lands on one that the column holds, so
thresholds still fall between real values.
"""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import Codes, Rows
from lumpsplit.explain.search.numbers import Numbers
from lumpsplit.features.arrays import Floats, Ints, members

_BLENDED_ROWS = 8_000
_MOST_REAL_ROWS = 2_000
_NEIGHBOURS = 10
_SHAKEN_ROWS, _MOST_PAIRS = 2_000, 4
_NOISE = 0.5  # in mean distances from the median of a row's own group


def blend(
    frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes, seed: int, shake: float
) -> tuple[pl.DataFrame, Codes] | None:
    """The rows followed by a few blends of each, and the group of every row.

    `shake` is in differences between two neighbours.
    It is None for a table that is large enough already, or is not described by its numbers.
    """
    numeric = sorted(name for name, kind in kinds.items() if kind is Kind.NUMERIC)
    copies = _BLENDED_ROWS // frame.height - 1
    if frame.height > _MOST_REAL_ROWS or len(numeric) < 2 or Kind.TEXT in kinds.values():
        return None
    rng = np.random.default_rng(seed)
    columns = {name: _in_spreads(Numbers(frame[name])) for name in numeric}
    neighbours = _neighbours(np.nan_to_num(np.column_stack(list(columns.values()))), codes)
    real = np.arange(frame.height)
    origins = np.tile(real, copies)
    blended = frame[np.concatenate([real, origins])]
    for name, values in columns.items():
        donors, one, other = neighbours[origins, rng.integers(_NEIGHBOURS, size=(3, len(origins)))]
        sources = np.where(rng.random(len(origins)) < 0.5, donors, origins)
        # A fixed multiple could end exactly on a value, where rounding would decide.
        shakes = shake * rng.uniform(0.5, 1.5, len(origins)) * (values[one] - values[other])
        sources = _shaken(values, sources, shakes)
        blended = blended.with_columns(frame[name].gather(np.concatenate([real, sources])))
    return blended, np.tile(codes, copies + 1)


def shaken_copies(
    frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes, times: Ints | None
) -> tuple[pl.DataFrame, Rows]:
    """Copies of the rows with noise on their numbers, and the row that each copies.

    The noise is in proportion to the spread of a row's own group. With `times`, every second copy
    also goes on drifting as its group did from its earlier rows to its later ones.
    """
    pairs = int(np.clip(_SHAKEN_ROWS // (2 * frame.height), 1, _MOST_PAIRS))
    rows = np.tile(np.arange(frame.height), 2 * pairs)
    numeric = sorted(name for name, kind in kinds.items() if kind is Kind.NUMERIC)
    values = np.array([Numbers(frame[name]).values for name in numeric])  # (columns, rows)
    spreads, drifts = np.zeros((2, *values.shape))
    for own in members(codes, int(codes.max()) + 1):
        offsets = values[:, own] - _of_known(np.nanmedian, values[:, own])
        spreads[:, own] = _of_known(np.nanmean, np.abs(offsets))
        if times is not None:
            early, late = np.array_split(offsets[:, np.argsort(times[own])], 2, axis=1)
            drifts[:, own] = _of_known(np.nanmedian, late) - _of_known(np.nanmedian, early)
    # Opposite pairs, so that a column's sign changes nothing.
    noise = _NOISE * spreads * np.random.default_rng(0).normal(size=(pairs, *values.shape))
    shaken = np.hstack([*(values + noise), *(values - noise + drifts)])
    others = (frame[name].gather(rows) for name in kinds if name not in numeric)
    return pl.DataFrame([*map(pl.Series, numeric, shaken), *others]), rows


def _of_known(average: Callable[..., Floats], values: Floats) -> Floats:
    """(columns, rows) to (columns, 1), with 0 for a column that has no value."""
    found, known = np.zeros((len(values), 1)), ~np.isnan(values).all(1)
    if known.any():
        found[known] = average(values[known], axis=1, keepdims=True)
    return found


def _in_spreads(column: Numbers) -> Floats:
    """Distances from the median."""
    return (column.values - column.median) / column.spread


def _shaken(values: Floats, rows: Rows, shakes: Floats) -> Rows:
    """The rows with the farthest values that the shakes reach, so that none leaps a wider gap."""
    ascending, wanted = values.argsort(kind="stable"), values[rows] + shakes
    moves = ~np.isnan(wanted) & (wanted != values[rows])
    shaken = rows.copy()
    positions = np.searchsorted(values[ascending], wanted[moves])
    shaken[moves] = ascending[positions - (shakes[moves] > 0)]
    return shaken


def _neighbours(points: Floats, codes: Codes) -> NDArray[np.intp]:
    """Each row's nearest rows in its group; a small group repeats them, itself among them."""
    neighbours = np.empty((len(codes), _NEIGHBOURS), np.intp)
    for code in np.unique(codes):
        members = np.flatnonzero(codes == code)
        # Rounded, so that equal distances stay equal in other units.
        distances = cdist(points[members], points[members]).astype(np.float32)
        nearest = distances.argsort(axis=1, kind="stable")
        neighbours[members] = members[nearest[:, np.arange(1, _NEIGHBOURS + 1) % len(members)]]
    return neighbours
