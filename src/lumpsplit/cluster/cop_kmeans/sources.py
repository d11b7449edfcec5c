"""Make pairs from a table of them, from partial labels, or from a group column."""

from itertools import combinations
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.cluster.cop_kmeans.closure import close
from lumpsplit.cluster.cop_kmeans.model import Pairs, codes_of, no_pairs
from lumpsplit.data.frames import as_frame
from lumpsplit.data.labels import as_labels
from lumpsplit.data.names import find_column, match_column
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Ints, members

_IS_MUST_LINK = {
    **dict.fromkeys(["ml", "must", "mustlink"], True),
    **dict.fromkeys(["cl", "cannot", "cannotlink"], False),
}
_MOST_KEPT_APART = 2_000


def read_pairs(source: Any, data: Any, id_column: str | None = None) -> Pairs:
    """Pairs from a file or frame with the columns `i`, `j` and `type` (ML or CL).

    `i` and `j` are row numbers of `data` from 0, or else values of its `id_column`.
    Unknown rows and types are refused, and so are pairs that contradict each other.
    """
    table, frame = as_frame(source), as_frame(data)
    where = str(source) if isinstance(source, str | PathLike) else "the table of pairs"
    i, j, kind = (_column(table, name, where) for name in ("i", "j", "type"))
    if match_column("weight", table.columns):
        raise LumpsplitError(
            f"There is a column 'weight' in {where}, but pairs read from a table are hard. "
            "Remove it, or pass the weights to COPKMeans.fit."
        )
    spelling = kind.str.to_lowercase().str.replace_all(r"[\s_-]", "")
    is_must = spelling.replace_strict(_IS_MUST_LINK, default=None, return_dtype=pl.Boolean)
    _refuse_first(is_must.is_null(), kind, where, "Write ML (must-link) or CL (cannot-link).")

    if id_column is None:
        rows = [_by_number(side, frame.height, where) for side in (i, j)]
        name: Any = str
    else:
        ids = as_labels(frame[find_column(id_column, frame.columns)])
        rows = [_by_id(side, ids, where) for side in (i, j)]
        name = ids.item
    ends, must = np.column_stack(rows).astype(np.intp), is_must.to_numpy().astype(bool)
    return close(Pairs(ends[must], ends[~must]), frame.height, name).pairs


def pairs_from_labels(labels: Any) -> Pairs:
    """Rows with the same label go together and the labels stay apart; a missing one is free."""
    codes = codes_of(labels)
    values, firsts = np.unique(codes, return_index=True)
    return Pairs(_together(codes), _all_pairs(firsts[values >= 0], "labels"))


def pairs_from_groups(groups: Any, *, apart: bool = False) -> Pairs:
    """The rows of each group go together or, with `apart`, each to a different cluster."""
    codes = codes_of(groups)
    if not apart:
        return Pairs(must_link=_together(codes))
    each = members(codes + 1, int(codes.max(initial=0)) + 2)[1:]
    return Pairs(cannot_link=np.vstack([_all_pairs(rows, "rows of a group") for rows in each]))


def _together(codes: Ints) -> Ints:
    """Each row with the first of its code; the closure does the rest."""
    _, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True)
    links = np.column_stack([firsts[inverse], np.arange(len(codes))])
    return links[(codes >= 0) & (links[:, 0] != links[:, 1])]


def _all_pairs(rows: Ints, what: str) -> Ints:
    if len(rows) > _MOST_KEPT_APART:
        raise LumpsplitError(
            f"{len(rows):,} {what} would each need a cluster; the limit is "
            f"{_MOST_KEPT_APART:,}. Check that this is the column you mean."
        )
    return np.array(list(combinations(rows.tolist(), 2))) if len(rows) > 1 else no_pairs()


def _column(table: pl.DataFrame, name: str, where: str) -> pl.Series:
    column = match_column(name, table.columns)
    if column is None:
        raise LumpsplitError(f"There is no column {name!r} in {where}. Head it `i,j,type`.")
    return as_labels(table[column])


def _by_number(side: pl.Series, n_rows: int, where: str) -> pl.Series:
    rows = side.cast(pl.Int64, strict=False)
    remedy = f"Give a row number from 0 to {n_rows - 1}, or name the data's id column."
    _refuse_first(~rows.is_between(0, n_rows - 1).fill_null(False), side, where, remedy)
    return rows


def _by_id(side: pl.Series, ids: pl.Series, where: str) -> pl.Series:
    known = ids.drop_nulls()
    repeated = side.is_in(known.filter(known.is_duplicated()).implode())
    remedy = f"Several rows have that {ids.name!r}. Name a column that tells rows apart."
    _refuse_first(repeated, side, where, remedy)
    unique = (ids.is_unique() & ids.is_not_null()).arg_true()
    rows = side.replace_strict(ids.gather(unique), unique, default=None, return_dtype=pl.Int64)
    _refuse_first(rows.is_null(), side, where, f"Give a value of the data's column {ids.name!r}.")
    return rows


def _refuse_first(is_bad: pl.Series, values: pl.Series, where: str, remedy: str) -> None:
    for pair in is_bad.arg_true().head(1):
        value = "nothing" if values[pair] is None else repr(values[pair])
        raise LumpsplitError(
            f"Pair {pair + 1} in {where} has {value} under {values.name!r}. {remedy}"
        )
