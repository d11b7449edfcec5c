"""The tables on a recommendation's card: its parts with their rules, and example rows."""

from typing import Any

from dash import html

from lumpsplit.app import parts
from lumpsplit.app.bench import Visit
from lumpsplit.app.parts import Updates
from lumpsplit.app.screens.advice.form import CardForm
from lumpsplit.compare.advice.decision import PartRecord
from lumpsplit.compare.advice.recommendation import Part, Recommendation
from lumpsplit.views import style
from lumpsplit.views.figures.case import Case
from lumpsplit.views.text.examples import ExampleRow, examples_of
from lumpsplit.views.wording import counted, percent, printable, shortened

_SHORT_NAME = 36
_PRECISION = "Of the rows that the rule picks, the share that belong here"
_COVERAGE = "Of the rows that belong here, the share that the rule picks"


def part_table(visit: Visit, form: CardForm, each: Recommendation) -> Any:
    palette, is_merge, names = visit.cache.palette, each.kind == "merge", []
    for position, part in enumerate(each.parts):
        if is_merge:
            names.append(parts.label(each.labels[position], palette, 70))
        else:
            title = html.Span(f"Name of part {position + 1}", className="unseen")
            content = [parts.named("", palette[part.name]), title, name_box(visit, form, position)]
            names.append(html.Label(content, className="naming"))
    look = "parts" + " long" * (max(map(len, each.names)) > _SHORT_NAME)
    heads = part_heads("Label" if is_merge else "Name each part", is_merge=is_merge)
    rows = [[names[at], *part_cells(at, part)] for at, part in enumerate(each.parts)]
    return parts.table(heads, rows, look)


def name_box(visit: Visit, form: CardForm, position: int) -> Any:
    return visit.drafts.box({"name": position}, *list(form.name_boxes.items())[position])


def part_heads(first: str, *, is_merge: bool) -> list[Any]:
    return [
        first,
        *parts.numbers("Rows"),
        "Best rule to tell it from the rest" if is_merge else "Rule",
        parts.number("Precision", html.Th, title=_PRECISION),
        parts.number("Coverage", html.Th, title=_COVERAGE),
    ]


def part_cells(position: int, part: Part | PartRecord) -> list[Any]:
    return [
        html.Td(text, id=f"{name}-{position}", className="rule" if name == "rule" else "number")
        for name, text in _figures(part).items()
    ]


def further_rules(each: Recommendation) -> Any:
    """Those that accepting writes besides the one of each part, such as for missing readings."""
    shown = [part.condition for part in each.parts]
    lines = [
        printable(f"Part {part + 1} if {test}")
        for part, test in each.steps
        if test and test not in shown
    ]
    if not lines or each.kind != "split":
        return None
    summary = html.Summary(f"And {counted(len(lines), 'more rule')}, for rows that these leave")
    return html.Details([summary, html.Pre("\n".join(lines), className="rule boxed")])


def recounted(each: Recommendation) -> Updates:
    """The table's new figures, which leave its boxes alone."""
    return {
        f"{name}-{position}": {"children": text}
        for position, part in enumerate(each.parts)
        for name, text in _figures(part).items()
    }


def _figures(part: Part | PartRecord) -> dict[str, str]:
    rows = {"rows": f"{part.rows:,}"}
    if part.condition is None:
        return rows | {"rule": "none does better than guessing", "precision": "", "coverage": ""}
    shares = {"precision": percent(part.precision), "coverage": percent(part.coverage)}
    return rows | {"rule": printable(str(part.condition))} | shares


def examples(case: Case) -> Any:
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
