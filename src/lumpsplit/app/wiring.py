"""Dash callbacks that share one way to wait, to be cancelled, and to report a mistake."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

from dash import ClientsideFunction, Dash, Input, Output, State, ctx, set_props

from lumpsplit.app import frame, parts
from lumpsplit.app.actions import ACTIONS, Action
from lumpsplit.app.bench import Bench, Query, Redraw, Updates, Visit
from lumpsplit.errors import LumpsplitError
from lumpsplit.workflow.desk import Stale
from lumpsplit.workflow.jobs import Cancelled, Dropped

_COUNTS = "n_clicks", "n_submit"
_FAULT = "Something went wrong inside lumpsplit. The terminal that runs it has the details."


def register(app: Dash, bench: Bench) -> None:
    tab, shown, draft = (State(id, "data") for id in ("tab", "shown", "draft"))
    for each in ACTIONS:
        busy = [(Output("shell", "className"), "busy", "")] if each.changes else None
        wiring = *each.inputs, *each.states, tab, shown, draft
        app.callback(*wiring, running=busy, prevent_initial_call=True)(_callback(each, bench))

    leaving = [(Output("below-bar", "className"), "leaving", "")]

    @app.callback(Input("address", "search"), tab, draft, running=leaving)
    def navigate(search: str | None, tab: str, draft: Any) -> None:
        shown = {"query": _query(search or "") or bench.shelf.first, "revision": ""}
        _answer(Action(lambda _: Redraw(), [], [], False), bench, [], tab, shown, draft)

    app.clientside_callback(ClientsideFunction("files", "fetch"), Input("download", "data"))
    app.clientside_callback(ClientsideFunction("page", "reveal"), Input("reveal", "data"))


def _callback(action: Action, bench: Bench) -> Callable[..., None]:
    def callback(*values: Any) -> None:
        # Dash also calls when a component first appears, with nothing to say.
        if not any(map(_has_happened, ctx.triggered)):
            return
        *own, tab, shown, draft = values
        wiring = zip(own, [*action.inputs, *action.states], strict=True)
        arguments = [value for value, each in wiring if each.component_property not in _COUNTS]
        _answer(action, bench, arguments, tab, shown, draft)

    return callback


def _has_happened(trigger: dict[str, Any]) -> bool:
    value = trigger["value"]
    if trigger["prop_id"].endswith(_COUNTS):
        return bool(value)
    return value not in (None, {"autosize": True})


def _answer(
    action: Action, bench: Bench, arguments: list[Any], tab: str, shown: Any, draft: Any
) -> None:
    name, leaves = action.handler.__qualname__, not action.inputs
    try:
        with bench.job(tab, name, changes=action.changes, leaves=leaves) as job:
            visit = Visit(bench, job, shown["query"], shown["revision"], draft, ctx.triggered_id)
            updates = job.run(lambda: _updates(action, visit, arguments))
    except Dropped:
        return
    except Cancelled:
        updates = parts.notice("Cancelled. Nothing has changed.")
        if leaves:
            updates |= frame.cancelled(visit)
    except LumpsplitError as error:
        updates = parts.notice(bench.shelf.without_scratch(str(error)), "alarm")
    except Exception:
        logging.getLogger("waitress").exception("%s failed", name)
        updates = parts.notice(_FAULT, "alarm")
    for id, properties in updates.items():
        kind, _, place = id.partition("#")
        set_props({kind: int(place)} if place else id, properties)


def _updates(action: Action, visit: Visit, arguments: list[Any]) -> Updates:
    try:
        answer, kind = action.handler(visit, *arguments), "done"
    except Stale as stale:
        answer, kind = Redraw(str(stale)), "alarm"
    if not isinstance(answer, Redraw):
        return answer
    updates = parts.notice(answer.notice, kind) if answer.notice else {}
    if answer.forget_draft:
        updates["draft"], visit = {"data": None}, replace(visit, draft=None)
    if answer.address and _query(answer.address) != visit.query:
        return updates | {"address": {"search": answer.address}}
    return updates | frame.draw(visit)


def _query(search: str) -> Query:
    return dict(parse_qsl(search.removeprefix("?")))
