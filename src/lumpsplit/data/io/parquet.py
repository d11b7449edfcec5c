"""Read Parquet files as one table, any range of rows at a time."""

from __future__ import annotations

import glob
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import polars as pl

from lumpsplit.data.io import arrow
from lumpsplit.data.io.joining import NO_ROWS, common_schema
from lumpsplit.data.io.paths import FILE, naming, parsing, short_names
from lumpsplit.data.names import match_column
from lumpsplit.data.parsing.numbers import plain_numbers
from lumpsplit.data.partitions.chunked import ChunkedColumn
from lumpsplit.data.partitions.spill import SpillStore, frame_of
from lumpsplit.errors import LumpsplitError

CSV_CELLS = "lumpsplit.csv_cells"  # a key of the metadata

_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class ParquetRows:
    """Some rows of one file. It is small, so that it can be sent to whoever is to read them."""

    file: Path
    size: int  # of the file, in bytes
    start: int
    rows: int
    keys: pl.DataFrame  # one row: the values that the names of the file's folders give
    schema: pl.Schema  # of all the files together
    own: pl.Schema  # of this file
    needs_arrow: bool = False

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        names = self.schema.names() if columns is None else columns
        with naming(self.file), parsing("Parquet"):
            if not self.file.exists():
                raise LumpsplitError("It is gone, or a worker of the cluster has no such path.")
            if self.file.stat().st_size != self.size:
                raise LumpsplitError("It changed while it was read, or differs between machines.")
            stored = self._stored([name for name in names if name in self.own])
            found = (
                stored[name] if name in self.own else self.keys[name].new_from_index(0, self.rows)
                for name in names
            )
            typed = [column.cast(self.schema[column.name]) for column in found]
            return frame_of(typed, self.rows)

    def _stored(self, names: list[str]) -> pl.DataFrame:
        if self.needs_arrow:
            return arrow.read_rows(self.file, names, self.start, self.rows)
        indices = {name: at for at, name in enumerate(self.own)}
        chosen = pl.nth([indices[name] for name in names])
        return _scan(self.file, self.own).select(chosen).slice(self.start, self.rows).collect()

    def split(self, most: int) -> Iterator[ParquetRows]:
        for start in range(0, self.rows, most):
            yield replace(self, start=self.start + start, rows=min(most, self.rows - start))


def open_parquet(path: Path, files: Sequence[Path], names_files: bool = False) -> list[ParquetRows]:
    """All the rows of each of the `files` that the file, folder or glob `path` stands for."""
    keys = _hive_keys(path, files)
    stored = []
    for file in files:
        with naming(file), parsing("Parquet"):
            stored.append(_describe(file.absolute()))
    with naming(path):
        if not any(rows for _, rows, _ in stored):
            raise LumpsplitError(NO_ROWS)
        if names_files and not match_column(FILE, [*stored[0][0], *keys.columns]):
            keys = keys.with_columns(pl.Series(FILE, short_names(files)))
        blanks = (pl.DataFrame(schema=own) for own, _, _ in stored)
        keyed = [
            blank.hstack([key.clear() for key in keys if key.name not in blank]) for blank in blanks
        ]
        schema = common_schema(keyed, files)
    return [
        ParquetRows(
            file.absolute(), file.stat().st_size, 0, rows, keys.slice(at, 1), schema, own, odd
        )
        for at, (file, (own, rows, odd)) in enumerate(zip(files, stored, strict=True))
    ]


def read_parquet(content: IO[bytes]) -> pl.DataFrame:
    own, _, needs_arrow = _describe(content)
    return arrow.read_rows(content, None, 0, None) if needs_arrow else _scan(content, own).collect()


def _describe(source: arrow.Source) -> tuple[pl.Schema, int, bool]:
    """A file's schema and rows, and whether it has a type that Polars can't read."""
    if arrow.has_odd_zone(source) or any(map(arrow.is_wide_decimal, _types(source).values())):
        return arrow.read_rows(source, None, 0, 0).schema, arrow.count_rows(source), True
    schema = _types(source)
    for at, name in enumerate(schema):
        if schema[name] == pl.Datetime("ns") and _overflows(source, at):
            schema[name] = pl.Datetime("us")
    return schema, _scan(source).select(pl.len()).collect().item(), False


def _overflows(source: arrow.Source, column_index: int) -> bool:
    """Spark's INT96 times are read as nanoseconds, which end in 2262, unless Arrow wrote them."""
    if "ARROW:schema" in pl.read_parquet_metadata(source):
        return False
    ticks = pl.nth(column_index).to_physical()
    is_capped = (ticks == pl.Int64.max()) | (ticks == pl.Int64.min())
    return _scan(source).select(is_capped.any()).collect(engine="streaming").item()


def _types(source: arrow.Source) -> pl.Schema:
    return _scan(source).collect_schema()


def _scan(source: arrow.Source, schema: pl.Schema | None = None) -> pl.LazyFrame:
    return pl.scan_parquet(source, schema=schema, glob=False, hive_partitioning=False)


def _hive_keys(path: Path, files: Sequence[Path]) -> pl.DataFrame:
    """A row for each file, from the folders like `year=2024` that lie under what was named."""
    wild = (at for at, part in enumerate(path.parts) if glob.has_magic(part))
    named = len(path.parts) if path.exists() else next(wild)
    records = [
        {
            unquote(key): None if value == _NO_KEY else unquote(value)
            for key, sign, value in (part.partition("=") for part in file.parts[named:-1])
            if key and sign
        }
        for file in files
    ]
    names = dict.fromkeys(name for record in records for name in record)
    texts = (pl.Series(name, [each.get(name) for each in records], pl.String) for name in names)
    return frame_of(map(_typed, texts), len(files))


def _typed(text: pl.Series) -> pl.Series:
    """Unlike Polars, this keeps a machine `007` apart from a machine `7`."""
    if text.str.contains(r"^-?[\d.]+$").all():
        numbers = plain_numbers(ChunkedColumn(SpillStore(), [text]))
        return text if numbers is None else numbers.whole()
    if text.str.contains("(?i)^(true|false)$").all():
        return text.str.to_lowercase() == "true"
    for times in (
        text.str.to_date("%Y-%m-%d", strict=False),
        text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False),
    ):
        if times.count() == text.count():
            return times
    return text
