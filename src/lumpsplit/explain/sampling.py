"""Samples and folds that keep every group, and don't depend on the order of the rows."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import Rows, first_of_each, shuffled_rows

Codes = NDArray[np.intp]  # each row's group, from 0


def random_order(frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes, seed: int) -> Rows:
    """The rows in an order that follows from their content and their group alone."""
    by_group = codes.argsort(kind="stable")
    if not kinds:
        return by_group
    return by_group[shuffled_rows(frame[by_group], dict(sorted(kinds.items())), seed)]


def head_with_all_groups(order: Rows, codes: Codes, size: int, of_each: int) -> Rows:
    """The first `size` rows of `order`, and the first `of_each` of every group."""
    taken = np.arange(len(order)) < size
    taken[first_of_each(codes[order], of_each)] = True
    return order[taken]


def deal_folds(
    frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes, folds: int, seed: int
) -> NDArray[np.intp]:
    """Each row's fold. Every group is dealt out evenly, and identical rows stay together."""
    order = random_order(frame, kinds, codes, seed)
    order = order[codes[order].argsort(kind="stable")]
    fold_of = np.zeros(frame.height, np.intp)
    if kinds:
        twins = pl.DataFrame({"row": frame[list(kinds)][order].to_struct()})
        first_twin = pl.int_range(pl.len()).alias("place")
        places = twins.with_columns(first_twin).select(pl.col("place").min().over("row"))
        fold_of[order] = (places.to_series().rank("dense").to_numpy() - 1) % folds
    return fold_of
