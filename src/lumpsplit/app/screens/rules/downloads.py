"""Beside the rulebook: the files that a review gives."""

from typing import Any

from dash import Input, State, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Visit
from lumpsplit.app.parts import Updates
from lumpsplit.app.session import downloads
from lumpsplit.app.session.downloads import TABLE_FORMATS
from lumpsplit.app.uploads import uploader
from lumpsplit.rules.sql.query import ENGINES

_DIALECTS = list(ENGINES)
_SCHEMA, _TABLE = ("schema",), ("table",)


def card(visit: Visit) -> Any:
    def offer(text: str, id: str, meaning: str, *settings: Any) -> Any:
        button = html.Button(text, id=f"get-{id}")
        return html.Div([button, parts.hint(meaning), parts.row(*settings)], className="offer")

    schema = visit.drafts.box("sql-schema", _SCHEMA, placeholder="The default")
    table = visit.drafts.box("sql-table", _TABLE, "my_table")
    return parts.card(
        "Download",
        parts.hint("Each holds the rules as they were last saved."),
        offer("Rules", "rules", "For lumpsplit to label new data."),
        _cells(visit),
        offer(
            "Labelled data",
            "data",
            "Your table, with each row's label.",
            parts.field("Format", parts.choice("table-format", list(TABLE_FORMATS), 0)),
        ),
        offer(
            "SQL",
            "sql",
            "One query that gives the labels. It expects a table with the column names and "
            "types of the one reviewed here.",
            parts.field("Schema", schema),
            parts.field("Table", table),
            parts.field("Database", parts.choice("dialect", _DIALECTS, 0)),
        ),
        offer("HMR", "hmr", "An XTT2 model for HeaRTDroid."),
        offer("Report", "report", "One page to pass on, with sample rows."),
    )


def _cells(visit: Visit) -> Any:
    if visit.shared.cells_file:
        button = html.Button("Labelled cells", id="get-cells")
        meaning = "A copy of your .h5ad, with the labels in obs."
    elif visit.cache.is_of_cells:
        button = uploader("Label cells…", "cells")
        meaning = "Choose the .h5ad, and get a copy with the labels in obs."
    else:
        return None
    return html.Div([button, parts.hint(meaning)], className="offer")


@action(clicked("get-cells"), Input("cells-file", "data", allow_optional=True), changes=True)
def get_cells(visit: Visit, key: str | None) -> Updates:
    file = visit.shared.cells_file or visit.bench.store.file(key or "").path
    return visit.hand_over(downloads.labelled_cells(visit.cache.review, file))


@action(clicked("get-rules"), clicked("get-hmr"), clicked("get-report"), changes=True)
def get_file(visit: Visit) -> Updates:
    make = {"get-rules": downloads.rules, "get-hmr": downloads.hmr, "get-report": downloads.report}
    return visit.hand_over(make[visit.trigger](visit.cache.review, visit.shared.folder))


@action(clicked("get-data"), State("table-format", "value"), changes=True)
def get_data(visit: Visit, format: int) -> Updates:
    suffix = list(TABLE_FORMATS.values())[format]
    return visit.hand_over(downloads.labelled(visit.cache.review, visit.shared.folder, suffix))


@action(
    clicked("get-sql"),
    *(State(id, "value") for id in ("sql-schema", "sql-table", "dialect")),
    changes=True,
)
def get_sql(visit: Visit, schema: str, table: str, dialect: int) -> Updates:
    name = (schema, table) if schema else table
    query = downloads.sql(visit.cache.review, visit.shared.folder, name, _DIALECTS[dialect])
    return visit.hand_over(query) | {"drafts": {"data": visit.drafts.after([_SCHEMA, _TABLE], [])}}
