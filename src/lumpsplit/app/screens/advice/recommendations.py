"""The list of recommendations and of decisions, beside the card that is open."""

from typing import Any

from dash import dcc, html

from lumpsplit.app import parts
from lumpsplit.app.bench import Visit
from lumpsplit.app.screens.advice import card, plans
from lumpsplit.app.wording import on_screen
from lumpsplit.compare.advice.recommendation import Recommendation
from lumpsplit.views.style import MOST_PARTS
from lumpsplit.views.text import verdict as say
from lumpsplit.views.wording import counted, printable, with_short_labels

_MOST_LISTED, _MOST_DECISIONS = 40, 12


def screen(visit: Visit) -> Any:
    overview = visit.cache.overview
    found, verdict = overview.recommendations, say.verdict(overview)
    is_plan = visit.query.get("card") in plans.TITLES
    chosen = card.chosen(visit) if found and not is_plan else None
    entries = [
        _entry(visit, each, bool(chosen and each is chosen.listed)) for each in found[:_MOST_LISTED]
    ]
    more = len(found) - len(entries)
    can_mend = visit.cache.review.can_mend
    side = [
        html.H1(verdict.headline if found else "No open recommendations"),
        parts.hint(say.size_line(overview)),
        html.Nav(entries, className="entries", **parts.aria(label="Recommendations")),
        parts.hint(f"And {more:,} more, which move up as you decide.") if more else None,
        plans.link(visit, "auto") if any(each.safe for each in found) else None,
        plans.link(visit, "mend") if can_mend else None,
        _decisions(visit, overview.decisions),
        _warnings(overview.warnings),
    ]
    if is_plan:
        main = plans.card(visit)
    else:
        main = card.card(visit, chosen) if chosen else _done(visit, verdict)
    return html.Div([html.Aside(side), main], className="list-and-card")


def _entry(visit: Visit, each: Recommendation, current: bool) -> Any:
    level = say.confidence_level(each.confidence)
    rows = counted(sum(p.rows for p in each.parts if p.joins or each.kind != "move"), "row")
    safe = " · safe" * each.safe
    return dcc.Link(
        [
            with_short_labels(printable(each.title), 40),
            html.Small(f"{level} confidence · {rows}{safe}"),
        ],
        href=visit.link("recommendations", card=each.id),
        id=f"to-{each.id}",
        className=f"entry {level}{' current' * current}",
    )


def _decisions(visit: Visit, summaries: tuple[str, ...]) -> Any:
    if not summaries:
        return None
    last = [
        html.Li(with_short_labels(printable(each), 40)) for each in summaries[-_MOST_DECISIONS:]
    ]
    first = len(summaries) - len(last) + 1
    heading = html.H3(dcc.Link("Decided", href=visit.link("history")))
    return html.Div([heading, html.Ol(last, start=str(first), id="decisions")])


def _warnings(warnings: tuple[str, ...]) -> Any:
    if not warnings:
        return None
    summary = html.Summary(f"{counted(len(warnings), 'note')} on the data")
    is_grave = not all(line.startswith(("Left out ", "Set aside ")) for line in warnings)
    return html.Details([summary, parts.cautions([*map(on_screen, warnings)])], open=is_grave)


def _done(visit: Visit, verdict: say.Verdict) -> Any:
    onward = parts.row(
        dcc.Link("Get the rules", href=visit.link("rulebook"), className="button primary"),
        dcc.Link("See the labels", href=visit.link("labels"), className="button"),
        dcc.Link("Explore the map", href=visit.link("map"), className="button"),
    )
    cache = visit.cache
    labels = [parts.label(name, cache.palette, 44) for name in list(cache.sizes)[:MOST_PARTS]]
    content = [
        html.H2(verdict.headline),
        html.P(on_screen(verdict.detail), className="lead"),
        html.Div(labels, className="legend") if len(labels) == len(cache.sizes) else None,
        onward,
    ]
    return html.Section(content, className="card halt")
