"""After an upload: say where the categories are, and what the other columns hold."""

from pathlib import Path
from typing import Any

import numpy as np
from dash import Input, State, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit, link
from lumpsplit.app.drafts import Name
from lumpsplit.app.screens.roles import CHANGEABLE, Role
from lumpsplit.app.screens.starting import reading
from lumpsplit.app.session.given_file import GivenFile
from lumpsplit.app.uploads import uploader
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views.rows import RowList
from lumpsplit.views.wording import counted, printable
from lumpsplit.workflow.start import review

_FIND = "Nowhere yet: find the groups for me"
_ROWS_SHOWN, _LOOK = 4, "narrow wider"
_ROLES = CHANGEABLE | {
    "text": Role("Read as words", "Recognise them", "Descriptions, titles, notes."),
    "time": Role("Time", "Recognise it", "What orders the rows of a log.", many=False),
    "group": Role("Machine or series", "None", "If one log holds several.", many=False),
    "important": Role("Important", "None", "Never set aside in a log."),
}
_OF_CELLS = {
    "despite": CHANGEABLE["despite"],
    "judge_by": Role("Judge by", "The usual one", "The embedding in which cells are compared."),
    "explain_by": Role("Explain by", "Marker genes", "New rules read only these genes."),
    "important": Role("Keep", "None", "Genes for your own rules, besides the markers."),
}
_USUAL = "despite", "ignore", "time", "group"  # the others are folded away
_DISCOVERY = {
    "states": ("How many groups", "As the data shows", None),
    "shortest-stay": ("Shortest stay", "Any", "For a log, such as 30s or 5m."),
}


def screen(visit: Visit) -> Any:
    table = reading.table_of(visit)
    title, lists = html.H1(printable(table.path.name)), reading.lists(visit, table)
    try:
        frame = table.frame
    except LumpsplitError as error:
        if lists is None:
            raise
        fault = parts.cautions([visit.bench.worded(str(error))])
        return html.Div([title, html.Section([lists, fault], className="card")], className=_LOOK)
    which = f"{visit.query['table']} {table.options}"
    kept: dict[str, Any] = {"persistence": which, "persistence_type": "session"}
    notes = [visit.bench.worded(note) for note in table.notes]
    size = f"{counted(frame.height, 'row')}, {counted(frame.width, 'column')}"
    if table.is_cells:
        size = f"{counted(frame.height, 'cell')}, {counted(len(table.genes), 'gene')}"
    preview = parts.row_table(RowList.of(frame, np.arange(min(frame.height, _ROWS_SHOWN))).page())
    content = [
        html.Div([title, html.Span(size)], className="heading"),
        html.Section([lists, preview, parts.cautions(notes)], className="card"),
        html.Div([_categories(visit, table, kept), _others(table, kept)], className="picker"),
        parts.row(
            parts.primary("Start the review", "begin"),
            dcc.Link("Choose another table", href=link(view="start")),
        ),
    ]
    return html.Div(content, className=_LOOK)


@action(Input("rules-file", "data"), changes=True)
def take_rules(visit: Visit, key: str) -> Redraw:
    """A rulebook becomes the last choice of where the categories are."""
    Rulebook.load(visit.bench.store.file(key).path)
    return Redraw(address=link(**visit.query | {"rules": key}))


@action(
    clicked("begin"),
    *(State(id, "value") for id in ("source", *_DISCOVERY)),
    *(State(f"{role}-columns", "value", allow_optional=True) for role in _ROLES),
    changes=True,
)
def begin(visit: Visit, source: int, states: str, stay: str, *chosen: Any) -> Redraw:
    store, table = visit.bench.store, reading.table_of(visit)
    settings: dict[str, Any] = {}
    for role, at in zip(_ROLES, chosen, strict=True):
        if at is not None:
            names = _choices(table, role)
            settings[role] = names[at] if isinstance(at, int) else [names[each] for each in at]
    if not source:
        settings |= {"states": _count(states.strip()), "shortest_stay": stay.strip() or None}
    names = table.frame.columns
    started = review(
        table.source,
        names[source - 1] if 0 < source <= len(names) else None,
        rules=_rules(visit) if source > len(names) else None,
        **settings,
    )
    key = store.begin(started, table.path.name, visit.job.commit)
    store.shared(key).cells_file = table.path if table.is_cells else None
    return Redraw(address=link(review=key), settled=[_box(visit, id) for id in _DISCOVERY])


def _categories(visit: Visit, table: GivenFile, kept: dict[str, Any]) -> Any:
    names, likely = table.frame.columns, table.likely_labels
    if rules := _rules(visit):
        choices = [_FIND, *names, f"The rules in {rules.name}"]
        source = parts.choice("source", choices, len(names) + 1)
    else:
        first = 0 if likely is None else 1 + names.index(likely)
        source = parts.choice("source", [_FIND, *names], first, **kept)
    discovery = [
        parts.field(title, visit.drafts.box(id, _box(visit, id), placeholder=unset), help)
        for id, (title, unset, help) in _DISCOVERY.items()
    ]
    return parts.card(
        "Where are your categories?",
        parts.hint(
            "These are the labels that get checked: machine states, product groups, cell types. "
            "If you have none, lumpsplit finds the groups and writes the first rules."
        ),
        parts.field("A column, or a rulebook", source),
        html.Div(discovery, className="halves", id="discovery", hidden=True),
        uploader("Use a rulebook file…", "rules"),
    )


def _others(table: GivenFile, kept: dict[str, Any]) -> Any:
    fields = {
        role: each.field(role, _choices(table, role), **kept)
        for role, each in (_OF_CELLS if table.is_cells else _ROLES).items()
    }
    usual = [fields.pop(role) for role in _USUAL if role in fields]
    rest = [html.Summary("More"), html.Div(list(fields.values()), className="halves")]
    return parts.card("Optional", html.Div(usual, className="halves"), html.Details(rest))


def _choices(table: GivenFile, role: str) -> list[str]:
    if not table.is_cells or role == "despite":
        return table.frame.columns
    return table.embeddings if role == "judge_by" else table.genes


def _count(text: str) -> int | None:
    if text and not text.isdecimal():
        raise LumpsplitError(f"The number of groups is a whole number, such as 4, not {text!r}.")
    return int(text) if text else None


def _box(visit: Visit, id: str) -> Name:
    return visit.query["table"], id


def _rules(visit: Visit) -> Path | None:
    return visit.bench.store.file(visit.query["rules"]).path if "rules" in visit.query else None
