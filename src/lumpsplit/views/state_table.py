"""Each state's share and typical duration, in words."""

from datetime import timedelta
from typing import Any

from lumpsplit.cluster.sprada.summary import StateLog
from lumpsplit.views.wording import counted, percent, printable

_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60), ("s", 1), ("ms", 0.001))


def state_records(log: StateLog) -> list[dict[str, Any]]:
    """`state`, `rows` and `share` and, in a log, `visits` and `lasts`, the median visit."""
    records = log.summary().to_dicts()
    for record in records if log.time else ():
        rows, duration = record.pop("typical_rows"), record.pop("typical_duration", None)
        record["lasts"] = _span(duration) or counted(round(rows), "row")
    return records


def stay(record: dict[str, Any]) -> str:
    """Such as "29%, 41 visits of about 3 min"."""
    if "visits" not in record:
        return percent(record["share"])
    visits = counted(record["visits"], "visit")
    return f"{percent(record['share'])}, {visits} of about {record['lasts']}"


def states_text(log: StateLog) -> str:
    lines = (f"{each['rows']:>12,}  {each['state']}  ({stay(each)})" for each in state_records(log))
    return "\n".join([f"{'rows':>12}  state", *map(printable, lines)])


def _span(duration: Any) -> str | None:
    """None unless it is a real duration: a numeric clock doesn't say its unit."""
    if not isinstance(duration, timedelta) or not duration:
        return None
    seconds = duration.total_seconds()
    name, size = next((unit for unit in _UNITS if seconds >= 1.5 * unit[1]), _UNITS[-1])
    return (
        f"{seconds / size:,.0f} {name}" if seconds >= 10 * size else f"{seconds / size:.2g} {name}"
    )
