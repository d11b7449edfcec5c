"""Tell the kinds of column apart, and leave out those that describe no row."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import permutations

import numpy as np
import polars as pl

from lumpsplit.data.text import is_prose
from lumpsplit.data.vectors import vector_sums, why_no_vectors
from lumpsplit.errors import LumpsplitError

MAX_COLUMNS = 60_000
TIME_REASON = "it holds times"

_ID_REASON = "it is an id: most of its values occur once"
_ROWS_TO_SPOT_AN_ID = 20
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|index|idx|row|serial|no|nr))$|[a-z]I[Dd]$")
TIME_NAME = re.compile(
    r"(?i)^(time|ts|epoch)$|time_?stamp|date_?time|(^|(?<![\W_]to)[\W_])(date|at)$"
)  # but not `sales_to_date`
# Spreadsheet days, and Unix seconds to nanoseconds, from about 1980 to 2100.
_CLOCK_RANGES = [(29e3, 73e3), *((3e8 * 1000**step, 41e8 * 1000**step) for step in range(4))]


class Kind(StrEnum):
    NUMERIC = "numeric"
    BOOLEAN = "boolean"  # true and false, or any two numbers
    CATEGORICAL = "categorical"
    TEXT = "text"
    TIME = "time"
    EMBEDDING = "embedding"  # a list or an array of numbers in each row


# Each of these gives coordinates that share one scale, and mean nothing one by one.
LATENT = (Kind.TEXT, Kind.EMBEDDING)


@dataclass(frozen=True)
class Columns:
    """The columns in use with their kinds, sorted by name, and why each other one is not."""

    kinds: dict[str, Kind]
    left_out: dict[str, str]


def present(values: pl.Series) -> pl.Series:
    """The values that are not missing; NaN and infinity are."""
    return values.filter(values.is_finite()) if values.dtype.is_float() else values.drop_nulls()


def kind_of(values: pl.Series) -> Kind:
    """The kind of a column, from its type and its values."""
    dtype = values.dtype
    if dtype.is_nested():
        return Kind.EMBEDDING
    if dtype == pl.Boolean:
        return Kind.BOOLEAN
    if dtype.is_temporal():
        return Kind.TIME
    if dtype.is_numeric():
        known = known_numbers(values)
        two_valued = len(known) and ((known == known.min()) | (known == known.max())).all()
        return Kind.BOOLEAN if two_valued else Kind.NUMERIC
    return Kind.TEXT if is_prose(values.drop_nulls().cast(pl.String)) else Kind.CATEGORICAL


def known_numbers(values: pl.Series) -> np.ndarray:
    """`present`, in NumPy, whose calls cost far less when there are thousands of columns."""
    if values.dtype in (pl.Int128, pl.UInt128) or values.dtype.is_decimal():
        values = values.cast(pl.Float64)
    numbers = (values.drop_nulls() if values.has_nulls() else values).to_numpy()
    return numbers[np.isfinite(numbers)]


def choose_columns(
    frame: pl.DataFrame, *, text: Collection[str] = (), skip: Mapping[str, str] | None = None
) -> Columns:
    """Choose the columns that can say something about a row.

    `text` columns are read as words however short they are; `skip` maps columns to the reason
    for which the caller leaves them out. Ids, row numbers and times are left out because
    they look like structure in every table.
    """
    check_width(frame.width - len(skip or {}))
    kinds: dict[str, Kind] = {}
    left_out = dict(skip or {})
    for name in sorted(set(frame.columns) - set(left_out)):
        reason = _why_blank(frame[name])
        if reason is None:
            if name in text and frame[name].dtype != pl.String:
                raise LumpsplitError(f"{name!r} holds no text, so it can't be read as words.")
            kind = Kind.TEXT if name in text else kind_of(frame[name])
            reason = _why_misleading(frame[name], kind)
        if reason is None:
            kinds[name] = kind
        else:
            left_out[name] = reason
    times = [frame[name] for name, reason in left_out.items() if reason == TIME_REASON]
    for part, moments in permutations(times, 2):
        if part.name not in (skip or {}) and _is_part_of(part, moments):
            left_out[part.name] = f"it holds days or hours, and {moments.name!r} the times"
    return Columns(kinds, left_out)


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise LumpsplitError(
            f"The table has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Pass fewer."
        )


def clock_among(left_out: Mapping[str, str]) -> str | None:
    """The table's column of times, if it has just one."""
    clocks = [column for column, reason in left_out.items() if reason == TIME_REASON]
    return clocks[0] if len(clocks) == 1 else None


def is_pattern(name: str) -> bool:
    """Whether Polars would take this name for a choice of columns."""
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def _is_part_of(part: pl.Series, moments: pl.Series) -> bool:
    """Whether it is no second clock, but the days of these moments or a time of day."""
    if moments.dtype != pl.Datetime:
        return False
    return part.dtype == pl.Time or (part.dtype == pl.Date and (part == moments.dt.date()).all())


def _why_blank(values: pl.Series) -> str | None:
    if is_pattern(values.name):
        return "its name reads as a pattern; rename it"
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary):
        if reason := why_no_vectors(values):
            return reason
        values = vector_sums(values)
    known = known_numbers(values) if values.dtype.is_float() else values.drop_nulls()
    if not len(known):
        return "it is empty"
    return "it never changes" if (known == known[0]).all() else None


def _why_misleading(values: pl.Series, kind: Kind) -> str | None:
    if kind is Kind.TIME or (kind is Kind.NUMERIC and _is_clock(values)):
        return TIME_REASON
    if kind is Kind.CATEGORICAL and (count := values.count()) >= _ROWS_TO_SPOT_AN_ID:
        return _ID_REASON if values.drop_nulls().n_unique() > count / 2 else None
    known = known_numbers(values) if kind is Kind.NUMERIC else np.empty(0)
    if len(known) >= _ROWS_TO_SPOT_AN_ID and (known == known.round()).all():
        distinct = np.unique(known).astype(float)
        nearly_unique = len(distinct) > 0.8 * len(known)
        if nearly_unique and distinct.max() - distinct.min() < 1.1 * len(distinct):
            return "it numbers the rows"
        if nearly_unique and _ID_NAME.search(values.name):
            return _ID_REASON
    return None


def _is_clock(values: pl.Series) -> bool:
    if not TIME_NAME.search(values.name):
        return False
    known = known_numbers(values)
    return any(low <= known.min() and known.max() <= high for low, high in _CLOCK_RANGES)
