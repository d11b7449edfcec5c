"""Count rows by kind, a partition at a time, and keep the first few of each kind."""

from typing import Any

import numpy as np
import polars as pl

EXAMPLES = 3

_LOOSE_FRAMES = 64


class ExampleCounter:
    """The kinds are the values of named keys."""

    def __init__(self, **keys: type[pl.DataType]) -> None:
        self._keys = keys
        schema: dict[str, Any] = {**keys, "rows": pl.Int64, "examples": pl.List(pl.Int64)}
        self._frames = [pl.DataFrame(schema=schema)]

    def add(self, rows: np.ndarray | pl.Series, **keys: Any) -> None:
        """Rows by number. Each key has one value for them all, or one for each."""
        if not len(rows):
            return
        varied = {name: key for name, key in keys.items() if np.ndim(key)}
        seen = pl.DataFrame({"row": rows, **varied}, schema_overrides={"row": pl.Int64})
        seen = seen if seen["row"].is_sorted() else seen.sort("row")
        totals = {
            "rows": pl.len().cast(pl.Int64),
            "examples": pl.col("row").head(EXAMPLES).implode(),
        }
        counted = seen.group_by(list(varied)).agg(**totals) if varied else seen.select(**totals)
        columns = (
            (pl.col(name) if name in varied else pl.lit(keys[name])).cast(dtype).alias(name)
            for name, dtype in self._keys.items()
        )
        self._keep(counted.select(*columns, "rows", "examples"))

    def absorb(self, other: "ExampleCounter") -> None:
        self._keep(other.by(*self._keys))

    def by(self, *keys: str) -> pl.DataFrame:
        """The keys, `rows` and `examples` of each kind, the most frequent first."""
        firsts = pl.col("examples").explode().sort().head(EXAMPLES)
        kinds = pl.concat(self._frames).group_by(keys).agg(pl.sum("rows"), firsts)
        return kinds.sort(-pl.col("rows"), *keys, nulls_last=True)

    def _keep(self, frame: pl.DataFrame) -> None:
        self._frames.append(frame)
        if len(self._frames) > _LOOSE_FRAMES:
            self._frames = [self.by(*self._keys)]
