"""One recommendation: its sentence, figure, rules and rows, and the choice to make."""

from dataclasses import replace
from typing import Any

from dash import ALL, Input, State, html

from lumpsplit.app import grid, parts, previews
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit
from lumpsplit.app.parts import Updates
from lumpsplit.app.screens.advice import card_tables
from lumpsplit.app.screens.advice.form import CardForm
from lumpsplit.compare.advice.recommendation import Recommendation, listing
from lumpsplit.errors import LumpsplitError
from lumpsplit.views.figures.case import Case
from lumpsplit.views.rows import RowList
from lumpsplit.views.style import Figure
from lumpsplit.views.text import verdict as say
from lumpsplit.views.wording import counted, printable, shortened, with_short_labels
from lumpsplit.workflow.moves import ThresholdMove
from lumpsplit.workflow.thresholds import thresholds_of

_NAMES, _THRESHOLDS = {"name": ALL}, {"threshold": ALL}
_TYPED = State(_NAMES, "value"), State(_THRESHOLDS, "value")
_NOTE = State("note", "value")
_HEIGHT, _MOST_THRESHOLDS_IN_VIEW = 270, 3


def chosen(visit: Visit) -> CardForm:
    """The one that the address names or, once that is decided, the best."""
    found, query = visit.cache.overview.recommendations, visit.query
    named = next((each for each in found if each.id == query.get("card")), None)
    return CardForm(named or found[0], bool(named and query.get("form") == "exact" and named.exact))


def card(visit: Visit, form: CardForm) -> Any:
    form = form.drafted(visit.drafts)
    case = _case(visit, form)
    each, figure, texts = case.recommendation, _figure(case), _texts(case.recommendation)
    if each.kind == "merge":
        boxes = parts.field("Name of the merged label", card_tables.name_box(visit, form, 0))
    else:
        boxes = _thresholds(visit, form, bool(figure["layout"].get("shapes")))
    choices = [
        previews.box(_preview(visit, form)),
        boxes,
        visit.drafts.note_box(form.note_box),
        html.Button("Reject", id="reject"),
        parts.primary(f"Accept the {each.kind}", "accept", disabled=not each.steps),
    ]
    level = say.confidence_level(each.confidence)
    decide = parts.card(
        html.Span(id="title", **texts["title"]),
        html.P(id="sentence", className="lead", **texts["sentence"]),
        parts.chart("case", figure, edits={"shapePosition": bool(form.threshold_boxes)}),
        _forms(visit, form),
        card_tables.part_table(visit, form, each) if form.name_boxes else None,
        html.Div(id="remarks", **texts["remarks"]),
        parts.hint(say.safety(each)),
        html.Div(choices, className="choices"),
        aside=html.Span(say.confidence_phrase(each.confidence), className=f"badge {level}"),
    )
    examples = card_tables.examples(case) if form.name_boxes else None
    rows = None
    if _lists_rows(form):
        title = "would change label" if each.kind == "move" else "no rule covers"
        rows = parts.card(f"The rows that {title}", *grid.box(_listed(visit, form)))
    return html.Div([decide, rows, examples], className="stack")


@action(clicked("accept"), *_TYPED, _NOTE, State("case", "figure"), changes=True)
def accept(visit: Visit, names: list[str], cuts: list[str], note: str, figure: Figure) -> Redraw:
    """A line may have been dragged so lately that its box has not followed."""
    form = _typed(visit, names, cuts)
    moved = form.dragged(figure)
    latest = tuple(moved.get(position, text) for position, text in enumerate(cuts))
    form = replace(form, thresholds=latest, note=note)
    return Redraw(visit.decide(form.accept, form.renamed), settled=form.boxes)


@action(clicked("reject"), _NOTE, changes=True)
def reject(visit: Visit, note: str) -> Redraw:
    form = chosen(visit)
    saved = visit.decide(lambda review: review.reject(form.listed, note=note), previewed=False)
    return Redraw(saved, settled=form.boxes)


@action(Input(_NAMES, "value"), Input(_THRESHOLDS, "value"))
def count_moves(visit: Visit, names: list[str], thresholds: list[str]) -> Updates:
    if not (names or thresholds):  # the card has just left the screen
        return {}
    form = _typed(visit, names, thresholds)
    return _preview(visit, form) | (_listed(visit, form) if _lists_rows(form) else {})


@action(Input(_THRESHOLDS, "value"))
def type_threshold(visit: Visit, thresholds: list[str]) -> Updates:
    if not thresholds:
        return {}
    form = _typed(visit, [], thresholds)
    case = _case(visit, form)
    table = card_tables.recounted(case.recommendation) if form.name_boxes else {}
    return _texts(case.recommendation) | table | parts.redrawn("case", _figure(case))


