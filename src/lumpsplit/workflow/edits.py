"""Which rows would change their label under another rulebook."""

from typing import NamedTuple

import polars as pl

from lumpsplit.compare.recommendation import Label
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views.overview import Overview


class Move(NamedTuple):
    old: Label
    new: Label
    rows: int
    example: int


class Moves(NamedTuple):
    rows: int
    each: list[Move]


def moves(overview: Overview, book: Rulebook) -> Moves:
    both = pl.DataFrame({"old": overview.labels, "new": book.label(overview.frame)})
    moved = both.with_row_index("row").filter(pl.col("old").ne_missing(pl.col("new")))
    kinds = moved.group_by("old", "new").agg(pl.len(), pl.col("row").first())
    return Moves(
        moved.height, [Move(*row) for row in kinds.sort("len", "row", descending=True).iter_rows()]
    )
