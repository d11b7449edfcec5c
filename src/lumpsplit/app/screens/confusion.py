"""Beside the labels: the pairs that overlap, and the rows that look wrongly labelled."""

from typing import Any

import polars as pl
from dash import ALL, html

from lumpsplit.app import grid, parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Visit
from lumpsplit.app.parts import Updates
from lumpsplit.compare.advice.recommendation import listing
from lumpsplit.rules.syntax.parsing import parse_condition
from lumpsplit.rules.tree import columns_in
from lumpsplit.views.rows import RowList
from lumpsplit.views.wording import counted, percent, printable, with_short_labels

_MOST_PAIRS = 100


def overlaps(visit: Visit) -> list[Any]:
    found, palette = visit.cache.review.overlaps, visit.cache.palette
    title = "Labels that are hard to tell apart"
    if found.is_empty():
        return [parts.card(title, html.P("None: each two are told apart on 95% of rows, or more."))]
    rows = [
        [
            parts.label(pair["first"], palette, 32),
            parts.label(pair["second"], palette, 32),
            parts.number(percent(pair["accuracy"])),
            parts.number(f"{pair['confused']:,} of {pair['rows']:,}"),
            html.Td(printable(pair["rule"] or ""), className="rule"),
            html.Button("Rows", id={"overlap": position}, className="link"),
        ]
        for position, pair in enumerate(found.head(_MOST_PAIRS).iter_rows(named=True))
    ]
    heads = ["First", "Second", *parts.numbers("Told apart", "Confused"), "Best rule for the first"]
    more = f" These are {len(rows)} of {found.height:,} pairs." * (found.height > len(rows))
    table = parts.card(
        title,
        parts.hint(
            "The most alike first, judged on unseen rows: a coin tells 50% apart. "
            f"Real categories overlap, so this is no advice to merge.{more}"
        ),
        html.Div(parts.bare_table([*heads, ""], rows), className="scrolls tall", id="overlaps"),
    )
    shown = _pair(visit, 0)
    heading = html.Span(id="overlap-title", **shown["overlap-title"])
    order = parts.hint("Those that look like the other label come first.")
    return [table, parts.card(heading, order, *grid.box(shown), id="overlap-rows")]


def suspects(visit: Visit) -> list[Any]:
    count = visit.cache.review.suspects.height
    if not count:
        nothing = html.P("No row looks more like another label than like its own.")
        return [parts.card("No suspect rows", nothing)]
    meaning = parts.hint(
        "Each looks more like another label than like its own, the most doubtful first. The score "
        "runs from 0.5, a toss-up, to 1. Where labels overlap, many of them will be right."
    )
    rows = grid.box(grid.shown(visit, suspect_rows))
    return [parts.card(counted(count, "suspect row"), meaning, *rows)]


@action(clicked({"overlap": ALL}))
def choose_pair(visit: Visit) -> Updates:
    return _pair(visit, visit.trigger["overlap"]) | parts.revealed("overlap-rows")


@grid.lister
def suspect_rows(visit: Visit) -> RowList:
    cache = visit.cache
    found = cache.review.suspects.with_columns(pl.col("score").round(2))
    return RowList(cache.overview.frame, found, cache.leading_columns())


@grid.lister
def rows_of_pair(visit: Visit, position: int) -> RowList:
    cache = visit.cache
    *labels, rule = cache.review.overlaps["first", "second", "rule"].row(position)
    leading = [*(columns_in(parse_condition(rule)) if rule else ()), *cache.leading_columns()]
    return RowList(cache.overview.frame, cache.rows_of_pair(labels), leading)


def _pair(visit: Visit, position: int) -> Updates:
    labels = listing(visit.cache.review.overlaps["first", "second"].row(position))
    title = with_short_labels(printable(f"The rows of {labels}"), 40)
    return grid.shown(visit, rows_of_pair, position) | {"overlap-title": {"children": title}}