@action(Input("case", "relayoutData"), State("case", "figure"), State(_THRESHOLDS, "value"))
def drag_threshold(visit: Visit, change: Any, figure: Figure, thresholds: list[str]) -> Updates:
    """The line sets its threshold's box, which then does what typing there does."""
    form = _typed(visit, [], thresholds)
    moved, own = form.dragged(figure), list(form.threshold_boxes.items())
    if not moved and any(key.startswith("shapes") for key in change):  # a line with no box
        return parts.redrawn("case", _figure(_case(visit, form)))
    drafts = {own[position][0]: (text, own[position][1]) for position, text in moved.items()}
    updates = {f"threshold#{position}": {"value": text} for position, text in moved.items()}
    return updates and updates | visit.drafts.changed(drafts)


@grid.lister
def rows_of_card(visit: Visit, names: list[str], thresholds: list[str]) -> RowList:
    """Those that a move changes, or that a split leaves. None while the preview shows a fault."""
    form, cache = _typed(visit, names, thresholds), visit.cache
    frame, each = cache.overview.frame, form.advice
    leading = [*cache.case(each).columns, *cache.leading_columns()]
    # A part that is given the old name would look like rows that were left.
    step = form.accept if each.kind == "move" else replace(form, names=()).accept
    try:
        preview = visit.preview(step)
    except LumpsplitError:
        return RowList(frame, visit.preview(lambda review: review).changes, leading)
    if each.kind == "move":
        return RowList(frame, preview.changes, leading)
    return RowList(frame, preview.left_in(each.labels[0], each.rows()["row"]), leading)


def _lists_rows(form: CardForm) -> bool:
    each = form.advice
    return bool(each.steps) and (each.kind == "move" or each.kept > 0)


def _listed(visit: Visit, form: CardForm) -> Updates:
    return grid.shown(visit, rows_of_card, form.names, form.thresholds)


def _typed(visit: Visit, names: list[str], thresholds: list[str]) -> CardForm:
    return replace(chosen(visit), names=tuple(names), thresholds=tuple(thresholds))


def _preview(visit: Visit, form: CardForm) -> Updates:
    if not form.advice.steps:
        return previews.without_counts()
    palette = visit.cache.palette_after(form.renamed)
    return previews.attempted(lambda: visit.preview(form.accept), palette)


def _case(visit: Visit, form: CardForm) -> Case:
    case, recut = visit.cache.case(form.advice), form.recut
    return case if recut is form.advice else replace(case, recommendation=recut)


def _figure(case: Case) -> Figure:
    figure = case.figure()
    height = figure["layout"]["height"]
    # Strips of many parts need their room; the others make way for the buttons.
    layout = {"height": _HEIGHT if height < 430 else height - 60, "dragmode": False}
    return {**figure, "layout": figure["layout"] | layout}


def _texts(each: Recommendation) -> Updates:
    """Those that depend on the thresholds."""
    remarks = []
    if isinstance(each, ThresholdMove):
        lines = html.Pre(
            "\n".join(map(printable, each.lines())), className="rule boxed", id="lines"
        )
        remarks = [parts.hint("Your own lines would read:"), lines]
    elif each.kept and each.steps and each.kind == "split":
        label = each.labels[0]
        stay = "uncovered" if label is None else f"in {printable(listing([label]))}"
        remarks = [html.P(f"No rule covers {counted(each.kept, 'row')}, which would stay {stay}.")]
    if further := card_tables.further_rules(each):
        remarks.append(further)
    if caution := say.fidelity_caution(each):
        remarks.append(parts.cautions([caution]))
    return {
        "title": {"children": with_short_labels(printable(each.title), 70)},
        "sentence": {"children": shortened(printable(each.evidence.sentence), 500)},
        "remarks": {"children": remarks},
    }


def _forms(visit: Visit, form: CardForm) -> Any:
    each = form.listed
    if not each.exact:
        return None
    tabs = [
        parts.tab(
            f"{name.capitalize()} rules, {own.fidelity:.1%} right",
            visit.link("recommendations", card=each.id, form=name),
            name,
            own is form.advice,
        )
        for name, own in (("short", each), ("exact", each.exact))
    ]
    meaning = "The share of a part's rows that the rules send to it"
    return html.Nav(tabs, className="switch", title=meaning)


def _thresholds(visit: Visit, form: CardForm, has_lines: bool) -> Any:
    # Text, since a browser's number box drops a decimal comma without a word.
    own = zip(thresholds_of(form.listed), form.threshold_boxes.items(), strict=False)
    boxes = [
        parts.field(
            f"Cut {shortened(printable(cut.subject), 28)} at",
            visit.drafts.box({"threshold": position}, *box),
        )
        for position, (cut, box) in enumerate(own)
    ]
    drag = html.Small("or drag the dashes") if boxes and has_lines else None
    listed = html.Div([*boxes, drag], className="thresholds")
    if len(boxes) <= _MOST_THRESHOLDS_IN_VIEW:
        return listed
    is_changed = form.thresholds != tuple(form.threshold_boxes.values())
    summary = html.Summary(f"Change the {len(boxes)} thresholds")
    return html.Details([summary, listed], open=is_changed)
