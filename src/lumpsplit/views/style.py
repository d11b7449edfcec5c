"""The look of every figure. A figure is a plain dict, since Plotly's objects are slow to build."""

from html import escape
from typing import Any

from lumpsplit.views.wording import printable, shortened

Figure = dict[str, Any]

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
INK, MUTED, GRID = "#1c2430", "#5b6675", "#e8ebef"
FONT = 'Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif'
MOST_PARTS = 2 * len(PALETTE)
NO_LABEL, SELECTED = -1, -2  # parts whose colours no label takes
_NEUTRAL = {NO_LABEL: "#a3acb8", SELECTED: INK}


def colour(part: int) -> str:
    return _NEUTRAL.get(part) or PALETTE[part % len(PALETTE)]


def is_hollow(part: int) -> bool:
    """Colours are used twice, the second time in outline: no twelve are safe together."""
    return part >= len(PALETTE)


def dots(part: int, size: float = 5) -> dict[str, Any]:
    symbol = "diamond-open" if is_hollow(part) else "circle"
    return {"color": colour(part), "symbol": symbol, "size": size, "opacity": 0.6}


def bars(part: int) -> dict[str, Any]:
    if not is_hollow(part):
        return {"color": colour(part)}
    outline = {"color": colour(part), "width": 1.5}
    return {"color": colour(part), "line": outline, "pattern": {"shape": "/", "size": 5}}


def line(part: int) -> dict[str, Any]:
    return {"color": colour(part), "dash": "dot" if is_hollow(part) else "solid"}


def plain(text: str, most: int = 44) -> str:
    """A user's text, in which Plotly will find no tag, formula or template."""
    escaped = escape(shortened(printable(text), most), quote=False)
    return escaped.replace("$", "&#36;").replace("%{", "&#37;{")


def axis(title: str = "", **settings: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 10, "font": {"size": 13}},
        "automargin": True,
        "gridcolor": GRID,
        "zeroline": False,
        "ticks": "",
        "ticklabelstandoff": 4,
        "exponentformat": "none",
        "separatethousands": True,
        **settings,
    }


def named_axis(names: list[str], title: str = "", **settings: Any) -> dict[str, Any]:
    """Names at 0, 1, 2, …, which stay apart even where shortening makes two of them equal."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": names, "showgrid": False}
    return axis(title, **ticks, **settings)


def suffix(panel: int) -> str:
    """Plotly numbers the axes of panels 0, 1, 2, … as x, x2, x3, …"""
    return str(panel + 1) if panel else ""


def figure(traces: list[dict[str, Any]], caption: str, height: int = 340, **layout: Any) -> Figure:
    """The caption, plain text that says how to read the figure, is kept in `layout.meta`."""
    common = {
        "height": height,
        "margin": {"l": 8, "r": 12, "t": 30, "b": 8},
        "font": {"family": FONT, "size": 13, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "showlegend": True,
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1.07,
            "yanchor": "bottom",
            "traceorder": "normal",
            "itemsizing": "constant",
        },
        "meta": {"caption": caption},
    }
    return {"data": traces, "layout": {**common, **layout}}
