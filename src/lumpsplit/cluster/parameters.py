"""Check an estimator's parameters, and turn its `random_state` into a seed."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from sklearn.utils import check_random_state, check_scalar

from lumpsplit.errors import LumpsplitError


def drawn_seed(random_state: Any) -> int:
    """A seed drawn from whatever scikit-learn takes as a `random_state`."""
    try:
        return int(check_random_state(random_state).randint(2**31 - 1))
    except ValueError as error:
        raise LumpsplitError(f"random_state must be a whole number from 0: {error}") from error


def seed_of(random_state: Any) -> int:
    """A whole number is its own seed, so that an estimator and a review agree."""
    drawn = drawn_seed(random_state)
    return int(random_state) if isinstance(random_state, Integral) else drawn


def check_number(
    value: Any, name: str, kind: type, low: float, high: float | None = None, ends: str = "both"
) -> None:
    """Refuse all but None and the numbers from `low` to `high`; `ends` says which may be met."""
    if value is None:
        return
    if isinstance(value, bool) or (isinstance(value, Real) and value != value):
        raise LumpsplitError(f"{name} must be a number, not {value!r}.")
    try:
        check_scalar(value, name, kind, min_val=low, max_val=high, include_boundaries=ends)
    except (TypeError, ValueError) as error:
        raise LumpsplitError(str(error)) from error


def require_count(name: str, value: Any, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise LumpsplitError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_share(name: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise LumpsplitError(f"{name} must be a share from 0 to 1, not {value!r}.")


def require_choice(name: str, value: Any, choices: Sequence[object]) -> None:
    if value not in choices:
        raise LumpsplitError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")
