"""The paper's equations, in natural logarithms, and the loop that applies the first to a table.

They share a file because Numba's cache notices changes only in a kernel's own file.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.jit import njit


@register_jitable
def gaussian_divergence(mean: Any, variance: Any, prior_mean: float, prior_variance: float) -> Any:
    """Equation 1's divergence for a real attribute."""
    ratio = variance / prior_variance
    return 0.5 * (ratio - np.log(ratio) - 1 + (mean - prior_mean) ** 2 / prior_variance)


@register_jitable
def level_term(count: float, expected: float) -> float:
    """One level's part of equation 1, in a form that is never negative."""
    if count <= 0 or expected <= 0:
        return max(expected, 0.0)
    return count * np.log(count / expected) - count + expected


@register_jitable
def boolean_information(ones: float, zeros: float, share: float) -> float:
    """Equation 1 for a boolean: its rows times the divergence of two Bernoulli distributions."""
    rows = ones + zeros
    return level_term(ones, rows * share) + level_term(zeros, rows * (1 - share))


@njit(cache=True, error_model="numpy")
def level_information(counts: Floats, shares: Floats) -> float:
    """Equation 1 for a category, of which two frequencies at most are stated.

    They are those of the two most surprising levels, and the other levels count as one.
    """
    rows = 0.0
    for count in counts:
        rows += count
    first, second, best, next_best = 0, 1, -1.0, -1.0
    for level in range(len(counts)):
        term = level_term(counts[level], rows * shares[level])
        if term > best:
            first, second, best, next_best = level, first, term, best
        elif term > next_best:
            second, next_best = level, term
    others = rows - counts[first] - counts[second]
    return best + next_best + level_term(others, rows * (1 - shares[first] - shares[second]))


@njit(cache=True, error_model="numpy")
def information_content(
    sums: Floats, starts: Ints, is_real: Mask, priors: Floats, information: Floats
) -> None:
    """Equation 1 for each group of rows and each attribute, written into `information`.

    An attribute's `sums` begin at its start: the count of each level, or else the count, sum
    and sum of squares. Its `priors` are each level's share, or else mean, variance and epsilon.
    """
    for group in range(len(sums)):
        for attribute in range(len(is_real)):
            at, end = starts[attribute], starts[attribute + 1]
            rows, nats = sums[group, at], 0.0
            if end - at == 2:
                nats = boolean_information(sums[group, at], sums[group, at + 1], priors[at])
            elif not is_real[attribute]:
                nats = level_information(sums[group, at:end], priors[at:end])
            elif rows > 0:
                mean, epsilon = sums[group, at + 1] / rows, priors[at + 2]
                variance = max(sums[group, at + 2] / rows - mean * mean, 0.0) + epsilon
                prior_variance = priors[at + 1] + epsilon
                nats = rows * gaussian_divergence(mean, variance, priors[at], prior_variance)
            information[group, attribute] = nats


def description_complexity(statistics: Any, alpha: float, beta: float) -> Any:
    """Equation 2, from the number of statistics that the clusters' explanations state."""
    return alpha + np.float_power(statistics, beta)


def interestingness(information: Any, statistics: Any, alpha: float, beta: float) -> Any:
    """Equation 3."""
    return information / description_complexity(statistics, alpha, beta)
