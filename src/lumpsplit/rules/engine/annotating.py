"""Write a rulebook's labels to the `obs` of an AnnData, or of a copy of its file."""

from os import PathLike
from typing import Any

import polars as pl

from lumpsplit.data.io.h5ad import add_to_obs, copy_with_obs, is_h5ad
from lumpsplit.data.io.writing import replacing
from lumpsplit.data.matrices import is_anndata
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.engine import streaming
from lumpsplit.rules.engine.output import kept_names
from lumpsplit.rules.parsed import ParsedRules


def annotate(book: ParsedRules, cells: Any) -> None:
    if not is_anndata(cells):
        raise LumpsplitError("Only an AnnData is labelled in place. For a table, use `apply`.")
    labels = _targets(book, cells)[1]
    renamed = kept_names([*map(str, cells.obs.columns)], labels.columns)
    add_to_obs(cells, renamed, labels.get_columns())


def write_h5ad(book: ParsedRules, cells: Any, path: str | PathLike[str]) -> streaming.Written:
    if not (is_anndata(cells) or is_h5ad(cells)):
        raise LumpsplitError(f"{path} can only be written from cells. Name a .csv file.")
    names, labels = _targets(book, cells)
    with replacing(path) as temporary:
        copy_with_obs(cells, temporary, kept_names(names, labels.columns), labels.get_columns())
    return streaming.Written(labels.height, labels[book.target].null_count())


def _targets(book: ParsedRules, cells: Any) -> tuple[list[str], pl.DataFrame]:
    """The columns that were read, `obs` among them, and each target's labels."""
    table = streaming.table_for([book], cells)
    return table.schema.names(), pl.concat(streaming.results(book, table, streaming.targets))
