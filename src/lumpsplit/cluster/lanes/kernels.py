"""The two dynamic programmes of lane finding."""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.jit import njit

# Metres. A fix that is further off than this is as wrong wherever it lands.
FARTHEST = 4.0


@njit(cache=True)
def follow(
    offsets: Floats, lengths: Floats, starts: Ints, levels: Floats, penalty: float, chosen: Ints
) -> None:
    """Viterbi: choose a level for each point, where a change of level in a trace has a cost."""
    costs = np.empty(len(levels))
    for trace in range(len(starts) - 1):
        first, count = starts[trace], starts[trace + 1] - starts[trace]
        has_changed = np.zeros((count, len(levels)), np.bool_)
        best, least = 0, 0.0
        for step in range(count):
            point, change, least = first + step, least + penalty, np.inf
            for level in range(len(levels)):
                if step == 0 or change < costs[level]:
                    costs[level], has_changed[step, level] = change, True
                miss = min(abs(offsets[point] - levels[level]), FARTHEST)
                costs[level] += lengths[point] * miss * miss
                if costs[level] < least:
                    best, least = level, costs[level]
            chosen[point] = best
        for step in range(count - 1, 0, -1):
            if not has_changed[step, chosen[first + step]]:
                chosen[first + step - 1] = chosen[first + step]


@njit(cache=True)
def cost_between(positions: Floats, weights: Floats, low: int, high: int) -> float:
    """The squared distances of the places between two lanes to the nearer of the two."""
    total = 0.0
    for position in range(low + 1, high):
        miss = min(
            positions[position] - positions[low], positions[high] - positions[position], FARTHEST
        )
        total += weights[position] * miss * miss
    return total


@njit(cache=True)
def fill_gap_costs(positions: Floats, weights: Floats, spacing: float, costs: Floats) -> None:
    """`cost_between` for every two places that are far enough apart to be neighbouring lanes."""
    for low in range(len(positions)):
        for high in range(low + 1, len(positions)):
            if positions[high] - positions[low] >= spacing:
                costs[low, high] = cost_between(positions, weights, low, high)
