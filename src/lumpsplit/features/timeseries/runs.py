"""Runs: consecutive rows over which nothing changes.

Every `key` is an array (rows,), with rows in order of time. A run ends where any key changes, so
passing each row's segment as a further key keeps runs from crossing a hole or a machine.
"""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, Mask

Key = Ints | Mask | Floats

_EXCERPT_PARTS = 8


def run_starts(*keys: Key) -> Ints:
    """The first row of each run, (runs,)."""
    return np.flatnonzero(_is_first(keys))


def run_lengths(*keys: Key) -> Ints:
    """The number of rows in each run, (runs,)."""
    return np.diff(run_starts(*keys), append=len(keys[0]))


def run_numbers(*keys: Key) -> Ints:
    """Each row's run, numbered from zero, (rows,)."""
    return np.cumsum(_is_first(keys)) - 1


def run_ages(*keys: Key) -> Ints:
    """How many rows of its run come before each row, (rows,)."""
    return np.arange(len(keys[0])) - run_starts(*keys)[run_numbers(*keys)]


def median_run(*keys: Key) -> float:
    """The median over rows of the length of their run, which flickers hardly change."""
    lengths = np.sort(run_lengths(*keys))
    return float(lengths[np.searchsorted(np.cumsum(lengths), len(keys[0]) / 2)])


def mean_runs(labels: Ints, *keys: Key) -> Floats:
    """For each label, the mean over its rows of the length of their run, (labels,).

    Negative labels are skipped. A label's rows over this is its effective number of runs.
    """
    own, lengths = labels[run_starts(labels, *keys)], run_lengths(labels, *keys)
    own, lengths = own[own >= 0], lengths[own >= 0]
    return np.bincount(own, lengths**2.0) / np.maximum(np.bincount(own, lengths), 1)


def excerpt(rows: Ints, most: int = 8_000) -> np.ndarray:
    """All the `rows`, or at most so many in unbroken pieces from all parts of the log."""
    parts = np.array_split(rows, _EXCERPT_PARTS)
    return rows if len(rows) <= most else np.concatenate([p[: most // len(parts)] for p in parts])


def _is_first(keys: tuple[Key, ...]) -> Mask:
    first = np.arange(len(keys[0])) == 0
    for key in keys:
        first[1:] |= key[1:] != key[:-1]
    return first
