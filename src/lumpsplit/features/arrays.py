"""The array types that the numerical layers pass around, and their rows taken in groups."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]


def group_sums(values: Floats | Mask, groups: Ints, count: int) -> Floats:
    """The sum of the rows of each group."""
    width = values.shape[1]
    cells = (groups.astype(np.intp, copy=False)[:, None] * width + np.arange(width)).ravel()
    sums = np.bincount(cells, values.ravel(), count * width)
    return np.asarray(sums, float).reshape(count, width)


def group_means(values: Floats, groups: Ints, count: int) -> Floats:
    """The mean row of each group; zero for a group with no rows."""
    sizes = np.bincount(groups, minlength=count)
    return group_sums(values, groups, count) / np.maximum(sizes, 1)[:, None]


def mean_shift(values: Floats | Mask, upper: Mask) -> Floats:
    """The mean of the `upper` rows less that of the others."""
    return values[upper].mean(0) - values[~upper].mean(0)


def members(groups: Ints, count: int) -> list[Ints]:
    """The positions of each group's members, in order."""
    ends = np.cumsum(np.bincount(groups, minlength=count))
    return np.split(np.argsort(groups, kind="stable"), ends[:-1])


def renumbered(groups: Ints) -> Ints:
    """The same groups in the same order, numbered from zero with none skipped."""
    return (np.cumsum(np.bincount(groups) > 0) - 1)[groups]
