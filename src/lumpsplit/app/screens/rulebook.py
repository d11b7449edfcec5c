"""The rulebook as text to edit, with what an edit would do, and as decision tables."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from dash import Input, State, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Updates, Visit
from lumpsplit.app.screens import downloads
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.audit import Audit, Change
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views.audit import audit_text
from lumpsplit.views.rows import ROWS_A_PAGE, page_of
from lumpsplit.views.wording import counted, percent, printable, shortened
from lumpsplit.views.xtt2 import DecisionTable, decision_tables

_LINE = re.compile(r"[Ll]ine (\d+)")
_MOST_TABLE_ROWS, _MOST_CHANGES = 60, 6


def screen(visit: Visit) -> Any:
    saved, key = _saved(visit), visit.query["review"]
    text, overtaken = saved, None
    if visit.draft and visit.draft["review"] == key and visit.draft["text"] != saved:
        if visit.draft["base"] == saved:
            text = visit.draft["text"]
        else:
            overtaken = _overtaken(visit.draft["text"])
    editor = [
        html.Div(id="faulty-line", hidden=True),
        html.Pre(id="gutter", **parts.aria(hidden="true")),
        html.Label(
            [
                html.Span("The rules", className="unseen"),
                dcc.Textarea(id="rules", value=text, wrap="off", spellCheck=False),
            ]
        ),
    ]
    buttons = parts.row(
        html.Button("Discard", id="discard", disabled=text == saved),
        parts.primary("Save the edit", "save-rules", disabled=True),
    )
    editing = parts.card(
        "The rulebook",
        html.Div(
            html.Div(editor, className="editor", **parts.data(review=key, base=saved)),
            className="editor-window",
        ),
        html.Div(_unedited(), id="effect", **parts.aria(live="polite")),
        overtaken,
        dcc.Store(id="typed"),
        aside=buttons,
    )
    book = visit.sheet.overview.rulebook
    tables = html.Div(_tables(visit, book, visit.sheet.audit), id="tables")
    left = html.Div([editing, tables], className="stack")
    return html.Div([left, downloads.card(visit)], className="card-and-panel slim")


@action(Input("typed", "data"))
def check(visit: Visit, text: str) -> Updates:
    overview = visit.sheet.overview
    is_edited, line = text != _saved(visit), None
    try:
        book = Rulebook.parse(text)
        audit = book.audit(overview.frame, earlier=overview.rulebook)
        effect = _changes(visit, audit.details.changes or (), book) if is_edited else _unedited()
        updates: Updates = {"tables": {"children": _tables(visit, book, audit)}}
    except LumpsplitError as error:
        effect, line, updates = html.Pre(str(error), className="fault"), _LINE.match(str(error)), {}
    return updates | {
        "effect": {"children": effect},
        "faulty-line": {"hidden": not line, "style": {"--line-number": line[1] if line else "1"}},
        "save-rules": {"disabled": not (is_edited and updates)},
        "discard": {"disabled": not is_edited},
    }


@action(clicked("explain-audit"), State("rules", "value"))
def explain_audit(visit: Visit, text: str) -> Updates:
    audit = Rulebook.parse(text).audit(visit.sheet.overview.frame)
    return {"audit-text": {"children": html.Pre(audit_text(audit), className="rule boxed")}}


@action(clicked("save-rules"), State("rules", "value"), changes=True)
def save(visit: Visit, text: str) -> Redraw:
    if "\r\n" in str(visit.sheet.overview.rulebook):
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    return Redraw(visit.decide(lambda review: review.edit(text)), forget_draft=True)


@action(clicked("discard"), clicked("forget"))
def discard(visit: Visit) -> Redraw:
    return Redraw(forget_draft=True)


def _saved(visit: Visit) -> str:
    """With the line ends that a browser's editor has."""
    return re.sub(r"\r\n?", "\n", str(visit.sheet.overview.rulebook))


def _unedited() -> Any:
    return parts.hint("Edit freely: nothing changes until you save, and you'll see what would.")


def _overtaken(text: str) -> Any:
    warning = "The rulebook changed while you were editing it. Copy what you need from your text:"
    content = [parts.cautions([warning]), html.Pre(text, className="rule boxed", id="overtaken")]
    return html.Div([*content, html.Button("Forget my text", id="forget")])


def _changes(visit: Visit, changes: Sequence[Change], book: Rulebook) -> Any:
    if not changes:
        return html.H3("This edit would change no row's label.")
    frame, palette = visit.sheet.overview.frame, visit.sheet.palette
    listed, moved = changes[:_MOST_CHANGES], sum(each.rows for each in changes)
    shown = [
        (each, row.row) for each in listed for row in each.examples[: ROWS_A_PAGE // len(listed)]
    ]
    page = page_of(frame, np.array([row for _, row in shown]), book.inputs)
    firsts = [each if row == each.examples[0].row else None for each, row in shown]
    kinds = {
        "From": [each and parts.label(each.old, palette, 30) for each in firsts],
        "To": [each and parts.label(each.new, palette, 30) for each in firsts],
        "In all": [each and html.B(counted(each.rows, "row")) for each in firsts],
    }
    more = len(changes) - len(listed)
    return [
        html.H3(f"This edit would move {counted(moved, 'row')}, such as these:"),
        parts.row_table(page, **kinds),
        parts.hint(f"And {more:,} smaller moves.") if more else None,
    ]


def _tables(visit: Visit, book: Rulebook, audit: Audit) -> Any:
    counts = {
        "uncovered": (audit.uncovered, "No rule holds"),
        "undecidable": (audit.undecidable, "A value that a rule reads is missing"),
        "overlapping": (audit.overlapping, "Two or more rules hold"),
    }
    tiles = [
        html.Div(
            [html.B(f"{rows:,}"), html.Small(f"rows {name}, {percent(rows / audit.rows)}")],
            className="tile",
            title=meaning,
        )
        for name, (rows, meaning) in counts.items()
    ]
    content, room = [html.Div(tiles, className="dashboard", id="audit")], _MOST_TABLE_ROWS
    tables = decision_tables(book).tables
    for table in tables:
        if room > 0:
            content.append(_table(visit, table, audit, room))
        room -= len(table.rows)
    more = parts.hint(f"And {counted(-room, 'more row')}.") if room < 0 else None
    button = html.Button("Show the rows behind the audit", id="explain-audit")
    return parts.card("As decision tables", *content, more, html.Div(id="audit-text"), aside=button)


def _table(visit: Visit, table: DecisionTable, audit: Audit, most: int) -> Any:
    counts = {each.line: each for each in audit.statements}
    palette, rows = visit.sheet.palette, []
    for row in table.rows[:most]:
        count = counts[row.line]
        value = (
            parts.label(row.value, palette, 40) if row.value in palette else printable(row.value)
        )
        certainty = f" (certainty {row.certainty:g})" * (row.certainty != 1)
        wins = parts.number(count.wins or html.Span("never", className="badge moderate"))
        tests = [html.Td(shortened(printable(test), 160), className="rule") for test in row.cells]
        rows.append([row.line, *tests, [value, certainty], parts.number(count.holds), wins])
    names = [shortened(printable(name), 32) for name in (*table.columns, f"→ {table.target}")]
    title = html.H3([printable(table.title), html.Small(table.reading)])
    heads = ["Line", *names, *parts.numbers("Holds", "Wins")]
    return html.Div([title, parts.table(heads, rows, "decisions") if rows else None])
