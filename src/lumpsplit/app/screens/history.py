"""Every decision, with its time, its note and the evidence as that stood."""

from typing import Any

from dash import dcc, html

from lumpsplit.app import parts
from lumpsplit.app.bench import Visit
from lumpsplit.app.screens.advice.card_tables import part_cells, part_heads
from lumpsplit.compare.advice.decision import AdviceRecord, Decision
from lumpsplit.views.figures.histograms import advice_figure, colours_of
from lumpsplit.views.text import verdict as say
from lumpsplit.views.wording import counted, printable, printable_lines, with_short_labels


def screen(visit: Visit) -> Any:
    history = visit.cache.overview.history
    if not history:
        lead = "Each decision will be listed here, with its time, its evidence and your note."
        content = [html.H2("Nothing has been decided yet"), html.P(lead, className="lead")]
        return html.Section(content, className="card halt")
    numbers = [str(number) for number in range(1, len(history) + 1)]
    asked = visit.query.get("step", "")
    chosen = numbers.index(asked) if asked in numbers else len(history) - 1
    entries = [
        dcc.Link(
            [
                f"{number}. {with_short_labels(printable(each.summary), 40)}",
                html.Small(_when(each)),
            ],
            href=visit.link("history", step=number),
            id=f"to-step-{number}",
            className="entry" + " current" * (number == numbers[chosen]),
        )
        for number, each in zip(numbers, history, strict=True)
    ]
    side = [
        html.H1(counted(len(history), "decision")),
        parts.hint("The latest first. Undo takes back the top one."),
        html.Nav(entries[::-1], className="entries", **parts.aria(label="Decisions")),
    ]
    return html.Div([html.Aside(side), _card(visit, chosen)], className="list-and-card")


def _card(visit: Visit, index: int) -> Any:
    overview = visit.cache.overview
    decision = overview.history[index]
    before = overview.history[index - 1].rulebook if index else overview.first_rulebook
    changed = parts.changed_lines(before, decision.rulebook)
    return parts.card(
        with_short_labels(printable(decision.summary), 70),
        decision.note and html.Blockquote(printable_lines(decision.note), id="noted"),
        *(_evidence(visit, decision, decision.advice) if decision.advice else []),
        parts.hint("Lines that it added (+) or removed (-):" if changed else "No rule changed."),
        html.Pre(changed, className="rule boxed", id="changed-lines") if changed else None,
        aside=html.Span(_when(decision)),
    )


def _evidence(visit: Visit, decision: Decision, advice: AdviceRecord) -> list[Any]:
    palette = visit.cache.palette
    figure = advice_figure(advice, decision.kind, palette)
    colours = colours_of([part.name for part in advice.parts], palette)
    rows = [
        [parts.named(part.name, colours[position]), *part_cells(position, part)]
        for position, part in enumerate(advice.parts)
    ]
    is_merge = decision.kind == "merge"
    heads = part_heads("Label" if is_merge else "Part", is_merge=is_merge)
    is_threshold = advice.histogram is not None and advice.histogram.old is not None
    return [
        html.P(printable(advice.sentence), className="lead"),
        parts.hint(f"It was advised with {say.confidence_phrase(advice.confidence)}."),
        figure and parts.chart("evidence", figure),
        None if is_threshold else parts.table(heads, rows, "parts"),
    ]


def _when(decision: Decision) -> str:
    time = f"{decision.time.astimezone():%Y-%m-%d %H:%M}" if decision.time else ""
    return " · ".join(filter(None, [time, "automatic" * decision.automatic]))
