"""Tell the user what reading a table dropped or respelled, one line per kind."""

import logging
from collections.abc import Iterable

_ITEMS_LISTED = 5
_LONGEST_QUOTE = 60


class Notes:
    def __init__(self) -> None:
        self._details: dict[str, list[str]] = {}

    def add(self, kind: str, detail: str) -> None:
        self._details.setdefault(kind, []).append(detail)

    def tell(self, source: str) -> None:
        for kind, details in self._details.items():
            logging.getLogger("lumpsplit").info("%s: %s: %s.", source, kind, listed(details))


def listed(items: Iterable[str]) -> str:
    """The first few distinct items, and how many more there are."""
    distinct = list(dict.fromkeys(items))
    more = len(distinct) - _ITEMS_LISTED
    return ", ".join(distinct[:_ITEMS_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def quoted(*cells: str) -> str:
    """A value or a row, short enough for a message."""
    text = ", ".join(filter(None, cells))
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…")
