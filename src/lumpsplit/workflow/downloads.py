"""A review's results as files to hand over: a name and the bytes."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl

from lumpsplit.data.writing import write_table
from lumpsplit.progress import stage
from lumpsplit.views.report import report_html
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
    return table(review.rulebook.apply(review.data), f"{folder.name}-labelled.{suffix}")


def table(frame: pl.DataFrame, name: str) -> Download:
    stage("Writing the table")
    with TemporaryDirectory(prefix="lumpsplit-") as scratch:
        write_table(frame, file := Path(scratch, name))
        return Download(name, file.read_bytes())


def report(review: Review, folder: Path) -> Download:
    """Its commands name the folder without its path, since reports are passed on."""
    stage("Writing the report")
    return Download(f"{folder.name}.html", report_html(review.overview(), folder.name).encode())
