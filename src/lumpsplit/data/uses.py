"""How columns will be used, which decides how their cells are read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum


class Use(IntEnum):
    """Of a column's several uses, the last in this list counts."""

    UNREAD = 0  # only copied to the output, so nothing in it is an error
    ANY = 1  # as what its values show
    VALUE = 2  # as anything but text
    NUMBER = 3
    TIME = 4
    CLOCK = 5  # a time whose local hour or day matters
    TEXT = 6  # labels, groups and codes, of which `1.1` and `1.10` are two


@dataclass(frozen=True)
class Uses:
    """Names are in any letter case."""

    named: Mapping[str, Use] = field(default_factory=dict)
    others: Use = Use.ANY

    def of(self, column: str) -> Use:
        if column in self.named:
            return self.named[column]
        alike = (use for name, use in self.named.items() if _key(name) == _key(column))
        return max(alike, default=self.others)

    def plus(self, uses: Iterable[tuple[str | None, Use]]) -> "Uses":
        named = dict(self.named)
        for name, use in uses:
            if name is not None:
                named[str(name)] = max(use, named.get(str(name), use))
        return Uses(named, self.others)

    @property
    def has_text(self) -> bool:
        return Use.TEXT in self.named.values()

    def names_one_of(self, cells: Iterable[str]) -> bool:
        return not set(map(_key, self.named)).isdisjoint(map(_key, cells))


EVERY_COLUMN = Uses()


def uses_of(
    *,
    codes: Iterable[object] = (),
    time: str | None = None,
    ignore: Iterable[str] = (),
) -> Uses:
    """For the columns that a user names. `codes` that are no names are passed over."""
    texts = [(name, Use.TEXT) for name in codes if isinstance(name, str)]
    return Uses().plus([*((name, Use.UNREAD) for name in ignore), (time, Use.VALUE), *texts])


def _key(name: str) -> str:
    return name.strip().casefold()
