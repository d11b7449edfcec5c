"""Move thresholds from the edges of bins to round numbers in the middle of gaps."""

from datetime import UTC, datetime, timedelta
from math import floor, log10

import numpy as np
import polars as pl

from lumpsplit.explain.bins import Floats, NumberBins
from lumpsplit.explain.bitsets import pack, unpack
from lumpsplit.explain.formulas import Formula, Leaf, Slot, leaves, replace, slot_at
from lumpsplit.explain.group import Group
from lumpsplit.rules.model import Value

_DAY = 86_400


def settle(group: Group, formula: Formula) -> tuple[Formula, float]:
    """The formula with each threshold amid its best gap, and the narrowest gap over its spread."""
    margin = np.inf
    for path, leaf in list(leaves(formula)):
        column = group.table.columns[leaf.column]
        if isinstance(column, NumberBins) and leaf.chosen != (0,):
            low, high = _best_gap(group, column, leaf, slot_at(formula, path, group.among))
            formula = replace(formula, path, _at(column.values, leaf, low / 2 + high / 2))
            margin = min(margin, (high - low) / column.spread)
    return formula, round(margin, 9)


def round_off(group: Group, formula: Formula) -> Formula:
    """The formula with the roundest thresholds that cover the same rows."""
    for path, leaf in list(leaves(formula)):
        column = group.table.columns[leaf.column]
        if isinstance(column, NumberBins) and leaf.threshold is not None:
            rows = unpack(slot_at(formula, path, group.among).open, group.table.n_rows)
            low, high = gap_around(column.values[rows], leaf.threshold)
            threshold = roundest(low, high, column.dtype)
            formula = replace(formula, path, _at(column.values, leaf, threshold))
    return formula


def gap_around(values: Floats, threshold: float) -> tuple[float, float]:
    """The nearest values on either side; the threshold stands in for a side that has none."""
    below, above = values[values <= threshold], values[values > threshold]
    return (
        float(below.max()) if len(below) else threshold,
        float(above.min()) if len(above) else threshold,
    )


def roundest(low: float, high: float, dtype: pl.DataType) -> float:
    """The roundest number in the middle half of a gap; `<=` with it parts `low` from `high`."""
    middle, reach = low / 2 + high / 2, high / 4 - low / 4
    if not low < middle < high or reach == 0:
        return low
    if dtype.is_temporal():
        moments = (floor(middle / step) * step for step in (_DAY, 3600, 60, 1))
        return next((moment for moment in moments if low <= moment), low)
    if low % 1 == 0 and high - low == 1:
        return low  # counts read better as `<= 3` than as `<= 3.5`
    coarsest = -floor(log10(max(abs(low), abs(high)))) - 1
    for digits in range(coarsest, coarsest + 17):
        for number in (round(middle, digits), round(2 * middle, digits) / 2):
            if abs(number - middle) <= reach and low < number < high:
                return round(number, digits + 1) + 0.0
    return middle


def as_value(threshold: float, dtype: pl.DataType) -> Value:
    """A threshold in the column's own type."""
    if not dtype.is_temporal():
        return threshold
    moment = datetime(1970, 1, 1) + timedelta(seconds=threshold)
    if dtype == pl.Date:
        return moment.date()
    return moment.replace(tzinfo=UTC) if getattr(dtype, "time_zone", None) else moment


def _at(values: Floats, leaf: Leaf, threshold: float) -> Leaf:
    mask = values > threshold if leaf.negated else values <= threshold
    return leaf._replace(rows=pack(mask), threshold=threshold)


def _best_gap(group: Group, column: NumberBins, leaf: Leaf, slot: Slot) -> tuple[float, float]:
    """The gap between the slot's rows that gives the best F1; the widest, if several do."""
    rows = column.order[unpack(slot.open, group.table.n_rows)[column.order]]
    values = column.values[rows]
    cuts = np.flatnonzero(values[1:] != values[:-1])
    if not len(cuts):
        return gap_around(column.values, column.values[column.mask(leaf.chosen, False)].max())
    running = np.cumsum(group.inside_mask[rows])
    hits, covered = running[cuts], cuts + 1
    if leaf.negated:
        hits, covered = running[-1] - hits, len(rows) - covered
    hits = hits + (slot.sure & group.inside).bit_count()
    f1 = 2 * hits / (group.n_inside + slot.sure.bit_count() + covered)
    cuts = cuts[f1 == f1.max()]
    cut = cuts[np.round((values[cuts + 1] - values[cuts]) / column.spread, 9).argmax()]
    return float(values[cut]), float(values[cut + 1])
