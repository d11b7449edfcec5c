"""Where the cells and arrows of decision tables go, in pixels from the top left."""

from dataclasses import dataclass, field
from textwrap import wrap
from unicodedata import east_asian_width

from lumpsplit.views.style import INK, MUTED
from lumpsplit.views.wording import counted, printable, shortened
from lumpsplit.views.xtt2 import DecisionTable, Diagram, Link

FONT_SIZE = 12.5

_MOST_TABLES, _MOST_ROWS = 24, 50
_CELL_CHARACTERS, _CELL_LINES = 34, 4
_CHARACTER, _LEADING, _PADDING = 0.61 * FONT_SIZE, 17, 9  # the font has one width
_TITLE, _MARGIN, _LANE = 28, 22, 14
_HEAD, _DECISION_HEAD, _DECISION = "#eef1f5", "#d5e7f3", "#f0f6fb"


@dataclass(frozen=True)
class Panel:
    x: float
    y: float
    width: float
    height: float
    fill: str


@dataclass(frozen=True)
class TextLine:
    """One line of unescaped text, placed by the middle of its left edge."""

    x: float
    y: float
    text: str
    colour: str = INK
    bold: bool = False
    hint: str = ""


@dataclass(frozen=True)
class Arrow:
    """Leaves a table leftwards at height `start`, runs down `lane`, and enters one at `end`."""

    edge: float
    lane: float
    start: float
    end: float


@dataclass
class Sheet:
    width: float = 0
    height: float = 0
    panels: list[Panel] = field(default_factory=list)
    words: list[TextLine] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)

    def write(self, words: TextLine) -> None:
        self.words.append(words)
        self.width = max(self.width, words.x + _width(words.text) + _PADDING + 1)


def lay_out(diagram: Diagram) -> Sheet:
    """The tables one below another, with the arrows in the left margin."""
    tables = diagram.tables[:_MOST_TABLES]
    links = [link for link in diagram.links if link.reader < len(tables)]
    lanes = _lanes(links)
    left = _LANE * (max(lanes.values(), default=-2) + 2) + 1
    sheet = Sheet()
    spans = [_add_table(sheet, table, left) for table in tables]
    for link in links:
        lane = left - _LANE * (lanes[link.source] + 1.7)
        sheet.arrows.append(Arrow(left, lane, spans[link.source][1], spans[link.reader][0]))
    if left_out := len(diagram.tables) - len(tables):
        _add_note(sheet, f"and {counted(left_out, 'more table')}", left)
    return sheet


def _lanes(links: list[Link]) -> dict[int, int]:
    """For each table that is read, the innermost lane that is free down to its last reader."""
    last_reader = {link.source: link.reader for link in links}
    lanes: dict[int, int] = {}
    for source in sorted(last_reader, key=lambda source: last_reader[source] - source):
        taken = {
            lane
            for other, lane in lanes.items()
            if other < last_reader[source] and source < last_reader[other]
        }
        lanes[source] = min(set(range(len(taken) + 1)) - taken)
    return lanes


def _add_table(sheet: Sheet, table: DecisionTable, left: float) -> tuple[float, float]:
    """Gives the heights at which arrows enter the table and leave it."""
    title, middle = shortened(printable(table.title), 60), sheet.height + _TITLE / 2
    sheet.write(TextLine(left, middle, title, bold=True))
    sheet.write(TextLine(left + _width(title) + 2 * _PADDING, middle, table.reading, MUTED))
    sheet.height += _TITLE

    rows = table.rows[:_MOST_ROWS]
    decision = len(table.columns) + 1
    n_columns = decision + 1 + any(row.certainty != 1 for row in rows)
    texts = [("line", *table.columns, f"→ {table.target}", "certainty")]
    texts += [(str(row.line), *row.cells, row.value, f"{row.certainty:g}") for row in rows]
    grid = [[_wrapped(text) for text in row[:n_columns]] for row in texts]
    widths = [
        max(_width(line) for cell in column for line in cell) + 2 * _PADDING
        for column in zip(*grid, strict=True)
    ]
    middles = []
    for at, (cells, hint) in enumerate(zip(grid, ["", *(row.text for row in rows)], strict=True)):
        x, height = left, _LEADING * max(map(len, cells)) + _PADDING
        for column, (lines, width) in enumerate(zip(cells, widths, strict=True)):
            fills = (_DECISION_HEAD, _DECISION) if column == decision else (_HEAD, "white")
            sheet.panels.append(Panel(x, sheet.height, width, height, fills[at > 0]))
            colour = INK if 0 < column <= decision else MUTED
            for number, line in enumerate(filter(None, lines)):
                y = sheet.height + (_PADDING + _LEADING) / 2 + _LEADING * number
                sheet.write(TextLine(x + _PADDING, y, line, colour, at == 0, hint))
            x += width
        middles.append(sheet.height + height / 2)
        sheet.height += height
    if left_out := len(table.rows) - len(rows):
        _add_note(sheet, f"and {counted(left_out, 'more row')}", left)
    sheet.height += _MARGIN
    return middles[0], middles[-1]


def _add_note(sheet: Sheet, note: str, left: float) -> None:
    sheet.write(TextLine(left, sheet.height + _TITLE / 2, note, MUTED))
    sheet.height += _TITLE


def _wrapped(text: str) -> list[str]:
    short = printable(shortened(text, _CELL_CHARACTERS * _CELL_LINES))
    return wrap(short, _CELL_CHARACTERS, break_on_hyphens=False) or [""]


def _width(text: str) -> float:
    return _CHARACTER * sum(2 if east_asian_width(each) in "WF" else 1 for each in text)
