"""Take the columns from JSON Lines, or from an array of records."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import polars as pl

from lumpsplit.data.io.blocks import Text
from lumpsplit.data.io.paths import parsing
from lumpsplit.data.parsing.mixed import MIXED, as_mixed, mixed_json
from lumpsplit.data.partitions.chunked import ChunkedColumn, columns_of
from lumpsplit.data.partitions.spill import KeptRows, SpillStore, frame_of
from lumpsplit.errors import LumpsplitError

# Python writes NaN and Infinity, which JSON lacks.
_TEXT_OR_NAN = re.compile(rb'("(?:[^"\\]|\\.)*+")|NaN|-?Infinity')
_START_OF_LIST = r'\[ *(?:(?:"(?:[^"\\]|\\.)*"|[-+.0-9a-zE]+) *, *)*'
_LARGEST_EXACT_FLOAT, _LARGEST_INTEGER = 2**53, 2**126


def read_json(text: Text, store: SpillStore) -> list[ChunkedColumn]:
    """A key that only some records have is missing in the others."""
    with parsing("JSON Lines"):
        kept: list[KeptRows] = []
        blanks, kinds = [], dict[str, set[str]]()
        for frame in _frames(text):
            kept.append(store.keep_rows(frame))
            blanks.append(frame.clear())
            for column in frame:
                kinds.setdefault(column.name, set()).update(_kinds_in(column))

        def retyped(frame: pl.DataFrame) -> pl.DataFrame:
            columns = (as_mixed(each) if _clash(kinds[each.name]) else each for each in frame)
            return frame_of(columns, frame.height)

        blank = pl.concat(map(retyped, blanks), how="diagonal_relaxed")
        alike = (pl.concat([blank, retyped(rows.read())], how="diagonal_relaxed") for rows in kept)
        return columns_of(alike, store)


def _frames(text: Text) -> Iterator[pl.DataFrame]:
    blocks = (_without_nan(block) for block in text if not block.isspace())
    for block in blocks:
        if block[:100].lstrip().startswith(b"["):
            yield _frame(b"".join(chain([block], blocks)), is_array=True)
        else:
            yield _frame(block, is_array=False)


def _without_nan(block: bytes) -> bytes:
    if b"NaN" in block or b"Infinity" in block:
        return _TEXT_OR_NAN.sub(lambda found: found[1] or b"null", block)
    return block


def _frame(block: bytes, is_array: bool) -> pl.DataFrame:
    """Polars is quick, but it refuses a column of several types, or forces them into one."""
    with suppress(pl.exceptions.PolarsError):
        frame = (pl.read_json if is_array else pl.read_ndjson)(block, infer_schema_length=None)
        if not _may_be_forced(frame.schema, block):
            return frame
    records = _records(block, is_array)
    names = dict.fromkeys(chain.from_iterable(records))
    return frame_of((_column(name, records) for name in names), len(records))


def _may_be_forced(schema: pl.Schema, block: bytes) -> bool:
    """Whether a key is followed by a value that its column's type would change."""
    patterns = "|".join(chain.from_iterable(map(_misfits, schema, schema.values())))
    return bool(patterns) and pl.Series([block]).cast(pl.String).str.contains(patterns).item()


def _misfits(name: str, dtype: Any) -> Iterator[str]:
    before = ""
    if isinstance(dtype, pl.List):
        before, dtype = _START_OF_LIST, dtype.inner
    if isinstance(dtype, pl.Struct):
        for field in dtype.fields:
            yield from _misfits(field.name, field.dtype)
    elif dtype == pl.String or dtype.is_numeric():
        misfit = r"[-0-9tf\[{]" if dtype == pl.String else "[tf]"
        misfit += r"|-?[0-9]{16,} *[,}\]]" * dtype.is_float()
        for key in {json.dumps(name, ensure_ascii=escapes) for escapes in (True, False)}:
            yield f"{pl.escape_regex(key)} *: *{before}(?:{misfit})"


def _records(block: bytes, is_array: bool) -> list[dict[str, Any]]:
    try:
        lines = filter(bytes.strip, block.split(b"\n"))
        records = json.loads(block) if is_array else [*map(json.loads, lines)]
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise LumpsplitError(f"It is not valid JSON Lines ({cause}). Export it again.") from error
    if not all(isinstance(record, dict) for record in records):
        raise LumpsplitError("It is not valid JSON Lines: each record must be an object in { }.")
    return records


def _column(name: str, records: Sequence[dict[str, Any]]) -> pl.Series:
    cells = [record.get(name) for record in records]
    if not _clash({_kind(cell) for cell in cells if cell is not None}):
        with suppress(pl.exceptions.PolarsError):
            content = json.dumps([{"": cell} for cell in cells]).encode()
            column = pl.read_json(content, infer_schema_length=None).to_series().alias(name)
            if not column.dtype.is_nested() or column.to_list() == cells:
                return column
    return mixed_json(name, cells)


def _kind(cell: Any) -> str:
    if type(cell) is int and abs(cell) > _LARGEST_EXACT_FLOAT:
        return "long" if abs(cell) < _LARGEST_INTEGER else "mixed"
    return type(cell).__name__


def _kinds_in(column: pl.Series) -> set[str]:
    if column.dtype == MIXED:
        return {"mixed"}
    if column.dtype.is_integer():
        return {_kind(column.min()), _kind(column.max())}
    return set(map(_kind, column.drop_nulls().head(1).to_list()))


def _clash(kinds: set[str]) -> bool:
    """Whether no one type holds values of all these kinds."""
    are_numbers = kinds <= {"int", "float"} or kinds <= {"int", "long"}
    return "mixed" in kinds or (len(kinds) > 1 and not are_numbers)
