"""Read a table from a file."""

from os import PathLike

import polars as pl


def read_table(path: str | PathLike[str]) -> pl.DataFrame:
    """Read a CSV or Parquet file."""
    if str(path).endswith(".parquet"):
        return pl.read_parquet(str(path))
    return pl.read_csv(str(path), infer_schema_length=None, try_parse_dates=True)
