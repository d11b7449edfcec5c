"""Read through PyArrow the Parquet types that Polars lacks: wide decimals and zones like +05:30."""

import base64
import re
from itertools import accumulate
from pathlib import Path
from typing import IO, Any

import polars as pl

from lumpsplit.data.parsing.zones import offset_of, zone_of_offset
from lumpsplit.data.partitions.spill import frame_of
from lumpsplit.data.stored_types import WIDE_DECIMAL

Source = Path | IO[bytes]

MOST_DIGITS = 38
_ODD_ZONE = r"[-+]\d\d:(?!00)\d\d"


def has_odd_zone(source: Source) -> bool:
    """Told from the stored schema's bytes, because Polars panics on decoding it."""
    stored = base64.b64decode(pl.read_parquet_metadata(source).get("ARROW:schema", ""))
    return bool(re.search(rb"\x06\0\0\0" + _ODD_ZONE.encode(), stored))


def is_wide_decimal(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.Decimal) and (dtype.precision or 0) > MOST_DIGITS


def read_rows(
    source: Source, names: list[str] | None, start: int, rows: int | None
) -> pl.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(source)
        sizes = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
        end = sum(sizes) if rows is None else start + rows
        edges = [0, *accumulate(sizes)]
        groups = [at for at in range(len(sizes)) if edges[at] < end and edges[at + 1] > start]
        first = start - edges[groups[0]] if groups else 0
        table = file.read_row_groups(groups, columns=names).slice(first, end - start)
    except pa.ArrowException as error:
        raise pl.exceptions.ComputeError(str(error)) from error
    return from_arrow(table)


def from_arrow(table: Any) -> pl.DataFrame:
    """Wide decimals come as `WIDE_DECIMAL`, and a zone gets the name of one with its offset."""
    return frame_of(map(_series, table.column_names, table.columns), table.num_rows)


def count_rows(source: Source) -> int:
    import pyarrow.parquet as pq

    return int(pq.read_metadata(source).num_rows)


def _series(name: str, column: Any) -> pl.Series:
    import pyarrow as pa

    kind = column.type
    if pa.types.is_decimal(kind) and kind.precision > MOST_DIGITS:
        digits = [None if value is None else f"{value:f}" for value in column.to_pylist()]
        return pl.Series(name, digits, pl.String).ext.to(WIDE_DECIMAL)
    if pa.types.is_timestamp(kind) and re.fullmatch(_ODD_ZONE, kind.tz or ""):
        column = column.cast(pa.timestamp(kind.unit, zone_of_offset(offset_of(kind.tz))))
    return pl.Series(column).alias(name)
