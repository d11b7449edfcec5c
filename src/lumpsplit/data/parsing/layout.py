"""Find the table among the rows of a file: its header, and its first row of data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from statistics import mode

from lumpsplit.data.io.options import remedy
from lumpsplit.data.kinds import is_pattern
from lumpsplit.data.notes import Notes, quoted
from lumpsplit.data.parsing.cells import MISSING
from lumpsplit.data.parsing.units import is_unit
from lumpsplit.data.uses import Uses
from lumpsplit.errors import LumpsplitError

HEAD_ROWS = 200

_FIGURE = re.compile(r"[-+(\N{MINUS SIGN}]?[$€£]? ?[.,]?\d")
_PLAIN_FIGURE = re.compile(r"(?i)[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?|\d+[-/.]\w+[-/.]\d+\b.*")
_NO_UNIT = re.compile(r"(?i)|-+|[\[(].*[\])]|units?|text")
_NO_READING = re.compile(r"(?i)[<>≤≥]|[a-z]+-?\d{3}|err|bad$|fault|fail|timeout|off(line)?$")
_YEAR = re.compile(r"(1[89]|2[01])\d\d")
_DATE = re.compile(r"\d+[-/.]\w+[-/.]\d+\b.*|\d{4}[-/][01]?\d")
_MOMENT = re.compile(r"\d+[-/. ]\w+[-/. ]\d\d+\b.*|\d\d?:\d\d.*")
_FEWEST_STEPS = 4
_MOST_UNIT_ROWS = 3
_COMMENT = ("#", "```")

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    names: list[str]  # one per field of a row; blank where the header gives none
    start: int  # the first row of data
    figures: frozenset[int]  # the fields that hold numbers or dates


FindLayout = Callable[[Sequence[Row]], Layout]


def find_layout(said: bool | int | None, uses: Uses, notes: Notes, head: Sequence[Row]) -> Layout:
    """Find the header and the first row of data among the first rows of a file.

    The user may have `said` whether there is a header, or on which line.
    """
    rows = {at: [cell.strip() for cell in row] for at, row in enumerate(head)}
    rows = {at: row for at, row in rows.items() if any(row)}
    if not rows:
        raise LumpsplitError("It is empty. Save or export the table again.")
    line = None if isinstance(said, bool | None) else said - 1
    if line is not None and line not in rows:
        raise LumpsplitError(
            f"Line {said} is empty, or is not among the first {HEAD_ROWS}. Name the header's line."
        )
    # Whatever stands above the table, the lower half of these rows is data.
    lower = [row for at, row in rows.items() if at >= (line or 0)]
    body = lower[len(lower) // 2 :]
    width = mode(map(len, body))
    columns = [[row[at] for row in body if at < len(row) and row[at]] for at in range(width)]
    used = {at for at, cells in enumerate(columns) if cells}
    figures = frozenset(at for at in used if _holds_figures(columns[at]))

    top = _find_top(rows, used, figures) if line is None else line
    header = rows[top]
    above = [row for at, row in rows.items() if at < top]
    below = {at: row for at, row in rows.items() if at > top}
    has_header = _is_header(header, [*below.values()], figures, uses) if said is None else said
    has_one_name = above and len(above[-1]) == 1 and not is_comment(above[-1])
    if said is None and has_one_name and not has_header:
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
    for at in list(below)[:_MOST_UNIT_ROWS] if len(used) > 1 else ():
        if not _is_units(below[at], figures, body):
            break
        notes.add("skipped a row of units", quoted(*below[at]))
        start = at + 1
    # R writes distinct row names in a first field that it leaves out of the header.
    one_short = all(len(row) == len(header) + 1 for row in below.values())
    if one_short and len(header) in used and len(set(columns[0])) == len(body):
        notes.add("the header is one name short, so the first field is read as", "'row'")
        header = ["row", *header]
    # Trailing separators add fields without names; values there would make a row ragged.
    spare = [""] * (width - len(header)) if max(used, default=0) < len(header) else []
    return Layout([*header, *spare], start, figures)


def check_names(names: Iterable[str]) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            raise LumpsplitError(f"{times} columns are called {name!r}. Rename or drop one.")
        if is_pattern(name):
            raise LumpsplitError(f"The column name {name!r} would be read as a pattern. Rename it.")


def distinct_names(names: Sequence[str], notes: Notes) -> list[str]:
    """A name that is taken gets a number, as in `time_2`; so does one that reads as a pattern."""
    chosen: dict[str, None] = {}
    for name in names:
        numbered = (f"{name}_{number}" for number in count(2))
        free = (each for each in numbered if each not in names and each not in chosen)
        if name in chosen or is_pattern(name):
            notes.add("numbered names that could not be used", repr(name := next(free)))
        chosen[name] = None
    return list(chosen)


def is_word(cell: str) -> bool:
    return bool(cell) and cell.lower() not in MISSING and not _PLAIN_FIGURE.fullmatch(cell)


def are_moments(cells: Row) -> bool:
    """Whether there are some, and each is a date or a time."""
    return bool(cells) and all(map(_MOMENT.fullmatch, cells))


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
        if _is_preamble(row, rows.get(at + 1, []), used, figures):
            continue
        if filled >= used:
            is_header = figures and all(map(is_word, _cells_at(row, figures)))
            return at if is_header or not wide else wide[0]
        # An exported index has no name.
        if 2 * len(filled) > len(used) or used - filled == {0}:
            wide.append(at)
    return wide[0] if wide else min(rows)


def _is_preamble(row: Row, following: Row, used: set[int], figures: frozenset[int]) -> bool:
    """A data logger describes itself in a line that has more fields than the header under it."""
    names = _cells_at(following, figures)
    fits = len(following) == max(used, default=0) + 1 < len(row) and bool(row[-1])
    return fits and all(following) and bool(names) and all(map(is_word, names))


def _is_header(row: Row, below: list[list[str]], figures: frozenset[int], uses: Uses) -> bool:
    if uses.names_one_of(filter(is_word, row)):
        return True
    if figures:
        return not _is_data(row, below, figures)
    records = [other for other in below if other != row]
    columns = [[other[at] for other in records if at < len(other)] for at in range(len(row))]
    if all(cell in column for cell, column in zip(row, columns, strict=True)):
        return False
    pairs = zip(row, columns, strict=True)
    if len(records) > 1 and all(_is_one_more_code(*pair) for pair in pairs):
        raise LumpsplitError(
            f"Its first row, {quoted(*row)}, looks like those below it. "
            f"Say whether it is a header with {remedy('header', 'yes', 'no')}."
        )
    return True


def _is_one_more_code(cell: str, column: Row) -> bool:
    """Whether the column has distinct values, all of just the cell's form."""

    def form(text: str) -> str:
        return re.sub("[a-z]", "a", re.sub("[A-Z]", "A", re.sub(r"\d", "0", text)))

    return len(set(column)) == len(column) and set(map(form, column)) == {form(cell)}


