"""Keep timers, windows and last states in a file, so that the next day's labels go on from them.

It is a Parquet file of one row. Each table of the memory is a cell, and the rest is metadata.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from os import PathLike

import polars as pl

from lumpsplit.data.io.outputs import refuse_to_replace
from lumpsplit.data.io.paths import expanded
from lumpsplit.data.io.writing import replacing
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.parsed import ParsedRules
from lumpsplit.rules.printing import show
from lumpsplit.rules.temporal.past import BackInTime, Memory

StrPath = str | PathLike[str]

_FORMAT = "lumpsplit.carry.1"
_MACHINES = "machines"


@contextmanager
def carrying(book: ParsedRules, path: StrPath | None, *others: object) -> Iterator[Memory | None]:
    """The memory in the file, or a new one, which replaces the file if the block succeeds.

    `others` are the files that it must not replace.
    """
    if path is None:
        yield None
        return
    refuse_to_replace(path, book.file, *others)
    memory = _read(book, path) if expanded(path).exists() else Memory()
    try:
        yield memory
    except BackInTime:
        raise LumpsplitError(
            f"These rows begin before the last one that {path} has seen. Label each file once, "
            f"in order of time, or delete {path} to start afresh."
        ) from None
    _write(book, path, memory)


def _fingerprint(book: ParsedRules) -> str:
    """Comments and layout may change from day to day."""
    lines = [show(line.statement) for table in book.tables for line in table.lines]
    return sha256(repr((lines, book.ordering, book.fills)).encode()).hexdigest()


def _write(book: ParsedRules, path: StrPath, memory: Memory) -> None:
    tables = {json.dumps(key): table for key, table in memory.tails.items()}
    if memory.machines is not None:
        tables[_MACHINES] = memory.machines
    cells = {name: table.to_struct().implode() for name, table in tables.items()}
    record = {
        "rules": _fingerprint(book),
        "rows_seen": memory.rows_seen,
        "series_seen": memory.series_seen,
        "labels": memory.labels,
    }
    with replacing(path) as temporary:
        pl.DataFrame(cells).write_parquet(temporary, metadata={_FORMAT: json.dumps(record)})


def _read(book: ParsedRules, path: StrPath) -> Memory:
    try:
        content = expanded(path).read_bytes()
        record = json.loads(pl.read_parquet_metadata(content)[_FORMAT])
        tables = {cell.name: cell[0].struct.unnest() for cell in pl.read_parquet(content)}
        rules, machines = record.pop("rules"), tables.pop(_MACHINES, None)
        tails: dict[object, pl.DataFrame] = {tuple(json.loads(k)): t for k, t in tables.items()}
        memory = Memory(machines=machines, tails=tails, **record)
    except (OSError, KeyError, ValueError, TypeError, pl.exceptions.PolarsError):
        raise LumpsplitError(
            f"{path} is not a file that `carry` (--carry) wrote, or can't be read. Name another."
        ) from None
    if rules != _fingerprint(book):
        raise LumpsplitError(
            f"{path} was written under other rules. Delete it, and label the earlier files again "
            "or start afresh."
        )
    return memory
