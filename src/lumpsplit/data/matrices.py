"""Tables that are read a few columns at a time: SciPy sparse arrays, and AnnData's cells."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lumpsplit.data.frames import stored_frame
from lumpsplit.data.io.h5ad import is_h5ad, read_h5ad
from lumpsplit.data.names import match_column
from lumpsplit.errors import LumpsplitError

_VALUES_AT_ONCE = 1 << 25  # zeros included
_CELLS_TO_TELL_UNITS = 500
_LIBRARY, _FEWEST_GENES = 10_000, 100
_LARGEST_LOGARITHM = 30
_SAME_TOTALS = 0.05  # their standard deviation over their mean


class Units(Enum):
    """What a matrix holds."""

    COUNTS = "counts, read as log(1 + counts per 10,000)"
    LOG_COUNTS = "logarithms of normalised counts, read as log(1 + counts per 10,000)"
    LOGARITHMS = "logarithms whose totals differ, read as they are"
    OTHER = "values that are read as they are"
    SIGNED = "scaled or signed values, read as they are, so rules may not suit other cells"


@dataclass(frozen=True, eq=False)
class Matrix:
    stored: Any  # (rows, columns): anything whose slices of rows are arrays, sparse or dense
    names: list[str]
    units: Units = Units.OTHER
    obs: pl.DataFrame | None = None  # the other columns, if the rows are cells
    embeddings: Mapping[str, Any] = field(default_factory=dict)
    slot: str = ""  # of the AnnData

    @property
    def rows(self) -> int:
        return int(self.stored.shape[0])

    def batches(self, columns: Any = None, rows: NDArray[np.integer] | None = None) -> Iterator:
        """The values that rules read, as CSR arrays, at these positions; `rows` are ascending."""
        step = max(_VALUES_AT_ONCE // max(len(self.names), 1), 1)
        for start in range(0, self.rows or 1, step):
            block = _as_floats(self.stored[start : start + step], copy=step >= self.rows)
            block.sum_duplicates()
            if rows is not None:
                block = block[rows[(rows >= start) & (rows < start + step)] - start]
            if self.units not in (Units.COUNTS, Units.LOG_COUNTS):
                yield block if columns is None else block[:, columns]
                continue
            counts = block.expm1() if self.units is Units.LOG_COUNTS else block
            totals = counts.sum(axis=1, dtype=float)
            counts = counts if columns is None else counts[:, columns]
            totals = np.repeat(np.where(totals > 0, totals, 1), np.diff(counts.indptr))
            values = np.log1p(counts.data * _LIBRARY / totals).astype(np.float32)
            yield type(counts)((values, counts.indices, counts.indptr), counts.shape)

    def take(self, rows: NDArray[np.integer], columns: Any = None) -> Any:
        """`batches`, as one."""
        from scipy.sparse import vstack  # slow to import

        return vstack([*self.batches(columns, rows)], "csr")

    def frame(self, wanted: Iterable[str]) -> pl.DataFrame:
        """All of `obs`, and then those columns and embeddings that these names match."""
        obs = pl.DataFrame() if self.obs is None else self.obs
        known = [*obs.columns, *self.names, *self.embeddings]
        positions = {name: at for at, name in enumerate(self.names)}
        found = {name if name in positions else match_column(name, known) for name in wanted}
        names = [name for name in self.names if name in found] or self.names[: self.obs is None]
        columns = [*obs, *(self.embedding(n) for n in self.embeddings if n in found)]
        if names:
            blocks = self.batches([positions[name] for name in names])
            values = np.hstack([block.T.toarray() for block in blocks])
            columns[obs.width : obs.width] = map(pl.Series, names, values)
        return pl.DataFrame(columns)

    def embedding(self, name: str) -> pl.Series:
        return pl.Series(name, np.ascontiguousarray(self.embeddings[name]))


Narrowing = Callable[[Matrix], pl.DataFrame]  # gives the few columns that stand for a matrix


def as_matrix(data: Any) -> Matrix | None:
    """Of a sparse array, an AnnData or an .h5ad file. None for any other table."""
    data = read_h5ad(data) if is_h5ad(data) else data
    if is_anndata(data):
        return _of_cells(data)
    if not is_sparse(data):
        return None
    if data.ndim != 2 or data.dtype.kind not in "biuf":
        raise LumpsplitError("A sparse table must have rows and columns of real numbers.")
    return Matrix(_by_rows(data), [f"x{index}" for index in range(data.shape[1])])


def with_columns_named(data: Any, names: Iterable[str]) -> Any:
    """A matrix as a frame of just these columns and its `obs`; any other data as it is."""
    matrix = as_matrix(data)
    return data if matrix is None else matrix.frame(names)


def is_sparse(data: Any) -> bool:
    # Neither library is imported just to learn that the data is not of it.
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data)


def is_anndata(data: Any) -> bool:
    return "anndata" in sys.modules and isinstance(data, sys.modules["anndata"].AnnData)


def _of_cells(cells: Any) -> Matrix:
    """The slot with the most genes is read, unless it was scaled, which ties it to these cells."""
    slots = [("layers['counts']", cells.layers.get("counts"), cells), ("X", cells.X, cells)]
    slots += [] if cells.raw is None else [("raw.X", cells.raw.X, cells.raw)]
    found = [(slot, x, _units_of(x), of.var_names) for slot, x, of in slots if x is not None]
    slot, stored, units, genes = max(
        found or [("X", np.empty((cells.n_obs, 0)), Units.OTHER, [])],
        key=lambda each: (each[2] is not Units.SIGNED, len(each[3])),
    )
    index = _distinct([str(cells.obs.index.name or "cell")], [*map(str, cells.obs.columns)])[0]
    obs = stored_frame({index: cells.obs.index, **dict(cells.obs.items())})
    embeddings = {
        name: array
        for name, value in cells.obsm.items()
        if (array := np.asarray(value)).ndim == 2 and array.dtype.kind == "f" and name not in obs
    }
    names = _distinct([*map(str, genes)], [*obs.columns, *embeddings])
    return Matrix(_by_rows(stored), names, units, obs, embeddings, slot)


def _by_rows(stored: Any) -> Any:
    return stored.tocsr() if is_sparse(stored) else stored


def _as_floats(rows: Any, *, copy: bool = False) -> Any:
    """As a CSR array. Small integers would overflow, and SciPy has no half floats."""
    from scipy.sparse import csr_array  # slow to import

    return csr_array(rows, dtype=np.result_type(rows.dtype, np.float32), copy=copy)


def _units_of(stored: Any) -> Units:
    some = _as_floats(stored[:_CELLS_TO_TELL_UNITS]).astype(float)
    if (some.data < 0).any():
        return Units.SIGNED
    if np.isnan(some.data).any():
        return Units.OTHER
    if not (some.data % 1).any():
        return Units.COUNTS
    if some.data.max() > _LARGEST_LOGARITHM:
        # The total of a few markers, as in cytometry, tells the type of a cell and not its depth.
        return Units.COUNTS if some.shape[1] >= _FEWEST_GENES else Units.OTHER
    # Totals that differ mean that genes were dropped, and the cells' sizes are lost.
    totals = some.expm1().sum(axis=1)
    totals = totals[totals > 0]
    are_equal = totals.std() < _SAME_TOTALS * totals.mean()
    return Units.LOG_COUNTS if are_equal else Units.LOGARITHMS


def _distinct(names: Sequence[str], taken: Iterable[str]) -> list[str]:
    """A repeated name gets `-1`, `-2`, …, as from AnnData's `var_names_make_unique`."""
    used, repeats, distinct = set(taken), Counter[str](), []
    for name in names:
        new = name
        while new in used:
            repeats[name] += 1
            new = f"{name}-{repeats[name]}"
        used.add(new)
        distinct.append(new)
    return distinct
