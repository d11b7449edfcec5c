"""What a user can say about a file, where its content is ambiguous."""

import os
import re
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from lumpsplit.errors import LumpsplitError

DATE_ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}
REMEDY = re.compile(r"--[a-z-]+ [^()]+ \((\w+)= in Python\)")  # finds a `remedy`, and its option


@dataclass(frozen=True)
class ReadOptions:
    """`read_table` describes them. None leaves the choice to the file's content."""

    sheet: str | int | None = None
    encoding: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    header: bool | int | None = None
    long: tuple[str, str] | Literal[False] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.long, list):
            object.__setattr__(self, "long", tuple(self.long))
        if self.long not in (None, False) and not (
            isinstance(self.long, tuple) and len(self.long) == 2
        ):
            raise LumpsplitError(
                f"Long form takes the columns TAG,VALUE or no (False), not {self.long!r}."
            )
        if self.date_order is not None:
            order = str(self.date_order).lower()
            object.__setattr__(self, "date_order", DATE_ORDERS.get(order, order))
        if self.date_order not in (None, *DATE_ORDERS.values()):
            raise LumpsplitError(f"The date order is dmy, mdy or ymd, not {self.date_order!r}.")
        if self.decimal not in (None, ".", ","):
            raise LumpsplitError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        header = self.header
        if not (isinstance(header, bool | None) or (isinstance(header, int) and header > 0)):
            raise LumpsplitError(
                f"The header is yes (True), no (False) or a line from 1, not {header!r}."
            )
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, TypeError) as error:
            raise LumpsplitError(
                f"There is no encoding {self.encoding!r}. Name one such as utf-8 or cp1252."
            ) from error

    def over(self, defaults: "ReadOptions") -> "ReadOptions":
        """These, and the defaults for what these leave open."""
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return replace(defaults, **given)


class TableFile(os.PathLike[str]):
    """A path with the options of `read_table`, for any call that takes data.

    >>> book.label(TableFile("week2.xlsx", sheet="Log", date_order="dmy"))  # doctest: +SKIP
    """

    def __init__(self, path: str | os.PathLike[str], **options: Any) -> None:
        self.path = os.fspath(path)
        self.options: ReadOptions = ReadOptions(**options).over(options_of(path))

    def __fspath__(self) -> str:
        return self.path

    def __str__(self) -> str:
        return self.path


def options_of(data: object) -> ReadOptions:
    return data.options if isinstance(data, TableFile) else ReadOptions()


def with_defaults(data: Any, defaults: ReadOptions) -> Any:
    """A path that is read by its own options and then by these; any other data as it is."""
    if not isinstance(data, str | os.PathLike):
        return data
    return TableFile(data, **asdict(options_of(data).over(defaults)))


def remedy(option: str, *values: str) -> str:
    """How a message names an option, for the command line and for Python."""
    flag = "--" + option.replace("_", "-")
    return f"{flag} {' or '.join(values)} ({option}= in Python)"
