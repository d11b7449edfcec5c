"""The two loops of the rule search that arrays can't express."""

from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.jit import njit

# One 64-bit counter holds a bin's rows in its low half, and those of the group in its high half.
HALF = 32
LOW = (1 << HALF) - 1


@njit(cache=True)
def count_bins(rows: Ints, tallies: Ints, row_starts: Ints, bins: Ints, counts: Ints) -> int:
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
    counts: Ints,
    total: int,
    column_starts: Ints,
    ordered: Mask,
    penalties: Floats,
    hits: int,
    size: float,
    scores: Floats,
    cuts: Ints,
) -> None:
    """For each column, the best bin to take (slot `2 * column`) and to refuse (the next slot).

    Taking a bin of an ordered column takes all lower ones. Bin 0 holds the missing values:
    only taking it covers them. A choice that covers `n` rows, `h` of them in the group, scores
    `2 * (hits + h) / (size + n)`; one that covers all rows or none scores -1. In an
    unordered column it loses `penalties[0]` of the bin taken, or `penalties[1]` of that refused.
    """
    for column in range(len(ordered)):
        bins = counts[column_starts[column] : column_starts[column + 1]]
        known, carry = total - bins[0], -1 if ordered[column] else 0
        best_taken = best_refused = -1.0
        cut_taken = cut_refused = below = 0
        if bins[0] and known:
            best_taken, best_refused = _fit(bins[0], hits, size), _fit(known, hits, size)
        for position in range(1, len(bins)):
            taken = below + bins[position]
            below = taken & carry
            if taken and taken != known:
                # No jumps here: the best so far changes too erratically to be predicted.
                fit_taken, fit_refused = _fit(taken, hits, size), _fit(known - taken, hits, size)
                if not carry:
                    fit_taken -= penalties[0, column_starts[column] + position]
                    fit_refused -= penalties[1, column_starts[column] + position]
                cut_taken += (position - cut_taken) * (fit_taken > best_taken)
                cut_refused += (position - cut_refused) * (fit_refused > best_refused)
                best_taken, best_refused = (
                    max(best_taken, fit_taken),
                    max(best_refused, fit_refused),
                )
        scores[2 * column], scores[2 * column + 1] = best_taken, best_refused
        cuts[2 * column], cuts[2 * column + 1] = cut_taken, cut_refused


@njit(cache=True, error_model="numpy")
def _fit(count: int, hits: int, size: float) -> float:
    return 2.0 * (hits + (count >> HALF)) / (size + (count & LOW))
