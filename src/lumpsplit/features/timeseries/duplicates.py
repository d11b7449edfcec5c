"""Find the columns of a log that only repeat another, as a second sensor on one shaft does."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from lumpsplit.data.time_index import Clock
from lumpsplit.features.arrays import Floats
from lumpsplit.features.timeseries.signal import numbers_of

_ALIKE = 0.98
_ROWS = 4_000
_FEWEST_ROWS = 30
_RIVALS = 3
_WILD = 10  # in typical differences
_PATTERNED = 0.25  # the autocorrelation of a difference that is more than noise


def find_copies(
    frame: pl.DataFrame,
    names: Sequence[str],
    clock: Clock,
    keep: Collection[str],
    max_correlation: float | None = None,
) -> dict[str, str]:
    """Each copy with its original. Columns to `keep` are originals, and then the shorter names.

    Signals that follow the same states correlate too, so a copy must also differ from its
    original by noise alone. With `max_correlation`, as in the paper, correlation is enough.
    """
    names = sorted(names, key=lambda name: (name not in keep, len(name), name))
    if len(names) < 2:
        return {}
    some = frame[names][clock.rows[:: 1 + frame.height // _ROWS]]
    alike = _correlations(np.column_stack([numbers_of(column) for column in some]))
    originals, copies = np.zeros(len(names), bool), {}
    for position, name in enumerate(names):
        near = np.flatnonzero(originals & (alike[position] > (max_correlation or _ALIKE)))
        for rival in [] if name in keep else near[np.argsort(-alike[position, near])][:_RIVALS]:
            if max_correlation or _differ_by_noise(frame[name], frame[names[rival]], clock):
                copies[name] = names[rival]
                break
        originals[position] = name not in copies
    return copies


def _correlations(values: Floats) -> Floats:
    """The size of Pearson's coefficient for each two columns, on the rows that have both."""
    known = 1.0 - np.isnan(values)
    values = np.nan_to_num(values - np.nansum(values, 0) / np.maximum(known.sum(0), 1))
    values /= np.maximum(np.abs(values).max(0), 1e-300)
    counts = np.maximum(known.T @ known, 1)
    means = values.T @ known / counts
    deviations = np.sqrt(np.maximum((values**2).T @ known / counts - means**2, 1e-12))
    covariances = values.T @ values / counts - means * means.T
    return np.abs(covariances) / (deviations * deviations.T) * (counts >= _FEWEST_ROWS)


def _differ_by_noise(first: pl.Series, second: pl.Series, clock: Clock) -> bool:
    pairs = np.vstack([numbers_of(first), numbers_of(second)])[:, clock.rows]
    pairs = pairs[:, ~np.isnan(pairs).any(0)]
    pairs = (pairs - pairs.mean(1, keepdims=True)) / pairs.std(1, keepdims=True)
    apart = pairs[0] - pairs[1] * np.sign(pairs[0] @ pairs[1])
    if np.abs(apart).max() < 1e-3:
        return True
    if np.abs(apart).max() > _WILD * np.median(np.abs(apart)):
        return False
    # Only where states last would a difference between them show as a pattern in time.
    return _memory(apart) < _PATTERNED < _memory(pairs[0]) / 2


def _memory(centred: Floats) -> float:
    return float(centred[1:] @ centred[:-1] / (centred @ centred))
