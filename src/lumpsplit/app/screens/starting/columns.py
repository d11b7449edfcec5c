"""After an upload: say where the categories are, and what the other columns hold."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from dash import Input, State, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit, link
from lumpsplit.app.drafts import Name
from lumpsplit.app.parts import Updates
from lumpsplit.app.screens.roles import CHANGEABLE, Role
from lumpsplit.app.screens.starting import reading
from lumpsplit.app.session.given_file import GivenFile
from lumpsplit.app.uploads import uploader
from lumpsplit.data.io.options import REMEDY
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views.rows import RowList
from lumpsplit.views.wording import counted, printable
from lumpsplit.workflow.start import review

_FIND = "Nowhere yet: find the groups for me"
_ROWS_SHOWN, _LOOK = 3, "narrow wider"
_ROLES = CHANGEABLE | {
    "text": Role("Read as words", "Recognise them", "Descriptions, titles, notes."),
    "time": Role("Time", "Recognise it", "What orders the rows of a log.", many=False),
    "group": Role("Machine or series", "None", "If one log holds several.", many=False),
    "important": Role("Important", "None", "Never set aside in a log."),
}
_LISTS = [f"{role}-columns" for role in _ROLES]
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
    title = html.H1(printable(table.path.name))
    try:
        frame = table.frame
    except LumpsplitError as error:
        if (lists := reading.lists(visit, table, is_doubtful=True)) is None:
            raise
        fault = parts.cautions([visit.bench.worded(str(error))])
        return html.Div([title, html.Section([fault, lists], className="card")], className=_LOOK)
    kept = visit.drafts.remembered(_box(visit, "choices"))
    notes = [visit.bench.worded(note) for note in table.notes]
    lists = reading.lists(visit, table, is_doubtful=any(map(REMEDY.search, table.notes)))
    size = f"{counted(frame.height, 'row')}, {counted(frame.width, 'column')}"
    if table.is_cells:
        size = f"{counted(frame.height, 'cell')}, {counted(len(table.genes), 'gene')}"
    preview = parts.row_table(RowList.of(frame, np.arange(min(frame.height, _ROWS_SHOWN))).page())
    content = [
        html.Div([title, html.Span(size)], className="heading"),
        html.Section([preview, parts.cautions(notes), lists], className="card"),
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


@action(Input("source", "value"), *(Input(id, "value", allow_optional=True) for id in _LISTS))
def keep_choices(visit: Visit, source: int, *chosen: Any) -> Updates:
    """By name, since a rulebook or another way of reading draws the screen again."""
    table = reading.table_of(visit)
    choices = {"source": _sources(visit, table)[source], **_named(table, chosen)}
    offer = {"discovery": {"hidden": bool(source)}}
    return offer | visit.drafts.remember(_box(visit, "choices"), choices)


@action(
    clicked("begin"),
    *(State(id, "value") for id in ("source", *_DISCOVERY)),
    *(State(id, "value", allow_optional=True) for id in _LISTS),
    changes=True,
)
def begin(visit: Visit, source: int, states: str, stay: str, *chosen: Any) -> Redraw:
    store, table = visit.bench.store, reading.table_of(visit)
    settings: dict[str, Any] = {
        role: own if _ROLES[role].many else own[0] for role, own in _named(table, chosen).items()
    }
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
    sources = _sources(visit, table)
    wanted = sources[-1] if _rules(visit) else kept.get("source", table.likely_labels)
    first = sources.index(wanted) if wanted in sources else 0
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
        parts.field("A column, or a rulebook", parts.choice("source", sources, first)),
        html.Div(discovery, className="halves", id="discovery", hidden=bool(first)),
        uploader("Use a rulebook file…", "rules"),
    )


def _others(table: GivenFile, kept: dict[str, Any]) -> Any:
    fields = {
        role: each.field(role, _choices(table, role), kept.get(role, ()))
        for role, each in (_OF_CELLS if table.is_cells else _ROLES).items()
    }
    usual = [fields.pop(role) for role in _USUAL if role in fields]
    rest = [html.Summary("More"), html.Div(list(fields.values()), className="halves")]
    return parts.card("Optional", html.Div(usual, className="halves"), html.Details(rest))


def _sources(visit: Visit, table: GivenFile) -> list[str]:
    rules = _rules(visit)
    return [_FIND, *table.frame.columns, *([f"The rules in {rules.name}"] if rules else [])]


def _named(table: GivenFile, chosen: Sequence[int | list[int] | None]) -> dict[str, list[str]]:
    """The columns of each role that has any."""
    return {
        role: [_choices(table, role)[at] for at in np.atleast_1d(positions)]
        for role, positions in zip(_ROLES, chosen, strict=True)
        if positions is not None and positions != []
    }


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
