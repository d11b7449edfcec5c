"""A review's results as files to hand over: a name and the bytes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl

from lumpsplit.app.session.totals import Totals
from lumpsplit.data.io.h5ad import is_h5ad
from lumpsplit.data.io.writing import write_batches, write_table
from lumpsplit.errors import LumpsplitError
from lumpsplit.progress import stage
from lumpsplit.rules.engine.output import with_targets, write_rows
from lumpsplit.views.report.html import report_html
from lumpsplit.views.rows import RowList
from lumpsplit.workflow.review import Review

TABLE_FORMATS = {"CSV": "csv", "Excel": "xlsx", "Parquet": "parquet"}


class Download(NamedTuple):
    name: str
    content: bytes


def rules(review: Review, folder: Path) -> Download:
    return Download(f"{folder.name}.rules", str(review.rulebook).encode())


def sql(review: Review, folder: Path, name: str | Sequence[str], dialect: str) -> Download:
    query = review.rulebook.to_sql(name, dialect, like=review.data)
    return Download(f"{folder.name}.sql", query.encode())


def hmr(review: Review, folder: Path) -> Download:
    return Download(f"{folder.name}.hmr", review.rulebook.to_hmr(like=review.data).encode())


def labelled(review: Review, folder: Path, suffix: str) -> Download:
    write = partial(review.rulebook.write, review.table)
    return _written(write, f"{folder.name}-labelled.{suffix}")


def labelled_cells(review: Review, file: Path) -> Download:
    if not is_h5ad(file):
        raise LumpsplitError(f"{file.name} holds no cells. Choose a file that ends in .h5ad.")
    return _written(partial(review.rulebook.write, file), f"{file.stem}-labelled.h5ad")


def listed_rows(review: Review, folder: Path, rows: RowList | Totals) -> Download:
    if isinstance(rows, Totals):
        write = partial(write_table, rows.as_written(rows.frame))
        return _written(write, f"{folder.name}-{rows.name}.csv")
    name = f"{folder.name}-rows.csv"
    cells = pl.concat(review.table.as_it_came(name))
    return _written(partial(write_table, replace(rows, frame=cells).table()), name)


def _written(write: Callable[[Path], object], name: str) -> Download:
    stage("Writing the table")
    with TemporaryDirectory(prefix="lumpsplit-") as scratch:
        write(file := Path(scratch, name))
        return Download(name, file.read_bytes())


def report(review: Review, folder: Path) -> Download:
    """Its commands name the folder without its path, since reports are passed on."""
    stage("Writing the report")
    return Download(f"{folder.name}.html", report_html(review.overview(), folder.name).encode())


def write_parts(review: Review, id: str, path: str | Path) -> int:
    """Write the rows behind a recommendation, each with its `row` and `part`; how many."""
    table = review.table
    parts = pl.concat(batch["row", "part"] for batch in review.recommendation(id).stream())
    ends = parts["row"].search_sorted(pl.Series([*table.starts, table.rows]))
    return write_rows(table, (parts[first:last] for first, last in pairwise(ends)), path)


def write_suspects(review: Review, path: str | Path) -> int:
    """Write the cells of the suspect rows, most doubtful first, and then why; how many."""
    table, suspects = review.table, review.suspects
    cells = [
        batch[suspects["row"].filter(suspects["row"].is_between(start, end, "left")).sort() - start]
        for batch, (start, end) in zip(
            table.as_it_came(path), pairwise([*table.starts, table.rows]), strict=True
        )
    ]
    ranked = pl.concat(cells)[suspects["row"].arg_sort().arg_sort()]
    write_batches(
        [with_targets(ranked, suspects.get_columns())], path, csv_cells=table.has_csv_cells
    )
    return suspects.height
