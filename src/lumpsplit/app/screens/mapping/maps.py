"""The ExClus interface: the dashboard, the map and its sliders. `selection` explains its rows."""

from math import ceil, log10
from secrets import token_hex
from typing import Any

from dash import Input, State, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit
from lumpsplit.app.parts import Updates
from lumpsplit.app.screens.mapping import pairs, selection
from lumpsplit.app.screens.mapping.selection import Selection
from lumpsplit.app.session.embedding_view import EmbeddingView
from lumpsplit.features.arrays import Mask
from lumpsplit.views.figures.charts import Groups
from lumpsplit.views.figures.maps import scatter_figure
from lumpsplit.views.style import Figure

_TOOLS = "lasso2d", "zoom2d", "pan2d", "autoScale2d"
_WHOLE = 0.0, 1.0
_MOST_IN_LEGEND = 12
_REVISION = State("map-revision", "data")
_ALPHA, _BETA = "\N{GREEK SMALL LETTER ALPHA}", "\N{GREEK SMALL LETTER BETA}"


def screen(visit: Visit) -> Any:
    view, by_label = visit.shared.embedding_view(), _by_label(visit)
    colourings = [
        parts.tab(by.capitalize(), visit.link("map", by=by), f"by-{by}", current)
        for by, current in (("clusters", not by_label), ("labels", by_label))
    ]
    labels = list(visit.cache.sizes)[: _MOST_IN_LEGEND * by_label]
    legend = [parts.label(name, visit.cache.palette, 36) for name in labels]
    if by_label and (more := len(visit.cache.sizes) - len(labels)):
        legend.append(
            html.Small(f"{more:,} more share these colours. Point at a dot for its label.")
        )
    top = [*_dashboard(view), html.Nav(["Colour by", *colourings], className="switch")]
    plot = [
        html.Div(top, className="dashboard", id="dashboard"),
        _unfinished(view),
        parts.chart("map", _figure(visit, view), _TOOLS),
        html.Div(legend, className="legend"),
        _sliders(view),
        dcc.Store(id="map-revision", data=view.revision),
        dcc.Store(id="map-span", data=[_WHOLE, _WHOLE]),
    ]
    left = html.Div([html.Section(plot, className="card"), pairs.card(visit)], className="stack")
    return html.Div([left, selection.card(visit, view)], className="card-and-panel")


@action(
    clicked("refine"),
    clicked("recalc"),
    *(State(name, "value") for name in ("alpha", "beta", "seconds")),
    _REVISION,
    changes=True,
)
def search(visit: Visit, alpha: float, beta: float, seconds: float, revision: str) -> Redraw:
    shown = visit.shared.embedding_view_at(revision)
    view = shown.searched(alpha, beta, seconds, afresh=visit.trigger == "recalc")
    visit.job.commit()
    visit.shared.keep(view)
    return Redraw(address=visit.link("map", by="clusters") if _by_label(visit) else None)


@action(Input("map", "relayoutData"))
def zoom(visit: Visit, change: dict[str, Any]) -> Updates:
    """Closer in, rows appear that the sample of the whole map left out."""
    if not any(key.startswith(("xaxis.", "yaxis.")) for key in change):
        return {}
    span = [
        [change.get(f"{axis}axis.range[{end}]", _WHOLE[end]) for end in (0, 1)] for axis in "xy"
    ]
    return {"map-span": {"data": span}}


@action(Input("selection", "data"), Input("map-span", "data"), _REVISION)
def look(visit: Visit, chosen: dict[str, Any] | None, span: list[Any], revision: str) -> Updates:
    """The dots and the panel come in one answer, so that they show the same rows."""
    view = visit.shared.embedding_view_at(revision)
    if chosen is None:
        return parts.redrawn("map", _figure(visit, view, span))
    selected = Selection.of(view, chosen)
    dots = parts.redrawn("map", _figure(visit, view, span, selected.inside))
    return dots | selection.explained(visit, view, selected)


def _by_label(visit: Visit) -> bool:
    return visit.query.get("by") == "labels"


def _figure(
    visit: Visit,
    view: EmbeddingView,
    span: Any = (_WHOLE, _WHOLE),
    selected: Mask | None = None,
) -> Figure:
    by_label = _by_label(visit)
    clusters = Groups([f"Cluster {each.name}" for each in view.profiles], view.exclus.labels_)
    groups = visit.cache.groups if by_label else clusters
    rows = view.rows_within(*span)
    figure = scatter_figure(view.points, groups, rows, selected, numbered=not by_label)
    # Plotly keeps the zoom, but gives up its own idea of what is selected.
    figure["layout"] |= {"uirevision": "the zoom stays", "selectionrevision": token_hex(4)}
    return figure


def _unfinished(view: EmbeddingView) -> Any:
    if not view.exclus.timed_out_:
        return None
    warning = (
        f"The search was stopped at its limit of {view.exclus.time_limit:g} s, so better clusters "
        "may exist. Refine goes on from here, and the last slider allows more time."
    )
    return html.Div(parts.cautions([warning]), id="unfinished")


def _dashboard(view: EmbeddingView) -> list[Any]:
    tiles = []
    for at, title in enumerate(("clusters", "attributes", "nats of information")):
        value = round(view.counts[at])
        change = None if view.before is None else value - round(view.before[at])
        since = None if change is None else html.Em(f"{change:+,}" if change else "same")
        tiles.append(html.Div([html.B(f"{value:,}"), since, html.Small(title)], className="tile"))
    return tiles


def _sliders(view: EmbeddingView) -> Any:
    exclus = view.exclus
    alpha = round(exclus.alpha_)
    top = 10 ** ceil(log10(max(2 * alpha, 1_000)))
    sliders = [
        _slider(f"{_ALPHA}: higher for more detail", "alpha", 0, top, 1, alpha),
        _slider(f"{_BETA}: higher for simpler", "beta", 1, 2.5, 0.05, exclus.beta_),
        _slider("Most seconds to search", "seconds", 0.5, 60, 0.5, exclus.time_limit),
    ]
    buttons = [
        parts.primary("Refine", "refine", title="Split and merge the present clusters"),
        html.Button("Recalc", id="recalc", title="Search again, from one cluster"),
    ]
    return html.Div([*sliders, *buttons], className="sliders")


def _slider(title: str, id: str, low: float, high: float, step: float, value: float) -> Any:
    return parts.field(title, dcc.Slider(low, high, step, id=id, value=value, marks=None))
