"""Samples and folds that keep rare labels and do not depend on the order of the rows."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lumpsplit.data.kinds import LATENT, Kind
from lumpsplit.data.vectors import vector_sums

Rows = NDArray[np.intp]
Codes = NDArray[np.integer]  # each row's group, from 0
_MANY_VALUES = 12


def shuffled_rows(frame: pl.DataFrame, kinds: dict[str, Kind], seed: int) -> Rows:
    """All row numbers, in a random order that follows from the rows' content alone.

    Sorting first makes the order the same after a shuffle or a change of units.
    """
    keys = sorted(kinds, key=lambda name: kinds[name] is not Kind.NUMERIC)
    by = [_sortable(frame[name], kinds[name]) for name in keys]
    order = sorted_rows(by) if keys else np.arange(frame.height)
    return np.random.default_rng(seed).permutation(order)


def _sortable(column: pl.Series, kind: Kind) -> pl.Series:
    return vector_sums(column) if kind is Kind.EMBEDDING else column


def sorted_rows(by: list[pl.Series]) -> Rows:
    """The row numbers in the order of these columns; equal rows keep their order."""
    keys = pl.DataFrame({str(position): column for position, column in enumerate(by)})
    order = keys.select(pl.arg_sort_by(keys.columns, maintain_order=True))
    return order.to_series().to_numpy().astype(np.intp)


def first_of_each(groups: NDArray[np.integer], most: int) -> Rows:
    """The positions of the first `most` members of each group, in their present order."""
    order = np.argsort(groups, kind="stable")
    ordered = groups[order]
    return np.sort(order[np.arange(len(order)) - ordered.searchsorted(ordered) < most])


def random_order(frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes, seed: int) -> Rows:
    """The rows in an order that follows from their content and their group alone."""
    keys = [*(frame[name] for name in sorted(kinds)), pl.Series(codes)]
    return np.random.default_rng(seed).permutation(sorted_rows(keys))


def head_with_all_groups(order: Rows, codes: Codes, size: int, of_each: int) -> Rows:
    """The first `size` rows of `order`, and the first `of_each` of every group."""
    taken = np.arange(len(order)) < size
    taken[first_of_each(codes[order], of_each)] = True
    return order[taken]


def assign_folds(
    frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes, folds: int, seed: int
) -> Codes:
    """Each row's fold. Every group is spread evenly, and copies of a row stay together."""
    order = random_order(frame, kinds, codes, seed)
    order = order[codes[order].argsort(kind="stable")]
    original = originals(frame[order], dict(kinds)) if kinds else np.arange(len(order))
    fold_of = np.empty(len(order), np.intp)
    fold_of[order] = np.unique(original, return_inverse=True)[1] % folds
    return fold_of


def originals(frame: pl.DataFrame, kinds: dict[str, Kind]) -> Rows:
    """For each row, the first row of which it is a copy, or else itself.

    Rows that could be equal by chance, as rows of a few switches are, are not copies.
    """
    rows = np.arange(frame.height)
    table = frame[list(kinds)]
    keys = table.hash_rows()
    if keys.n_unique() == frame.height:
        return rows
    equal_by_chance = np.full(frame.height, float(frame.height))
    for column, kind in zip(table.iter_columns(), kinds.values(), strict=True):
        if kind in LATENT:
            equal_by_chance *= column.is_null().to_numpy()
        elif kind is not Kind.CATEGORICAL and column.n_unique() > _MANY_VALUES:
            alike = column.to_frame("value").select(pl.len().over("value")).to_series()
            equal_by_chance *= alike.to_numpy() / frame.height
    _, first, key = np.unique(keys.to_numpy(), return_index=True, return_inverse=True)
    return np.where(equal_by_chance < 1, first[key], rows)


def lots(rows: NDArray[np.integer], seed: int = 0) -> NDArray[np.float64]:
    """A number from 0 to 1 for each row number, which no cycle in a table falls in step with."""
    mixed = (rows.astype(np.uint64) + np.uint64(seed % 2**32 << 32)) * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(31)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(11)) / 2.0**53
