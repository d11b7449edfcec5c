"""Dash callbacks that share one way to wait, to be cancelled, and to report a mistake."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from dash import ClientsideFunction, Dash, Input, Output, State, ctx, set_props

from lumpsplit.app import frame, parts, previews
from lumpsplit.app.actions import ACTIONS, Action
from lumpsplit.app.bench import Bench, Query, Redraw, Visit
from lumpsplit.app.parts import Updates
from lumpsplit.app.session.jobs import Cancelled, Dropped
from lumpsplit.app.session.preview import Unseen
from lumpsplit.app.session.shared_review import Stale
from lumpsplit.errors import LumpsplitError

_COUNTS = "n_clicks", "n_submit"
_FAULT = "Something went wrong inside lumpsplit. The terminal that runs it has the details."
_BACK = "The connection dropped for a moment. The page is up to date again."
_LOST = "The connection dropped, and nothing was saved. The page is up to date: try again."


class _Page(NamedTuple):
    """What every request brings."""

    tab: str
    shown: dict[str, Any]
    drafts: dict[str, Any] | None
    digest: str | None

    @property
    def drawing(self) -> str:
        return self.shown.get("drawing", "")


_PAGE = (
    *(State(id, "data") for id in ("tab", "shown", "drafts")),
    State("preview", "data-digest", allow_optional=True),
)


def register(app: Dash, bench: Bench) -> None:
    for each in ACTIONS:
        busy = [(Output("shell", "className"), "busy", "")] if each.changes else None
        wiring = *each.inputs, *each.states, *_PAGE
        app.callback(*wiring, running=busy, prevent_initial_call=True)(_callback(each, bench))

    leaving = [(Output("below-bar", "className"), "leaving", "")]

    @app.callback(Input("address", "search"), Input("failure", "data"), *_PAGE, running=leaving)
    def navigate(search: str | None, failure: dict[str, str], *state: Any) -> None:
        """After a request has failed, this also says whether its step was taken."""
        page, answer = _Page(*state), Redraw()
        if ctx.triggered_id == "failure":
            drawing = failure.get("drawing")  # only if the request was for a change
            lost = Redraw(_LOST if drawing else _BACK, alarm=True)
            answer = bench.answers.get(drawing or "", lost)
        shown = {"query": _query(search or "") or bench.store.first, "revision": ""}
        _answer(Action(lambda _: answer, [], [], False), bench, [], page._replace(shown=shown))

    app.clientside_callback(ClientsideFunction("files", "fetch"), Input("download", "data"))
    app.clientside_callback(ClientsideFunction("page", "reveal"), Input("reveal", "data"))


def _callback(action: Action, bench: Bench) -> Callable[..., None]:
    def callback(*values: Any) -> None:
        # Dash also calls when a component first appears, with nothing to say.
        if not any(map(_has_happened, ctx.triggered)):
            return
        own, page = values[: -len(_PAGE)], _Page(*values[-len(_PAGE) :])
        wiring = zip(own, [*action.inputs, *action.states], strict=True)
        arguments = [value for value, each in wiring if each.component_property not in _COUNTS]
        _answer(action, bench, arguments, page)

    return callback


def _has_happened(trigger: dict[str, Any]) -> bool:
    value = trigger["value"]
    if trigger["prop_id"].endswith(_COUNTS):
        return bool(value)
    return value not in (None, {"autosize": True})


def _answer(action: Action, bench: Bench, arguments: list[Any], page: _Page) -> None:
    name, leaves = action.handler.__qualname__, not action.inputs
    query, revision, typed = page.shown["query"], page.shown["revision"], page.drafts or {}
    try:
        with bench.job(page.tab, name, changes=action.changes, leaves=leaves) as job:
            visit = Visit(bench, job, query, revision, typed, page.digest, ctx.triggered_id)
            updates = job.run(lambda: _updates(action, visit, arguments, page.drawing))
    except Dropped:
        return
    except Cancelled:
        updates = parts.notice("Cancelled. Nothing has changed.")
        if leaves:
            updates |= frame.cancelled(visit)
    except LumpsplitError as error:
        updates = parts.notice(bench.worded(str(error)), "alarm")
    except Exception:
        logging.getLogger("waitress").exception("%s failed", name)
        updates = parts.notice(_FAULT, "alarm")
    if not action.changes and page.drawing in bench.answers:
        return  # it is about a screen that the tab's own change has replaced
    for id, properties in updates.items():
        kind, _, position = id.partition("#")
        set_props({kind: int(position)} if position else id, properties)


def _updates(action: Action, visit: Visit, arguments: list[Any], drawing: str) -> Updates:
    answers = visit.bench.answers
    try:
        answer = answers.get(drawing) or action.handler(visit, *arguments)
        if action.changes and drawing and isinstance(answer, Redraw):
            answers[drawing] = answer
    except Stale as stale:
        answer = Redraw(str(stale), alarm=True)
    except Unseen as unseen:
        counts = previews.shown(unseen.preview, visit.cache.palette)
        return counts | parts.notice(str(unseen), "alarm") | parts.revealed("preview")
    if not isinstance(answer, Redraw):
        return answer
    kind = "alarm" if answer.alarm else "done"
    updates = parts.notice(answer.notice, kind) if answer.notice else {}
    if answer.settled or answer.forgotten:
        visit = replace(visit, typed=visit.drafts.after(answer.settled, answer.forgotten))
        updates["drafts"] = {"data": visit.typed}
    if answer.address and _query(answer.address) != visit.query:
        return updates | {"address": {"search": answer.address}}
    return updates | frame.draw(visit)


def _query(search: str) -> Query:
    return dict(parse_qsl(search.removeprefix("?")))
