"""Whether the rules still fit a new file."""

from typing import Any

from dash import Input, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action
from lumpsplit.app.bench import Redraw, Visit
from lumpsplit.app.uploads import uploader
from lumpsplit.views.wording import counted, printable


def card() -> Any:
    return parts.card(
        "Check new data",
        parts.hint("Do the saved rules still fit a later file? Nothing is changed."),
        uploader("Choose a file…", "new-data"),
    )


def screen(visit: Visit) -> Any:
    given, cache = visit.bench.store.file(visit.query.get("file", "")), visit.cache
    check = cache.once(given, lambda: cache.review.check(given.path))
    rows = counted(check.rows, "row")
    lead = f"{counted(len(check.findings), 'finding')} in its {rows}, faulty columns first."
    findings = [
        [html.Span(each.kind, className="badge moderate"), printable(each.message)]
        for each in check.findings
    ]
    back = dcc.Link("Back to the rulebook", href=visit.link("rulebook"), className="button")
    content = parts.card(
        "The rules still fit" if check.ok else "The rules may no longer fit",
        html.P(
            f"Nothing in its {rows} is out of the ordinary." if check.ok else lead, className="lead"
        ),
        parts.table(["Kind", "What differs from the reviewed data"], findings)
        if findings
        else None,
        parts.cautions(list(map(printable, check.notes))),
        parts.row(uploader("Check another file…", "new-data"), back),
        aside=html.Span(printable(given.path.name)),
    )
    return html.Div(content, className="narrow wider", id="check")


@action(Input("new-data-file", "data"))
def take_file(visit: Visit, key: str) -> Redraw:
    return Redraw(address=visit.link("check", file=key))
