"""Fill missing values from like rows. A mean would land in the valley between two modes."""

from dataclasses import replace

import numpy as np

from lumpsplit.data.kinds import Kind
from lumpsplit.features.arrays import Floats, Ints, members
from lumpsplit.features.encoding import Features
from lumpsplit.features.neighbours import nearest
from lumpsplit.features.numerics import shared_covariance
from lumpsplit.features.steps import find_steps

_DONORS = 1_000
_DONORS_TRIED = 12
_SWEEPS = 3


def fill(features: Features, groups: Ints) -> Features:
    """Copy each missing value from a near row of the same group, adjusted for how they differ."""
    if not features.missing.any():
        return features
    values, donors = features.values.copy(), np.arange(len(groups))
    for rows in members(groups, int(groups.max()) + 1):
        values[rows], chosen = _copy(values[rows])
        donors[rows] = rows[chosen]
    filled = replace(features, values=values)

    # Values on a coarse grid stay on it.
    fine = find_steps(filled)[0] < 0.04 * np.ptp(values, axis=0)
    measured = features.of_kind(Kind.NUMERIC) & fine
    needy = np.flatnonzero(features.missing[:, measured].any(1))
    for _ in range(_SWEEPS if len(needy) else 0):
        # If a row's load is above its donor's, so is its missing value. Regression says how far.
        precision = np.linalg.inv(shared_covariance(values, groups))
        base = values[donors[needy]]
        offsets = values[needy] - base
        for feature in np.flatnonzero(measured & features.missing.any(0)):
            lacking = features.missing[needy, feature]
            pull = precision[feature] / precision[feature, feature]
            offsets[lacking, feature] -= offsets[lacking] @ pull
        values[needy] = np.where(features.missing[needy] & measured, base + offsets, values[needy])
    return filled


def _copy(values: Floats) -> tuple[Floats, Ints]:
    """The values with nothing missing, and each row's first donor."""
    missing, first = np.isnan(values), np.arange(len(values))
    needy = np.flatnonzero(missing.any(1))
    if not len(needy):
        return values, first
    filled = np.where(missing, np.nansum(values, 0) / np.maximum((~missing).sum(0), 1), values)
    donors = np.argsort(missing.sum(1), kind="stable")[:_DONORS]
    choices = donors[nearest(values[needy], filled[donors], _DONORS_TRIED)[0]]
    # Some rows are near to many, and copies of one row's value would pile up into a false peak.
    near = choices[:, : 1 + len(donors) // 25]
    near[:] = np.random.default_rng(0).permuted(near, axis=1)
    for choice in choices.T[::-1]:
        given = missing[needy] & ~missing[choice]
        filled[needy] = np.where(given, values[choice], filled[needy])
        first[needy] = np.where(given.any(1), choice, first[needy])
    return filled, first
