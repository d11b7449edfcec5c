"""Find the table among the rows of a file: its header, and its first row of data."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import mode

from lumpsplit.data.cells import MISSING
from lumpsplit.data.kinds import is_pattern
from lumpsplit.data.notes import Notes, quoted
from lumpsplit.errors import LumpsplitError

HEAD_ROWS = 200

_FIGURE = re.compile(r"[-+(\N{MINUS SIGN}]?[$€£]? ?[.,]?\d")
_PLAIN_FIGURE = re.compile(r"(?i)[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?|\d+[-/.]\w+[-/.]\d+\b.*")
_NO_UNIT = re.compile(r"(?i)|-+|[\[(].*[\])]|units?|text")
_COMMENT = ("#", "```")

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    names: list[str]  # one per field of a row; blank where the header gives none
    start: int  # the first row of data
    figures: frozenset[int]  # the fields that hold numbers or dates


def find_layout(head: Sequence[Row], notes: Notes) -> Layout:
    """Find the header and the first row of data among the first rows of a file."""
    rows = {at: [cell.strip() for cell in row] for at, row in enumerate(head)}
    rows = {at: row for at, row in rows.items() if any(row)}
    if not rows:
        raise LumpsplitError("It is empty. Save or export the table again.")
    # Whatever stands above the table, the lower half of these rows is data.
    body = list(rows.values())[len(rows) // 2 :]
    width = mode(map(len, body))
    columns = [[row[at] for row in body if at < len(row) and row[at]] for at in range(width)]
    used = {at for at, cells in enumerate(columns) if cells}
    figures = frozenset(at for at in used if _holds_figures(columns[at]))

    top = _find_top(rows, used, figures)
    header = rows[top]
    above = [row for at, row in rows.items() if at < top]
    below = {at: row for at, row in rows.items() if at > top}
    has_header = not _is_data(header, list(below.values()), figures)
    if above and not has_header and len(above[-1]) == 1 and not is_comment(above[-1]):
        raise LumpsplitError(
            f"The header {quoted(*above[-1])} has one name, but the row {quoted(*header)} has "
            f"{width} fields. Name every column, and quote values that hold the separator."
        )
    for row in above:
        notes.add("skipped rows above the table", quoted(*row))
    if not has_header:
        notes.add("found no header, so the columns are numbered", "x0, x1 and so on")
        return Layout([""] * width, top, figures)

    start = top + 1
    if below and len(used) > 1 and _is_units(below[min(below)], figures):
        notes.add("skipped a row of units", quoted(*below[min(below)]))
        start = min(below) + 1
    # R writes distinct row names in a first field that it leaves out of the header.
    one_short = all(len(row) == len(header) + 1 for row in below.values())
    if one_short and len(header) in used and len(set(columns[0])) == len(body):
        notes.add("the header is one name short, so the first field is read as", "'row'")
        header = ["row", *header]
    check_names(filter(None, header))
    # Trailing separators add fields without names; values there would make a row ragged.
    spare = [""] * (width - len(header)) if max(used, default=0) < len(header) else []
    return Layout([*header, *spare], start, figures)


def check_names(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise LumpsplitError(f"{count} columns are called {name!r}. Rename or drop one.")
        if is_pattern(name):
            raise LumpsplitError(f"The column name {name!r} would be read as a pattern. Rename it.")


def is_word(cell: str) -> bool:
    return bool(cell) and cell.lower() not in MISSING and not _PLAIN_FIGURE.fullmatch(cell)


def is_comment(row: Row) -> bool:
    return row[0].startswith(_COMMENT) or _is_detail(row)


def _is_detail(row: Row) -> bool:
    """Like `Exported:, today`; in a header, the other names would have colons too."""
    return row[0].endswith(":") and not any(cell.endswith(":") for cell in row[1:])


def _holds_figures(cells: Row) -> bool:
    known = [cell for cell in cells if cell.lower() not in MISSING]
    return 2 * sum(bool(_FIGURE.match(cell)) for cell in known) > len(known)


def _cells_at(row: Row, fields: frozenset[int]) -> list[str]:
    return [cell for at, cell in enumerate(row) if at in fields]


def _find_top(rows: dict[int, list[str]], used: set[int], figures: frozenset[int]) -> int:
    """The header, or else the first row of data: titles and export details are narrower."""
    wide: list[int] = []
    for at, row in rows.items():
        filled = {field for field, cell in enumerate(row) if cell}
        if is_comment(row) and (filled != used or _is_detail(row)):
            continue
        if filled >= used:
            is_header = figures and all(map(is_word, _cells_at(row, figures)))
            return at if is_header or not wide else wide[0]
        # An exported index has no name.
        if 2 * len(filled) > len(used) or used - filled == {0}:
            wide.append(at)
    return wide[0] if wide else min(rows)


def _is_data(row: Row, below: list[list[str]], figures: frozenset[int]) -> bool:
    """Whether the top row has figures where the rows below do, other than as names."""
    cells = _cells_at(row, figures)
    words = [at for at, cell in enumerate(row) if at in figures and is_word(cell)]
    if not any(map(_FIGURE.match, cells)) or not all(_is_value(row, at, below) for at in words):
        return False
    steps = [float(cell) for cell in cells if re.fullmatch(r"\d+(\.\d+)?", cell)]
    if len(steps) < 2 or len(steps) < len(list(filter(None, cells))) or steps != sorted(set(steps)):
        return True
    # Rising numbers name columns (years, wavelengths) beside a name that is no value below.
    seen = {cell for other in below for cell in other}
    has_name = any(not re.search(r"\d", cell) and cell not in seen for cell in row)
    return not has_name and list(row) != [str(at) for at in range(len(row))]


def _is_value(row: Row, at: int, below: list[list[str]]) -> bool:
    """Whether a word that starts with a figure, such as `3rd` or `5 kg`, is like those below."""

    def shape(cell: str) -> str:
        return re.sub(r"[^\W\d]+", "a", re.sub(r"[\d.,]+", "0", cell))

    column = [other[at] for other in below if at < len(other) and other[at]]
    if not _FIGURE.match(row[at]) or 2 * sum(map(is_word, column)) <= len(column):
        return False
    return any(map(_PLAIN_FIGURE.fullmatch, row)) or shape(row[at]) in map(shape, column)


def _is_units(row: Row, figures: frozenset[int]) -> bool:
    cells = _cells_at(row, figures)
    others = [cell for at, cell in enumerate(row) if at not in figures]
    return (
        any(is_word(cell) or cell == "-" for cell in cells)
        and not any(_FIGURE.match(cell) and not cell.startswith("1/") for cell in cells)
        and all(map(_NO_UNIT.fullmatch, others))
    )
