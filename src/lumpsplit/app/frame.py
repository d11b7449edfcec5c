"""What is round every screen: the bar at the top, and the choice of screen."""

from collections.abc import Callable
from dataclasses import replace
from secrets import token_hex
from typing import Any

from dash import dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit, link
from lumpsplit.app.parts import Updates
from lumpsplit.app.screens import history, labels, roles, timeline
from lumpsplit.app.screens.advice import recommendations
from lumpsplit.app.screens.mapping import maps
from lumpsplit.app.screens.rules import checking, rulebook
from lumpsplit.app.screens.starting import columns, start
from lumpsplit.errors import LumpsplitError
from lumpsplit.views.wording import counted, printable, shortened
from lumpsplit.workflow.review import Review

_SCREENS: dict[str, Callable[[Visit], Any]] = {
    "recommendations": recommendations.screen,
    "labels": labels.screen,
    "map": maps.screen,
    "timeline": timeline.screen,
    "rulebook": rulebook.screen,
    "columns": roles.screen,
    "history": history.screen,
    "check": checking.screen,
}
_UNDER = {"check": "rulebook"}  # the screens with no tab of their own


def layout() -> Any:
    """Each load of the page is a tab with a name of its own."""
    tab, opening = token_hex(8), html.P("Opening…", className="waiting")
    page = [
        html.A("Skip to the content", href="#main", className="skip"),
        html.Header(_brand(), id="bar"),
        html.Div(html.Main(opening, id="main", tabIndex=-1), id="below-bar"),
        html.Button(id="redraw", hidden=True),
    ]
    stores = [
        dcc.Location(id="address", refresh=False),
        dcc.Store(id="tab", data=tab),
        dcc.Store(id="shown", data={}),
        dcc.Store(id="download"),
        dcc.Store(id="reveal"),
        dcc.Store(id="failure"),
        dcc.Store(id="drafts", data={}, storage_type="session"),
    ]
    notice = html.Div(id="notice", role="status")
    return html.Div([html.Div(page, id="shell", **parts.data(tab=tab)), notice, *stores])


def draw(visit: Visit) -> Updates:
    """The whole page for the visit's address, with the review as it is now."""
    query, revision, bar = visit.query, "", [_brand()]
    try:
        if "review" in query:
            revision = visit.shared.latest().revision
            visit = replace(visit, revision=revision)
            bar = _bar(visit)
            screen = _SCREENS[_view(visit)](visit)
        else:
            screen = columns.screen(visit) if "table" in query else start.screen(visit)
    except LumpsplitError as error:
        screen = _halt("This can't be shown", visit.bench.worded(str(error)))
    state = parts.data(review=query.get("review", ""), revision=revision)
    drawing = token_hex(8)
    return {
        "bar": {"children": bar},
        "main": {"children": html.Div(screen, id="screen", key=drawing, **state)},
        "shown": {"data": {"query": query, "revision": revision, "drawing": drawing}},
    }


def cancelled(visit: Visit) -> Updates:
    """In place of a screen that was still being made."""
    return {
        "main": {"children": _halt("Cancelled", "This screen was not finished.")},
        "shown": {"data": {"query": visit.query, "revision": ""}},
        "undo": {"disabled": True},
    }


@action(clicked("redraw"), clicked("retry"))
def redraw(visit: Visit) -> Redraw:
    return Redraw()


@action(clicked("undo"), changes=True)
def undo(visit: Visit) -> Redraw:
    return Redraw(visit.decide(Review.undo, previewed=False))


def _view(visit: Visit) -> str:
    return view if (view := visit.query.get("view", "")) in _SCREENS else "recommendations"


def _brand() -> Any:
    return dcc.Link("lumpsplit", href=link(view="start"), className="brand", id="to-start")


def _bar(visit: Visit) -> list[Any]:
    overview, folder = visit.cache.overview, str(visit.shared.folder)
    current = _UNDER.get(_view(visit), _view(visit))
    tabs = [
        parts.tab(view.capitalize(), visit.link(view), f"to-{view}", view == current)
        for view in _SCREENS
        if view not in _UNDER and (view != "timeline" or overview.time)
    ]
    undoing, title = visit.cache.undoing, None
    if undoing:
        moved = counted(undoing.changes.height, "row")
        title = f"Undo: {undoing.before.decisions[-1].summary}. This would move {moved}."
    where = [
        html.B(shortened(printable(visit.shared.folder.name), 44)),
        html.Span(f"Saved in {shortened(folder, 52)}", title=folder, id="folder"),
    ]
    return [
        _brand(),
        html.Nav(tabs),
        html.Div(where, className="where"),
        html.Button("Undo", id="undo", disabled=not undoing, title=title),
    ]


def _halt(heading: str, message: str) -> Any:
    choices = [html.Button("Try again", id="retry"), dcc.Link("Start", href=link(view="start"))]
    content = [html.H1(heading), html.P(message, className="message"), parts.row(*choices)]
    return html.Section(content, className="card halt")
