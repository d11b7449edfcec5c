"""Pairs of rows that belong together, and pairs that don't."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lumpsplit.data.frames import as_series
from lumpsplit.data.labels import as_labels, label_codes
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Ints


def no_pairs() -> Ints:
    return np.empty((0, 2), np.intp)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Two arrays of shape (pairs, 2), which hold row numbers from 0."""

    must_link: Ints = field(default_factory=no_pairs)
    cannot_link: Ints = field(default_factory=no_pairs)

    def __len__(self) -> int:
        return len(self.must_link) + len(self.cannot_link)

    def __add__(self, other: "Pairs") -> "Pairs":
        return Pairs(
            np.vstack([self.must_link, other.must_link]),
            np.vstack([self.cannot_link, other.cannot_link]),
        )


class ImpossiblePairs(LumpsplitError):
    """It is proved that no clustering keeps the pairs.

    `conflict` is some of them that already can't be kept. `n_clusters` is a number of
    clusters that would keep them all, or None if they contradict each other.
    """

    def __init__(
        self, message: str, conflict: Pairs | None = None, n_clusters: int | None = None
    ) -> None:
        super().__init__(message)
        self.conflict = conflict or Pairs()
        self.n_clusters = n_clusters


class UnsolvedPairs(LumpsplitError):
    """The search stopped with neither a clustering nor a proof that there is none."""


def as_row_pairs(pairs: Any, name: str, n_rows: int) -> Ints:
    """Any collection of pairs as an array of row numbers, each of which is checked."""
    if pairs is None:
        return no_pairs()
    remedy = "Give pairs of whole row numbers, such as [(0, 1), (4, 7)]."
    try:
        rows = np.asarray(pairs if hasattr(pairs, "__array__") else list(pairs))
    except (TypeError, ValueError) as error:
        raise LumpsplitError(f"{name} is not a list of pairs. {remedy}") from error
    if not rows.size:
        return no_pairs()
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise LumpsplitError(f"{name} has shape {rows.shape}, not (pairs, 2). {remedy}")
    if rows.dtype.kind not in "iuf" or (rows.dtype.kind == "f" and (rows != rows.round()).any()):
        raise LumpsplitError(f"{name} holds values that are not row numbers. {remedy}")
    for i, j in rows[((rows < 0) | (rows >= n_rows)).any(1)][:1]:
        raise LumpsplitError(
            f"The pair ({i}, {j}) in {name} is out of range. Number rows from 0 to {n_rows - 1}."
        )
    return rows.astype(np.intp)


def codes_of(labels: Any) -> Ints:
    """A number for each row's label, and -1 where it has none."""
    names, codes = label_codes(as_labels(as_series(labels, "labels")))
    return np.where(codes == len(names) - 1, -1, codes) if None in names else codes


def broken_pairs(pairs: Pairs, labels: Any) -> Pairs:
    """The pairs that a labelling breaks, in their order. A row with no label breaks none."""
    codes = codes_of(labels)

    def broken(rows: Any, name: str, is_wrong: np.ufunc) -> Ints:
        rows = as_row_pairs(rows, name, len(codes))
        first, second = codes[rows].T
        return rows[is_wrong(first, second) & (first >= 0) & (second >= 0)]

    return Pairs(
        broken(pairs.must_link, "must_link", np.not_equal),
        broken(pairs.cannot_link, "cannot_link", np.equal),
    )
