"""A column in pieces, so that its type is decided on all its values without holding them all."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import polars as pl

from lumpsplit.data.partitions.spill import Kept, KeptRows, SpillStore

OfPieces = Callable[..., pl.Series]

_ROWS_TRIED = 100


class ChunkedColumn:
    """One or more series of one type. Functions get a piece of this column and of each other."""

    def __init__(self, store: SpillStore, pieces: Iterable[pl.Series] = ()) -> None:
        self.store = store
        self.kept: list[Kept] = []
        self.sizes: list[int] = []
        self.count = 0  # of the values that are not missing
        for piece in pieces:
            self.append(piece)

    def append(self, piece: pl.Series, kept: Kept | None = None) -> None:
        self.name, self.dtype = piece.name, piece.dtype
        self.kept.append(kept or self.store.keep(piece))
        self.sizes.append(piece.len())
        self.count += piece.count()

    def __iter__(self) -> Iterator[pl.Series]:
        return (kept().alias(self.name) for kept in self.kept)

    def __len__(self) -> int:
        return sum(self.sizes)

    def named(self, name: str) -> ChunkedColumn:
        return ChunkedColumn.joined([self], name)

    @staticmethod
    def joined(columns: Sequence[ChunkedColumn], name: str) -> ChunkedColumn:
        """Columns of one type, one after another."""
        whole = ChunkedColumn(columns[0].store)
        whole.name, whole.dtype = name, columns[0].dtype
        for column in columns:
            whole.kept += column.kept
            whole.sizes += column.sizes
            whole.count += column.count
        return whole

    def map(self, change: OfPieces, *others: ChunkedColumn) -> ChunkedColumn:
        changed = ChunkedColumn(self.store)
        for kept, piece, *beside in zip(self.kept, self, *others, strict=True):
            new = change(piece, *beside)
            changed.append(new.alias(self.name), kept if new is piece else None)
        return changed

    def converted(self, change: OfPieces, fits: Callable[..., bool]) -> ChunkedColumn | None:
        """Like `map`, but None as soon as a piece and its change are not what `fits`."""
        changed = ChunkedColumn(self.store)
        for piece in self:
            # The first rows turn most columns down at no cost.
            first = piece.head(_ROWS_TRIED)
            if not fits(first, change(first)) or not fits(piece, new := change(piece)):
                return None
            changed.append(new.alias(self.name))
        return changed

    def first(self, test: OfPieces, *others: ChunkedColumn) -> tuple[Any, ...] | None:
        """The values in the first row that passes the test."""
        for pieces in zip(self, *others, strict=True):
            if (passed := test(*pieces)).any():
                at = passed.arg_true()[0]
                return tuple(piece[at] for piece in pieces)
        return None

    def any(self, test: OfPieces) -> bool:
        return any(test(piece).any() for piece in self)

    def all(self, test: OfPieces) -> bool:
        return all(test(piece).all() for piece in self)

    def contains(self, pattern: str, *, literal: bool = False) -> bool:
        return self.any(lambda piece: piece.str.contains(pattern, literal=literal))

    def head(self, most: int) -> pl.Series:
        """The first values that are not missing."""
        found = pl.Series(self.name, dtype=self.dtype)
        for piece in self:
            found.append(piece.drop_nulls().head(most - found.len()))
            if found.len() == most:
                break
        return found

    def evenly(self, about: int) -> pl.Series:
        """Values that are not missing, at even steps from the first to the last."""
        step, passed, found = 1 + self.count // about, 0, []
        for piece in self:
            found += piece.drop_nulls().gather_every(step, -passed % step).to_list()
            passed += piece.count()
        return pl.Series(self.name, found, self.dtype)

    def counts(self, most: int) -> dict[Any, int] | None:
        """How often each value occurs, in order of appearance; None if there are too many."""
        found: dict[Any, int] = {}
        for piece in self:
            values = piece.drop_nulls().to_frame("value")
            counted = values.group_by("value", maintain_order=True).len().head(most + 1)
            for value, count in counted.iter_rows():
                found[value] = found.get(value, 0) + count
            if len(found) > most:
                return None
        return found

    def cut_alike(self, values: pl.Series) -> ChunkedColumn:
        """One value for each row, in pieces of the same sizes."""
        pieces = map(values.alias(self.name).slice, [0, *accumulate(self.sizes)], self.sizes)
        return ChunkedColumn(self.store, pieces)

    def whole(self) -> pl.Series:
        return pl.concat(self)


def columns_of(frames: Iterable[pl.DataFrame], store: SpillStore) -> list[ChunkedColumn]:
    """The columns of frames that have one schema and follow one another."""
    columns: list[ChunkedColumn] = []
    for frame in frames:
        columns = columns or [ChunkedColumn(store) for _ in frame]
        for column, piece in zip(columns, frame, strict=True):
            column.append(piece)
    return columns


def rows_of(columns: Sequence[ChunkedColumn]) -> list[KeptRows]:
    """The table that the columns make, a piece at a time."""
    return [
        KeptRows({column.name: column.kept[at] for column in columns}, rows)
        for at, rows in enumerate(columns[0].sizes)
    ]
