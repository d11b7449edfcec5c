"""Find a named zone for times that carry only offsets, since Polars holds no other kind."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain
from zoneinfo import ZoneInfo, available_timezones

_HOUR = timedelta(hours=1)
_WIDEST_ZONES = range(-12, 15)


def offset_of(zone: str) -> timedelta:
    """That of `Z`, `UTC`, `+09`, `-0330` or `+05:30`."""
    digits = "".join(filter(str.isdigit, zone)).ljust(4, "0")
    length = timedelta(hours=int(digits[:2]), minutes=int(digits[2:]))
    return -length if zone.startswith("-") else length


def zones_with(offsets: Sequence[tuple[datetime, timedelta]]) -> Iterator[str]:
    """The zones that have each offset at its moment, given in UTC. Fixed offsets come first."""
    hours = offsets[0][1] // _HOUR
    fixed = [f"Etc/GMT{-hours:+d}" if hours else "UTC"] * (hours in _WIDEST_ZONES)
    for name in chain(fixed, _regional_zones()):
        zone = ZoneInfo(name)
        if all(at.replace(tzinfo=UTC).astimezone(zone).utcoffset() == by for at, by in offsets):
            yield name


def zone_of_offset(offset: timedelta) -> str:
    """The zone that has had this offset all year round for longest; UTC if none has it."""
    months = [datetime(year, month, 1) for year in range(1970, 2030) for month in (1, 7)]
    for first in range(0, len(months) - 10, 10):
        if zone := next(zones_with([(month, offset) for month in months[first:]]), None):
            return zone
    return "UTC"


def _regional_zones() -> Iterator[str]:
    """A generator, since listing them is slow and a fixed offset often serves."""
    yield from sorted(name for name in available_timezones() if "/" in name)
