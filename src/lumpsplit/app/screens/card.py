"""One recommendation: its sentence, figure, rules and examples, and the choice to make."""

import re
from dataclasses import replace
from typing import Any

from dash import ALL, Input, State, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Updates, Visit
from lumpsplit.compare.recommendation import Part, Recommendation
from lumpsplit.rules.printing import show
from lumpsplit.views import style
from lumpsplit.views import verdict as say
from lumpsplit.views.case import Case
from lumpsplit.views.charts import line_name
from lumpsplit.views.examples import Example, examples_of
from lumpsplit.views.style import Figure
from lumpsplit.views.wording import percent, printable, shortened
from lumpsplit.workflow.thresholds import dragged, thresholds_of, with_thresholds

_NAMES, _THRESHOLDS = {"name": ALL}, {"threshold": ALL}
_HEIGHT, _SHORT_NAME = 290, 36
_LINE_MOVED = re.compile(r"shapes\[(\d+)\]")
_PRECISION = "Of the rows that the rule picks, the share that belong here"
_COVERAGE = "Of the rows that belong here, the share that the rule picks"


def chosen(visit: Visit) -> Recommendation:
    """The one that the address names or, once that is decided, the best."""
    found = visit.sheet.overview.recommendations
    return next((each for each in found if each.id == visit.query.get("card")), found[0])


def card(visit: Visit, each: Recommendation) -> Any:
    case, level = visit.sheet.case(each), say.confidence_level(each.confidence)
    figure = _figure(case)
    badge = html.Span(say.confidence_phrase(each.confidence), className=f"badge {level}")
    merged = (
        parts.field("Name of the merged label", _name(each, 0)) if each.kind == "merge" else None
    )
    choices = [
        merged or _thresholds(each, bool(figure["layout"].get("shapes"))),
        html.Button("Reject", id="reject"),
        parts.primary(f"Accept the {each.kind}", "accept", disabled=not each.steps),
    ]
    decide = parts.card(
        shortened(printable(each.title), 200),
        html.P(shortened(printable(each.evidence.sentence), 500), className="lead"),
        parts.chart("case", figure, edits={"shapePosition": each.kind == "split"}),
        _parts(case, visit),
        html.Div(_caution(each), id="fidelity"),
        html.Div(choices, className="choices"),
        aside=badge,
    )
    return html.Div([decide, _examples(case)], className="stack")


@action(clicked("accept"), State(_NAMES, "value"), State(_THRESHOLDS, "value"), changes=True)
def accept(visit: Visit, names: list[str], thresholds: list[float]) -> Redraw:
    each = chosen(visit)
    renamed = list(zip(each.names, (name.strip() for name in names), strict=True))
    return Redraw(visit.decide(lambda review: review.accept(each, names, thresholds), renamed))


@action(clicked("reject"), changes=True)
def reject(visit: Visit) -> Redraw:
    each = chosen(visit)
    return Redraw(visit.decide(lambda review: review.reject(each)))


@action(Input(_THRESHOLDS, "value"))
def type_threshold(visit: Visit, values: list[float | None]) -> Updates:
    if not values or None in values:
        return {}
    each = with_thresholds(chosen(visit), values)
    case = replace(visit.sheet.case(chosen(visit)), recommendation=each)
    updates: Updates = {"fidelity": {"children": _caution(each)}}
    for place, part in enumerate(each.parts):
        for name, text in _figures(part).items():
            updates[f"{name}-{place}"] = {"children": text}
    return updates | parts.redrawn("case", _figure(case))


@action(Input("case", "relayoutData"), State("case", "figure"), State(_THRESHOLDS, "value"))
def drag_threshold(visit: Visit, moved: Any, figure: Figure, values: list[float]) -> Updates:
    """The line sets its threshold's box, which then does what typing there does."""
    if not (found := _LINE_MOVED.match(next(iter(moved), ""))):
        return {}
    line = figure["layout"]["shapes"][int(found[1])]
    along = "y" if line["xref"] == "paper" else "x"
    was = float(line["name"].rpartition(" ")[2])
    # A line that is taken by one end moves only that end.
    ends = (moved[f"{found[0]}.{along}{end}"] for end in "01")
    value = dragged(max(ends, key=lambda end: abs(end - was)), was)
    return {
        f"threshold#{place}": {"value": value}
        for place, each in enumerate(thresholds_of(chosen(visit)))
        if values[place] == was and line_name(each.subject, was) == line["name"]
    }


