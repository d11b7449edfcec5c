"""Tell the user what reading a table dropped or respelled, one line per kind."""

import logging
from collections import Counter
from collections.abc import Iterable

_ITEMS_LISTED = 5
_LONGEST_QUOTE = 60
_DETAILS_KEPT = 10_000  # a note may be added for every row of a file larger than memory


class Notes:
    def __init__(self) -> None:
        self._details: dict[str, dict[str, None]] = {}
        self._untold: Counter[str] = Counter()

    def add(self, kind: str, detail: str) -> None:
        details = self._details.setdefault(kind, {})
        if len(details) < _DETAILS_KEPT:
            details[detail] = None
        else:
            self._untold[kind] += 1

    def tell(self, source: str) -> None:
        for kind, details in self._details.items():
            told = listed(details, self._untold[kind])
            logging.getLogger("lumpsplit").info("%s: %s: %s.", source, kind, told)


def listed(items: Iterable[str], others: int = 0) -> str:
    """The first few distinct items, and how many more there are."""
    distinct = list(dict.fromkeys(items))
    more = len(distinct) + others - _ITEMS_LISTED
    return ", ".join(distinct[:_ITEMS_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def quoted(*cells: str) -> str:
    """A value or a row, short enough for a message."""
    text = ", ".join(filter(None, cells))
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…")
