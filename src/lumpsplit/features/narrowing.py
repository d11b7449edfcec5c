"""What stands for a wide matrix: its principal components, and a shortlist of markers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.data.frames import as_series
from lumpsplit.data.labels import as_labels, label_codes
from lumpsplit.data.matrices import Matrix, Narrowing, Units
from lumpsplit.data.sampling import first_of_each
from lumpsplit.features.arrays import Floats, Ints, renumbered
from lumpsplit.features.components import WIDEST, Components, rows_to_fit
from lumpsplit.features.encoding import COMPONENTS
from lumpsplit.features.markers import marker_columns, structured_columns, variable_genes

FEWEST_MARKERS, _MOST_MARKERS, _MARKERS_A_LABEL = 300, 1_000, 30
_COLUMNS_PROJECTED = 2_000
_ROWS_TO_SCREEN, _ROWS_A_LABEL = 7_000, 100


class LabelledRows:
    """Draws samples that have enough of each rare label."""

    def __init__(self, labels: pl.Series | None, rows: int, seed: int) -> None:
        self._codes = np.zeros(rows, int) if labels is None else label_codes(as_labels(labels))[1]
        self._order = np.random.default_rng(seed).permutation(rows)
        self.to_screen = self.sample(_ROWS_TO_SCREEN)

    def sample(self, count: int) -> Ints:
        """Ascending."""
        codes, order = self._codes, self._order
        most = min(_ROWS_A_LABEL, 1 + count // (int(codes.max()) + 1))
        return np.union1d(order[:count], order[first_of_each(codes[order], most)])

    def markers(self, values: Any, points: Floats | None = None) -> Ints:
        """From the `values` (rows, columns) of the rows `to_screen`, and their embedding if any."""
        codes = renumbered(self._codes[self.to_screen])
        points = Components.fit(values).of(values) if points is None else points
        count = np.clip(_MARKERS_A_LABEL * (codes.max() + 1), FEWEST_MARKERS, _MOST_MARKERS)
        return marker_columns(values, points, codes, int(count))


@dataclass(frozen=True)
class Projection:
    """Gives a matrix as one embedding. Thousands of columns of noise would drown the others."""

    columns: Ints
    components: Components

    @classmethod
    def fit(cls, matrix: Matrix, columns: Ints, rows: LabelledRows) -> "Projection":
        are_genes = matrix.units not in (Units.OTHER, Units.SIGNED)
        choose = variable_genes if are_genes else structured_columns
        chosen = choose(matrix.take(rows.to_screen, columns), _COLUMNS_PROJECTED)
        columns = columns[chosen] if len(chosen) else columns
        fitted = rows.sample(rows_to_fit(len(columns)))
        return cls(columns, Components.fit(matrix.take(fitted, columns)))

    def __call__(self, matrix: Matrix) -> pl.DataFrame:
        scores = [self.components.of(block) for block in matrix.batches(self.columns)]
        return pl.DataFrame({COMPONENTS: np.vstack(scores, dtype=np.float32)})


def to_components(matrix: Matrix) -> Narrowing | None:
    """For an estimator that clusters."""
    if (width := len(matrix.names)) <= WIDEST:
        return None
    return Projection.fit(matrix, np.arange(width), LabelledRows(None, matrix.rows, 0))


def to_markers(y: Any, named: Sequence[str], matrix: Matrix) -> Narrowing | None:
    """For an estimator that explains `y`, and was told of the `named` columns."""
    if len(matrix.names) <= FEWEST_MARKERS or y is None or len(y) != matrix.rows:
        return None
    rows = LabelledRows(as_series(y, "y"), matrix.rows, 0)
    markers = [matrix.names[at] for at in rows.markers(matrix.take(rows.to_screen))]
    return partial(Matrix.frame, wanted=[*markers, *named])
