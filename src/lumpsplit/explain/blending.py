"""More rows like those of a small table, so that a rule can't hang on single rows.

Each new row is a real one that takes about half of its numbers from its neighbours in its
group. No value is invented, so thresholds still fall between real values.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from lumpsplit.explain.numbers import Numbers
from lumpsplit.features.arrays import Floats

_NEIGHBOURS = 10


def blend(
    frame: pl.DataFrame, numeric: Sequence[str], codes: NDArray[np.intp], copies: int, seed: int
) -> tuple[pl.DataFrame, NDArray[np.intp]]:
    """The rows followed by `copies` blends of each, and the group of every row."""
    rng = np.random.default_rng(seed)
    points = np.column_stack([_in_spreads(Numbers(frame[name])) for name in numeric])
    neighbours = _neighbours(points, codes)
    real = np.arange(frame.height)
    origins = np.tile(real, copies)
    blended = frame[np.concatenate([real, origins])]
    for name in numeric:
        donors = neighbours[origins, rng.integers(_NEIGHBOURS, size=len(origins))]
        sources = np.where(rng.random(len(origins)) < 0.5, donors, origins)
        blended = blended.with_columns(frame[name].gather(np.concatenate([real, sources])))
    return blended, np.tile(codes, copies + 1)


def _in_spreads(column: Numbers) -> Floats:
    """Distances from the median; a missing value is at it."""
    return np.nan_to_num((column.values - column.median) / column.spread)


def _neighbours(points: Floats, codes: NDArray[np.intp]) -> NDArray[np.intp]:
    """Each row's nearest rows in its group; a small group repeats them, itself among them."""
    neighbours = np.empty((len(codes), _NEIGHBOURS), np.intp)
    for code in np.unique(codes):
        members = np.flatnonzero(codes == code)
        # Rounded, so that equal distances stay equal in other units.
        distances = cdist(points[members], points[members]).astype(np.float32)
        nearest = distances.argsort(axis=1, kind="stable")
        neighbours[members] = members[nearest[:, np.arange(1, _NEIGHBOURS + 1) % len(members)]]
    return neighbours
