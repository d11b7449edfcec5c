"""Events and times in state, for a terminal, a file or JSON."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import polars as pl

from lumpsplit.views.wording import label_name, percent, printable

_NUMBERS = ("duration", "share", "rows")


def in_seconds(table: pl.DataFrame) -> pl.DataFrame:
    """Spreadsheets and JSON have no type for a duration."""
    return table.with_columns(pl.col(pl.Duration).dt.total_microseconds() / 1e6)


def times_records(table: pl.DataFrame) -> list[dict[str, Any]]:
    return in_seconds(table).with_columns(pl.col(pl.Datetime).dt.to_string("iso:strict")).to_dicts()


def worded_times(table: pl.DataFrame) -> pl.DataFrame:
    """Every cell as text."""
    table = table.with_columns(pl.col(pl.Datetime).dt.to_string("%F %T"))
    wordings: dict[str, Callable[[Any], str]] = {"label": label_name, "share": percent}
    return pl.DataFrame(
        {each.name: [*map(printable, map(wordings.get(each.name, _cell), each))] for each in table}
    )


def times_text(table: pl.DataFrame) -> str:
    if table.is_empty():
        return "No time passes in this log."
    if table["group"].null_count() == table.height:
        table = table.drop("group")
    columns = []
    for column in worded_times(table):
        cells = [column.name, *column]
        width, side = max(map(len, cells)), ">" if column.name in _NUMBERS else "<"
        columns.append([f"{cell:{side}{width}}" for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _cell(value: Any) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        if value < timedelta(seconds=10):
            return f"0:00:{value.total_seconds():06.3f}".rstrip("0").rstrip(".")
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, float):
        return f"{round(value, 6):.15g}"
    return "(none)" if value is None else str(value)
