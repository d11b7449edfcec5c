"""A log over time: the labels above its signals, with zoom down to single rows."""

from typing import Any

from dash import Input, State, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Visit
from lumpsplit.app.parts import Updates
from lumpsplit.app.screens import times
from lumpsplit.views.timeline.figure import MOST_SIGNALS

_BUTTONS = {"zoom-in": "Zoom in", "zoom-out": "Zoom out", "earlier": "Earlier", "later": "Later"}


def screen(visit: Visit) -> Any:
    timeline = visit.cache.timeline
    usual = [timeline.signals.index(name) for name in timeline.usual_signals]
    machines = parts.choice("machine", timeline.machines, 0 if timeline.machines else None)
    controls = [
        parts.field("Signals", parts.choice("signals", timeline.signals, usual, multi=True)),
        html.Div(parts.field("Machine", machines), hidden=len(timeline.machines) < 2),
        *(html.Button(text, id=id, **parts.data(zoom="timeline")) for id, text in _BUTTONS.items()),
        html.Button("Show all", id="whole-log"),
    ]
    content = [
        parts.row(*controls),
        parts.chart("timeline", timeline.figure(), doubleClick="autosize"),
        parts.hint("Drag across a stretch to zoom in on it, and double-click to see all again."),
        dcc.Store(id="span", data=[None, None]),
    ]
    chart = html.Section(content, className="card timeline")
    return html.Div([chart, times.card(visit)], className="stack")


@action(
    clicked("whole-log"),
    Input("timeline", "relayoutData"),
    Input("signals", "value"),
    Input("machine", "value"),
    State("span", "data"),
)
def look(visit: Visit, change: Any, signals: list[int], machine: int, span: list[Any]) -> Updates:
    if visit.trigger == "timeline":
        across = {
            key.partition(".")[2]: to for key, to in change.items() if key.startswith("xaxis")
        }
        if not across:
            return {}
        span = across.get("range", [across.get("range[0]"), across.get("range[1]")])
    elif visit.trigger != "signals":
        span = [None, None]
    timeline = visit.cache.timeline
    figure = timeline.figure(
        [timeline.signals[at] for at in signals[:MOST_SIGNALS]],
        machine=timeline.machines[machine] if timeline.machines else None,
        start=span[0],
        end=span[1],
    )
    if len(signals) > MOST_SIGNALS:
        more = f" These are the first {MOST_SIGNALS} of the {len(signals):,} signals chosen."
        figure["layout"]["meta"]["caption"] += more
    return parts.redrawn("timeline", figure) | {"span": {"data": span}}
