"""After an upload: say where the categories are, and what the other columns hold."""

from pathlib import Path
from typing import Any

import numpy as np
from dash import Input, State, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit, link
from lumpsplit.app.screens.starting import reading
from lumpsplit.app.screens.starting.start import uploader
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views.rows import RowList
from lumpsplit.views.wording import counted, printable
from lumpsplit.workflow.start import review

_FIND = "Nowhere yet: find the groups for me"
_ROWS_SHOWN, _LOOK = 4, "narrow wider"
# For each argument of `review`: its title, what no choice means, a hint, and whether it is a list.
_ROLES = {
    "ignore": ("Leave out", "None", "Ids and constants always are.", True),
    "text": ("Read as words", "Recognise them", "Descriptions, titles, notes.", True),
    "time": ("Time", "Recognise it", "What orders the rows of a log.", False),
    "group": ("Machine or series", "None", "If one log holds several.", False),
    "important": ("Important", "None", "Never set aside in a log.", True),
}


def screen(visit: Visit) -> Any:
    table = reading.table_of(visit)
    title, lists = html.H1(printable(table.path.name)), reading.lists(visit, table)
    try:
        frame, likely = table.frame, table.likely_labels
    except LumpsplitError as error:
        if lists is None:
            raise
        fault = parts.cautions([reading.worded(visit, str(error))])
        return html.Div([title, html.Section([lists, fault], className="card")], className=_LOOK)
    names, which = frame.columns, f"{visit.query['table']} {table.options}"
    kept: dict[str, Any] = {"persistence": which, "persistence_type": "session"}
    if rules := _rules(visit):
        source = parts.choice(
            "source", [_FIND, *names, f"The rules in {rules.name}"], len(names) + 1
        )
    else:
        first = 0 if likely is None else 1 + names.index(likely)
        source = parts.choice("source", [_FIND, *names], first, **kept)
    categories = parts.card(
        "Where are your categories?",
        parts.field("A column, or a rulebook", source),
        uploader("Use a rulebook file…", "rules"),
        parts.hint(
            "These are the labels that get checked: machine states, product groups, cell types. "
            "If you have none, lumpsplit finds the groups and writes the first rules."
        ),
        dcc.Store(id="rules-file"),
    )
    others = [
        parts.field(
            title,
            parts.choice(
                f"{role}-columns", names, clearable=True, placeholder=unset, multi=many, **kept
            ),
            help,
        )
        for role, (title, unset, help, many) in _ROLES.items()
    ]
    notes = [reading.worded(visit, note) for note in table.notes]
    size = f"{counted(frame.height, 'row')}, {counted(frame.width, 'column')}"
    preview = parts.row_table(RowList.of(frame, np.arange(min(frame.height, _ROWS_SHOWN))).page())
    content = [
        html.Div([title, html.Span(size)], className="heading"),
        html.Section([lists, preview, parts.cautions(notes)], className="card"),
        html.Div(
            [categories, parts.card("Optional", html.Div(others, className="thirds"))],
            className="picker",
        ),
        parts.row(
            parts.primary("Start the review", "begin"),
            dcc.Link("Choose another table", href=link(view="start")),
        ),
    ]
    return html.Div(content, className=_LOOK)


@action(Input("rules-file", "data"), changes=True)
def take_rules(visit: Visit, key: str) -> Redraw:
    """A rulebook becomes one more place where the categories can be: the last."""
    Rulebook.load(visit.bench.store.file(key).path)
    return Redraw(address=link(**visit.query | {"rules": key}))


@action(
    clicked("begin"),
    State("source", "value"),
    *(State(f"{role}-columns", "value") for role in _ROLES),
    changes=True,
)
def begin(visit: Visit, source: int, *chosen: list[int] | int | None) -> Redraw:
    store, table = visit.bench.store, reading.table_of(visit)
    names = table.frame.columns
    roles: dict[str, Any] = {
        role: names[positions] if isinstance(positions, int) else [names[at] for at in positions]
        for role, positions in zip(_ROLES, chosen, strict=True)
        if positions is not None
    }
    started = review(
        table.source,
        names[source - 1] if 0 < source <= len(names) else None,
        rules=_rules(visit) if source > len(names) else None,
        **roles,
    )
    return Redraw(address=link(review=store.begin(started, table.path.name, visit.job.commit)))


def _rules(visit: Visit) -> Path | None:
    return visit.bench.store.file(visit.query["rules"]).path if "rules" in visit.query else None
