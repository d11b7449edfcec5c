"""Read times of day and lengths of time, which are written alike."""

import re

import polars as pl

from lumpsplit.data.partitions.chunked import ChunkedColumn
from lumpsplit.data.uses import Use

_SAMPLE = 100
_CLOCK_NAME = re.compile(r"(?i)time|zeit|hora|heure|\bora\b|tijd|\btid\b|clock")
_LENGTH_NAME = re.compile(
    r"(?i)durat|dur[eé]e|dauer|elapsed|cycle|lap|wait|spent|(run|up|down).?time"
)
_HOURS = r"(?i)^(-?)()(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?: ?([ap])m)?$"
_ISO = r"^(-?)P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?()$"
_DAYS = r"^(-?)(\d+) days?,? (\d+):(\d\d):(\d\d(?:\.\d+)?)()$"  # as Python and pandas print them
_SECONDS = (86_400, 3_600, 60, 1)
_DAY = 86_400_000_000  # microseconds
_MOST_SETTINGS = 10
_MOST_STEPS_BACK = 0.01


def spelled_times(text: ChunkedColumn, use: Use) -> ChunkedColumn | None:
    """Times of day like `08:30:00`, or lengths like `36:00:00` and `PT90S`; None for other text.

    Two parts, as in `12:15`, might be a score or minutes, and count only under a name for a time.
    """
    head = text.head(_SAMPLE)
    pattern = next((each for each in (_HOURS, _ISO, _DAYS) if head.str.contains(each).all()), None)
    if pattern is None or not text.count or not head.str.contains(r"\d").all():
        return None
    is_length = pattern != _HOURS or bool(_LENGTH_NAME.search(text.name))
    is_short = pattern == _HOURS and not head.str.contains(":.*:").all()
    if is_short and (is_length or not _CLOCK_NAME.search(text.name)):
        return None
    if use is Use.ANY and not is_length and _are_settings(text):
        return None
    ticks = text.map(lambda cells: _microseconds(cells, pattern))
    if ticks.count < text.count:
        return None
    if not is_length and ticks.all(lambda each: each.is_between(0, _DAY - 1)):
        return ticks.map(lambda each: (each * 1000).cast(pl.Time))
    return None if is_short else ticks.map(lambda each: each.cast(pl.Duration("us")))


def is_time_of_its_day(times: ChunkedColumn) -> bool:
    """Whether a column of dates beside it would be its days."""
    is_named_so = _CLOCK_NAME.search(times.name) and not _LENGTH_NAME.search(times.name)
    return times.dtype == pl.Time and bool(is_named_so)


def on_days(times: ChunkedColumn, days: ChunkedColumn) -> ChunkedColumn:
    return times.map(lambda time, day: day.cast(pl.Datetime("us")) + _as_length(time), days)


def as_used(times: ChunkedColumn, use: Use) -> ChunkedColumn:
    """Times of day or lengths of time, in the type that their use calls for.

    A length is a measurement in seconds, unless it only rises and so is the log's clock. Times of
    day that run past midnight, or whose hour is read, become moments from 1 January 1970 on.
    """
    ticks = times.map(lambda each: _as_length(each).to_physical())
    known = ticks.whole().drop_nulls()
    steps = known.diff().drop_nulls()
    is_clock = use is Use.VALUE or (steps < 0).sum() <= _MOST_STEPS_BACK * steps.len()
    if use is Use.NUMBER or (times.dtype == pl.Duration and not is_clock):
        return ticks.map(lambda each: each / 1e6)
    if times.dtype == pl.Duration:
        return times
    midnights = steps < -_DAY / 2
    runs_on = midnights.any() and ((steps < 0) & ~midnights).sum() <= _MOST_STEPS_BACK * steps.len()
    if not runs_on and use not in (Use.TIME, Use.CLOCK):
        return times
    whole = ticks.whole()
    days = (whole.forward_fill().diff() < -_DAY / 2).fill_null(False).cum_sum().cast(pl.Int64)
    return times.cut_alike((whole + days * _DAY * int(runs_on)).cast(pl.Datetime("us")))


def _are_settings(text: ChunkedColumn) -> bool:
    """A few times that come again and again, like the starts of shifts, are categories."""
    return text.count > _SAMPLE and text.counts(_MOST_SETTINGS) is not None


def _as_length(times: pl.Series) -> pl.Series:
    return times.cast(pl.Duration("us"))


def _microseconds(text: pl.Series, pattern: str) -> pl.Series:
    sign, *parts, half = text.str.extract_groups(pattern).struct.unnest()
    numbers = [p.str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0) for p in parts]
    half = half.str.to_lowercase().fill_null("")
    numbers[1] = numbers[1].zip_with(half == "", numbers[1] % 12 + 12 * (half == "p").cast(pl.Int8))
    seconds = pl.DataFrame([n * each for n, each in zip(numbers, _SECONDS, strict=True)])
    signed = seconds.sum_horizontal() * (1 - 2 * (sign == "-").cast(pl.Int8))
    return (signed * 1e6).round().cast(pl.Int64, strict=False)
