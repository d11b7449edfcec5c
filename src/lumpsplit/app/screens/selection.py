"""Beside the map: what marks a cluster or a lasso's rows, and making that a rule."""

from typing import Any

from dash import Input, State, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Updates, Visit
from lumpsplit.cluster.exclus.traits import Profile
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Mask
from lumpsplit.rules.parsing import parse_condition
from lumpsplit.rules.printing import show
from lumpsplit.views.profiles import trait_figure
from lumpsplit.views.style import SELECTED
from lumpsplit.views.wording import counted, percent, printable
from lumpsplit.workflow.atlas import Atlas

_MOST_LABELS = 3


def card(visit: Visit, atlas: Atlas) -> Any:
    names = [f"Cluster {each.name} ({percent(each.share)} of rows)" for each in atlas.profiles]
    shown = _cluster(visit, atlas, 0)
    chooser = parts.choice("cluster", names, 0, placeholder="Your lasso")
    name = dcc.Input(id="rule-name", value="", autoComplete="off")
    content = [
        parts.field("Choose a cluster, or draw round any dots", chooser),
        html.Div(id="selected", **shown["selected"]),
        parts.chart("traits", shown["traits"]["figure"]),
        html.Div(id="marking", **shown["marking"]),
        dcc.Store(id="condition", **shown["condition"]),
        parts.row(
            parts.field("Give the rule's rows the label", name),
            parts.primary("Make it a rule", "make-rule", **shown["make-rule"]),
        ),
    ]
    return html.Section(content, className="card panel")


@action(Input("cluster", "value"))
def choose_cluster(visit: Visit, cluster: int) -> Updates | Redraw:
    atlas = visit.desk.atlas()
    # Another tab may have searched since this one was drawn.
    return _cluster(visit, atlas, cluster) if cluster < atlas.counts.clusters else Redraw()


@action(Input("map", "selectedData"))
def lasso(visit: Visit, selected: Any) -> Updates:
    if box := selected.get("range"):  # Plotly's name for a lasso with square corners
        corners = {"x": [*box["x"], *box["x"][::-1]], "y": sorted(box["y"] * 2)}
    elif not (corners := selected.get("lassoPoints")):
        return {}
    atlas = visit.desk.atlas()
    inside = atlas.enclosed(corners["x"], corners["y"])
    explained = _explained(visit, atlas, inside, atlas.profile(inside), SELECTED)
    return {"cluster": {"value": None}, **explained}


@action(
    clicked("make-rule"),
    Input("rule-name", "n_submit"),
    State("condition", "data"),
    State("rule-name", "value"),
    changes=True,
)
def make_rule(visit: Visit, condition: str | None, name: str) -> Redraw:
    if condition is None:
        raise LumpsplitError("No rule marks these rows. Choose others.")
    saved = visit.decide(lambda review: review.split_off(parse_condition(condition), name))
    return Redraw(saved, visit.link("map", by="labels"))


def _cluster(visit: Visit, atlas: Atlas, cluster: int) -> Updates:
    inside = atlas.exclus.labels_ == cluster
    return _explained(visit, atlas, inside, atlas.profiles[cluster], cluster)


def _explained(visit: Visit, atlas: Atlas, inside: Mask, profile: Profile, colour: int) -> Updates:
    sheet, (condition, score) = visit.sheet, atlas.marking(inside)
    labels = [
        html.Li([parts.label(name, sheet.palette, 44), percent(rows / profile.rows)])
        for name, rows in sheet.sizes_among(inside)[:_MOST_LABELS]
    ]
    size = html.H2(f"{counted(profile.rows, 'row')}, {percent(profile.share)} of all")
    rule = condition and show(condition)
    marking = [parts.hint("No short rule tells these rows from the others.")]
    if rule:
        figures = f"precision {percent(score.precision)}, coverage {percent(score.coverage)}"
        counts = parts.hint(f"Picks {counted(score.rows, 'row')}: {figures}.")
        marking = [html.P(printable(rule), className="rule boxed"), counts]
    return {
        "selected": {"children": [size, html.Ul(labels, className="sizes")]},
        **parts.redrawn("traits", trait_figure(profile, colour)),
        "marking": {"children": marking},
        "condition": {"data": rule},
        "make-rule": {"disabled": not rule},
    }
