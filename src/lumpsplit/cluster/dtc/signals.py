"""A log as the network sees it: scaled, in time order, and cut into windows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from lumpsplit.cluster.sprada.signals import noise_reaches, smoothed, stepping_and_resting
from lumpsplit.data.series import Clock
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.encoding import Features
from lumpsplit.features.preparing import Scale
from lumpsplit.features.windows import Windows

_FARTHEST = 8  # in spreads; a wilder reading would take over the reconstruction error


def clock_of(frame: pl.DataFrame, time: str | None, group: str | None) -> Clock:
    """With no `time`, the rows of each group are in order as they stand."""
    if time is None:
        machines = frame.select(machine=pl.col(group) if group else pl.repeat(0, pl.len()))
        frame = machines.with_columns(step=pl.int_range(pl.len()).over("machine"))
        time, group = "step", "machine"
    clock = Clock.of(frame, time, group)
    assert clock is not None
    return clock


@dataclass(frozen=True)
class Signals:
    values: Floats  # places by channels
    stretches: Ints
    drifting: Mask  # the channels whose level says nothing of the state
    gains: Floats | float = 1.0

    @classmethod
    def of(
        cls, features: Features, clock: Clock, scale: Scale, drifting: Mask | None = None
    ) -> Self:
        values = scale.measure(features).values[clock.rows].clip(-_FARTHEST, _FARTHEST)
        values = _bridged(values, clock.stretches)
        if drifting is None:
            reaches = noise_reaches(values)
            marks = stepping_and_resting(smoothed(values, reaches), reaches, clock.stretches)
            drifting = ~np.logical_or(*marks)
        return cls(values.astype(np.float32), clock.stretches, drifting)

    def cut(self, windows: Windows) -> Floats:
        """Windows by steps by channels."""
        return self._levelled(self.values.take(windows.places(), axis=0))

    def neighbours(self, windows: Windows, rng: np.random.Generator) -> Floats:
        """For each window, one just before or after it, which is most likely in the same state.

        In the second half, each channel is cut at a place of its own. Two waves of one period
        keep whatever phase they happen to have between them, and that would pass for a state.
        """
        half, channels = len(windows) // 2, self.values.shape[1]
        whole = windows[:half].moved(shifts(windows.width, (half,), rng))
        rest = windows[np.arange(half, len(windows)), None]
        places = rest.moved(shifts(windows.width, (len(rest), channels), rng)).places()
        apart = self.values.take(places.transpose(0, 2, 1) * channels + np.arange(channels))
        return self._levelled(np.concatenate([self.values.take(whole.places(), axis=0), apart]))

    def _levelled(self, windows: Floats) -> Floats:
        means = np.full(windows.shape[1], 1 / windows.shape[1], np.float32) @ windows
        return (windows - (means * self.drifting)[:, None]) * self.gains


def shifts(width: int, shape: tuple[int, ...], rng: np.random.Generator) -> Ints:
    """One to two windows either way, the same way along each row. They vary, as phase must."""
    ways = rng.integers(2, size=shape[0]) * 2 - 1
    return (rng.integers(width, 2 * width, shape).T * ways).T


def _bridged(values: Floats, stretches: Ints) -> Floats:
    """Gaps filled on a line within each series; a series with no reading gets the median."""
    if not np.isnan(values).any():
        return values
    lines = pl.all().interpolate().forward_fill().backward_fill().over(pl.Series(stretches))
    return pl.DataFrame(values, orient="row").fill_nan(None).select(lines.fill_null(0)).to_numpy()
