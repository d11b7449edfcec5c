"""The map: a user's own, checked, or one computed from the table's columns."""

import logging
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl
from sklearn.decomposition import PCA

from lumpsplit.data.frames import as_frame
from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import shuffled_rows
from lumpsplit.errors import LumpsplitError
from lumpsplit.extras import require
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.encoding import Encoder
from lumpsplit.features.neighbours import nearest
from lumpsplit.features.scaling import Scale

MAPPERS = ("auto", "pacmap", "pca")

_MOST_LANDMARKS = 10_000
_CELLS_AT_ONCE = 4_000_000
_LEAST_ROWS_FOR_PACMAP = 100  # it pairs each row with several dozen others
_MOST_DIMENSIONS = 3


def read_embedding(embedding: Any, n_rows: int) -> Floats:
    """A user's map as an array (rows, dimensions)."""
    frame = as_frame(embedding)
    if frame.height != n_rows:
        raise LumpsplitError(
            f"The embedding has {frame.height:,} rows and the table {n_rows:,}. "
            "Give one point for each row, in the same order."
        )
    if not 1 <= frame.width <= _MOST_DIMENSIONS:
        raise LumpsplitError(
            f"The embedding has {frame.width} columns, but a map has 1 to {_MOST_DIMENSIONS}. "
            "Pass its coordinates alone."
        )
    for column in frame.iter_columns():
        if column.count() and not column.dtype.is_numeric():
            raise LumpsplitError(
                f"The embedding's column {column.name!r} is not numbers. Pass coordinates alone."
            )
    points = np.column_stack([column.cast(pl.Float64) for column in frame.iter_columns()])
    incomplete = np.flatnonzero(~np.isfinite(points).all(1))
    if len(incomplete):
        raise LumpsplitError(
            f"The embedding is missing, NaN or infinite in {len(incomplete):,} of its rows, "
            f"first in row {incomplete[0]}. Drop those rows from both it and the table."
        )
    return points


def landmark_rows(frame: pl.DataFrame, kinds: dict[str, Kind], seed: int) -> Ints:
    """The rows, in random order, on which a map is fitted and by which new rows are placed."""
    most = min(_MOST_LANDMARKS, _CELLS_AT_ONCE // frame.width)
    return shuffled_rows(frame, kinds, seed)[:most].copy()


class LandmarkSpace:
    """Rows of any kind as points that don't depend on units, scaled as the landmarks are."""

    def __init__(self, landmarks: pl.DataFrame, kinds: dict[str, Kind]) -> None:
        self._encoder = Encoder(landmarks, kinds, np.arange(landmarks.height))
        features, together = self._encoder.encode(landmarks), np.zeros(landmarks.height, int)
        self._scale = Scale.fit(features, together)
        self.landmarks = _rounded(self._scale.apply(features, together).values)

    def blocks(self, frame: pl.DataFrame) -> Iterator[Floats]:
        """The rows' points, a few at a time, with NaN for missing values."""
        for rows in frame.iter_slices(_CELLS_AT_ONCE // self.landmarks.shape[1]):
            yield _rounded(self._scale.measure(self._encoder.encode(rows)).values)

    def nearest_landmarks(self, frame: pl.DataFrame) -> Ints:
        blocks = self.blocks(frame)
        return np.concatenate([nearest(block, self.landmarks, 1)[0][:, 0] for block in blocks])


def compute_embedding(
    frame: pl.DataFrame, kinds: dict[str, Kind], rows: Ints, mapper: Any, seed: int
) -> Floats:
    """Map the landmark `rows`, then project the others or put them on their nearest landmark."""
    space = LandmarkSpace(frame[rows], kinds)
    points = space.landmarks
    if mapper == "auto":
        worth_it = points.shape[1] > 2 and len(points) >= _LEAST_ROWS_FOR_PACMAP
        mapper = "pacmap" if worth_it and find_spec("pacmap") else "pca"
    others = np.setdiff1d(np.arange(frame.height), rows, assume_unique=True)
    if mapper == "pca":
        pca = PCA(min(2, *points.shape), random_state=seed).fit(points)
        mapped = pca.transform(points)
        blocks = space.blocks(frame[others])
        placed = [pca.transform(np.where(np.isnan(each), pca.mean_, each)) for each in blocks]
    else:
        drawn = _pacmap(points, seed) if mapper == "pacmap" else mapper.fit_transform(points)
        mapped = read_embedding(drawn, len(rows))
        placed = [mapped[space.nearest_landmarks(frame[others])]] if len(others) else []
    return np.concatenate([mapped, *placed])[np.argsort(np.append(rows, others))]


def _pacmap(points: Floats, seed: int) -> Floats:
    pacmap = require("pacmap", "maps", "mapper='pacmap'")
    if len(points) < _LEAST_ROWS_FOR_PACMAP or points.shape[1] < 2:
        raise LumpsplitError(
            f"PaCMAP needs {_LEAST_ROWS_FOR_PACMAP} rows and two columns that vary. Use 'pca'."
        )
    # It warns of every seed that it is given.
    logger = logging.getLogger(pacmap.PaCMAP.__module__)
    logger.disabled, was_disabled = True, logger.disabled
    try:
        mapper = pacmap.PaCMAP(random_state=seed)
    finally:
        logger.disabled = was_disabled
    return mapper.fit_transform(points)


def _rounded(points: Floats) -> Floats:
    """A change of units moves the last digit, which a map's optimiser would magnify."""
    return points.round(9).astype(np.float32).astype(float)
