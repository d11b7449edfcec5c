"""Under the map: mark two rows as belonging together or apart."""

from typing import Any

import numpy as np
from dash import Input, State, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit
from lumpsplit.app.parts import Updates
from lumpsplit.errors import LumpsplitError
from lumpsplit.views.rows import RowList
from lumpsplit.views.wording import printable

_ENDS = "first-row", "second-row"


def card(visit: Visit) -> Any:
    boxes = [
        parts.field(title, visit.drafts.box(id, (id,), inputMode="numeric"))
        for title, id in zip(("One row", "Another row"), _ENDS, strict=True)
    ]
    buttons = html.Button("Belong together", id="together"), html.Button("Belong apart", id="apart")
    typed = [visit.drafts.text((id,)) for id in _ENDS]
    return parts.card(
        "Do two rows belong together?",
        parts.hint(
            "Click two dots, or type their row numbers. A pair changes no label, nor this map. "
            "It corrects the clusters of the heat map, which propose splits, and a recommendation "
            "that would go against it says so."
        ),
        parts.row(*boxes, *buttons),
        html.Div(_table(visit, _rows(visit, *typed)), id="pair-rows"),
        _marked(visit),
        id="pair",
    )


@action(Input("map", "clickData"), *(State(id, "value") for id in _ENDS))
def click_dot(visit: Visit, click: Any, first: str, second: str) -> Updates:
    row = str(click["points"][0]["customdata"])
    rows = (first, row) if first not in ("", row) and not second else (row, "")
    boxes = {id: {"value": value} for id, value in zip(_ENDS, rows, strict=True)}
    if not rows[1]:
        return boxes | parts.notice(f"That is row {row}. Click another dot to compare the two.")
    return boxes | {"notice": {"children": None}}


@action(*(Input(id, "value") for id in _ENDS))
def show_rows(visit: Visit, *typed: str) -> Updates:
    rows = _rows(visit, *typed)
    shown = {"pair-rows": {"children": _table(visit, rows)}}
    return shown | parts.revealed("pair-rows") if len(rows) == 2 else shown


@action(clicked("together"), clicked("apart"), *(State(id, "value") for id in _ENDS), changes=True)
def mark(visit: Visit, *typed: str) -> Redraw:
    if len(rows := _rows(visit, *typed)) < 2:
        last = visit.cache.overview.rows - 1
        raise LumpsplitError(f"Click two dots first, or type two row numbers from 0 to {last}.")
    together = visit.trigger == "together"
    saved = visit.decide(lambda review: review.pair(*rows, together=together), previewed=False)
    return Redraw(saved, forgotten=[(id,) for id in _ENDS])


def _rows(visit: Visit, *typed: str) -> list[int]:
    numbers = [int(text) for text in typed if text.strip().isdecimal()]
    return [row for row in numbers if row < visit.cache.overview.rows]


def _table(visit: Visit, rows: list[int]) -> Any:
    overview, leading = visit.cache.overview, visit.cache.leading_columns()
    listed = RowList.of(overview.frame, np.array(rows, int), leading, label=overview.labels)
    return parts.row_table(listed.page()) if rows else None


def _marked(visit: Visit) -> Any:
    rows = [
        [
            printable(summary),
            *(parts.label(label, visit.cache.palette, 32) for label in labels),
            html.Span("break it", className="badge moderate") if is_broken else "allow it",
        ]
        for summary, labels, is_broken in reversed(visit.cache.pairs)
    ]
    heads = ["Your pairs, the latest first", "Lower row", "Higher row", "These labels"]
    return html.Div(parts.table(heads, rows), id="pairs") if rows else None
