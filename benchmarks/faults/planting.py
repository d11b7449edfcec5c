"""Plant faults in a table's classes, and score recommendations against them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from benchmarks.faults.tables import Table

Finding = tuple[str, ...]  # one label to split, or a sorted pair to merge
WRONG_SHARE = 0.02


@dataclass(frozen=True)
class Case:
    table: Table
    labels: np.ndarray
    faults: set[Finding]
    mislabelled: np.ndarray
    how_cut: str


def plant(table: Table, seed: int, *, fold: bool, cut: bool) -> Case:
    """Fold two classes into one label, and cut another into two or three."""
    rng = np.random.default_rng([seed, 1])
    labels = np.char.add("c", table.truth.astype(str)).astype(object)
    kept, absorbed, divided = rng.permutation(table.truth.max() + 1)[:3]
    faults: set[Finding] = set()
    how_cut = ""
    if fold:
        labels[table.truth == absorbed] = f"c{kept}"
        faults |= findings("split", [f"c{kept}"])
    if cut:
        rows = np.flatnonzero(table.truth == divided)
        count = int(rng.integers(2, 4)) if len(rows) >= 45 else 2
        how_cut = str(rng.choice(["random", "plane"]))
        names = np.array([f"c{divided}{letter}" for letter in "abc"[:count]], dtype=object)
        labels[rows] = names[_pieces(table.points[rows], count, how_cut, rng)]
        faults |= findings("merge", names)
    mislabelled = rng.random(len(labels)) < (WRONG_SHARE if "wrong" in table.traits else 0)
    labels[mislabelled] = rng.choice(np.unique(labels), mislabelled.sum())
    return Case(table, labels.astype(str), faults, mislabelled, how_cut)


def _pieces(points: np.ndarray, count: int, how: str, rng: np.random.Generator) -> np.ndarray:
    if how == "random":
        return rng.permutation(len(points)) % count
    spread = points.std(0)
    height = points @ (rng.normal(size=len(spread)) / np.where(spread > 0, spread, np.inf))
    levels = (np.arange(1, count) + rng.uniform(-0.3, 0.3, count - 1)) / count
    position = height.argsort().argsort() / len(height)
    return np.searchsorted(levels, position)


def findings(kind: str, labels: Iterable[str | None]) -> set[Finding]:
    """A split counts as its label, and a merge as each pair of labels that it joins."""
    return set(combinations(sorted(map(str, labels)), 2 if kind == "merge" else 1))
