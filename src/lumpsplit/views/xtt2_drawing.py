"""Draw a rulebook's decision tables, as SVG for a page or as a Plotly figure."""

from html import escape
from math import ceil
from typing import Any

from markupsafe import Markup

from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views.style import Figure, colour, figure, plain
from lumpsplit.views.wording import printable, shortened
from lumpsplit.views.xtt2 import decision_tables
from lumpsplit.views.xtt2_layout import FONT_SIZE, Arrow, Panel, TextLine, lay_out

CAPTION = (
    "A row holds when all its cells do, and an empty cell allows anything. "
    "An arrow leads from a table to one that reads its result."
)

_FONT = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
_BORDER = "#cfd6de"
_LONGEST_HINT = 300
_LEAST_WIDTH = 600  # for the caption


def xtt2_svg(book: Rulebook) -> Markup:
    """One escaped `<svg>` element, with no script, id or outside reference."""
    sheet = lay_out(decision_tables(book))
    width, height = ceil(sheet.width), ceil(sheet.height)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{_FONT}" font-size="{FONT_SIZE}" '
        'aria-label="Decision tables" style="font-variant-ligatures: none">',
        *map(_svg_panel, sheet.panels),
        *map(_svg_arrow, sheet.arrows),
        *map(_svg_words, sheet.words),
        "</svg>",
    ]
    return Markup("\n".join(parts))


def xtt2_figure(book: Rulebook) -> Figure:
    sheet = lay_out(decision_tables(book))
    width, height = max(ceil(sheet.width), _LEAST_WIDTH), ceil(sheet.height)
    text = {
        "type": "scatter",
        "mode": "text",
        "x": [words.x for words in sheet.words],
        "y": [words.y for words in sheet.words],
        "text": [plain(words.text, _LONGEST_HINT) for words in sheet.words],
        "hovertext": [plain(words.hint, 120) for words in sheet.words],
        "hoverinfo": "text",
        "textposition": "middle right",
        "textfont": {
            "family": _FONT,
            "size": FONT_SIZE,
            "color": [words.colour for words in sheet.words],
            "weight": [700 if words.bold else 400 for words in sheet.words],
        },
    }
    arrows = [
        {"type": "path", "path": path, "line": {"color": colour(0), "width": 1.5}, **fill}
        for arrow in sheet.arrows
        for path, fill in ((_shaft(arrow), {}), (_head(arrow), {"fillcolor": colour(0)}))
    ]
    return figure(
        [text],
        CAPTION,
        height + 60,
        width=width + 20,
        margin={"l": 10, "r": 10, "t": 10, "b": 50},
        showlegend=False,
        shapes=[*map(_shape, sheet.panels), *arrows],
        xaxis={"visible": False, "range": [0, width]},
        yaxis={"visible": False, "range": [height, 0]},
    )


def _shaft(arrow: Arrow) -> str:
    corners = [(arrow.lane, arrow.start), (arrow.lane, arrow.end), (arrow.edge - 8, arrow.end)]
    return f"M{arrow.edge:g},{arrow.start:g}" + "".join(f"L{x:g},{y:g}" for x, y in corners)


def _head(arrow: Arrow) -> str:
    x, y = arrow.edge - 2, arrow.end
    return f"M{x:g},{y:g}L{x - 7:g},{y - 3.5:g}L{x - 7:g},{y + 3.5:g}Z"


def _shape(panel: Panel) -> dict[str, Any]:
    return {
        "type": "rect",
        "x0": panel.x,
        "x1": panel.x + panel.width,
        "y0": panel.y,
        "y1": panel.y + panel.height,
        "fillcolor": panel.fill,
        "line": {"color": _BORDER, "width": 1},
        "layer": "below",
    }


def _svg_panel(panel: Panel) -> str:
    return (
        f'<rect x="{panel.x:g}" y="{panel.y:g}" width="{panel.width:g}" '
        f'height="{panel.height:g}" fill="{panel.fill}" stroke="{_BORDER}"/>'
    )


def _svg_arrow(arrow: Arrow) -> str:
    return (
        f'<g stroke="{colour(0)}" stroke-width="1.5"><path d="{_shaft(arrow)}" fill="none"/>'
        f'<path d="{_head(arrow)}" fill="{colour(0)}"/></g>'
    )


def _svg_words(words: TextLine) -> str:
    weight = ' font-weight="700"' if words.bold else ""
    hint = escape(printable(shortened(words.hint, _LONGEST_HINT)))
    return (
        f'<text x="{words.x:g}" y="{words.y:g}" dy="0.35em" fill="{words.colour}"{weight}>'
        f"{escape(words.text)}{f'<title>{hint}</title>' if hint else ''}</text>"
    )
