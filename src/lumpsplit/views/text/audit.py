"""An audit as plain text and as JSON. Nothing heavy is imported, so that it starts quickly."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from lumpsplit.rules.audit.flicker import SHORT_STAY
from lumpsplit.rules.audit.results import Audit, Example, LineCount
from lumpsplit.views.wording import clipped, counted, label_name, percent, printable

_LISTED = 8  # findings under one heading
_WITH_EXAMPLES = 3
_LONGEST_VALUE = 32
_MOST_VALUES = 8

Finding = tuple[int, str, Sequence[Example]]


def audit_text(audit: Audit) -> str:
    lines = [*_summary(audit), *_statements(audit)]
    for heading, findings in findings_of(audit):
        if findings:
            lines += ["", heading, *_listed(findings)]
    if audit.details.flicker is None:
        lines += ["", "Flicker is not measured: the rulebook's `time` or `group` column is unfit."]
    return "\n".join(map(printable, lines))


def audit_record(audit: Audit) -> dict[str, Any]:
    counts = ("rows", "uncovered", "undecidable", "overlapping")
    return {
        **{name: getattr(audit, name) for name in counts},
        "statements": [asdict(each) for each in audit.statements],
        "never_wins": [each.line for each in audit.never_wins],
        "details": _plain(asdict(audit.details)),
    }


def _plain(value: Any) -> Any:
    """What JSON can hold: NaN and infinity are missing, and dates are text."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else str(value)


def _summary(audit: Audit) -> Iterator[str]:
    counts = [
        (audit.rows, "rows"),
        (audit.uncovered, "uncovered: no rule holds"),
        (audit.undecidable, "undecidable: a value that a rule reads is missing"),
        (audit.overlapping, "overlapping: two or more rules hold"),
    ]
    if (changes := audit.details.changes) is not None:
        counts.append((sum(each.rows for each in changes), "change label from the earlier rules"))
    for count, what in counts:
        yield f"{count:>12,}  {percent(count / max(audit.rows, 1)):>5}  {what}"


def _statements(audit: Audit) -> Iterator[str]:
    def remark(line: LineCount) -> str:
        if line.wins:
            return ""
        return "  <- never wins" + ("" if line.holds else ": no row fits")

    if audit.statements:
        yield from ["", f"{'line':>5} {'holds':>12} {'wins':>12}"]
    for each in audit.statements:
        yield f"{each.line:>5} {each.holds:>12,} {each.wins:>12,}  {each.text}{remark(each)}"


def findings_of(audit: Audit) -> Iterator[tuple[str, list[Finding]]]:
    """Under each heading, any findings: how many rows, what is so of them, and the first few."""
    details = audit.details
    uncovered = [(audit.uncovered, "no rule holds", details.uncovered)]
    yield "Uncovered rows", list(uncovered) if audit.uncovered else []
    computed = "a result such as 1 / 0, or a kept state, is missing"
    yield (
        "Undecidable rows",
        [
            (each.rows, computed if each.input is None else f"lack {each.input}", each.examples)
            for each in details.gaps
        ],
    )
    shadowed = {(each.line, each.by) for each in details.shadows}
    yield (
        "Rows on which rules overlap",
        [
            (
                each.rows,
                f"line {each.line} yields to line {each.stronger}",
                () if (each.line, each.stronger) in shadowed else each.examples,
            )
            for each in details.overlaps
        ],
    )
    yield (
        "Rows taken from lines that never win",
        [
            (each.rows, f"line {each.line} is shadowed by line {each.by}", each.examples)
            for each in details.shadows
        ],
    )
    order = "the table's order" if details.time is None else f"order of {details.time}"
    machines = "" if details.group is None else f", for each {details.group}"
    yield (
        f"Flicker: stays of at most {SHORT_STAY} rows, in {order}{machines}",
        [
            (each.short, f"of {counted(each.stays, 'stay')} in {each.label}", each.examples)
            for each in details.flicker or ()
        ],
    )
    yield (
        "Rows that change label",
        [
            (each.rows, f"{label_name(each.old)} -> {label_name(each.new)}", each.examples)
            for each in details.changes or ()
        ],
    )


def _listed(findings: Sequence[Finding]) -> Iterator[str]:
    for at, (count, what, examples) in enumerate(findings[:_LISTED]):
        yield f"{count:>12,}  {what}"
        yield from map(_example, examples if at < _WITH_EXAMPLES else examples[:1])
    if len(findings) > _LISTED:
        yield f"{'':>12}  and {len(findings) - _LISTED:,} more, which --json lists"


def _example(example: Example) -> str:
    values = [f"{name}={_value(value)}" for name, value in example.values.items()]
    shown = values[:_MOST_VALUES] + ["…"] * (len(values) > _MOST_VALUES)
    return f"{'':>12}    row {example.row}:  {'  '.join(shown)}".rstrip(": ")


def _value(value: Any) -> str:
    if _plain(value) is None:
        return "missing"
    if isinstance(value, str):
        return f'"{clipped(value, _LONGEST_VALUE)}"'
    # Never rounded, since that could put a value on the other side of a threshold.
    return clipped(str(value).removesuffix(".0").lower(), _LONGEST_VALUE)