def _figure(case: Case) -> Figure:
    figure = case.figure()
    height = figure["layout"]["height"]
    # Strips of many parts need their room; the others make way for the buttons.
    layout = {"height": _HEIGHT if height < 430 else height - 60, "dragmode": False}
    return {**figure, "layout": figure["layout"] | layout}


def _name(each: Recommendation, place: int) -> Any:
    return dcc.Input(id={"name": place}, value=each.names[place], autoComplete="off")


def _thresholds(each: Recommendation, has_lines: bool) -> Any:
    boxes = [
        parts.field(
            f"Cut {shortened(printable(subject), 28)} at",
            dcc.Input(id={"threshold": place}, type="number", value=value, step="any"),
        )
        for place, (subject, value) in enumerate(thresholds_of(each))
    ]
    drag = html.Small("Type a number, or drag the dashes.") if boxes and has_lines else None
    return html.Div([*boxes, drag], className="thresholds")


def _figures(part: Part) -> dict[str, str]:
    if part.condition is None:
        return {"rule": "none does better than guessing", "precision": "", "coverage": ""}
    rule = printable(show(part.condition))
    return {"rule": rule, "precision": percent(part.precision), "coverage": percent(part.coverage)}


def _parts(case: Case, visit: Visit) -> Any:
    each, palette = case.recommendation, visit.sheet.palette
    rows = []
    for place, part in enumerate(each.parts):
        if each.kind == "merge":
            name = parts.label(each.labels[place], palette, 70)
        else:
            mark = parts.named("", palette[part.name])
            title = html.Span(f"Name of part {place + 1}", className="unseen")
            name = html.Label([mark, title, _name(each, place)], className="naming")
        figures = _figures(part)
        rule = html.Td(figures.pop("rule"), id=f"rule-{place}", className="rule")
        shares = [parts.number(text, id=f"{id}-{place}") for id, text in figures.items()]
        rows.append([name, parts.number(part.rows), rule, *shares])
    is_split = each.kind == "split"
    heads = [
        "Name each part" if is_split else "Label",
        *parts.numbers("Rows"),
        "Rule" if is_split else "Best rule to tell it from the rest",
        parts.number("Precision", html.Th, title=_PRECISION),
        parts.number("Coverage", html.Th, title=_COVERAGE),
    ]
    return parts.table(heads, rows, "parts" + " long" * (max(map(len, each.names)) > _SHORT_NAME))


def _caution(each: Recommendation) -> Any:
    caution = say.fidelity_caution(each)
    return caution and parts.cautions([caution])


def _examples(case: Case) -> Any:
    examples, text = examples_of(case, few=True), case.text_column
    columns = examples.columns[:5]
    names = [shortened(printable(name), 26) for name in [*columns, *filter(None, [text])]]
    rows = [
        [
            parts.named(case.parts[each.part].name, case.colours[each.part], 32),
            f"{each.kind}, row {each.row}",
            *map(printable, each.cells[: len(columns)]),
            *([_highlighted(each, case.colours[each.part])] if text else []),
        ]
        for each in examples.rows
    ]
    reading = "The stronger a word's colour, the more it speaks for its group. " * bool(text)
    return parts.card(
        "Typical and borderline rows",
        parts.table(["", "", *names], rows, "rows examples"),
        parts.hint(f"{reading}Precision: {_PRECISION.lower()}. Coverage: {_COVERAGE.lower()}."),
    )


def _highlighted(example: Example, colour: int) -> Any:
    def marked(text: str, strength: float) -> Any:
        shade = f"{style.colour(colour)}{int(20 + 110 * strength):02x}"
        return html.Mark(text, style={"background": shade}) if strength else text

    return html.Td([marked(*span) for span in example.text if span.text], className="text")
