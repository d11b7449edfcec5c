"""The ExClus interface: the dashboard, the map and its sliders. `selection` explains its rows."""

from math import ceil, log10
from typing import Any

from dash import Input, State, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Updates, Visit
from lumpsplit.app.screens import pairs, selection
from lumpsplit.views.charts import Groups
from lumpsplit.views.maps import scatter_figure
from lumpsplit.views.style import Figure
from lumpsplit.workflow.atlas import Atlas

_TOOLS = "lasso2d", "zoom2d", "pan2d", "autoScale2d"
_WHOLE = 0.0, 1.0
_MOST_IN_LEGEND = 12
_ALPHA, _BETA = "\N{GREEK SMALL LETTER ALPHA}", "\N{GREEK SMALL LETTER BETA}"


def screen(visit: Visit) -> Any:
    atlas, by_label = visit.desk.atlas(), _by_label(visit)
    colourings = [
        parts.tab(by.capitalize(), visit.link("map", by=by), f"by-{by}", current)
        for by, current in (("clusters", not by_label), ("labels", by_label))
    ]
    labels = list(visit.sheet.sizes)[: _MOST_IN_LEGEND * by_label]
    legend = [parts.label(name, visit.sheet.palette, 36) for name in labels]
    if by_label and (more := len(visit.sheet.sizes) - len(labels)):
        legend.append(
            html.Small(f"{more:,} more share these colours. Point at a dot for its label.")
        )
    top = [*_dashboard(atlas), html.Nav(["Colour by", *colourings], className="switch")]
    plot = [
        html.Div(top, className="dashboard", id="dashboard"),
        parts.chart("map", _figure(visit, atlas), _TOOLS),
        html.Div(legend, className="legend"),
        _sliders(atlas),
    ]
    left = html.Div([html.Section(plot, className="card"), pairs.card()], className="stack")
    return html.Div([left, selection.card(visit, atlas)], className="card-and-panel")


@action(
    clicked("refine"),
    clicked("recalc"),
    *(State(name, "value") for name in ("alpha", "beta", "seconds")),
    changes=True,
)
def search(visit: Visit, alpha: float, beta: float, seconds: float) -> Redraw:
    atlas = visit.desk.atlas().searched(alpha, beta, seconds, afresh=visit.trigger == "recalc")
    visit.job.commit()
    visit.desk.keep(atlas)
    return Redraw(address=visit.link("map", by="clusters") if _by_label(visit) else None)


@action(Input("map", "relayoutData"))
def zoom(visit: Visit, change: dict[str, Any]) -> Updates:
    """Closer in, rows appear that the sample of the whole map left out."""
    if not any(key.startswith(("xaxis.", "yaxis.")) for key in change):
        return {}
    across, up = (
        [change.get(f"{axis}axis.range[{end}]", _WHOLE[end]) for end in (0, 1)] for axis in "xy"
    )
    return parts.redrawn("map", _figure(visit, visit.desk.atlas(), across, up))


def _by_label(visit: Visit) -> bool:
    return visit.query.get("by") == "labels"


def _figure(visit: Visit, atlas: Atlas, across: Any = _WHOLE, up: Any = _WHOLE) -> Figure:
    by_label = _by_label(visit)
    clusters = Groups([f"Cluster {each.name}" for each in atlas.profiles], atlas.exclus.labels_)
    groups = visit.sheet.groups if by_label else clusters
    rows = atlas.rows_within(across, up)
    figure = scatter_figure(atlas.points, groups, rows, numbered=not by_label)
    figure["layout"]["uirevision"] = "the zoom stays"
    return figure


def _dashboard(atlas: Atlas) -> list[Any]:
    tiles = []
    for at, title in enumerate(("clusters", "attributes", "nats of information")):
        value = round(atlas.counts[at])
        change = None if atlas.before is None else value - round(atlas.before[at])
        since = None if change is None else html.Em(f"{change:+,}" if change else "same")
        tiles.append(html.Div([html.B(f"{value:,}"), since, html.Small(title)], className="tile"))
    return tiles


def _sliders(atlas: Atlas) -> Any:
    exclus = atlas.exclus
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
