"""More simulated logs: regimes of other kinds and paces, and logs that have none."""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy.signal import lfilter, sawtooth

from benchmarks.regimes import DYNAMICS, regimes

Log = tuple[pl.DataFrame, np.ndarray]
Rng = np.random.Generator


def visits(rng: Rng, count: int, visit: int, rows: int) -> np.ndarray:
    """Each row's regime. A visit lasts from half to one and a half times `visit` rows."""
    order = np.concatenate([rng.permutation(count) for _ in range(2 + 4 * rows // visit)])
    order = order[np.diff(order, prepend=-1) != 0]
    return np.repeat(order, rng.integers(visit // 2, 3 * visit // 2, len(order)))[:rows]


def as_log(*signals: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame({f"s{n}": s for n, s in enumerate(signals)}).with_row_index("time")


def wander(rng: Rng, rows: int, memory: float) -> np.ndarray:
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=rows))


def _amplitude(rng: Rng, truth: np.ndarray) -> list[np.ndarray]:
    return [50 + rng.uniform(1.8, 3) ** truth * wander(rng, len(truth), rng.uniform(0, 0.7))]


def _pitch(rng: Rng, truth: np.ndarray) -> list[np.ndarray]:
    periods = rng.uniform(3, 14) * rng.uniform(1.7, 2.5) ** truth
    return [np.sin(2 * np.pi * np.cumsum(1 / periods)) + rng.normal(0, 0.2, len(truth))]


def _ramps(rng: Rng, truth: np.ndarray) -> list[np.ndarray]:
    level = np.cumsum(np.array([1.0, -1.0, 0.0])[truth])
    return [level + rng.normal(0, rng.uniform(1, 8), len(truth))]


def _pulses(rng: Rng, truth: np.ndarray) -> list[np.ndarray]:
    periods = rng.uniform(4, 8) * 2.5**truth
    return [(np.cumsum(1 / periods) % 1 < 0.5) + rng.normal(0, 0.1, len(truth))]


_MADE = {"amplitude": _amplitude, "pitch": _pitch, "ramps": _ramps, "pulses": _pulses}
KINDS = (*DYNAMICS, *_MADE)


def regime_log(
    kind: str, seed: int, count: int = 3, visit: int = 400, others: int = 2, rows: int = 8_000
) -> Log:
    """With as many `others` that ignore the regime, and at least six visits to each."""
    rng, rows = np.random.default_rng(seed), max(rows, 6 * count * visit)
    if kind in DYNAMICS:
        frame, truth = regimes(kind, count, seed, rows, others, visit)
        return frame.drop("time").with_row_index("time"), truth
    truth = visits(rng, count, visit, rows)
    idle = [STEADY[name](rng, rows) for name in rng.choice(list(STEADY), others)]
    return as_log(*_MADE[kind](rng, truth), *idle), truth


def within_levels(log: Log, seed: int) -> Log:
    """With one more signal, which is far higher in a further state that moves as the first."""
    frame, truth = log
    rng = np.random.default_rng(seed)
    stays = np.cumsum(np.diff(truth, prepend=0) != 0)
    apart = (stays % 4 == 3) * 1
    load = 10 * apart + rng.normal(size=len(truth))
    first = np.flatnonzero(truth == 0)
    source = np.where(apart, first[np.cumsum(apart) % len(first)], np.arange(len(truth)))
    moved = frame.drop("time")[source].with_columns(load=load).with_row_index("time")
    return moved, np.where(apart, truth.max() + 1, truth)


def roughened(log: Log, seed: int) -> Log:
    """As three machines, with holes, a tenth of the readings lost, and the rows shuffled."""
    frame, truth = log
    rng, rows = np.random.default_rng(seed), len(truth)
    machines = np.arange(rows) * 3 // rows
    times = np.cumsum(np.where(rng.random(rows) < 0.001, 5_000, 1))
    gappy = (s.set(pl.Series(rng.random(rows) < 0.1), None) for s in frame.drop("time"))
    times -= times[np.searchsorted(machines, machines)]
    order = rng.permutation(rows)
    return pl.DataFrame(gappy).with_columns(time=times, machine=machines)[order], truth[order]


def _wave(rng: Rng, rows: int, shortest: float, longest: float) -> np.ndarray:
    period = np.exp(rng.uniform(np.log(shortest), np.log(longest)))
    return 2 * np.pi * (rng.random() + np.arange(rows) / period)


def _noisy(rng: Rng, clean: np.ndarray) -> np.ndarray:
    return clean / clean.std() + rng.normal(0, rng.choice([0.02, 0.1, 0.4]), len(clean))


STEADY: dict[str, Callable[[Rng, int], np.ndarray]] = {
    "noise": lambda rng, rows: wander(rng, rows, rng.uniform(-0.8, 0.9)),
    "heavy tails": lambda rng, rows: rng.standard_t(2, rows),
    "hum": lambda rng, rows: _noisy(rng, np.sin(_wave(rng, rows, 4, 100))),
    "teeth": lambda rng, rows: _noisy(rng, sawtooth(_wave(rng, rows, 8, 400))),
    "swell": lambda rng, rows: _noisy(rng, np.sin(_wave(rng, rows, 100, 4_000))),
    "random walk": lambda rng, rows: _noisy(rng, wander(rng, rows, rng.choice([0.99, 0.9999]))),
    "smooth drift": lambda rng, rows: _noisy(rng, np.cumsum(wander(rng, rows, 0.995))),
    "growing noise": lambda rng, rows: rng.normal(size=rows) * np.geomspace(1, 5, rows),
    "wandering noise": lambda rng, rows: rng.normal(size=rows) * 1.6 ** wander(rng, rows, 0.998),
}


def steady_log(kind: str, seed: int, rows: int = 8_000) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    return as_log(*(STEADY[kind](rng, rows) for _ in range(3)))


def settling_log(seed: int, rows: int = 12_000) -> Log:
    """Three levels. After each step one signal lags behind, and another rings."""
    rng = np.random.default_rng(seed)
    truth = visits(rng, 3, 700, rows)
    pace = np.exp(-1 / rng.uniform(10, 60))
    lagging = lfilter([1 - pace], [1, -pace], 10.0 * truth)
    poles = [1, -2 * pace * np.cos(rng.uniform(0.3, 1.2)), pace**2]
    ringing = lfilter([3], poles, np.diff(truth, prepend=truth[0]))
    clean = (20.0 * truth, lagging, ringing)
    return as_log(*(signal + rng.normal(0, 0.5, rows) for signal in clean)), truth
