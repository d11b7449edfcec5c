"""The list of recommendations and of decisions, beside the card that is open."""

from typing import Any

from dash import dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit
from lumpsplit.app.screens import card
from lumpsplit.compare.recommendation import Recommendation
from lumpsplit.views import verdict as say
from lumpsplit.views.style import MOST_PARTS
from lumpsplit.views.wording import counted, printable, shortened
from lumpsplit.workflow.review import Review

_MOST_LISTED, _MOST_DECISIONS = 40, 12


def screen(visit: Visit) -> Any:
    overview = visit.sheet.overview
    found, verdict = overview.recommendations, say.verdict(overview)
    chosen = card.chosen(visit) if found else None
    entries = [_entry(visit, each, each is chosen) for each in found[:_MOST_LISTED]]
    more = len(found) - len(entries)
    can_mend = visit.sheet.review.can_mend
    side = [
        html.H1(verdict.headline if found else "No open recommendations"),
        parts.hint(say.size_line(overview)),
        html.Nav(entries, className="entries", **parts.aria(label="Recommendations")),
        parts.hint(f"And {more:,} more, which move up as you decide.") if more else None,
        html.Button("Accept all that is safe", id="auto") if len(found) > 1 else None,
        html.Button("Mend gaps and brief lapses", id="mend") if can_mend else None,
        _decisions(overview.decisions),
        _warnings(overview.warnings),
    ]
    main = card.card(visit, chosen) if chosen else _done(visit, verdict)
    return html.Div([html.Aside(side), main], className="list-and-card")


@action(clicked("auto"), changes=True)
def auto(visit: Visit) -> Redraw:
    return Redraw(visit.decide(Review.auto))


@action(clicked("mend"), changes=True)
def mend(visit: Visit) -> Redraw:
    return Redraw(visit.decide(Review.mend))


def _entry(visit: Visit, each: Recommendation, current: bool) -> Any:
    level = say.confidence_level(each.confidence)
    rows = counted(sum(part.rows for part in each.parts), "row")
    return dcc.Link(
        [shortened(printable(each.title), 110), html.Small(f"{level} confidence · {rows}")],
        href=visit.link("recommendations", card=each.id),
        id=f"to-{each.id}",
        className=f"entry {level}{' current' * current}",
    )


def _decisions(summaries: tuple[str, ...]) -> Any:
    if not summaries:
        return None
    last = [html.Li(shortened(printable(each), 140)) for each in summaries[-_MOST_DECISIONS:]]
    first = len(summaries) - len(last) + 1
    return html.Div([html.H3("Decided"), html.Ol(last, start=str(first), id="decisions")])


def _warnings(warnings: tuple[str, ...]) -> Any:
    if not warnings:
        return None
    summary = html.Summary(f"{counted(len(warnings), 'note')} on the data")
    is_grave = not all(line.startswith(("Left out ", "Set aside ")) for line in warnings)
    return html.Details([summary, parts.cautions(warnings)], open=is_grave)


def _done(visit: Visit, verdict: say.Verdict) -> Any:
    onward = parts.row(
        dcc.Link("Get the rules", href=visit.link("rulebook"), className="button primary"),
        dcc.Link("See the labels", href=visit.link("labels"), className="button"),
        dcc.Link("Explore the map", href=visit.link("map"), className="button"),
    )
    sheet = visit.sheet
    labels = [parts.label(name, sheet.palette, 44) for name in list(sheet.sizes)[:MOST_PARTS]]
    content = [
        html.H2(verdict.headline),
        html.P(verdict.detail, className="lead"),
        html.Div(labels, className="legend") if len(labels) == len(sheet.sizes) else None,
        onward,
    ]
    return html.Section(content, className="card halt")
