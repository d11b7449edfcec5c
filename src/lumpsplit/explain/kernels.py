"""The two loops of the rule search that arrays can't express."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Integers = NDArray[np.integer]

# One 64-bit counter holds a bin's rows in its low half, and those of the group in its high half.
HALF = 32
LOW = (1 << HALF) - 1


@njit(cache=True)
def count_bins(
    rows: Integers, tallies: Integers, row_starts: Integers, bins: Integers, counts: Integers
) -> int:
    """Fill `counts` with the sum of the `tallies` of `rows` in each bin, and return their total."""
    for index in range(len(counts)):
        counts[index] = 0
    total = 0
    for row in rows:
        tally = tallies[row]
        total += tally
        for entry in range(row_starts[row], row_starts[row + 1]):
            counts[bins[entry]] += tally
    return total


@njit(cache=True, error_model="numpy")
def best_cuts(
    counts: Integers,
    total: int,
    column_starts: Integers,
    ordered: NDArray[np.bool_],
    hits: int,
    size: float,
    scores: NDArray[np.float64],
    cuts: Integers,
) -> None:
    """For each column, the best bin to take (slot `2 * column`) and to refuse (the next slot).

    Taking a bin of an ordered column takes all lower ones. Bin 0 holds the missing values:
    only taking it covers them. A choice that covers `n` rows, `h` of them in the group, scores
    `2 * (hits + h) / (size + n)`; one that covers all rows or none scores -1.
    """
    for column in range(len(ordered)):
        start = column_starts[column]
        known = total - counts[start]
        best_taken = best_refused = -1.0
        cut_taken = cut_refused = taken = 0
        for place in range(column_starts[column + 1] - start):
            count = counts[start + place]
            if count == 0 or count == total:
                continue
            taken = taken + count if ordered[column] else count
            refused = known - taken if place else known
            top, bottom = 2.0 * (hits + (taken >> HALF)), size + (taken & LOW)
            if top > best_taken * bottom and (taken != known or not place):
                best_taken, cut_taken = top / bottom, place
            top, bottom = 2.0 * (hits + (refused >> HALF)), size + (refused & LOW)
            if top > best_refused * bottom and refused:
                best_refused, cut_refused = top / bottom, place
            if not place:
                taken = 0
        scores[2 * column], scores[2 * column + 1] = best_taken, best_refused
        cuts[2 * column], cuts[2 * column + 1] = cut_taken, cut_refused
