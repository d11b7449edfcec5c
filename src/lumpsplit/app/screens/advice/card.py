"""One recommendation: its sentence, figure, rules and examples, and the choice to make."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from dash import ALL, Input, State, html

from lumpsplit.app import parts, previews
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit
from lumpsplit.app.drafts import Name
from lumpsplit.app.parts import Updates
from lumpsplit.compare.advice.recommendation import Label, Part, Recommendation
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.printing import show, show_value
from lumpsplit.views import style
from lumpsplit.views.figures.case import Case
from lumpsplit.views.figures.charts import line_name
from lumpsplit.views.style import Figure
from lumpsplit.views.text import verdict as say
from lumpsplit.views.text.examples import ExampleRow, examples_of
from lumpsplit.views.wording import percent, printable, shortened, with_short_labels
from lumpsplit.workflow.review import Review
from lumpsplit.workflow.thresholds import (
    Entry,
    dragged,
    thresholds_of,
    typed_threshold,
    with_thresholds,
)

_NAMES, _THRESHOLDS = {"name": ALL}, {"threshold": ALL}
_HEIGHT, _SHORT_NAME = 290, 36
_PRECISION = "Of the rows that the rule picks, the share that belong here"
_COVERAGE = "Of the rows that belong here, the share that the rule picks"


def chosen(visit: Visit) -> Recommendation:
    """The one that the address names or, once that is decided, the best."""
    found = visit.cache.overview.recommendations
    return next((each for each in found if each.id == visit.query.get("card")), found[0])


def boxes(each: Recommendation) -> dict[Name, str]:
    """The names of its drafts, which outlast a change of its id, with their first texts."""
    return _name_boxes(each) | _threshold_boxes(each)


def drafted(visit: Visit, each: Recommendation) -> Entry:
    """What was typed on its card, whether or not that is open."""
    names, thresholds = _typed(visit, each)
    return Entry(names, list(map(typed_threshold, thresholds)))


def card(visit: Visit, each: Recommendation) -> Any:
    names, thresholds = _typed(visit, each)
    case, level = _recut(visit, each, thresholds), say.confidence_level(each.confidence)
    figure = _figure(case)
    badge = html.Span(say.confidence_phrase(each.confidence), className=f"badge {level}")
    merged = (
        parts.field("Name of the merged label", _name(visit, each, 0))
        if each.kind == "merge"
        else None
    )
    choices = [
        previews.box(_preview(visit, each, names, thresholds)),
        merged or _thresholds(visit, each, bool(figure["layout"].get("shapes"))),
        html.Button("Reject", id="reject"),
        parts.primary(f"Accept the {each.kind}", "accept", disabled=not each.steps),
    ]
    decide = parts.card(
        with_short_labels(printable(each.title), 70),
        html.P(shortened(printable(each.evidence.sentence), 500), className="lead"),
        parts.chart("case", figure, edits={"shapePosition": each.kind != "merge"}),
        _parts(case, visit),
        html.Div(_caution(case.recommendation), id="fidelity"),
        parts.hint(say.safety(each)),
        html.Div(choices, className="choices"),
        aside=badge,
    )
    return html.Div([decide, _examples(case)], className="stack")


@action(
    clicked("accept"),
    State(_NAMES, "value"),
    State(_THRESHOLDS, "value"),
    State("case", "figure"),
    changes=True,
)
def accept(visit: Visit, names: list[str], thresholds: list[str], figure: Figure) -> Redraw:
    """A line may have been dragged so lately that its box has not followed."""
    each = chosen(visit)
    moved = _dragged(each, figure, thresholds)
    thresholds = [moved.get(position, text) for position, text in enumerate(thresholds)]
    saved = visit.decide(_accepting(each, names, thresholds), renamed(each, names))
    return Redraw(saved, settled=list(boxes(each)))


@action(clicked("reject"), changes=True)
def reject(visit: Visit) -> Redraw:
    each = chosen(visit)
    saved = visit.decide(lambda review: review.reject(each), previewed=False)
    return Redraw(saved, settled=list(boxes(each)))


@action(Input(_NAMES, "value"), Input(_THRESHOLDS, "value"))
def count_moves(visit: Visit, names: list[str], thresholds: list[str]) -> Updates:
    return _preview(visit, chosen(visit), names, thresholds) if names else {}


@action(Input(_THRESHOLDS, "value"))
def type_threshold(visit: Visit, thresholds: list[str]) -> Updates:
    if not thresholds:
        return {}
    case = _recut(visit, chosen(visit), thresholds)
    updates: Updates = {"fidelity": {"children": _caution(case.recommendation)}}
    for position, part in enumerate(case.recommendation.parts):
        for name, text in _figures(part).items():
            updates[f"{name}-{position}"] = {"children": text}
    return updates | parts.redrawn("case", _figure(case))


@action(Input("case", "relayoutData"), State("case", "figure"), State(_THRESHOLDS, "value"))
def drag_threshold(visit: Visit, _: Any, figure: Figure, thresholds: list[str]) -> Updates:
    """The line sets its threshold's box, which then does what typing there does."""
    each = chosen(visit)
    moved, own = _dragged(each, figure, thresholds), list(_threshold_boxes(each).items())
    drafts = {own[position][0]: (text, own[position][1]) for position, text in moved.items()}
    updates = {f"threshold#{position}": {"value": text} for position, text in moved.items()}
    return updates and updates | visit.drafts.changed(drafts)


