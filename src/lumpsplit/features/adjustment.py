"""Take the effects of nuisance columns, such as batch or sex, out of the features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lumpsplit.features.arrays import Floats, Ints, group_means, members
from lumpsplit.features.encoding import Features, readings

_MOST_LEVELS = 500  # rarer ones are not told apart
_MOST_CODES = 60  # a column of more whole numbers than this is a measurement
_RIDGE = 0.05  # in rows; the levels of one column add up to one
_ROUNDS_WITH_MISSING = 5
_GRID_VALUES, _RESTING_SHARE = 20, 0.1


class Design:
    """The nuisance columns as regressors: one for each level, or a line and a parabola."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.columns = frame.columns
        self._levels: dict[str, pl.Series] = {}
        self._ranges: dict[str, Floats] = {}
        for column in frame:
            if _is_measured(column):
                ends = np.nanquantile(readings(column, {}), [0.005, 0.995])
                self._ranges[column.name] = ends
            else:
                counts = column.cast(pl.String).fill_null("").alias("level").value_counts()
                commonest = counts.sort("count", "level", descending=True).head(_MOST_LEVELS)
                self._levels[column.name] = commonest["level"]

    def matrix(self, frame: pl.DataFrame) -> Floats:
        """(rows, regressors)."""
        blocks = [
            self._codes(frame[name])[:, None] == np.arange(len(levels))
            for name, levels in self._levels.items()
        ]
        for name, ends in self._ranges.items():
            line = np.nan_to_num(np.interp(readings(frame[name], {}), ends, [-2, 2]))
            blocks += [line[:, None], line[:, None] ** 2 / 2]
        return np.hstack(blocks, dtype=float)

    def strata(self, frame: pl.DataFrame) -> Ints:
        """Numbers each combination of levels, the commonest first."""
        codes = [np.zeros(frame.height, int), *(self._codes(frame[name]) for name in self._levels)]
        _, strata, sizes = np.unique(codes, axis=1, return_inverse=True, return_counts=True)
        return np.argsort(np.argsort(-sizes, kind="stable"))[strata]

    def explained(self, frame: pl.DataFrame, values: Floats) -> float:
        """The adjusted R squared of one number a row."""
        matrix, centred = self.matrix(frame), values - values.mean()
        matrix -= matrix.mean(0)
        fit, _, rank, _ = np.linalg.lstsq(matrix, centred)
        left = np.sum((centred - matrix @ fit) ** 2) / max(len(values) - rank - 1, 1)
        return float(1 - left / (centred.var(ddof=1) + 1e-12))

    def _codes(self, column: pl.Series) -> Ints:
        levels = self._levels[column.name]
        text = column.cast(pl.String).fill_null("")
        return text.replace_strict(levels, range(len(levels)), default=-1).to_numpy()


@dataclass(frozen=True)
class Effects:
    """An analysis of covariance, fitted within labels so that no difference of labels is lost.

    Each label also has an effect of its own, since a batch seldom shifts all alike.
    """

    design: Design
    origin: Floats  # the regressors' means in the commonest stratum, whose rows stay as they are
    shared: Floats  # (regressors, features)
    centres: Floats  # (labels, regressors)
    own: Sequence[tuple[Ints, Floats]]  # each label's regressors in use, and their effects
    grids: dict[int, Floats]  # the values at which a feature rests, if it has any

    @classmethod
    def fit(cls, design: Design, frame: pl.DataFrame, values: Floats, labels: Ints) -> "Effects":
        """`values` is (rows, features), with NaN where missing; `frame` has the nuisances."""
        matrix, count = design.matrix(frame), int(labels.max()) + 1
        centres = group_means(matrix, labels, count)
        within, known = matrix - centres[labels], ~np.isnan(values)
        tamed = np.where(known, values, 0)
        tamed = np.clip(tamed, *np.quantile(tamed, [0.002, 0.998], axis=0)) * known
        means = group_means(tamed, labels, count) / (
            group_means(known * 1.0, labels, count) + 1e-12
        )
        residuals = np.where(known, tamed - means[labels], np.nan)
        shared = _regression(within, residuals)
        residuals -= within @ shared
        own = []
        for rows in members(labels, count):
            used = np.flatnonzero(np.abs(within[rows]).sum(0) > 1e-9)
            own.append((used, _regression(within[np.ix_(rows, used)], residuals[rows])))
        commonest = design.strata(frame) == 0
        resting = enumerate(map(_resting_values, values[commonest].T))
        grids = {feature: grid for feature, grid in resting if len(grid)}
        return cls(design, matrix[commonest].mean(0), shared, centres, own, grids)

    def removed(self, features: Features, frame: pl.DataFrame, labels: Ints) -> Features:
        """A row whose label is -1, or was not fitted, loses only the shared effects."""
        matrix, raw = self.design.matrix(frame), features.values
        values = raw - (matrix - self.origin) @ self.shared
        groups = members(labels + 1, len(self.own) + 1)[1:]
        for rows, centre, (used, effects) in zip(groups, self.centres, self.own, strict=False):
            values[rows] -= (matrix[np.ix_(rows, used)] - centre[used]) @ effects
        # An effect is never estimated exactly, which would turn one step into one for each level.
        strata = self.design.strata(frame)
        for rows in members(strata, int(strata.max(initial=0)) + 1):
            for feature, grid in self.grids.items():
                own = raw[rows, feature]
                # A small stratum can't show its own grid.
                resting = rows[np.isin(own, np.append(_resting_values(own), grid))]
                nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, values[resting, feature])
                values[resting, feature] = grid[nearest]
        return replace(features, values=values)


def _is_measured(column: pl.Series) -> bool:
    if not (column.dtype.is_numeric() or column.dtype.is_temporal()):
        return False
    values = np.unique(readings(column, {}))
    is_whole = not np.nansum(values % 1)
    return len(values) > (min(_MOST_CODES, len(column) / 10) if is_whole else 0) + 6


def _regression(regressors: Floats, values: Floats) -> Floats:
    """(regressors, features), each shrunk as far as chance could explain it (Breiman's garrote).

    A missing value is replaced by its fit, round after round.
    """
    missing, size = np.isnan(values), regressors.shape[1]
    solver = np.linalg.solve(regressors.T @ regressors + _RIDGE * np.eye(size), regressors.T)
    fit = np.zeros((size, values.shape[1]))
    for _ in range(_ROUNDS_WITH_MISSING if missing.any() else 1):
        fit = solver @ np.where(missing, regressors @ fit, values)
    freedom = np.maximum((~missing).sum(0) - 1 - np.vdot(solver, regressors.T), 0.5)
    variances = np.nansum((values - regressors @ fit) ** 2, axis=0) / freedom
    chance = np.outer((solver**2).sum(1), variances)
    return fit * np.maximum(1 - chance / (fit**2 + 1e-300), 0)


def _resting_values(column: Floats) -> Floats:
    """All the values of a switch or a grade, or those, such as zero, that very many rows share."""
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if len(values) <= min(_GRID_VALUES, counts.sum() / 4):
        return values
    return values[counts >= max(_RESTING_SHARE * counts.sum(), 5)]
