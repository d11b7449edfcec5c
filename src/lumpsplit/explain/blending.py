"""More rows like those of a small table, so that a rule can't hang on single rows.

Each new row is a real one that takes about half of its numbers from its neighbours in its
group. No value is invented, so thresholds still fall between real values.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from lumpsplit.data.kinds import Kind
from lumpsplit.explain.numbers import Numbers
from lumpsplit.explain.sampling import Codes
from lumpsplit.features.arrays import Floats

BLENDED_ROWS = 4_000

_NEIGHBOURS = 10


def blend(
    frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes, seed: int
) -> tuple[pl.DataFrame, Codes] | None:
    """The rows followed by a few blends of each, and the group of every row.

    It is None for a table that is large enough already, or is not described by its numbers.
    """
    numeric = sorted(name for name, kind in kinds.items() if kind is Kind.NUMERIC)
    copies = BLENDED_ROWS // frame.height - 1
    if copies < 2 or len(numeric) < 2 or Kind.TEXT in kinds.values():
        return None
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