def _name_boxes(each: Recommendation) -> dict[Name, str]:
    card = each.kind, each.labels, len(each.names)
    return {(*card, position): name for position, name in enumerate(each.names)}


def _threshold_boxes(each: Recommendation) -> dict[Name, str]:
    card, cuts = (each.kind, each.labels, len(each.names)), enumerate(thresholds_of(each))
    return {(*card, position, subject): show_value(value) for position, (subject, value) in cuts}


def _typed(visit: Visit, each: Recommendation) -> tuple[list[str], list[str]]:
    names, thresholds = (
        [visit.drafts.text(*box) for box in own.items()]
        for own in (_name_boxes(each), _threshold_boxes(each))
    )
    return names, thresholds


def _accepting(
    each: Recommendation, names: list[str], thresholds: list[str]
) -> Callable[[Review], Review]:
    return lambda review: review.accept(each, names, list(map(typed_threshold, thresholds)))


def renamed(each: Recommendation, names: Sequence[str]) -> list[tuple[Label, Label]]:
    return list(zip(each.names, (name.strip() for name in names), strict=True))


def _preview(
    visit: Visit, each: Recommendation, names: list[str], thresholds: list[str]
) -> Updates:
    if not each.steps:
        return previews.without_counts()
    palette = visit.cache.palette_after(renamed(each, names))
    return previews.attempted(lambda: visit.preview(_accepting(each, names, thresholds)), palette)


def _recut(visit: Visit, each: Recommendation, thresholds: list[str]) -> Case:
    """As it was recommended while a threshold is no number, which the preview points out."""
    case = visit.cache.case(each)
    try:
        recut = with_thresholds(each, list(map(typed_threshold, thresholds)))
    except LumpsplitError:
        return case
    return case if recut is each else replace(case, recommendation=recut)


def _dragged(each: Recommendation, figure: Figure, thresholds: list[str]) -> dict[int, str]:
    """The new text of each box whose line no longer lies where it was drawn."""
    try:
        values = list(map(typed_threshold, thresholds))
    except LumpsplitError:
        values = [cut.value for cut in thresholds_of(each)]
    lines = {line.get("name"): line for line in figure["layout"].get("shapes", [])}
    moved = {}
    for position, (cut, was) in enumerate(zip(thresholds_of(each), values, strict=True)):
        if line := lines.get(line_name(cut.subject, was)):
            along = "y" if line["xref"] == "paper" else "x"
            # A line that is taken by one end moves only that end.
            _, end = max((abs(line[along + side] - was), line[along + side]) for side in "01")
            if end != was:
                moved[position] = show_value(dragged(end, was))
    return moved


def _figure(case: Case) -> Figure:
    figure = case.figure()
    height = figure["layout"]["height"]
    # Strips of many parts need their room; the others make way for the buttons.
    layout = {"height": _HEIGHT if height < 430 else height - 60, "dragmode": False}
    return {**figure, "layout": figure["layout"] | layout}


def _name(visit: Visit, each: Recommendation, position: int) -> Any:
    return visit.drafts.box({"name": position}, *list(_name_boxes(each).items())[position])


def _thresholds(visit: Visit, each: Recommendation, has_lines: bool) -> Any:
    # Text, since a browser's number box drops a decimal comma without a word.
    own = zip(thresholds_of(each), _threshold_boxes(each).items(), strict=True)
    boxes = [
        parts.field(
            f"Cut {shortened(printable(cut.subject), 28)} at",
            visit.drafts.box({"threshold": position}, *box),
        )
        for position, (cut, box) in enumerate(own)
    ]
    drag = html.Small("Type a number, or drag the dashes.") if boxes and has_lines else None
    return html.Div([*boxes, drag], className="thresholds")


def _figures(part: Part) -> dict[str, str]:
    rows = {"rows": f"{part.rows:,}"}
    if part.condition is None:
        return rows | {"rule": "none does better than guessing", "precision": "", "coverage": ""}
    shares = {"precision": percent(part.precision), "coverage": percent(part.coverage)}
    return rows | {"rule": printable(show(part.condition))} | shares


def _parts(case: Case, visit: Visit) -> Any:
    each, palette = case.recommendation, visit.cache.palette
    rows = []
    for position, part in enumerate(each.parts):
        if each.kind == "merge":
            name = parts.label(each.labels[position], palette, 70)
        else:
            mark = parts.named("", palette[part.name])
            title = html.Span(f"Name of part {position + 1}", className="unseen")
            name = html.Label([mark, title, _name(visit, each, position)], className="naming")
        figures = _figures(part)
        rule = html.Td(figures.pop("rule"), id=f"rule-{position}", className="rule")
        size, *shares = [parts.number(text, id=f"{id}-{position}") for id, text in figures.items()]
        rows.append([name, size, rule, *shares])
    is_split = each.kind != "merge"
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


def _highlighted(example: ExampleRow, colour: int) -> Any:
    def marked(text: str, strength: float) -> Any:
        shade = f"{style.colour(colour)}{int(20 + 110 * strength):02x}"
        return html.Mark(text, style={"background": shade}) if strength else text

    return html.Td([marked(*span) for span in example.text if span.text], className="text")
