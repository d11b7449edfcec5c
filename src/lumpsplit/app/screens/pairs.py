"""Under the map: mark two rows as belonging together or apart."""

from typing import Any

import numpy as np
from dash import Input, State, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Updates, Visit
from lumpsplit.errors import LumpsplitError
from lumpsplit.views.rows import page_of

_ENDS = "first-row", "second-row"


def card() -> Any:
    boxes = [
        parts.field(title, dcc.Input(id=id, type="number", min=0, step=1))
        for title, id in zip(("One row", "Another row"), _ENDS, strict=True)
    ]
    buttons = html.Button("Belong together", id="together"), html.Button("Belong apart", id="apart")
    return parts.card(
        "Do two rows belong together?",
        parts.hint(
            "Click two dots, or type their row numbers. What you say steers the review's "
            "clusters, and a recommendation that would go against it says so."
        ),
        parts.row(*boxes, *buttons),
        html.Div(id="pair-rows"),
        id="pair",
    )


@action(Input("map", "clickData"), *(State(id, "value") for id in _ENDS))
def click_dot(visit: Visit, click: Any, first: int | None, second: int | None) -> Updates:
    row = click["points"][0]["customdata"]
    rows = (first, row) if first not in (None, row) and second is None else (row, None)
    boxes = {id: {"value": value} for id, value in zip(_ENDS, rows, strict=True)}
    if rows[1] is None:
        return boxes | parts.notice(f"That is row {row}. Click another dot to compare the two.")
    return boxes | {"notice": {"children": None}}


@action(*(Input(id, "value") for id in _ENDS))
def show_rows(visit: Visit, *typed: int | None) -> Updates:
    overview, palette = visit.sheet.overview, visit.sheet.palette
    rows = [int(row) for row in typed if row is not None and 0 <= row < overview.frame.height]
    page = page_of(overview.frame, np.array(rows, int), list(overview.kinds))
    labels = [parts.label(overview.labels[row], palette, 32) for row in rows]
    shown = {"pair-rows": {"children": parts.row_table(page, Label=labels) if rows else None}}
    return shown | parts.revealed("pair") if len(rows) == 2 else shown


@action(clicked("together"), clicked("apart"), *(State(id, "value") for id in _ENDS), changes=True)
def mark(visit: Visit, first: int | None, second: int | None) -> Redraw:
    if first is None or second is None:
        raise LumpsplitError("Click two dots on the map first, or type two row numbers.")
    together = visit.trigger == "together"
    return Redraw(visit.decide(lambda review: review.pair(first, second, together=together)))
