"""The pieces that screens share. Users' text only ever becomes a child or a plain attribute."""

from collections.abc import Sequence
from difflib import unified_diff
from secrets import token_hex
from typing import Any

from dash import dcc, html

from lumpsplit.compare.advice.recommendation import Label
from lumpsplit.views import style
from lumpsplit.views.palette import Palette
from lumpsplit.views.rows import RowPage
from lumpsplit.views.style import Figure
from lumpsplit.views.wording import counted, label_name, printable, shortened

Updates = dict[str, dict[str, Any]]  # each component's new properties; "a#0" is the id {"a": 0}

_LONG_CELL, _LONG_TEXT = 28, 90  # in letters


def data(**values: str) -> Any:
    """Attributes for the page's script to read."""
    return {f"data-{name}": value for name, value in values.items()}


def aria(**values: str) -> Any:
    return {f"aria-{name}": value for name, value in values.items()}


def card(heading: Any, *content: Any, aside: Any = None, **settings: Any) -> Any:
    top = html.Div([html.H2(heading), aside], className="heading")
    return html.Section([top, *content], className="card", **settings)


def row(*content: Any) -> Any:
    return html.Div(list(content), className="row")


def hint(children: Any, **settings: Any) -> Any:
    return html.P(children, className="hint", **settings)


def field(title: str, control: Any, help: str | None = None) -> Any:
    content = [html.Span(title), control, *([html.Small(help)] if help else [])]
    return html.Label(content, className="field")


def primary(text: str, id: str, **settings: Any) -> Any:
    return html.Button(text, id=id, className="primary", **settings)


def tab(text: str, href: str, id: str, current: bool) -> Any:
    return dcc.Link(text, href=href, id=id, className="current" if current else "")


def choice(id: str, names: Sequence[str], value: Any = None, **settings: Any) -> Any:
    """A drop-down list, whose values are indices into `names`."""
    options: Any = [{"label": printable(name), "value": at} for at, name in enumerate(names)]
    # Without `clearable`, "Select All" would have no opposite.
    usual = {"clearable": settings.get("multi", False), "searchable": len(names) > 8}
    return dcc.Dropdown(id=id, options=options, value=value, **usual | settings)


def named(name: str, colour: int, most: int = 60) -> Any:
    """A name beside its colour, as one element since tables have many."""
    name = printable(name)
    look: Any = {"className": "named" + " hollow" * style.is_hollow(colour), "title": name}
    return html.Span(shortened(name, most), style={"--colour": style.colour(colour)}, **look)


def label(name: Label, palette: Palette, most: int = 60) -> Any:
    return named(label_name(name), palette.get(name, style.NO_LABEL), most)


def chart(id: str, figure: Figure, tools: Sequence[str] = (), **config: Any) -> Any:
    """`tools` are the buttons of Plotly's own that it keeps; its others go online."""
    buttons: dict[str, Any] = {"modeBarButtons": [list(tools)]} if tools else {}
    settings: Any = {"displayModeBar": bool(tools), "displaylogo": False, "showTips": False}
    graph = dcc.Graph(
        id=id,
        figure=figure,
        config=settings | buttons | config,
        style={"height": figure["layout"]["height"]},
    )
    caption = html.Figcaption(figure["layout"]["meta"]["caption"], id=f"{id}-caption")
    return html.Figure([graph, caption])


def redrawn(id: str, figure: Figure) -> Updates:
    """The updates that put another figure in a chart."""
    return {
        id: {"figure": figure, "style": {"height": figure["layout"]["height"]}},
        f"{id}-caption": {"children": figure["layout"]["meta"]["caption"]},
    }


def notice(text: str, kind: str = "done") -> Updates:
    """One that is "done" fades, and an "alarm" stays until the next click."""
    close = html.Button("Close", className="close")
    note = html.Div([html.Span(text), close], className=f"float {kind}", key=token_hex(4))
    return {"notice": {"children": note}}


def revealed(id: str) -> Updates:
    """The update that scrolls to an answer which may lie below the fold."""
    return {"reveal": {"data": [id, token_hex(4)]}}


def table(heads: Sequence[Any], rows: Sequence[Sequence[Any]], look: str = "") -> Any:
    return html.Div(bare_table(heads, rows, look), className="scrolls")


def bare_table(heads: Sequence[Any], rows: Sequence[Sequence[Any]], look: str = "") -> Any:
    """A cell that is not one already is wrapped in one."""

    def line(cells: Sequence[Any], kind: Any) -> Any:
        return html.Tr([each if isinstance(each, kind) else kind(each) for each in cells])

    body = html.Tbody([line(cells, html.Td) for cells in rows])
    return html.Table([html.Thead(line(heads, html.Th)), body], className=look)


def number(text: Any, kind: Any = html.Td, **settings: Any) -> Any:
    return kind(f"{text:,}" if isinstance(text, int) else text, className="number", **settings)


def numbers(*heads: str) -> list[Any]:
    return [number(head, html.Th) for head in heads]


def row_cells(page: RowPage) -> list[list[Any]]:
    """Long ones wrap, or they would push the columns after them out of sight."""

    def cell(text: str) -> Any:
        look = "text" if len(text) > _LONG_TEXT else "wraps"
        return html.Td(text, className=look) if len(text) > _LONG_CELL else text

    return [list(map(cell, row)) for row in page.cells]


def row_table(page: RowPage) -> Any:
    """A few rows, which need no grid."""
    hidden = f"And {counted(page.hidden_columns, 'more column')}." if page.hidden_columns else None
    return html.Div([table(page.columns, row_cells(page), "rows"), hidden and hint(hidden)])


def changed_lines(old: str, new: str) -> str:
    """Those that were added or removed, each after its + or -."""
    lines = list(unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm=""))[2:]
    return "\n".join(printable(line) for line in lines if line[0] != "@" and line[1:].strip())


def cautions(lines: Sequence[str]) -> Any:
    return html.Ul([html.Li(shortened(line, 400)) for line in lines[:20]], className="caution")