def _is_data(row: Row, below: list[list[str]], figures: frozenset[int]) -> bool:
    """Whether the top row has figures where the rows below do, other than as names."""
    cells = _cells_at(row, figures)
    words = [at for at, cell in enumerate(row) if at in figures and is_word(cell)]
    if not any(map(_FIGURE.match, cells)) or not all(_is_value(row, at, below) for at in words):
        return False
    under = [cell for other in below for cell in _cells_at(other, figures) if cell]
    names = list(filter(None, cells))
    if all(map(_DATE.fullmatch, names)):
        return any(map(_DATE.fullmatch, under))
    is_unlike = not set(map(_digits, names)) & set(map(_digits, under))
    if all(map(_YEAR.fullmatch, names)):
        steps_in_years = {int(late) - int(early) for early, late in pairwise(names)}
        are_years = 2 * sum(bool(_YEAR.fullmatch(cell)) for cell in under) > len(under)
        is_series = steps_in_years in ({1}, {-1}, {5}, {-5}, {10}, {-10}) and not are_years
        return not (is_unlike or is_series)
    steps = [float(cell) for cell in names if re.fullmatch(r"\d+(\.\d+)?", cell)]
    if len(steps) < max(2, len(names)) or list(row) == [str(at) for at in range(len(row))]:
        return len(steps) < max(2, len(names))
    # Numbers in order name columns (wavelengths, days), unless a few of them look like values.
    is_ordered = sorted(set(steps)) in (steps, steps[::-1])
    return not (is_ordered and _has_name(row, below) and (is_unlike or len(steps) >= _FEWEST_STEPS))


def _has_name(row: Row, below: list[list[str]]) -> bool:
    seen = {cell for other in below for cell in other}
    return any(not re.search(r"\d", cell) and cell not in seen for cell in row)


def _digits(number: str) -> tuple[int, bool]:
    whole, point, _ = number.partition(".")
    return len(whole), bool(point)


def _is_value(row: Row, at: int, below: list[list[str]]) -> bool:
    """Whether a word that starts with a figure, such as `3rd` or `5 kg`, is like those below."""

    def shape(cell: str) -> str:
        return re.sub(r"[^\W\d]+", "a", re.sub(r"[\d.,]+", "0", cell))

    column = [other[at] for other in below if at < len(other) and other[at]]
    if not _FIGURE.match(row[at]) or 2 * sum(map(is_word, column)) <= len(column):
        return False
    return any(map(_PLAIN_FIGURE.fullmatch, row)) or shape(row[at]) in map(shape, column)


def _is_units(row: Row, figures: frozenset[int], body: list[list[str]]) -> bool:
    """A record may have words for figures too, but those are errors, limits or ids, or recur."""
    cells = _cells_at(row, figures)
    later = {cell for other in body if other is not row for cell in _cells_at(other, figures)}
    if any(_NO_READING.match(cell) or cell in later - {""} for cell in cells):
        return False
    others = [cell for at, cell in enumerate(row) if at not in figures]
    return (
        any(is_word(cell) or cell == "-" for cell in cells)
        and not any(_FIGURE.match(cell) and not cell.startswith("1/") for cell in cells)
        and all(map(_NO_UNIT.fullmatch, others))
        and (_names_units(row) or _lacks_its_time(row, figures, body))
    )


def _names_units(row: Row) -> bool:
    words = list(filter(is_word, row))
    return 2 * sum(map(is_unit, words)) > len(words)


def _lacks_its_time(row: Row, figures: frozenset[int], body: list[list[str]]) -> bool:
    """Whether the records all have a date or time in some field. The row has no figure."""
    records = [other for other in body if other is not row]
    return any(are_moments([each[at] for each in records if at < len(each)]) for at in figures)
