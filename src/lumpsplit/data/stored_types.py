"""Types as they are stored, and the plain ones in which rules, methods and text files hold them."""

import json

import polars as pl

WIDE_DECIMAL = pl.Extension("lumpsplit.decimal", pl.String)  # of more digits than Polars holds

_DAYS_TO_THE_FIRST_WEEK = 10  # back from 1 January 1970, if weeks end on Sunday
_WEEK_ENDS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_MICROSECONDS = {"h": 3_600_000_000, "min": 60_000_000, "s": 1_000_000, "ms": 1_000, "us": 1}
_MICROSECONDS |= {"H": _MICROSECONDS["h"], "T": _MICROSECONDS["min"], "S": _MICROSECONDS["s"]}


def is_plain(dtype: pl.DataType) -> bool:
    return not isinstance(dtype, pl.Decimal | pl.Categorical | pl.Enum | pl.BaseExtension)


def plain(column: pl.Series) -> pl.Series:
    """Categories as text, and decimals as floats."""
    dtype = column.dtype
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return column.cast(pl.String)
    if isinstance(dtype, pl.Decimal):
        # Through text, since Polars' own division may miss the nearest float.
        return column.cast(pl.String).cast(pl.Float64)
    if isinstance(dtype, pl.BaseExtension):
        values = without_extension(column)
        return values.cast(pl.Float64) if dtype == WIDE_DECIMAL else plain(values)
    return column


def is_too_long_for_floats(column: pl.Series) -> bool:
    """Whether it has whole decimals, such as ids, that `plain` would round."""
    if column.dtype == WIDE_DECIMAL:
        return column.ext.storage().str.contains(r"^-?\d{16,}$").any()
    is_whole = isinstance(column.dtype, pl.Decimal) and column.dtype.scale == 0
    return is_whole and bool((column.cast(pl.Float64).abs() >= 2.0**53).any())


def without_extension(column: pl.Series) -> pl.Series:
    """An Arrow extension's values; those of a pandas period are the moments at which it starts."""
    dtype = column.dtype
    if not isinstance(dtype, pl.BaseExtension):
        return column
    values = column.ext.storage()
    if dtype.ext_name() != "pandas.period":
        return values
    frequency = json.loads(dtype.ext_metadata() or "{}").get("freq", "")
    return _period_starts(values, frequency).alias(column.name)


def printed(column: pl.Series) -> pl.Series:
    """Each value of a type that a cell can hold, as it is written."""
    return column.dt.to_string() if column.dtype == pl.Duration else column.cast(pl.String)


def as_written(column: pl.Series) -> pl.Series:
    """32-bit floats as the 64-bit ones that print alike, so that 2.2 stays 2.2."""
    return column.cast(pl.String).cast(pl.Float64) if column.dtype == pl.Float32 else column


def _period_starts(ordinals: pl.Series, frequency: str) -> pl.Series:
    unit, _, end = frequency.lstrip("0123456789").partition("-")
    early = 11 - _MONTHS.index(end) if end in _MONTHS else 0  # a year may end before December
    if months := {"M": 1, "Q": 3, "Y": 12, "A": 12}.get(unit):
        count = pl.lit(ordinals) * months - early
        return pl.select(pl.date(1970 + count // 12, count % 12 + 1, 1)).to_series()
    if unit == "W":
        first = _WEEK_ENDS.index(end or "SUN") - _DAYS_TO_THE_FIRST_WEEK
        return (ordinals * 7 + first).cast(pl.Date)
    if unit == "D":
        return ordinals.cast(pl.Date)
    if length := _MICROSECONDS.get(unit):
        return (ordinals * length).cast(pl.Datetime("us"))
    return ordinals
