"""Samples and folds that keep every group, and don't depend on the order of the rows."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import Rows, first_of_each, originals, sorted_rows
from lumpsplit.features.arrays import Ints

Codes = Ints  # each row's group, from 0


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
) -> NDArray[np.intp]:
    """Each row's fold. Every group is spread evenly, and copies of a row stay together."""
    order = random_order(frame, kinds, codes, seed)
    order = order[codes[order].argsort(kind="stable")]
    original = originals(frame[order], dict(kinds)) if kinds else np.arange(len(order))
    fold_of = np.empty(len(order), np.intp)
    fold_of[order] = np.unique(original, return_inverse=True)[1] % folds
    return fold_of
