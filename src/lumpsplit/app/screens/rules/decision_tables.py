"""Under the rule editor: the rules as decision tables, with their audit."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from dash import dcc, html

from lumpsplit.app import parts
from lumpsplit.app.bench import Visit
from lumpsplit.app.parts import Updates
from lumpsplit.rules.audit.results import Audit, LineCount
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views.text.audit import findings_of
from lumpsplit.views.wording import percent, printable, shortened
from lumpsplit.views.xtt2 import DecisionTable, Row, decision_tables

_STATEMENTS_A_PAGE, _MOST_FINDINGS = 60, 100


def card(shown: Updates) -> Any:
    pages = dcc.Dropdown(id="tables-page", clearable=False, **shown["tables-page"])
    return parts.card(
        "As decision tables",
        html.Div(className="dashboard", id="audit", **shown["audit"]),
        html.Div(parts.field("Page", pages), id="tables-pages", **shown["tables-pages"]),
        html.Div(id="tables", className="stack", **shown["tables"]),
        html.Div(id="findings"),
        aside=html.Button("Show the audit's details", id="explain-audit"),
    )


def shown(visit: Visit, book: Rulebook, audit: Audit, page: int | None = None) -> Updates:
    """With no `page`, these are new rules, which start at the first."""
    counts, size = {each.line: each for each in audit.statements}, _STATEMENTS_A_PAGE
    tables = decision_tables(book).tables
    lines = list(dict.fromkeys(row.line for table in tables for row in table.rows))
    pages = [lines[start : start + size] for start in range(0, len(lines), size)] or [[]]
    listed = {line: counts[line] for line in pages[page or 0]}
    drawn = [
        _table(visit, table, listed)
        for table in tables
        if any(row.line in listed for row in table.rows) or not (table.rows or page)
    ]
    updates: Updates = {"tables": {"children": drawn}}
    if page is not None:
        return updates
    names = [f"{at * size + 1:,} to {at * size + len(own):,}" for at, own in enumerate(pages)]
    options = parts.choice("", [f"Rules {name} of {len(lines):,}" for name in names]).options
    return updates | {
        "audit": {"children": _tiles(audit)},
        "tables-page": {"options": options, "value": 0},
        "tables-pages": {"hidden": len(pages) == 1},
        "findings": {"children": None},
    }


def findings(audit: Audit) -> Updates:
    content = []
    for heading, found in findings_of(audit):
        rows = [
            [parts.number(count), printable(what), ", ".join(str(each.row) for each in examples)]
            for count, what, examples in found[:_MOST_FINDINGS]
        ]
        heads = [*parts.numbers("Count"), printable(heading), "Such as rows"]
        content += [parts.table(heads, rows, "findings")] if rows else []
        if len(found) > len(rows):
            content.append(parts.hint(f"And {len(found) - len(rows):,} smaller ones."))
    nothing = parts.hint("Every row has a label, no rules overlap, and no label flickers.")
    return {"findings": {"children": content or nothing}} | parts.revealed("findings")


def _tiles(audit: Audit) -> list[Any]:
    counts = {
        "uncovered": (audit.uncovered, "No rule holds"),
        "undecidable": (audit.undecidable, "A value that a rule reads is missing"),
        "overlapping": (audit.overlapping, "Two or more rules hold"),
    }
    return [
        html.Div(
            [html.B(f"{rows:,}"), html.Small(f"rows {name}, {percent(rows / audit.rows)}")],
            className="tile",
            title=meaning,
        )
        for name, (rows, meaning) in counts.items()
    ]


def _table(visit: Visit, table: DecisionTable, counts: dict[int, LineCount]) -> Any:
    rows = [
        cells
        for line, alternatives in groupby(table.rows, lambda row: row.line)
        if line in counts
        for cells in _statement(visit, list(alternatives), counts[line])
    ]
    names = [shortened(printable(name), 32) for name in (*table.columns, f"→ {table.target}")]
    title = html.H3([printable(table.title), html.Small(table.reading)])
    heads = ["Line", *names, *parts.numbers("Holds", "Wins")]
    return html.Div([title, parts.table(heads, rows, "decisions") if rows else None])


def _statement(visit: Visit, alternatives: Sequence[Row], count: LineCount) -> list[list[Any]]:
    """The counts are those of the whole statement, so they span the rows of an `or`."""
    (first, *others), palette = alternatives, visit.cache.palette
    value = (
        parts.label(first.value, palette, 40) if first.value in palette else printable(first.value)
    )
    certainty = f" (certainty {first.certainty:g})" * (first.certainty != 1)
    wins = count.wins or html.Span("never", className="badge moderate")
    span: Any = {"rowSpan": len(alternatives)}
    outcome = [
        html.Td([value, certainty], **span),
        *(parts.number(each, **span) for each in (count.holds, wins)),
    ]

    def tests(row: Row, look: str = "rule") -> list[Any]:
        return [html.Td(shortened(printable(test), 160), className=look) for test in row.cells]

    rest = ([html.Td("or", className="or"), *tests(row, "rule or")] for row in others)
    return [[first.line, *tests(first), *outcome], *rest]
