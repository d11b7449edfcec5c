"""Kohonen's update, one row at a time. Prototypes lie across, so that loops over them vectorise."""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.jit import njit


@njit(cache=True, nogil=True, fastmath=True)
def learn(prototypes: Floats, points: Floats, drawn: Ints, pulls: Floats) -> None:
    """Draw every prototype towards each drawn row, by `pulls[winner]` of the way."""
    width, units = prototypes.shape
    costs = np.empty(units, prototypes.dtype)
    for row in drawn:
        for unit in range(units):
            costs[unit] = 0
        for column in range(width):
            value = points[row, column]
            for unit in range(units):
                offset = value - prototypes[column, unit]
                costs[unit] += offset * offset
        winner = _position_of_least(costs)
        for column in range(width):
            value = points[row, column]
            for unit in range(units):
                prototypes[column, unit] += pulls[winner, unit] * (value - prototypes[column, unit])


@njit(cache=True, nogil=True, fastmath=True)
def _position_of_least(costs: Floats) -> int:
    position, least = 0, costs[0]
    for unit in range(1, len(costs)):
        if costs[unit] < least:
            position, least = unit, costs[unit]
    return position
