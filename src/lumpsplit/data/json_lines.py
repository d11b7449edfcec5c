"""Take the columns from JSON Lines, or from an array of records."""

import re
from collections.abc import Iterator
from itertools import chain

import polars as pl

from lumpsplit.data.blocks import Text
from lumpsplit.data.paths import parsing
from lumpsplit.data.pieces import Pieces, columns_of
from lumpsplit.data.shelf import Shelf

# Python writes NaN and Infinity, which JSON lacks.
_TEXT_OR_NAN = re.compile(rb'("(?:[^"\\]|\\.)*+")|NaN|-?Infinity')


def read_json(text: Text, shelf: Shelf) -> list[Pieces]:
    """A key that only some records have is missing in the others."""
    with parsing("JSON Lines"):
        kept, blank = [], pl.DataFrame()
        for frame in _frames(text):
            kept.append(shelf.keep_rows(frame))
            blank = pl.concat([blank, frame.clear()], how="diagonal_relaxed")
        alike = (pl.concat([blank, rows.read()], how="diagonal_relaxed") for rows in kept)
        return columns_of(alike, shelf)


def _frames(text: Text) -> Iterator[pl.DataFrame]:
    blocks = (_without_nan(block) for block in text if not block.isspace())
    for block in blocks:
        if block[:100].lstrip().startswith(b"["):
            yield pl.read_json(b"".join(chain([block], blocks)), infer_schema_length=None)
        else:
            yield pl.read_ndjson(block, infer_schema_length=None)


def _without_nan(block: bytes) -> bytes:
    if b"NaN" in block or b"Infinity" in block:
        return _TEXT_OR_NAN.sub(lambda found: found[1] or b"null", block)
    return block
