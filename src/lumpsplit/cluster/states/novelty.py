"""Place new rows among the states that were found, and tell those that fit none."""

import numpy as np

from lumpsplit.cluster.states.episodes import misfit_limit
from lumpsplit.cluster.states.mixture import StudentTMixture
from lumpsplit.cluster.states.paths import steady_path
from lumpsplit.cluster.states.pipeline import States
from lumpsplit.data.sampling import first_of_each
from lumpsplit.data.time_index import Clock
from lumpsplit.features.arrays import Floats, Ints, Mask, members

_ROWS_A_STATE = 5_000
_KNOWN = 0.998  # the share of a state's own rows that its reach takes in


class KnownStates:
    def __init__(self, states: States, order: Ints, clock: Clock | None) -> None:
        """`order` is a random order of the rows."""
        rows = order[first_of_each(states.labels[order], _ROWS_A_STATE)]
        points, labels = states.points[rows], states.labels[rows]
        self._used, self._rare = states.weights > 0, states.rare
        self._log_shares = np.log(np.bincount(states.labels) / len(states.labels))
        self._history = None if clock is None else states.labels[clock.rows]
        self._marks = StudentTMixture.fit(points[:, self._used], labels, states.floor[self._used])
        # A sensor that only drifts marks no state, but it can still leave its known range.
        self._wholes = StudentTMixture.fit(points, labels, states.floor)
        radii = np.linalg.norm(self._wholes.residuals(points, labels), axis=1)
        own = [np.quantile(radii[each], _KNOWN) for each in members(labels, len(self._log_shares))]
        self._reaches = np.maximum(own, misfit_limit(points.shape[1]))

    def position(self, points: Floats, clock: Clock | None) -> Ints:
        """Each row's likeliest state. With a clock, states last as long as they were seen to."""
        fits = self._marks.log_likelihoods(points[:, self._used])
        if self._rare.any():
            # Any sensor may mark an episode, so its lead over the regular states is judged on all.
            wholes, regular = self._wholes.log_likelihoods(points), ~self._rare
            shift = fits[:, regular].max(1) - wholes[:, regular].max(1)
            fits[:, self._rare] = wholes[:, self._rare] + shift[:, None]
        if clock is None or self._history is None:
            return (fits + self._log_shares).argmax(1)
        return steady_path(fits[clock.rows], self._history)[clock.positions]

    def fit_none(self, points: Floats) -> Mask:
        return (self._wholes.squared_distances(points) / self._reaches**2).min(1) > 1
