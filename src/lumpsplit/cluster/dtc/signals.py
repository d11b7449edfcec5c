"""A log as the network sees it: scaled, in time order, and cut into windows."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from lumpsplit.data.time_index import Clock
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.encoding import Features
from lumpsplit.features.scaling import Scale
from lumpsplit.features.timeseries.drift import drifting_sensors
from lumpsplit.features.timeseries.windows import Windows

_FARTHEST = 8  # in standard deviations; a wilder reading would take over the reconstruction error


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
class Emphasis:
    """What the network is shown of each channel."""

    levelled: Mask | bool = False  # whether each window's mean is taken off
    gains: Floats | float = 1.0
    believable: bool = True  # whether what the network finds could be more than its own memory

    def apply(self, windows: Floats) -> Floats:
        """In place."""
        width = windows.shape[1]
        means = np.full(width, 1 / width, np.float32) @ windows
        # Repeated along the window, since NumPy is slow on rows as short as a few channels.
        rows = windows.reshape(len(windows), -1)
        rows -= np.tile(means * self.levelled, width)
        rows *= np.tile(np.broadcast_to(self.gains, means.shape[1]), width)
        return rows.reshape(windows.shape)


@dataclass(frozen=True)
class ScaledSignals:
    values: Floats  # positions by channels
    segments: Ints
    emphasis: Emphasis = field(default_factory=Emphasis)

    @classmethod
    def of(cls, features: Features, clock: Clock, scale: Scale) -> Self:
        values = scale.measure(features).values[clock.rows].clip(-_FARTHEST, _FARTHEST)
        filled = _bridged(values, clock.segments)
        return cls(np.ascontiguousarray(filled, np.float32), clock.segments)

    @cached_property
    def drifting(self) -> Mask:
        """The channels that neither step nor rest on levels, as a room's temperature."""
        return drifting_sensors(self.values, self.segments)

    def cut(self, windows: Windows) -> Floats:
        """Windows by steps by channels."""
        return self.emphasis.apply(self.values.take(windows.positions(), axis=0))

    def paired(self, windows: Windows, rng: np.random.Generator) -> Floats:
        """The windows, and then for each a neighbour, which is most likely in the same state.

        In half of the neighbours, each channel is cut at a time of its own. Two waves of one
        period keep whatever phase they happen to have between them, which would pass for a state.
        """
        count, channels = len(windows), self.values.shape[1]
        half = count // 2
        each = windows[:, None].moved(shifts(windows.width, (count, channels), rng))
        whole = np.concatenate([windows.positions(), each[:half, 0].positions()])
        cells = each[half:].positions() * channels + np.arange(channels)[:, None]
        both = self.values.take(whole, axis=0), self.values.take(cells).mT
        return self.emphasis.apply(np.concatenate(both))


def shifts(width: int, shape: tuple[int, ...], rng: np.random.Generator) -> Ints:
    """One to two windows either way, the same way along each row. They vary, as phase must."""
    ways = rng.integers(2, size=shape[0]) * 2 - 1
    return (rng.integers(width, 2 * width, shape).T * ways).T


def _bridged(values: Floats, segments: Ints) -> Floats:
    """Interpolated within each series; a series with no reading gets the median."""
    if not np.isnan(values).any():
        return values
    lines = pl.all().interpolate().forward_fill().backward_fill().over(pl.Series(segments))
    return pl.DataFrame(values, orient="row").fill_nan(None).select(lines.fill_null(0)).to_numpy()
