"""What a figure can put on an axis: a column that the rules read, or a weighted sum of some."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from lumpsplit.data.labels import as_labels
from lumpsplit.explain.temporal.lag_features import outside_calls
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.rules.engine.evaluation import readings_in
from lumpsplit.rules.functions import is_time_call
from lumpsplit.rules.model import Arithmetic, Column, Compare, Constant, Expression
from lumpsplit.rules.printing import show
from lumpsplit.rules.tree import walk
from lumpsplit.views.timeline.signals import explained_variance

_MOST_CATEGORIES = 12


@dataclass(frozen=True)
class Quantity:
    name: str
    values: Floats  # NaN where missing; for categories, each row's index among them
    thresholds: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()


def quantities_in(conditions: Iterable[Expression], rows: pl.DataFrame) -> list[Quantity]:
    """Each column or sum that the conditions test, in the order of its first test."""
    tested: dict[Expression, set[float]] = defaultdict(set)
    for condition in conditions:
        summed: set[str] = set()
        for node in walk(condition, outside_calls):
            match node:
                case Compare("<" | "<=" | ">" | ">=", subject, Constant(float(limit))):
                    if _is_sum(subject, rows):
                        tested[subject].add(limit)
                        summed.update(readings_in(subject))
        for name in readings_in(condition):
            if name not in summed:
                tested.setdefault(Column(name), set())
    return [_quantity(subject, sorted(limits), rows) for subject, limits in tested.items()]


def most_different(rows: pl.DataFrame, parts: Ints, least: float = 0.0) -> list[Quantity]:
    """Columns of numbers, by the share of variance that the parts explain, down to `least`."""
    columns = [_number(Column(name), [], rows) for name in rows.columns]
    shares = np.array([explained_variance(column.values, parts) for column in columns])
    return [columns[at] for at in np.argsort(-shares, kind="stable") if shares[at] >= least]


def _quantity(subject: Expression, limits: list[float], rows: pl.DataFrame) -> Quantity:
    if isinstance(subject, Column) and not limits:
        return categories_of(rows[subject.name])
    return _number(subject, limits, rows)


def _number(subject: Expression, limits: list[float], rows: pl.DataFrame) -> Quantity:
    name = subject.name if isinstance(subject, Column) else show(subject)
    with np.errstate(all="ignore"):
        values = _sum(subject, rows)
    return Quantity(name, np.where(np.isfinite(values), values, np.nan), tuple(limits))


def categories_of(column: pl.Series) -> Quantity:
    """The commonest values of a column, and the others as one."""
    cells = as_labels(column).alias("cell")
    counts = cells.value_counts().sort("count", "cell", descending=[True, False])
    kept = counts["cell"].head(_MOST_CATEGORIES).sort(nulls_last=True).to_list()
    codes = {cell: code for code, cell in enumerate(kept)}
    values = np.array([codes.get(cell, len(kept)) for cell in cells], float)
    names = ["(missing)" if cell is None else cell for cell in kept]
    return Quantity(column.name, values, (), (*names, *["(others)"] * (counts.height > len(kept))))


def _is_sum(subject: Expression, rows: pl.DataFrame) -> bool:
    return all(
        isinstance(node, Constant)
        or is_time_call(node)
        or (isinstance(node, Arithmetic) and node.operator != "/")
        or (isinstance(node, Column) and rows[node.name].dtype.is_numeric())
        for node in walk(subject, outside_calls)
    )


def _sum(node: Expression, rows: pl.DataFrame) -> Floats:
    match node:
        case Arithmetic(operator, left, right):
            combine = {"+": np.add, "-": np.subtract, "*": np.multiply}[operator]
            return combine(_sum(left, rows), _sum(right, rows))
        case Constant(value):
            return np.full(rows.height, value, float)
    return rows[readings_in(node)[0]].cast(pl.Float64).to_numpy()
