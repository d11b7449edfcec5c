"""Find the column that a user means by a name."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from lumpsplit.errors import LumpsplitError

Names = str | Iterable[str] | None

_NAMES_LISTED = 12


def match_column(name: str, columns: Sequence[str]) -> str | None:
    """The column called `name`, or else the only one that differs from it in letter case."""
    if name in columns:
        return name
    alike = [column for column in columns if column.casefold() == name.strip().casefold()]
    return alike[0] if len(alike) == 1 else None


def find_column(name: str, columns: Sequence[str]) -> str:
    """Like `match_column`, but an absent column is an error that suggests the nearest name."""
    return find_name(name, columns, "column")


def find_name(name: str, known: Sequence[str], kind: str) -> str:
    found = match_column(name, known)
    if found is None:
        raise LumpsplitError(absent(name, known, kind))
    return found


def absent(name: str, known: Sequence[str], kind: str) -> str:
    return f"There is no {kind} {name!r}. {suggest(name, known)}"


def find_columns(names: Names, columns: Sequence[str]) -> tuple[str, ...]:
    """`find_column` for one name, several or none."""
    return tuple(find_column(name, columns) for name in as_names(names))


def as_names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [] if names is None else [*map(str, names)]


def neighbours(name: str, columns: Sequence[str]) -> list[str]:
    """The columns just before and after this one."""
    position = columns.index(name)
    return [columns[at] for at in (position - 1, position + 1) if 0 <= at < len(columns)]


def suggest(name: str, known: Sequence[str]) -> str:
    """A sentence that offers the nearest known name, or lists them."""
    by_folded = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    listed = ", ".join(map(repr, known[:_NAMES_LISTED]))
    return f"Choose from {listed}{', …' if len(known) > _NAMES_LISTED else '.'}"
