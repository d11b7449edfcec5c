"""Plant one fault in a correctly labelled table, and say whether advice has found it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, cycle, islice
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

import lumpsplit as ls
from benchmarks.faults.tables import SHARED

Fault = Literal["clean", "fold", "random cut", "plane cut", "column cut"]
FAULTS: tuple[Fault, ...] = ("fold", "random cut", "plane cut")
TABLES = SHARED / "tables"

_ROWS_TO_FOLD, _ROWS_TO_CUT = 30, 50
_FINDABLE, _FOUND = 0.6, 0.5  # as adjusted Rand indices
_ROWS_TO_CLUSTER = 1_000


class Advice(NamedTuple):
    """What any method says, in the form that is scored."""

    kind: str
    labels: tuple[str, ...]
    parts: np.ndarray | None = None  # of a split: each row's part, or -1
    confidence: float = 0.0


@dataclass(frozen=True)
class Table:
    name: str
    frame: pl.DataFrame
    classes: np.ndarray

    @classmethod
    def read(cls, path: Path, label: str = "class") -> "Table":
        frame = ls.read_table(path)
        classes = frame[label].cast(pl.String).to_numpy()
        return cls(path.name.split(".")[0], frame.drop(label), classes)

    @cached_property
    def numbers(self) -> np.ndarray:
        """Categories as indicators, and missing values as their column's median."""
        numeric = pl.selectors.numeric() | pl.selectors.boolean()
        frame = self.frame.to_dummies(~numeric).cast(pl.Float64).fill_nan(None)
        return frame.select(pl.all().fill_null(pl.all().median()).fill_null(0)).to_numpy()

    def classes_of(self, fewest_rows: int) -> list[str]:
        names, sizes = np.unique(self.classes, return_counts=True)
        return names[sizes >= fewest_rows].tolist()


@dataclass(frozen=True)
class Case:
    table: Table
    fault: Fault
    rows: np.ndarray  # of the table
    labels: np.ndarray
    faulty: tuple[str, ...] = ()  # the label to split, or the two to merge

    @property
    def frame(self) -> pl.DataFrame:
        return self.table.frame[self.rows]

    @property
    def classes(self) -> np.ndarray:
        return self.table.classes[self.rows]

    @property
    def remedy(self) -> str:
        return "split" if self.fault == "fold" else "merge"

    def is_right(self, advice: Advice) -> bool:
        if advice.kind != self.remedy or sorted(advice.labels) != sorted(self.faulty):
            return False
        if advice.parts is None:
            return True
        folded = self.labels == self.faulty[0]
        return adjusted_rand_score(self.classes[folded], advice.parts[folded]) >= _FOUND

    def is_found(self, ranked: Sequence[Advice]) -> bool:
        """Whether the first advice of the right kind is the planted fault."""
        first = next((advice for advice in ranked if advice.kind == self.remedy), None)
        return first is not None and self.is_right(first)


def real_tables(folder: Path = TABLES) -> list[Table]:
    return [Table.read(path) for path in sorted(folder.iterdir())]


def cases(table: Table, seed: int, count: int) -> Iterator[Case]:
    """The clean table, and `count` cases of each fault that it has the classes for."""
    rng = np.random.default_rng([seed, *table.name.encode()])
    yield Case(table, "clean", np.arange(len(table.classes)), table.classes)
    pairs = list(combinations(table.classes_of(_ROWS_TO_FOLD), 2))
    findable = (pair for pair in rng.permutation(pairs) if _is_findable(table, pair))
    for pair in islice(cycle(findable), count):
        yield fold(table, pair, rng)
    for fault in FAULTS[1:]:
        for name in islice(cycle(rng.permutation(table.classes_of(_ROWS_TO_CUT))), count):
            yield cut(table, str(name), fault, rng)


def _is_findable(table: Table, pair: Sequence[str]) -> bool:
    rows = np.flatnonzero(np.isin(table.classes, pair))
    rows = np.random.default_rng(0).permutation(rows)[:_ROWS_TO_CLUSTER]
    points = scale(table.numbers[rows])
    clusterers = (
        KMeans(2, n_init=3, random_state=0),
        AgglomerativeClustering(2),
        GaussianMixture(2, covariance_type="diag", random_state=0),
        GaussianMixture(2, covariance_type="tied", random_state=0),
    )
    return any(
        adjusted_rand_score(table.classes[rows], each.fit_predict(points)) >= _FINDABLE
        for each in clusterers
    )


def fold(table: Table, pair: Sequence[str], rng: np.random.Generator) -> Case:
    """Thinned to the size of the larger class, so that size gives nothing away."""
    folded = np.isin(table.classes, pair)
    larger = max(int((table.classes == name).sum()) for name in pair)
    kept = ~folded
    kept[rng.choice(np.flatnonzero(folded), larger, replace=False)] = True
    labels = np.where(folded, str(pair[0]), table.classes)
    return Case(table, "fold", np.flatnonzero(kept), labels[kept], (str(pair[0]),))


def cut(table: Table, name: str, fault: Fault, rng: np.random.Generator) -> Case:
    rows = np.flatnonzero(table.classes == name)
    if fault == "random cut":
        heights = rng.random(len(rows))
    elif fault == "column cut":
        levels = np.array([len(np.unique(column)) for column in table.numbers[rows].T])
        heights = table.numbers[rows, rng.choice(np.flatnonzero(levels >= min(levels.max(), 8)))]
    else:
        heights = scale(table.numbers[rows]) @ rng.normal(size=table.numbers.shape[1])
    labels = table.classes.copy()
    labels[rows[heights > np.median(heights)]] = f"{name} (cut)"
    return Case(table, fault, np.arange(len(labels)), labels, (name, f"{name} (cut)"))
