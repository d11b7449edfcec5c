"""A signal reduced to its extremes in each slice of time, so that no spike is lost."""

import numpy as np
import polars as pl

from lumpsplit.cluster.states.summary import StateLog
from lumpsplit.cluster.states.visits import Order
from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import first_of_each
from lumpsplit.features.arrays import Floats, Ints, Mask

_BLOCK = 32
_ROWS_TO_RANK = 20_000


class SignalEnvelope:
    def __init__(self, column: pl.Series, order: Order) -> None:
        self._order, self._values = order, readings(column, order.rows)
        blocks = np.arange(0, len(self._values), _BLOCK)
        self._blocks = {pick: pick.reduceat(self._values, blocks) for pick in (np.fmin, np.fmax)}

    def line(self, edges: Ints) -> tuple[Floats, Floats]:
        """Ticks and values for the slices between these time indices; NaN breaks the line."""
        firsts, lasts, order = edges[:-1], edges[1:] - 1, self._order
        low, high = self._extremes(firsts, lasts)
        falls = self._values[firsts] > self._values[lasts]
        breaks = np.full(len(firsts), np.nan)
        ticks = np.column_stack([breaks, order.begins[firsts], order.begins[lasts]])
        values = np.column_stack([breaks, np.where(falls, high, low), np.where(falls, low, high)])
        kept = np.column_stack([order.starts[firsts], firsts <= lasts, firsts < lasts])
        return ticks[kept], values[kept]

    def _extremes(self, firsts: Ints, lasts: Ints) -> list[Floats]:
        """From whole blocks, and from the rows at each end of a slice."""
        reach = np.arange(min(_BLOCK, int((lasts - firsts).max()) + 1))[:, None]
        ends = np.vstack([np.minimum(firsts + reach, lasts), np.maximum(lasts - reach, firsts)])
        at_ends = self._values[ends]
        inner = np.column_stack([firsts // _BLOCK + 1, lasts // _BLOCK])
        long = inner[:, 0] < inner[:, 1]
        extremes = []
        for pick, blocks in self._blocks.items():
            extreme = pick.reduce(at_ends)
            if long.any():
                bounds = inner[long].ravel()
                within = pick.reduceat(blocks[: bounds[-1] + 1], bounds)[::2]
                extreme[long] = pick(extreme[long], within)
            extremes.append(extreme)
        return extremes


def lone_points(values: Floats) -> Mask:
    """Those that a line would not show, since they have no neighbour to join."""
    known = np.pad(~np.isnan(values), 1)
    return known[1:-1] & ~known[:-2] & ~known[2:]


def readings(column: pl.Series, rows: Ints) -> Floats:
    values = column.gather(rows).cast(pl.Float64).to_numpy()
    return np.where(np.isfinite(values), values, np.nan)


def informative_sensors(log: StateLog) -> list[str]:
    """First those whose variance lies most between states. A small state weighs near a large."""
    rows = np.arange(0, len(log.states), 1 + len(log.states) // _ROWS_TO_RANK)
    rows = rows[first_of_each(log.states[rows], max(len(rows) // len(log.names), 1))]
    states, shares = log.states[rows], {}
    for name, kind in log.kinds.items():
        if kind in (Kind.NUMERIC, Kind.BOOLEAN):
            values = readings(log.frame[name], rows)
            if not np.isnan(values).all():
                weight = 1 if kind is Kind.NUMERIC else 0.5
                shares[name] = weight * explained_variance(values, states)
    return sorted(shares, key=lambda name: -shares[name])


def explained_variance(values: Floats, parts: Ints) -> float:
    """The share of the variance of `values` (rows,) that lies between `parts`: eta squared."""
    known = ~np.isnan(values)
    if not known.any() or not np.ptp(values[known]):
        return 0.0
    centred = (values[known] - values[known].mean()) / np.ptp(values[known])
    sums, sizes = np.bincount(parts[known], centred), np.bincount(parts[known])
    return float((sums**2 / np.maximum(sizes, 1)).sum() / (centred @ centred))
