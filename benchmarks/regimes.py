"""Simulated logs whose regimes have equal means and variances, and differ only in dynamics."""

import numpy as np
import polars as pl
from scipy.signal import lfilter, sawtooth

_NOISE = 0.3  # beside a wave's spread of one
_PERIODS = (6, 25, 12, 50, 4)
_MEMORIES = (0.9, 0.0, -0.8, 0.55, -0.4)
# The share of each tooth that rises, and its length.
_TEETH = ((1.0, 20), (0.0, 20), (0.5, 20), (1.0, 8), (0.0, 8))
# How the second and third channels go with the first.
_COUPLINGS = ((0.9, 0.9), (-0.9, -0.9), (0.0, 0.0), (0.9, -0.9), (-0.9, 0.9))


def regimes(
    kind: str,
    count: int = 3,
    seed: int = 0,
    rows: int = 8_000,
    distractors: int = 2,
    visit: int = 400,
) -> tuple[pl.DataFrame, np.ndarray]:
    """A log with a column `time`, and each row's regime, of which there are 2 to 5.

    A visit lasts between half and one and a half times `visit` rows. The `distractors` are
    channels that ignore the regime: noise, a steady hum and a wandering signal, in turn.
    """
    rng = np.random.default_rng(seed)
    signals, truth, turns = [], [], []
    while len(truth) < rows:
        while not turns or turns[-1] in truth[-1:]:
            turns = rng.permutation(count).tolist()
        regime, length = turns.pop(), int(visit * rng.uniform(0.5, 1.5))
        signals.append(KINDS[kind](regime, length, rng))
        truth += [regime] * length
    values, labels = np.vstack(signals)[:rows], np.array(truth[:rows])
    for regime in np.unique(labels) if kind in DYNAMICS else ():
        values[labels == regime] = _standard(values[labels == regime])
    columns = {f"signal_{position}": channel for position, channel in enumerate(values.T)}
    for position in range(distractors):
        columns[f"other_{position}"] = _standard(_distractor(position, rows, rng))
    start = np.datetime64("2024-03-04T06:00", "ms")
    return pl.DataFrame({"time": start + 1000 * np.arange(rows), **columns}), labels


def _frequency(regime: int, length: int, rng: np.random.Generator) -> np.ndarray:
    waves = [np.sin(_phase(_PERIODS[regime], length, rng)) for _ in range(2)]
    return _noisy(np.column_stack(waves), rng)


def _autocorrelation(regime: int, length: int, rng: np.random.Generator) -> np.ndarray:
    return np.column_stack([_remembering(_MEMORIES[regime], length, rng) for _ in range(2)])


def _sawtooth(regime: int, length: int, rng: np.random.Generator) -> np.ndarray:
    rising, period = _TEETH[regime]
    waves = [sawtooth(_phase(period, length, rng), rising) for _ in range(2)]
    return _noisy(np.column_stack(waves), rng)


def _cross_correlation(regime: int, length: int, rng: np.random.Generator) -> np.ndarray:
    first, *own = (_remembering(0.5, length, rng) for _ in range(3))
    others = (
        c * first + np.sqrt(1 - c**2) * x for c, x in zip(_COUPLINGS[regime], own, strict=True)
    )
    return np.column_stack([first, *others])


def _level(regime: int, length: int, rng: np.random.Generator) -> np.ndarray:
    return 4.0 * np.array([regime, regime % 2]) + rng.normal(size=(length, 2))


KINDS = {
    "frequency": _frequency,
    "autocorrelation": _autocorrelation,
    "sawtooth": _sawtooth,
    "cross-correlation": _cross_correlation,
    "level": _level,  # the control: means differ, and dynamics don't
}
DYNAMICS = tuple(kind for kind in KINDS if kind != "level")


def _distractor(position: int, rows: int, rng: np.random.Generator) -> np.ndarray:
    if position % 3 == 1:
        return _noisy(np.sin(_phase(rng.uniform(8, 40), rows, rng)), rng)
    return _remembering(0.95 if position % 3 else 0.0, rows, rng)


def _phase(period: float, length: int, rng: np.random.Generator) -> np.ndarray:
    """In radians, from a random start and at a slightly unsteady pace."""
    return 2 * np.pi * (rng.random() + np.cumsum(rng.normal(1, 0.1, length)) / period)


def _remembering(memory: float, length: int, rng: np.random.Generator) -> np.ndarray:
    """A first-order autoregression with a variance of one."""
    shocks = rng.normal(size=length) * np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], shocks, zi=[memory * rng.normal()])[0]


def _noisy(waves: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return _standard(waves) + _NOISE * rng.normal(size=waves.shape)


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(0)) / values.std(0)
