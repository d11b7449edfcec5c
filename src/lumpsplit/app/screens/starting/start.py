"""The first screen: upload a table, try the demo, or go on with a review."""

from datetime import datetime
from pathlib import Path
from typing import Any

from dash import Input, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit, link
from lumpsplit.app.uploads import UPLOAD_LIMIT, uploader
from lumpsplit.demo.folder import review_shift
from lumpsplit.progress import stage
from lumpsplit.views.wording import printable
from lumpsplit.workflow.storage.atomic_write import RECORD

_MOST_REVIEWS = 50


def screen(visit: Visit) -> Any:
    store = visit.bench.store
    upload = parts.card(
        "Review your own table",
        html.P(
            f"CSV, Excel, Parquet, JSON Lines or cells in .h5ad, "
            f"up to {UPLOAD_LIMIT}. Choose it, or drop it here."
        ),
        uploader("Choose a file…", "table", "primary"),
        id="drop",
    )
    demo = parts.card(
        "Or see it work",
        html.P("A shift of a simulated coal shearer, whose engineer's rules have two faults."),
        html.Button("Try the demo", id="demo"),
    )
    reviews = [_entry(*each) for each in list(store.reviews().items())[:_MOST_REVIEWS]]
    content = [
        html.H1("Do your categories fit your data?"),
        html.P(
            "lumpsplit says which to split and which to merge, shows why in your own columns, "
            "and keeps what you decide as rules.",
            className="lead",
        ),
        html.Div([upload, demo], className="halves"),
        parts.card("Go on with a review", html.Ul(reviews, className="reviews"))
        if reviews
        else None,
        parts.hint(
            [
                "Nothing leaves this computer. Each review is saved, with a copy of its table, in ",
                html.Code(printable(str(store.home))),
            ]
        ),
    ]
    return html.Div(content, className="narrow start")


@action(Input("table-file", "data"))
def take_table(visit: Visit, key: str) -> Redraw:
    return Redraw(address=link(table=key))


@action(clicked("demo"), changes=True)
def demo(visit: Visit) -> Redraw:
    stage("Simulating a shift")
    key = visit.bench.store.begin(review_shift(), "demo", visit.job.commit)
    return Redraw(address=link(review=key))


def _entry(key: str, folder: Path) -> Any:
    changed = datetime.fromtimestamp((folder / RECORD).stat().st_mtime)
    name = dcc.Link(printable(folder.name), href=link(review=key))
    return html.Li([name, html.Span(f"changed {changed:%Y-%m-%d %H:%M}")])
