"""The labels: their sizes, renaming and merging, and the heat map that leads to their rows."""

from typing import Any

import numpy as np
from dash import Input, State, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Updates, Visit
from lumpsplit.errors import LumpsplitError
from lumpsplit.views.rows import ROWS_A_PAGE, page_of
from lumpsplit.views.wording import counted, label_name, percent

_MOST_LISTED = 40


def screen(visit: Visit) -> Any:
    sheet = visit.sheet
    contingency, total = sheet.contingency, sheet.overview.frame.height
    sizes = [
        html.Li([parts.label(name, sheet.palette, 56), f"{rows:,} · {percent(rows / total)}"])
        for name, rows in list(sheet.sizes.items())[:_MOST_LISTED]
    ]
    more = len(sheet.sizes) - len(sizes)
    names = list(map(label_name, sheet.sizes))
    labels = parts.card(
        counted(len(sheet.sizes) - (None in sheet.sizes), "label"),
        html.Ul(sizes, id="sizes", className="sizes", tabIndex=0),
        parts.hint(f"And {more:,} smaller ones.") if more else None,
    )
    renaming = parts.card(
        "Rename or merge",
        parts.field("One label, or several", parts.choice("renamed", names, multi=True)),
        parts.row(
            parts.field("New name", dcc.Input(id="new-name", value="", autoComplete="off")),
            parts.primary("Apply", "rename"),
        ),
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
    cell = parts.row(
        parts.field(
            "Label", parts.choice("cell-label", list(map(label_name, contingency.labels)), label)
        ),
        parts.field("Cluster", parts.choice("cell-cluster", contingency.clusters, cluster)),
        html.Button("Previous", id="previous-rows"),
        html.Button("Next", id="next-rows"),
    )
    shown = _rows(visit, label, cluster, 0)
    rows = parts.card(
        "The rows behind a cell",
        cell,
        html.Div(id="cell-rows", **shown["cell-rows"]),
        dcc.Store(id="cell-start", data=0),
        aside=html.Span(id="cell-count", **shown["cell-count"]),
        id="cell",
    )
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
def rename(visit: Visit, places: list[int] | None, name: str) -> Redraw:
    if not places:
        raise LumpsplitError("Choose a label to rename, or several to merge.")
    known = list(visit.sheet.sizes)
    labels, new = [known[at] for at in places], name.strip() or None
    renamed = [(label, new) for label in labels[:1] if label and new]
    return Redraw(visit.decide(lambda review: review.merge(labels, new), renamed))


@action(Input("heat-map", "clickData"), State("heat-map", "figure"))
def click_cell(visit: Visit, click: Any, figure: Any) -> Updates:
    cell, drawn = click["points"][0], figure["data"][0]["meta"]
    label, cluster = drawn["labels"][cell["y"]], drawn["clusters"][cell["x"]]
    chosen = {"cell-label": {"value": label}, "cell-cluster": {"value": cluster}}
    return chosen | parts.revealed("cell")


@action(
    clicked("previous-rows"),
    clicked("next-rows"),
    Input("cell-label", "value"),
    Input("cell-cluster", "value"),
    State("cell-start", "data"),
)
def turn_page(visit: Visit, label: int, cluster: int, start: int) -> Updates:
    turned = {"previous-rows": start - ROWS_A_PAGE, "next-rows": start + ROWS_A_PAGE}
    return _rows(visit, label, cluster, turned.get(visit.trigger, 0))


def _rows(visit: Visit, label: int, cluster: int, start: int) -> Updates:
    overview = visit.sheet.overview
    rows = visit.sheet.contingency.rows_in(label, cluster)
    telling = [name for name in overview.frame.columns if name in overview.kinds]
    page = page_of(overview.frame, rows, telling, start)
    count = f"{page.start + 1:,} to {page.start + len(page.numbers):,} of {page.total:,}"
    return {
        "cell-rows": {"children": parts.row_table(page) if page.total else None},
        "cell-count": {"children": count if page.total else "No rows"},
        "cell-start": {"data": page.start},
    }
