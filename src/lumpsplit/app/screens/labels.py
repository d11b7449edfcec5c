"""The labels: their sizes, renaming and merging, and the heat map that leads to their rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from dash import Input, State, html

from lumpsplit.app import grid, parts, previews
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit
from lumpsplit.app.parts import Updates
from lumpsplit.compare.advice.naming import unused_name
from lumpsplit.errors import LumpsplitError
from lumpsplit.views.rows import RowList
from lumpsplit.views.wording import counted, label_name, percent
from lumpsplit.workflow.review import Review

_MOST_LISTED = 40
_NEW_NAME = ("new name",)


def screen(visit: Visit) -> Any:
    cache = visit.cache
    contingency, total = cache.contingency, cache.overview.frame.height
    sizes = [
        html.Li([parts.label(name, cache.palette, 56), f"{rows:,} · {percent(rows / total)}"])
        for name, rows in list(cache.sizes.items())[:_MOST_LISTED]
    ]
    more = len(cache.sizes) - len(sizes)
    names = list(map(label_name, cache.sizes))
    labels = parts.card(
        counted(len(cache.sizes) - (None in cache.sizes), "label"),
        html.Ul(sizes, id="sizes", className="sizes", tabIndex=0),
        parts.hint(f"And {more:,} smaller ones.") if more else None,
    )
    renaming = parts.card(
        "Rename or merge",
        parts.field("One label, or several", parts.choice("renamed", names, multi=True)),
        parts.row(
            parts.field("New name", visit.drafts.box("new-name", _NEW_NAME)),
            parts.primary("Apply", "rename"),
        ),
        previews.box(previews.without_counts()),
    )
    figure = contingency.figure()
    figure["layout"]["dragmode"] = False
    heat_map = parts.card(
        "Your labels against the data's own groups",
        parts.hint("Clusters are groups of similar rows. Click a cell to see its rows."),
        parts.chart("heat-map", figure),
    )
    label, cluster = map(
        int, np.unravel_index(contingency.counts.argmax(), contingency.counts.shape)
    )
    choosers = [
        parts.field(
            "Label", parts.choice("cell-label", list(map(label_name, contingency.labels)), label)
        ),
        parts.field("Cluster", parts.choice("cell-cluster", contingency.clusters, cluster)),
    ]
    shown = grid.shown(visit, rows_of_cell, label, cluster)
    rows = parts.card("The rows behind a cell", *grid.box(shown, *choosers), id="cell")
    left, right = (
        html.Div(each, className="stack") for each in ([labels, renaming], [heat_map, rows])
    )
    return html.Div([left, right], className="list-and-card roomy")


@action(
    clicked("rename"),
    Input("new-name", "n_submit"),
    State("renamed", "value"),
    State("new-name", "value"),
    changes=True,
)
def rename(visit: Visit, positions: list[int] | None, name: str) -> Redraw:
    if not positions:
        raise LumpsplitError("Choose a label to rename, or several to merge.")
    old = list(visit.cache.sizes)[positions[0]]
    renamed = [(old, name.strip())] if old and name.strip() else []
    return Redraw(visit.decide(_merging(visit, positions, name), renamed), forgotten=[_NEW_NAME])


@action(Input("renamed", "value"), Input("new-name", "value"))
def count_renamed(visit: Visit, positions: list[int] | None, name: str) -> Updates:
    if not positions:
        return previews.without_counts()
    if len(positions) == 1 and not name.strip():
        name = unused_name(previews.NEW_LABEL, visit.cache.sizes)
    step = _merging(visit, positions, name)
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


def _merging(visit: Visit, positions: list[int], name: str) -> Callable[[Review], Review]:
    known = list(visit.cache.sizes)
    return lambda review: review.merge([known[at] for at in positions], name.strip() or None)
