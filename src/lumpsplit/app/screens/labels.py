"""The labels: their sizes, renaming, merging and locking, and the views that lead to their rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from dash import Input, State, html

from lumpsplit.app import grid, parts, previews
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit
from lumpsplit.app.parts import Updates
from lumpsplit.app.screens import confusion
from lumpsplit.compare.advice.naming import unused_name
from lumpsplit.compare.advice.recommendation import Label
from lumpsplit.errors import LumpsplitError
from lumpsplit.views.rows import RowList
from lumpsplit.views.wording import counted, label_name, percent
from lumpsplit.workflow.review import Review

_MOST_LISTED = 40
_NEW_NAME, _NOTE = ("new name",), ("labels", "note")
_CHOSEN = State("renamed", "value"), State("note", "value")
_VIEWS = {"clusters": "Against clusters", "overlaps": "Overlaps", "suspects": "Suspect rows"}


def screen(visit: Visit) -> Any:
    view = asked if (asked := visit.query.get("show", "")) in _VIEWS else "clusters"
    tabs = [
        parts.tab(title, visit.link("labels", show=each), f"show-{each}", each == view)
        for each, title in _VIEWS.items()
    ]
    cards = {"clusters": _clusters, "overlaps": confusion.overlaps, "suspects": confusion.suspects}
    left = [_sizes(visit), _changing(visit)]
    right = [html.Nav(tabs, className="switch views"), *cards[view](visit)]
    stacks = [html.Div(each, className="stack") for each in (left, right)]
    return html.Div(stacks, className="list-and-card roomy")


@action(
    clicked("rename"),
    Input("new-name", "n_submit"),
    *_CHOSEN,
    State("new-name", "value"),
    changes=True,
)
def rename(visit: Visit, positions: list[int] | None, note: str, name: str) -> Redraw:
    chosen = _labels(visit, positions)
    renamed = [(chosen[0], name.strip())] if chosen[0] and name.strip() else []
    saved = visit.decide(_merging(chosen, name, note), renamed)
    return Redraw(saved, settled=[_NOTE], forgotten=[_NEW_NAME])


@action(clicked("lock"), clicked("unlock"), *_CHOSEN, changes=True)
def lock(visit: Visit, positions: list[int] | None, note: str) -> Redraw:
    chosen, step = (
        _labels(visit, positions),
        Review.lock if visit.trigger == "lock" else Review.unlock,
    )
    saved = visit.decide(lambda review: step(review, chosen, note=note), previewed=False)
    return Redraw(saved, settled=[_NOTE])


@action(Input("renamed", "value"), Input("new-name", "value"))
def count_renamed(visit: Visit, positions: list[int] | None, name: str) -> Updates:
    if not positions:
        return previews.without_counts()
    if len(positions) == 1 and not name.strip():
        name = unused_name(previews.NEW_LABEL, visit.cache.sizes)
    step = _merging(_labels(visit, positions), name)
    return previews.attempted(lambda: visit.preview(step), visit.cache.palette)


@action(Input("heat-map", "clickData"), State("heat-map", "figure"))
def click_cell(visit: Visit, click: Any, figure: Any) -> Updates:
    cell, drawn = click["points"][0], figure["data"][0]["meta"]
    label, cluster = drawn["labels"][cell["y"]], drawn["clusters"][cell["x"]]
    chosen = {"cell-label": {"value": label}, "cell-cluster": {"value": cluster}}
    return chosen | parts.revealed("cell")


@action(Input("cell-label", "value"), Input("cell-cluster", "value"))
def choose_cell(visit: Visit, label: int, cluster: int) -> Updates:
    return grid.shown(visit, rows_of_cell, label, cluster)


@grid.lister
def rows_of_cell(visit: Visit, label: int, cluster: int) -> RowList:
    cache = visit.cache
    rows = cache.contingency.rows_in(label, cluster)
    return RowList.of(cache.overview.frame, rows, cache.leading_columns())


def _sizes(visit: Visit) -> Any:
    cache = visit.cache
    locked, total = cache.overview.locked, cache.overview.rows
    listed = [name for at, name in enumerate(cache.sizes) if at < _MOST_LISTED or name in locked]
    sizes = [
        html.Li(
            [
                parts.label(name, cache.palette, 56),
                html.Span("locked", className="badge") if name in locked else None,
                f"{cache.sizes[name]:,} · {percent(cache.sizes[name] / total)}",
            ]
        )
        for name in listed
    ]
    more = len(cache.sizes) - len(sizes)
    return parts.card(
        counted(len(cache.sizes) - (None in cache.sizes), "label"),
        html.Ul(sizes, id="sizes", className="sizes", tabIndex=0),
        parts.hint(f"And {more:,} smaller ones.") if more else None,
    )


def _changing(visit: Visit) -> Any:
    names = list(map(label_name, visit.cache.sizes))
    locking = parts.row(
        parts.hint("No advice touches a locked label."),
        html.Button("Lock", id="lock"),
        html.Button("Unlock", id="unlock", disabled=not visit.cache.overview.locked),
    )
    return parts.card(
        "Rename, merge or lock",
        parts.field("One label, or several", parts.choice("renamed", names, multi=True)),
        visit.drafts.note_box(_NOTE),
        parts.row(
            parts.field("New name", visit.drafts.box("new-name", _NEW_NAME)),
            parts.primary("Apply", "rename"),
        ),
        previews.box(previews.without_counts()),
        html.Div(locking, className="apart"),
    )


def _clusters(visit: Visit) -> list[Any]:
    contingency = visit.cache.contingency
    figure = contingency.figure()
    figure["layout"]["dragmode"] = False
    heat_map = parts.card(
        "Your labels against the data's own groups",
        parts.hint("Clusters are groups of similar rows. Click a cell to see its rows."),
        parts.chart("heat-map", figure),
    )
    counts, names = contingency.counts, list(map(label_name, contingency.labels))
    label, cluster = map(int, np.unravel_index(counts.argmax(), counts.shape))
    choosers = [
        parts.field("Label", parts.choice("cell-label", names, label)),
        parts.field("Cluster", parts.choice("cell-cluster", contingency.clusters, cluster)),
    ]
    shown = grid.shown(visit, rows_of_cell, label, cluster)
    return [heat_map, parts.card("The rows behind a cell", *grid.box(shown, *choosers), id="cell")]


def _labels(visit: Visit, positions: list[int] | None) -> list[Label]:
    if not positions:
        raise LumpsplitError("Choose one label or several first.")
    known = list(visit.cache.sizes)
    return [known[at] for at in positions]


def _merging(labels: list[Label], name: str, note: str = "") -> Callable[[Review], Review]:
    return lambda review: review.merge(labels, name.strip() or None, note=note)
