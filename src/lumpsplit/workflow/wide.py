"""Prepare cells, a sparse array or a wide table: an embedding decides, markers explain."""

import logging
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lumpsplit.data.kinds import check_width
from lumpsplit.data.labels import as_labels, label_codes
from lumpsplit.data.matrices import Matrix, Units
from lumpsplit.data.names import find_columns
from lumpsplit.data.sampling import first_of_each
from lumpsplit.data.vectors import summary_name
from lumpsplit.features.arrays import Floats, Ints, renumbered
from lumpsplit.features.components import WIDEST, Components, rows_to_fit
from lumpsplit.features.encoding import COMPONENTS
from lumpsplit.features.markers import marker_columns, variable_genes
from lumpsplit.progress import stage

_VARIABLE_GENES = 2_000
_MARKERS, _MARKERS_A_LABEL = (300, 1_000), 30
_ROWS_FOR_MARKERS, _ROWS_A_LABEL = 7_000, 100
# Those with batches taken out come first. Maps such as UMAP make valleys of their own.
_EMBEDDINGS = ("scvi", "(pca_)?harmony", "scanorama", "pca")


class Narrowed(NamedTuple):
    frame: pl.DataFrame
    judge_by: list[str]
    explain_by: list[str]
    ignore: list[str]


def narrowed(
    matrix: Matrix,
    labels: pl.Series | None,
    named: Sequence[str],
    judge_by: Sequence[str],
    explain_by: Sequence[str],
    ignore: Sequence[str],
    seed: int,
) -> Narrowed:
    """The table that a review holds in place of a matrix. The `named` columns stay in it."""
    obs = [] if matrix.obs is None else matrix.obs.columns
    known = [*obs, *matrix.names, *matrix.embeddings]
    judge_by, explain_by, ignore = (
        [*find_columns(n, known)] for n in (judge_by, explain_by, ignore)
    )
    if not matrix.rows or (matrix.obs is None and len(matrix.names) <= WIDEST):
        return Narrowed(matrix.frame(matrix.names), judge_by, explain_by, ignore)
    check_width(len(matrix.names))
    ignored = set(ignore)
    usable = np.flatnonzero([name not in ignored for name in matrix.names])
    codes = _codes(labels, matrix.rows)
    order = np.random.default_rng(seed).permutation(matrix.rows)

    given = [name for name in judge_by if name in matrix.embeddings]
    if not judge_by:
        given = _usual_embedding([name for name in matrix.embeddings if name not in ignored])[:1]
    summaries = [matrix.embedding(name).alias(summary_name(name)) for name in given]
    if not summaries and len(usable):
        stage("Finding the principal components")
        summaries = [pl.Series(COMPONENTS, _components(matrix, usable, codes, order))]
    if matrix.obs is not None:
        deciding = ", ".join(judge_by or given or ["their principal components"])
        logging.getLogger("lumpsplit").info(
            f"{matrix.slot} holds {matrix.units.value}. Cells are compared by {deciding}."
        )
    if not explain_by and len(usable):
        stage("Looking for markers")
        rows = _sample(codes, order, _ROWS_FOR_MARKERS)
        points = np.nan_to_num(summaries[0].gather(rows).to_numpy())
        found = _markers(matrix.take(rows, usable), points, codes[rows])
        explain_by = [matrix.names[at] for at in usable[found]]

    others = [name for name in judge_by if name not in given]
    summaries = summaries if given or not others else []
    frame = matrix.frame([name for name in (*named, *others, *explain_by) if name not in ignored])
    frame = pl.DataFrame([*frame[:, : len(obs)], *summaries, *frame[:, len(obs) :]])
    judging = [*others, *(each.name for each in summaries)]
    return Narrowed(frame, judging, explain_by or judging, [n for n in ignore if n in frame])


def explaining_columns(
    frame: pl.DataFrame, labels: pl.Series, named: Sequence[str], seed: int
) -> tuple[str, ...]:
    """Of a wide frame: the markers among its numbers, all its other columns, and those `named`."""
    kept = set(named)
    numbers = sorted(n for n, dtype in frame.schema.items() if dtype.is_numeric() and n not in kept)
    if len(numbers) <= max(WIDEST, _MARKERS[0]):
        return ()
    stage("Looking for markers")
    codes = _codes(labels, frame.height)
    order = np.random.default_rng(seed).permutation(frame.height)
    rows = _sample(codes, order, _ROWS_FOR_MARKERS)
    values = frame[numbers][rows].to_numpy().astype(float, copy=False)
    values = np.where(np.isfinite(values), values, np.nan)
    found = _markers(values, Components.fit(values).of(values), codes[rows])
    dropped = set(numbers) - {numbers[at] for at in found}
    return tuple(name for name in frame.columns if name not in dropped)


def _usual_embedding(names: Sequence[str]) -> list[str]:
    return [n for known in _EMBEDDINGS for n in names if re.fullmatch(f"(?i)(x_)?{known}", n)]


def _components(matrix: Matrix, columns: Ints, codes: Ints, order: Ints) -> Floats:
    """As (rows, components). Those of cells are of their most variable genes."""
    if matrix.obs is not None and matrix.units is not Units.SIGNED:
        some = matrix.take(_sample(codes, order, _ROWS_FOR_MARKERS), columns)
        variable = variable_genes(some, _VARIABLE_GENES)
        columns = columns[variable] if len(variable) else columns
    rows = _sample(codes, order, rows_to_fit(len(columns)))
    model = Components.fit(matrix.take(rows, columns))
    return np.vstack([model.of(block).astype(np.float32) for block in matrix.batches(columns)])


def _markers(values: Any, points: Floats, codes: Ints) -> Ints:
    codes = renumbered(codes)
    count = int(np.clip(_MARKERS_A_LABEL * (codes.max() + 1), *_MARKERS))
    return marker_columns(values, points, codes, count)


def _codes(labels: pl.Series | None, rows: int) -> Ints:
    return np.zeros(rows, int) if labels is None else label_codes(as_labels(labels))[1]


def _sample(codes: Ints, order: Ints, count: int) -> Ints:
    """The first rows of `order`, and enough of each rare label; ascending."""
    most = min(_ROWS_A_LABEL, 1 + count // (int(codes.max()) + 1))
    return np.union1d(order[:count], order[first_of_each(codes[order], most)])
