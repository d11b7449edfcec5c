"""From standard errors to a confidence."""

from math import erfc, sqrt


def normal_cdf(standard_errors: float) -> float:
    return erfc(-standard_errors / sqrt(2)) / 2
