"""Give a column of text a type, but only one from which every cell can be written again."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from lumpsplit.data.partitions.chunked import ChunkedColumn

Change = Callable[[pl.Series], pl.Series]

_ROWS_TRIED = 100
_MOST_DECIMALS = 18
_MOMENTS = [f"%Y-%m-%d{at}%H:%M{end}" for at in " T" for end in (":%S", ":%S%.3f", ":%S%.6f", "")]
_TRUTHS = [("true", "false"), ("True", "False"), ("TRUE", "FALSE")]


def typed_without_loss(
    text: ChunkedColumn, *, decimals: bool = False, times: bool = True
) -> ChunkedColumn:
    """`1.10`, `007` and `+49` stay text. With `decimals`, a column like `1.10`, `2.25` is Decimal.

    All the cells must be written in one way, so no two that differ can become equal.
    """
    if text.dtype != pl.String or not text.count:
        return text
    first = text.head(_ROWS_TRIED)
    for read, write in _codings(first[0], decimals, times):
        fits = partial(_are_written_alike, write)
        if fits(first, read(first)) and (values := text.converted(read, fits)) is not None:
            return values
    return text


def _are_written_alike(write: Change, cells: pl.Series, values: pl.Series) -> bool:
    return write(values).eq_missing(cells).all()


def _codings(cell: str, decimals: bool, times: bool) -> Iterator[tuple[Change, Change]]:
    """Ways to read text as values, each with the way to write them back."""
    as_text = _cast(pl.String())
    yield _cast(pl.Int64()), as_text
    yield _finite, as_text
    yield _finite, lambda numbers: as_text(numbers).str.strip_suffix(".0")
    if decimals and 0 < (decimals_kept := len(cell.partition(".")[2])) <= _MOST_DECIMALS:
        yield _cast(pl.Decimal(38, decimals_kept)), as_text
    for words in _TRUTHS:
        if cell in words:
            truths = dict(zip(words, (True, False), strict=True))
            yield _looked_up(truths), _looked_up({truth: word for word, truth in truths.items()})
    if times and cell[4:5] == "-":
        yield lambda text: text.str.to_date("%Y-%m-%d", strict=False), as_text
        yield from map(_moments, _MOMENTS)


def _cast(dtype: pl.DataType) -> Change:
    return lambda values: values.cast(dtype, strict=False)


def _finite(text: pl.Series) -> pl.Series:
    """Without infinity and NaN, which JSON and workbooks can't hold."""
    numbers = text.cast(pl.Float64, strict=False)
    is_endless = ~numbers.is_finite().fill_null(True)
    return numbers.set(is_endless, None) if is_endless.any() else numbers


def _looked_up(table: dict) -> Change:
    return lambda values: values.replace_strict(table, default=None)


def _moments(pattern: str) -> tuple[Change, Change]:
    return (
        lambda text: text.str.to_datetime(pattern, time_unit="us", strict=False),
        lambda moments: moments.dt.to_string(pattern),
    )
