"""Beside the rulebook: the files that a review gives."""

from secrets import token_hex
from typing import Any

from dash import State, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Updates, Visit
from lumpsplit.rules.sql.query import ENGINES
from lumpsplit.workflow import downloads
from lumpsplit.workflow.downloads import TABLE_FORMATS, Download

_DIALECTS = list(ENGINES)


def card(visit: Visit) -> Any:
    def offer(text: str, id: str, meaning: str, *settings: Any) -> Any:
        button = html.Button(text, id=f"get-{id}")
        return html.Div([button, parts.hint(meaning), parts.row(*settings)], className="offer")

    table = dcc.Input(id="sql-table", value="my_table", autoComplete="off")
    return parts.card(
        "Download",
        parts.hint("Each holds the rules as they were last saved."),
        offer("Rules", "rules", "For lumpsplit to label new data."),
        offer(
            "Labelled data",
            "data",
            "Your table, with each row's label.",
            parts.field("Format", parts.choice("table-format", list(TABLE_FORMATS), 0)),
        ),
        offer(
            "SQL",
            "sql",
            "One query that gives the labels.",
            parts.field("Table", table),
            parts.field("Database", parts.choice("dialect", _DIALECTS, 0)),
        ),
        offer("HMR", "hmr", "An XTT2 model for HeaRTDroid."),
        offer("Report", "report", "One page to pass on, with sample rows."),
    )


@action(clicked("get-rules"), clicked("get-hmr"), clicked("get-report"), changes=True)
def get_file(visit: Visit) -> Updates:
    make = {"get-rules": downloads.rules, "get-hmr": downloads.hmr, "get-report": downloads.report}
    return _handed(visit, make[visit.trigger](visit.sheet.review, visit.desk.folder))


@action(clicked("get-data"), State("table-format", "value"), changes=True)
def get_data(visit: Visit, format: int) -> Updates:
    suffix = list(TABLE_FORMATS.values())[format]
    return _handed(visit, downloads.labelled(visit.sheet.review, visit.desk.folder, suffix))


@action(clicked("get-sql"), State("sql-table", "value"), State("dialect", "value"), changes=True)
def get_sql(visit: Visit, table: str, dialect: int) -> Updates:
    query = downloads.sql(visit.sheet.review, visit.desk.folder, table, _DIALECTS[dialect])
    return _handed(visit, query)


def _handed(visit: Visit, download: Download) -> Updates:
    visit.job.commit()
    visit.bench.downloads[key := token_hex(8)] = download
    return {"download": {"data": f"download/{key}"}}
