"""The numbers that SPRADA works on: scaled, filled, and few enough."""

from dataclasses import dataclass, replace

import numpy as np

from lumpsplit.data.kinds import Kind
from lumpsplit.features.arrays import Floats
from lumpsplit.features.encoding import Features
from lumpsplit.features.numerics import principal_components
from lumpsplit.features.scaling import Scale

_WIDEST = 100
_AXES_KEPT = 30
_DONORS = 1_000


@dataclass(frozen=True)
class StateSpace:
    """It is fitted on a sample, and positions any rows alike."""

    scale: Scale
    donors: Floats  # rows as they were read, from which a few new rows can be filled
    axes: Floats | None = None  # the principal ones, of a very wide table

    @classmethod
    def fit(cls, sample: Features) -> "StateSpace":
        scale = Scale.fit(sample, np.zeros(len(sample.values), int))
        space = cls(scale, sample.values[:_DONORS])
        if sample.values.shape[1] <= _WIDEST:
            return space
        return replace(space, axes=_principal_axes(space.position(sample).values))

    @classmethod
    def unit_cube(cls, features: Features) -> "StateSpace":
        """Every column from 0 to 1, as in the paper."""
        low, high = np.fmin.reduce(features.values), np.fmax.reduce(features.values)
        scale = Scale(np.nan_to_num(low), np.where(high > low, high - low, 1))
        return cls(scale, features.values[:_DONORS])

    def position(self, features: Features) -> Features:
        rows = len(features.values)
        if rows < _DONORS and features.missing.any():
            values = np.vstack([features.values, self.donors])
            features = replace(features, values=values, missing=np.isnan(values))
        placed = self.scale.apply(features, np.zeros(len(features.values), int))
        placed = replace(placed, values=placed.values[:rows], missing=placed.missing[:rows])
        if self.axes is None:
            return placed
        values, positions = placed.values @ self.axes, np.arange(self.axes.shape[1])
        kinds = dict.fromkeys(map(str, positions), Kind.NUMERIC)
        return Features(values, np.zeros(values.shape, bool), positions, kinds)


def _principal_axes(values: Floats) -> Floats:
    """As (features, axes), scaled so that the rows' standard deviation along them is about one."""
    centred = values - values.mean(0)
    scores, variances = principal_components(centred, _AXES_KEPT)
    axes = centred.T @ scores / np.maximum(variances * len(scores), 1e-300)
    return axes[:, ::-1] / (np.sqrt(variances.mean()) or 1)
