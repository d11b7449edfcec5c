"""A recommendation's typical and borderline rows, as the cells of a table."""

from dataclasses import dataclass

from lumpsplit.views.figures.case import Case
from lumpsplit.views.figures.texts import Span, highlighted
from lumpsplit.views.rows import cell

_MOST_COLUMNS = 8


@dataclass(frozen=True)
class ExampleRow:
    part: int
    kind: str
    row: int
    cells: list[str]
    text: list[Span]


@dataclass(frozen=True)
class Examples:
    columns: list[str]
    rows: list[ExampleRow]


def examples_of(case: Case, *, few: bool = False) -> Examples:
    """The columns that the rules read come first; a text is cut down to its informative words."""
    frame, text = case.recommendation.frame, case.text_column
    raw = case.recommendation.raw
    known = [name for name in case.kinds or {} if not frame[name].dtype.is_nested()]
    known = [*case.markers, *sorted(known, key=frame.get_column_index)]
    columns = [name for name in dict.fromkeys([*case.columns, *known]) if name != text]
    columns = columns[: _MOST_COLUMNS // 2 if text else _MOST_COLUMNS]
    each = (2 if text or len(case.parts) > 3 else 3) - few
    rows = [
        ExampleRow(
            index,
            kind,
            int(case.recommendation.numbers([row])[0]),
            [cell((raw if name in raw else frame)[name][row]) for name in columns],
            highlighted(str(frame[text][row] or ""), case.weights[index]) if text else [],
        )
        for index, part in enumerate(case.parts)
        for kind, own in (("typical", part.typical), ("borderline", part.borderline))
        for row in own[:each]
    ]
    return Examples(columns, rows)
