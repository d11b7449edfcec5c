"""A review folder's tables, which are written once and known by their digests."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.workflow.source import Source
from lumpsplit.workflow.storage.atomic_write import CLUSTERS, DATA, ROWS, RULEBOOK, open_table
from lumpsplit.workflow.storage.cells import with_cells
from lumpsplit.workflow.storage.schema import ReviewRecord
from lumpsplit.workflow.storage.table_reference import find_origin, rows_table, whole_of


def encode_tables(source: Source) -> dict[str, bytes]:
    tables = {DATA: source.frame}
    if source.clusters is not None:
        tables[CLUSTERS] = source.clusters.to_frame()
    if source.whole is not None:
        tables[ROWS] = rows_table(source.whole)
    return {name: _encode(table) for name, table in tables.items()}


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_source(folder: Path, record: ReviewRecord) -> Source:
    """What the review started from, unless a table has changed."""
    tables = {}
    for name, expected in record.tables.items():
        with _unchanged(folder / name, expected, record.table(folder)) as opened:
            try:
                tables[name] = pl.read_parquet(opened)
            except pl.exceptions.PolarsError as error:
                raise LumpsplitError(f"{folder / name} is damaged: {error}") from error
    clusters = tables[CLUSTERS].to_series() if record.has_clusters else None
    source = Source(tables[DATA], Rulebook.parse(record.rulebook), record.options, clusters)
    if record.large is not None:
        origin = find_origin(record.large, folder)
        whole = whole_of(record.large, tables[ROWS], origin.open())
        source = replace(source, whole=whole, origin=origin)
    return source if record.cells is None else with_cells(source, record.cells, folder)


@contextmanager
def _unchanged(file: Path, expected: str | None, table: str) -> Iterator[io.BufferedReader]:
    with open_table(file) as opened:
        found = hashlib.file_digest(opened, "sha256").hexdigest()
        if expected not in (None, found):
            raise LumpsplitError(
                f"{file} has changed since the review was saved. Restore it, or start a new "
                f"review of {table} with the rules in {file.with_name(RULEBOOK)}."
            )
        opened.seek(0)
        yield opened


def _encode(table: pl.DataFrame) -> bytes:
    content = io.BytesIO()
    try:
        table.write_parquet(content)
    except pl.exceptions.PolarsError as error:
        raise LumpsplitError(f"Can't save the table: {error}") from error
    return content.getvalue()
