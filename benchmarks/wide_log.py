"""The demo's shearer as a real logger would record it: 148 columns, most of them half empty."""

import numpy as np
import polars as pl
from scipy.signal import lfilter

from lumpsplit.demo.shearer import SimulatedShift, simulate_shift

COLUMNS = 148
GAPS = ("scattered", "bursts")


def wide_shift(seed: int, gaps: str = "scattered", share: float = 0.55) -> SimulatedShift:
    """Beside the machine's own signals are their copies, drifting gauges, flags and dead wires."""
    rng = np.random.default_rng([seed, 148])
    core, truth = simulate_shift(seed)
    rows = core.height
    columns = {column.name: column for column in core.drop("timestamp")}
    for name, column in list(columns.items()):
        for copy in "bc":
            columns[f"{name}_{copy}"] = _copy(column, rng)
    makers = (_gauge, _gauge, _gauge, _noise, _flag, _counter, _setting, _dead)
    for number in range(COLUMNS - 1 - len(columns)):
        maker = makers[number % len(makers)]
        name = f"{maker.__name__[1:]}_{number}"
        columns[name] = pl.Series(maker(rows, rng), nan_to_null=True)
        if maker is _flag and number % 3 == 0:  # a relay and its lamp
            columns[name] = columns[f"flag_{len(makers) // 2}"]
    emptied = {
        name: column.set(pl.Series(_missing(rows, gaps, share, rng)), None)
        for name, column in columns.items()
    }
    return SimulatedShift(pl.DataFrame({"timestamp": core["timestamp"], **emptied}), truth)


def _copy(column: pl.Series, rng: np.random.Generator) -> pl.Series:
    if not column.dtype.is_numeric():
        return column
    noise = rng.choice([0, 0.01, 0.03]) * column.std() * rng.normal(size=column.len())
    return ((column + noise) * rng.choice([1, 3.6, 0.06])).round(3)


def _drift(rows: int, rng: np.random.Generator) -> np.ndarray:
    memory = np.exp(-1 / rng.uniform(10, 600))
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=2 * rows))[rows:]


def _gauge(rows: int, rng: np.random.Generator) -> np.ndarray:
    return (50 + 5 * _drift(rows, rng) + rng.normal(0, 0.5, rows)).round(rng.integers(3))


def _noise(rows: int, rng: np.random.Generator) -> np.ndarray:
    return rng.normal(400, 3, rows).round(1)


def _flag(rows: int, rng: np.random.Generator) -> np.ndarray:
    return (np.cumsum(rng.random(rows) < 0.004) % 2).astype(float)


def _counter(rows: int, rng: np.random.Generator) -> np.ndarray:
    return np.cumsum(rng.random(rows) * rng.uniform(0.01, 1)).round(1)


def _setting(rows: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(1, 5, rows)[np.cumsum(rng.random(rows) < 0.003)].astype(float)


def _dead(rows: int, rng: np.random.Generator) -> np.ndarray:
    return np.where(rng.random(rows) < 0.03, rng.normal(size=rows).round(2), np.nan)


def _missing(rows: int, gaps: str, share: float, rng: np.random.Generator) -> np.ndarray:
    if gaps == "scattered":
        return rng.random(rows) < share
    bursts = np.cumsum(rng.random(rows) < 0.5)
    return (rng.random(rows + 1) < share)[bursts]
