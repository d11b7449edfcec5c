"""Prepare cells, a sparse array or a wide table: an embedding decides, markers explain."""

import logging
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from lumpsplit.data.kinds import check_width
from lumpsplit.data.matrices import Matrix
from lumpsplit.data.names import find_columns
from lumpsplit.data.vectors import summary_name
from lumpsplit.features.components import WIDEST
from lumpsplit.features.narrowing import FEWEST_MARKERS, LabelledRows, Projection
from lumpsplit.progress import stage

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
    rows = LabelledRows(labels, matrix.rows, seed)

    given = [name for name in judge_by if name in matrix.embeddings]
    if not judge_by:
        given = _usual_embedding([name for name in matrix.embeddings if name not in ignored])[:1]
    summaries = [matrix.embedding(name).alias(summary_name(name)) for name in given]
    if not summaries and len(usable):
        stage("Finding the principal components")
        summaries = Projection.fit(matrix, usable, rows)(matrix).get_columns()
    if matrix.obs is not None:
        deciding = ", ".join(judge_by or given or ["their principal components"])
        logging.getLogger("lumpsplit").info(
            f"{matrix.slot} holds {matrix.units.value}. Cells are compared by {deciding}."
        )
    if not explain_by and len(usable):
        stage("Looking for markers")
        points = np.nan_to_num(summaries[0].gather(rows.to_screen).to_numpy())
        found = rows.markers(matrix.take(rows.to_screen, usable), points)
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
    if len(numbers) <= FEWEST_MARKERS:
        return ()
    stage("Looking for markers")
    rows = LabelledRows(labels, frame.height, seed)
    values = frame[numbers][rows.to_screen].to_numpy().astype(float, copy=False)
    found = rows.markers(np.where(np.isfinite(values), values, np.nan))
    dropped = set(numbers) - {numbers[at] for at in found}
    return tuple(name for name in frame.columns if name not in dropped)


def _usual_embedding(names: Sequence[str]) -> list[str]:
    return [n for known in _EMBEDDINGS for n in names if re.fullmatch(f"(?i)(x_)?{known}", n)]
