"""Each state's share and typical duration, in words."""

from datetime import timedelta
from typing import Any

import polars as pl

from lumpsplit.cluster.states.summary import StateLog
from lumpsplit.views.wording import counted, percent, printable

# Each with its length in seconds, and the shortest time that is told in it.
_UNITS = (
    ("d", 86_400, 129_600),
    ("h", 3_600, 5_400),
    ("min", 60, 90),
    ("s", 1, 1),
    ("ms", 1e-3, 0),
)


def state_records(log: StateLog) -> list[dict[str, Any]]:
    return worded(log.summary())


def worded(summary: pl.DataFrame) -> list[dict[str, Any]]:
    """`state`, `rows`, `share` and, in a log, `visits`, the median one (`lasts`) and `in_all`."""
    records = summary.to_dicts()
    for record in records if "visits" in summary.columns else ():
        rows, duration = record.pop("typical_rows"), record.pop("typical_duration", None)
        record["lasts"] = _span(duration) or counted(round(rows or 0), "row")
        record["in_all"] = _span(record.pop("duration", None)) or counted(record["rows"], "row")
    return records


def in_brief(record: dict[str, Any]) -> str:
    """Such as "29%, 41 visits of about 3 min"."""
    if not record.get("visits"):
        return percent(record["share"])
    visits = counted(record["visits"], "visit")
    return f"{percent(record['share'])}, {visits} of about {record['lasts']}"


def states_text(log: StateLog) -> str:
    records = state_records(log)
    lines = (f"{each['rows']:>12,}  {each['state']}  ({in_brief(each)})" for each in records)
    return "\n".join([f"{'rows':>12}  state", *map(printable, lines)])


def _span(duration: Any) -> str | None:
    """None unless it is a real duration: a numeric clock doesn't say its unit."""
    if not isinstance(duration, timedelta) or not duration:
        return None
    seconds = duration.total_seconds()
    name, size, _ = next((unit for unit in _UNITS if seconds >= unit[2]), _UNITS[-1])
    return (
        f"{seconds / size:,.0f} {name}" if seconds >= 10 * size else f"{seconds / size:.2g} {name}"
    )
