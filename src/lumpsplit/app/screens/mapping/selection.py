"""Beside the map: what marks a cluster or a lasso's rows, and making that a rule."""

from collections.abc import Callable
from typing import Any, NamedTuple

from dash import Input, State, dcc, html

from lumpsplit.app import parts, previews
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit
from lumpsplit.app.parts import Updates
from lumpsplit.app.session.embedding_view import EmbeddingView
from lumpsplit.cluster.exclus.traits import Profile
from lumpsplit.compare.advice.naming import unused_name
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.scoring import score_rows
from lumpsplit.features.arrays import Mask
from lumpsplit.rules.printing import show
from lumpsplit.views.figures.profiles import trait_figure
from lumpsplit.views.style import NO_LABEL, SELECTED
from lumpsplit.views.wording import counted, percent, printable
from lumpsplit.workflow.review import Review

_MOST_LABELS = 3
_RULE_NAME, _NOTE = ("rule name",), ("map", "note")


class Selection(NamedTuple):
    inside: Mask
    profile: Profile
    colour: int

    @classmethod
    def of(cls, view: EmbeddingView, chosen: dict[str, Any] | None) -> "Selection":
        """`chosen` holds a cluster or a lasso's corners. At first it is the largest cluster."""
        if chosen and "cluster" not in chosen:
            inside = view.enclosed(chosen["x"], chosen["y"])
            return cls(inside, view.profile(inside), SELECTED)
        cluster = chosen["cluster"] if chosen else 0
        return cls(view.exclus.labels_ == cluster, view.profiles[cluster], cluster)


def card(visit: Visit, view: EmbeddingView) -> Any:
    names = [f"Cluster {each.name} ({percent(each.share)} of rows)" for each in view.profiles]
    shown = explained(visit, view, Selection.of(view, None))
    chooser = parts.choice("cluster", names, 0, placeholder="Your lasso")
    content = [
        parts.field("Choose a cluster, or draw round any dots", chooser),
        html.Div(id="selected", **shown["selected"]),
        html.Div(id="traits-key", className="legend", **shown["traits-key"]),
        parts.chart("traits", shown["traits"]["figure"]),
        html.Div(id="marking", **shown["marking"]),
        previews.box(count_moves(visit, shown["condition"]["data"], visit.drafts.text(_RULE_NAME))),
        visit.drafts.note_box(_NOTE),
        parts.row(
            parts.field(
                "Give the rule's rows the label", visit.drafts.box("rule-name", _RULE_NAME)
            ),
            parts.primary("Make it a rule", "make-rule", **shown["make-rule"]),
        ),
        dcc.Store(id="selection"),
        dcc.Store(id="condition", **shown["condition"]),
    ]
    return html.Section(content, className="card panel")


@action(Input("cluster", "value"))
def choose_cluster(visit: Visit, cluster: int) -> Updates:
    return {"selection": {"data": {"cluster": cluster}}}


@action(Input("map", "selectedData"))
def lasso(visit: Visit, selected: Any) -> Updates:
    if box := selected.get("range"):  # Plotly's name for a lasso with square corners
        corners = {"x": [*box["x"], *box["x"][::-1]], "y": sorted(box["y"] * 2)}
    elif not (corners := selected.get("lassoPoints")):
        return {}
    return {"cluster": {"value": None}, "selection": {"data": corners}}


@action(Input("condition", "data"), Input("rule-name", "value"))
def count_moves(visit: Visit, rule: str, name: str) -> Updates:
    if not rule:
        return previews.without_counts()
    step = _splitting(rule, name.strip() or _placeholder(visit))
    return previews.attempted(lambda: visit.preview(step), visit.cache.palette)


@action(
    clicked("make-rule"),
    Input("rule-name", "n_submit"),
    State("condition", "data"),
    State("rule-name", "value"),
    State("note", "value"),
    changes=True,
)
def make_rule(visit: Visit, rule: str, name: str, note: str) -> Redraw:
    if not rule:
        raise LumpsplitError("No rule marks these rows. Choose others.")
    saved = visit.decide(_splitting(rule, name, note))
    return Redraw(saved, visit.link("map", by="labels"), settled=[_NOTE], forgotten=[_RULE_NAME])


def explained(visit: Visit, view: EmbeddingView, selection: Selection) -> Updates:
    cache, (inside, profile, colour) = visit.cache, selection
    labels = [
        html.Li([parts.label(name, cache.palette, 44), percent(rows / profile.rows)])
        for name, rows in cache.sizes_among(inside)[:_MOST_LABELS]
    ]
    size = html.H2(f"{counted(profile.rows, 'row')}, {percent(profile.share)} of all")
    condition = view.marking(inside, cache.overview.readable)
    rule = show(condition) if condition else ""
    marking = [parts.hint("No short rule tells these rows from the others.")]
    if rule:
        marking = [html.P(printable(rule), className="rule boxed"), _score(visit, rule, inside)]
    return {
        "selected": {"children": [size, html.Ul(labels, className="sizes")]},
        **parts.redrawn("traits", trait_figure(profile, colour)),
        "traits-key": {
            "children": [parts.named("These rows", colour), parts.named("All rows", NO_LABEL)]
        },
        "marking": {"children": marking},
        "condition": {"data": rule},
        "make-rule": {"disabled": not rule},
    }


def _score(visit: Visit, rule: str, inside: Mask) -> Any:
    """Of the rows that would get the label, with any that a new `fill` line decides."""
    name = _placeholder(visit)
    try:
        labels = _splitting(rule, name)(visit.cache.review).labels
    except LumpsplitError:
        return None  # the preview says why
    score = score_rows(labels.eq_missing(name).to_numpy(), inside)
    figures = f"precision {percent(score.precision)}, coverage {percent(score.coverage)}"
    return parts.hint(f"Picks {counted(score.rows, 'row')}: {figures}.")


def _splitting(rule: str, name: str, note: str = "") -> Callable[[Review], Review]:
    return lambda review: review.split_off(rule, name, note=note)


def _placeholder(visit: Visit) -> str:
    return unused_name(previews.NEW_LABEL, visit.cache.sizes)
