"""The one list of rows that screens share: it sorts, scrolls, turns pages and downloads."""

from collections.abc import Callable
from typing import Any, TypeVar

from dash import ALL, State, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Visit
from lumpsplit.app.parts import Updates
from lumpsplit.app.session import downloads
from lumpsplit.app.session.totals import Totals
from lumpsplit.views.rows import ROWS_A_PAGE, RowList

Rows = RowList | Totals
Lister = TypeVar("Lister", bound=Callable[..., Rows])

_LISTERS: dict[str, Callable[..., Rows]] = {}
_VIEW = State("grid-view", "data")


def lister(function: Lister) -> Lister:
    """Lets a page ask for these rows again. It takes a `Visit`, and then what JSON can hold."""
    _LISTERS[function.__name__] = function
    return function


def box(updates: Updates, *choosers: Any) -> list[Any]:
    """The grid with these updates' first content, under the controls that choose its rows."""
    buttons = [
        html.Button("Previous", id="previous-rows", **updates["previous-rows"]),
        html.Button("Next", id="next-rows", **updates["next-rows"]),
        html.Button("Download", id="get-rows", **updates["get-rows"]),
    ]
    return [
        parts.row(*choosers, *buttons),
        html.Div(id="grid", className="scrolls", tabIndex=0, **updates["grid"]),
        parts.hint(id="grid-count", **updates["grid-count"]),
        dcc.Store(id="grid-view", **updates["grid-view"]),
    ]


def shown(visit: Visit, rows: Callable[..., Rows], *arguments: Any) -> Updates:
    view = {"rows": rows.__name__, "arguments": arguments, "start": 0, "by": None, "down": False}
    return _page(visit, view)


@action(clicked("previous-rows"), clicked("next-rows"), clicked({"sort": ALL}), _VIEW)
def turn(visit: Visit, view: dict[str, Any]) -> Updates:
    if isinstance(visit.trigger, str):
        step = ROWS_A_PAGE if visit.trigger == "next-rows" else -ROWS_A_PAGE
        return _page(visit, view | {"start": view["start"] + step})
    by = visit.trigger["sort"]
    down = by == view["by"] and not view["down"]
    return _page(visit, view | {"start": 0, "by": by, "down": down})


@action(clicked("get-rows"), _VIEW, changes=True)
def download(visit: Visit, view: dict[str, Any]) -> Updates:
    review, folder = visit.cache.review, visit.shared.folder
    return visit.hand_over(downloads.listed_rows(review, folder, _rows(visit, view)))


def _rows(visit: Visit, view: dict[str, Any]) -> Rows:
    rows = _LISTERS[view["rows"]](visit, *view["arguments"])
    return rows if view["by"] is None else rows.sorted(view["by"], descending=view["down"])


def _page(visit: Visit, view: dict[str, Any]) -> Updates:
    page = _rows(visit, view).page(view["start"])
    heads = [
        html.Th(
            html.Button(name, id={"sort": position}, className="sorts"),
            **(
                parts.aria(sort="descending" if view["down"] else "ascending")
                if position == view["by"]
                else {}
            ),
        )
        for position, name in enumerate(page.columns)
    ]
    end = page.start + len(page.cells)
    count = f"Rows {page.start + 1:,} to {end:,} of {page.total:,}." if page.total else "No rows."
    if page.total and page.hidden_columns:
        count += f" The download has {page.hidden_columns:,} more columns."
    return {
        "grid": {
            "children": parts.bare_table(heads, parts.row_cells(page), "rows")
            if page.total
            else None
        },
        "grid-count": {"children": count},
        "grid-view": {"data": view | {"start": page.start}},
        "previous-rows": {"disabled": not page.start},
        "next-rows": {"disabled": end == page.total},
        "get-rows": {"disabled": not page.total},
    }
