"""Overlapping labels and suspect rows, as plain text."""

from collections.abc import Sequence

import polars as pl

from lumpsplit.views.wording import counted, printable, shortened

_LISTED, _LONGEST = 20, 36


def overlaps_text(overlaps: pl.DataFrame) -> str:
    if overlaps.is_empty():
        return "Each two labels are told apart on 95% of unseen rows, or more."
    rows = [
        (first, second, f"{accuracy:.0%}", f"{confused:,} of {rows:,}", rule or "")
        for first, second, accuracy, confused, rows, rule in overlaps.head(_LISTED).rows()
    ]
    header = "First", "Second", "Told apart", "Rows confused", "Best rule for the first"
    end = "A coin tells 50% apart. Real categories overlap, so this is no advice to merge."
    return _table(header, rows, overlaps.height, "pair", "--json") + f"\n\n{end}"


def suspects_text(suspects: pl.DataFrame) -> str:
    if suspects.is_empty():
        return "No row looks more like another label than like its own."
    rows = [
        (str(row), label, likely, f"{score:.2f}")
        for row, label, likely, score in suspects.head(_LISTED).rows()
    ]
    header = "Row, from 0", "Label", "Looks like", "Score"
    return _table(header, rows, suspects.height, "row", "--out FILE")


def _table(
    header: Sequence[str], rows: Sequence[Sequence[str]], count: int, noun: str, option: str
) -> str:
    cells = [[shortened(printable(c), _LONGEST) for c in r[:-1]] + [printable(r[-1])] for r in rows]
    widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *cells)]
    more = f"and {counted(count - len(rows), f'more {noun}')}; {option} gives them all"
    return "\n".join([*lines, more] if count > len(rows) else lines)
