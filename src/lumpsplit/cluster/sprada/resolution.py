"""How finely each column can tell rows apart."""

from dataclasses import dataclass

import numpy as np

from lumpsplit.data.kinds import Kind
from lumpsplit.features.arrays import Floats, Mask
from lumpsplit.features.encoding import Features
from lumpsplit.features.steps import find_steps
from lumpsplit.features.timeseries.runs import run_starts

_AT_REST = 0.05  # the share of rows with one exact value at which a sensor counts as resting there
_HAZE = 0.04  # in standard deviations of the whole table, as is the next
_FINEST = 1e-3
_LEAST_WEIGHT = 0.1
_HELD, _LEAP = 20, 1.0  # rows, and standard deviations
_JITTER = 0.02  # as a share of a column's range


def dither(stream: int = 0) -> np.random.Generator:
    """The noise that smears steps is always the same, so that no state hangs on a seed."""
    return np.random.default_rng(stream)


def held_settings(features: Features, steps: Floats, flags: Mask | np.bool_) -> Mask:
    """The measurements that hold each of a few values for long. Rows are in order of time.

    A coarse sensor also has a few evenly spaced values, but flickers or creeps between them.
    `flags` (features,) of 0 and 1 measure nothing, and a log has many that go their own ways.
    """
    held = features.of_kind(Kind.NUMERIC, Kind.BOOLEAN) & (steps > 0) & ~flags
    for column in np.flatnonzero(held):
        values = features.values[:, column]
        levels = np.rint((values - np.median(values)) / steps[column])
        common = np.unique(levels, return_counts=True)[1] >= _AT_REST * len(values)
        changes = run_starts(levels)[1:]
        leaps = np.abs(values[changes] - values[changes - 1])
        lasts = common.sum() > 1 and len(changes) <= len(values) / _HELD
        held[column] = lasts and np.median(leaps) >= _LEAP
    return held


@dataclass(frozen=True)
class Resolution:
    steps: Floats
    switches: Mask  # the columns with only a few settings
    # A sensor at rest has no spread, so a valley beside it counts only if it outlasts this blur.
    haze: Floats

    @classmethod
    def of(cls, features: Features, settings: Mask | bool = False) -> "Resolution":
        """The steps between `settings` (features,) are real differences, and are not smeared."""
        ordered = np.sort(features.values, axis=0)
        tied = max(int(_AT_REST * len(ordered)), min(5, len(ordered) - 1))
        rests = (ordered[tied:] == ordered[: len(ordered) - tied]).any(0)
        steps, switches = find_steps(features)
        # A rare far reading is no setting, and must not make a switch's steps seem wider.
        usual = ordered[len(ordered) // 100 : len(ordered) - len(ordered) // 100]
        spans = usual[-1] - usual[0]
        rises = (np.diff(usual, axis=0) > _JITTER * spans).sum(0)
        steps = np.where(switches & (rises > 0), spans / np.maximum(rises, 1), steps)
        exact = np.logical_and(settings, rests)
        return cls(steps * ~exact, switches & ~exact, _HAZE * rests)

    @property
    def floor(self) -> Floats:
        """The least spread that a state can be said to have."""
        return np.maximum(self.steps / np.sqrt(12), np.maximum(3 * self.haze, _FINEST))

    def blurred(self, points: Floats) -> Floats:
        """The points smeared over their steps, which would otherwise all be valleys."""
        reach = np.maximum(self.steps, np.sqrt(12) * self.haze)
        blurred = dither().random(points.shape, np.float32)
        blurred -= 0.5
        blurred *= reach
        blurred += points
        return blurred

    def weights(self, features: Features) -> Floats:
        """A switch counts as far as another column moves with it, and a measurement in full."""
        centred = features.values - features.values.mean(0)
        units = centred / (np.linalg.norm(centred, axis=0) + 1e-12)
        links = np.abs(units.T @ units) * (features.sources[:, None] != features.sources)
        return np.where(self.switches, np.maximum(links.max(1), _LEAST_WEIGHT), 1)
