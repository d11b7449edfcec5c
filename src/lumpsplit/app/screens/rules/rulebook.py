"""The rulebook as text to edit, with what an edit would do and the rows behind its counts."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from dash import Input, State, dcc, html

from lumpsplit.app import grid, parts, previews
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit
from lumpsplit.app.parts import Updates
from lumpsplit.app.screens.rules import checking, decision_tables, downloads
from lumpsplit.app.session.preview import Preview
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.audit.results import Audit
from lumpsplit.rules.engine.outcomes import UNCOVERED, UNDECIDABLE
from lumpsplit.views.rows import RowList
from lumpsplit.views.wording import clipped, printable
from lumpsplit.workflow.review import Review

_LINE = re.compile(r"[Ll]ine (\d+)")
_RULES, _NOTE = ("rules",), ("rules", "note")
_MOVED, _ALL = "moved", "all"


def screen(visit: Visit) -> Any:
    saved = _saved(visit)
    text = visit.drafts.text(_RULES, saved)
    # While the text has a fault, the tables and the rows are those of the saved rules.
    shown = _checked(visit, text)
    shown = shown if "tables" in shown else _checked(visit, saved) | shown
    editor = [
        html.Div(id="faulty-line", **shown["faulty-line"]),
        html.Pre(id="gutter", **parts.aria(hidden="true")),
        html.Label(
            [
                html.Span("The rules", className="unseen"),
                dcc.Textarea(id="rules", value=text, wrap="off", spellCheck=False),
            ]
        ),
    ]
    editing = parts.card(
        "The rulebook",
        _origin(visit.drafts.get(_RULES, saved), saved),
        html.Div(
            html.Div(editor, className="editor", **visit.drafts.marks(_RULES, saved)),
            className="editor-window",
        ),
        previews.box(shown),
        dcc.Store(id="typed"),
        dcc.Store(id="checked", **shown["checked"]),
        aside=parts.row(
            visit.drafts.note_box(_NOTE),
            html.Button("Discard", id="discard", **shown["discard"]),
            parts.primary("Save the edit", "save-rules", **shown["save-rules"]),
        ),
    )
    chooser = dcc.Dropdown(id="which-rows", clearable=False, **shown["which-rows"])
    rows = parts.card("The rows", *grid.box(shown, parts.field("Show", chooser)))
    left = html.Div([editing, decision_tables.card(shown), rows], className="stack")
    right = html.Div([checking.card(), downloads.card(visit)], className="stack")
    return html.Div([left, right], className="card-and-panel slim")


@action(Input("typed", "data"))
def check(visit: Visit, text: str) -> Updates:
    return _checked(visit, text)


@action(Input("which-rows", "value"), State("checked", "data"))
def choose_rows(visit: Visit, which: str, text: str) -> Updates:
    return grid.shown(visit, rows_under, text, which)


@action(Input("tables-page", "value"), State("checked", "data"))
def turn_tables(visit: Visit, page: int, text: str) -> Updates:
    preview = visit.preview(_editing(text))
    return decision_tables.shown(visit, preview.after.rulebook, _audit(visit, preview), page)


@action(clicked("explain-audit"), State("checked", "data"))
def explain_audit(visit: Visit, text: str) -> Updates:
    return decision_tables.findings(_audit(visit, visit.preview(_editing(text))))


@action(clicked("save-rules"), State("rules", "value"), State("note", "value"), changes=True)
def save(visit: Visit, text: str, note: str) -> Redraw:
    return Redraw(visit.decide(_editing(text, note)), settled=[_RULES, _NOTE])


@action(clicked("discard"), changes=True)
def discard(visit: Visit) -> Redraw:
    return Redraw(forgotten=[_RULES, _NOTE])


@grid.lister
def rows_under(visit: Visit, text: str, which: str) -> RowList:
    """`which` is what `why` says of them, or how that begins, if it is not one of ours."""
    preview, frame = visit.preview(_editing(text)), visit.cache.overview.frame
    book = preview.after.rulebook
    leading = visit.cache.leading_columns(book)
    if which == _MOVED:
        return RowList(frame, preview.changes, leading)
    rows = np.arange(frame.height)
    if which != _ALL:
        rows = rows[book.why(frame).str.starts_with(which).to_numpy()]
    return RowList.of(frame, rows, leading, label=preview.after.labels)


def _saved(visit: Visit) -> str:
    """With the line ends that a browser's editor has."""
    return re.sub(r"\r\n?", "\n", str(visit.cache.overview.rulebook))


def _editing(text: str, note: str = "") -> Callable[[Review], Review]:
    def edit(review: Review) -> Review:
        line_end = "\r\n" if "\r\n" in str(review.rulebook) else "\n"
        return review.edit(re.sub(r"\r?\n", line_end, text), note=note)

    return edit


def _checked(visit: Visit, text: str) -> Updates:
    """The check is the step that saving takes, so what passes here can be saved."""
    is_edited, line = text != _saved(visit), None
    try:
        preview = visit.preview(_editing(text))
        updates, can_save = _effects(visit, text, preview), is_edited
    except LumpsplitError as error:
        updates, can_save = previews.without_counts(previews.fault(error)), False
        line = _LINE.match(str(error))
    if not is_edited:
        hint = "Edit freely: nothing changes until you save, and you'll see what would."
        updates["preview"]["children"] = parts.hint(hint)
    return updates | {
        "faulty-line": {"hidden": not line, "style": {"--line-number": line[1] if line else "1"}},
        "save-rules": {"disabled": not can_save},
        "discard": {"disabled": not is_edited},
    }


def _effects(visit: Visit, text: str, preview: Preview) -> Updates:
    book, audit = preview.after.rulebook, _audit(visit, preview)
    counts = {
        _MOVED: ("Rows that the edit would move", preview.changes.height),
        UNCOVERED: ("Uncovered rows", audit.uncovered),
        UNDECIDABLE: ("Undecidable rows", audit.undecidable),
        _ALL: ("All rows", audit.rows),
    }
    options = {which: f"{name} ({rows:,})" for which, (name, rows) in counts.items() if rows}
    table = book.tables[book.targets.index(book.target)]
    for line in sorted(table.lines, key=lambda line: line.number):
        words = clipped(printable(line.text), 70)
        options[f"line {line.number}:"] = f"Rows that line {line.number} decides: {words}"
    which = next(iter(options))
    return {
        **previews.shown(preview, visit.cache.palette),
        **decision_tables.shown(visit, book, audit),
        **grid.shown(visit, rows_under, text, which),
        "which-rows": {"options": options, "value": which},
        "checked": {"data": text},
    }


def _audit(visit: Visit, preview: Preview) -> Audit:
    if preview.after is preview.before:
        return visit.cache.audit
    return preview.after.rulebook.audit(visit.cache.overview.frame)


def _origin(draft: dict[str, Any], saved: str) -> Any:
    """Why the editor holds other text than the saved rules, unless that is plain."""
    if draft.get("settled"):
        return parts.cautions(["The edit that you undid is still here, unsaved."])
    if not draft or draft["base"] == saved:
        return None
    changed = parts.changed_lines(draft["base"], saved)
    warning = (
        "The saved rules have changed since you began this text, and saving it would take those "
        "changes back. These lines were added (+) or removed (-):"
    )
    return html.Div(
        [parts.cautions([warning]), html.Pre(changed, className="rule boxed", id="overtaken")]
    )
