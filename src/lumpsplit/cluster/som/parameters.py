"""Check the parameters that the maps and SPRADA share."""

from typing import Any

from sklearn.utils import check_random_state, check_scalar

from lumpsplit.errors import LumpsplitError


def seed_of(random_state: Any) -> int:
    """A whole number is its own seed, so that an estimator and a review agree."""
    try:
        drawn = check_random_state(random_state).randint(2**31 - 1)
    except ValueError as error:
        raise LumpsplitError(f"random_state must be a whole number from 0: {error}") from error
    return int(random_state if hasattr(random_state, "__index__") else drawn)


def check_number(value: Any, name: str, kind: type, low: float, high: float | None = None) -> None:
    """Refuse a parameter that is neither None nor a number from `low` to `high`."""
    try:
        if value is not None:
            check_scalar(value, name, kind, min_val=low, max_val=high)
    except (TypeError, ValueError) as error:
        raise LumpsplitError(str(error)) from error
