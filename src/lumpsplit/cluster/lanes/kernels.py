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
    """Choose a level for each point, where a change of level in a trace has a cost (Viterbi, 1967).

    `offsets`, `lengths` and `chosen` are (points,), and `starts` is (traces + 1,).
    """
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
def fill_costs_between(grid: Floats, weights: Floats, spacing: float, costs: Floats) -> None:
    """For each two offsets of the `grid` (cells,) that are far enough apart to be neighbouring
    lanes, the squared distances of those between them to the nearer one: `costs` (cells, cells)."""
    for low in range(len(grid)):
        for high in range(low + 1, len(grid)):
            if grid[high] - grid[low] >= spacing:
                total = 0.0
                for cell in range(low + 1, high):
                    miss = min(grid[cell] - grid[low], grid[high] - grid[cell], FARTHEST)
                    total += weights[cell] * miss * miss
                costs[low, high] = total
