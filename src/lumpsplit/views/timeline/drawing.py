"""Lay out bands of states above signals, along one axis of time."""

from typing import Any

import numpy as np

from lumpsplit.cluster.states.visits import Order
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.views import style
from lumpsplit.views.style import Figure, plain
from lumpsplit.views.timeline.axis import TimeAxis, listed
from lumpsplit.views.timeline.bands import Band
from lumpsplit.views.timeline.signals import SignalEnvelope, lone_points
from lumpsplit.views.wording import digits_for, percent

_LANE, _SIGNAL, _TITLE, _AXIS = 18, 76, 28, 60  # pixels
_ROWS_WITH_DOTS = 200
_LINE = "#3b4656"

Trace = dict[str, Any]


class Drawing:
    """A `span` of ticks of one `machine`, given by its first time index and its last plus one."""

    def __init__(
        self,
        order: Order,
        axis: TimeAxis,
        machine: tuple[int, int],
        span: tuple[float, float],
        slices: int,
    ) -> None:
        self._order, self._axis, self._span, self._slices = order, axis, span, slices
        self._first, (low, high) = machine[0], span
        self._begins, ends = order.begins[slice(*machine)], order.ends[slice(*machine)]
        first = min(np.searchsorted(ends, low, "right"), np.searchsorted(self._begins, low))
        self._in_view = self._first + np.array(
            [first, np.searchsorted(self._begins, high, "right")]
        )
        self._rows = int(np.diff(self._in_view)[0])
        self._traces: list[Trace] = []
        self._panels: list[tuple[str, int, dict[str, Any]]] = []

    def add_band(self, title: str, band: Band) -> None:
        edges = band.edges(self._edges(self._slices // 2), self._slices)
        names, traces = [], []
        for level, lane in enumerate(band.lanes):
            share = lane.share(self._order, self._in_view)
            names.append(f"{plain(lane.name, 44)} ({percent(share)})")
            if np.diff(lane.rows_before(self._in_view))[0]:
                x, heights = _outline(*lane.marks(self._order, edges))
                # Its edge keeps a mark a pixel wide, however short it is.
                line = {"color": style.colour(lane.colour), "width": 1, "simplify": False}
                fill = _tint(lane.colour) if style.is_hollow(lane.colour) else line["color"]
                paint = {"fill": "toself", "fillcolor": fill, "line": line}
                hover = {"hoveron": "fills", "hoverinfo": "text", "text": plain(lane.name, 80)}
                y = (level + 0.36 - 0.72 * heights).round(2)
                traces.append({**self._points(x, y, lane.name, "lines"), **paint, **hover})
        axis = style.named_axis(names, range=[len(names) - 0.5, -0.5], tickfont={"size": 12})
        self._add(title, _LANE * len(names), axis, traces)

    def add_signal(self, name: str, signal: SignalEnvelope) -> None:
        x, y = signal.line(self._edges(self._slices))
        dots = ~np.isnan(y) if self._rows <= _ROWS_WITH_DOTS else lone_points(y)
        line = {"line": {"color": _LINE, "width": 1, "simplify": False}, "hoverinfo": "x+y"}
        marker = {"marker": {"color": _LINE, "size": 3}, "hoverinfo": "x+y"}
        traces = [
            {**self._points(x, y, name, "lines"), **line},
            {**self._points(x[dots], y[dots], name, "markers"), **marker},
        ]
        digits = digits_for(float(np.fmax.reduce(np.abs(y), initial=0)))
        axis = style.axis(nticks=4, tickfont={"size": 11}, hoverformat=f",.{digits}~g")
        self._add(name, _SIGNAL, axis, traces)

    def figure(self, caption: str) -> Figure:
        whole = sum(height + _TITLE for _, height, _ in self._panels)
        top, axes, titles = whole, {}, []
        for panel, (title, height, axis) in enumerate(self._panels):
            top -= _TITLE
            domain = [(top - height) / whole, top / whole]
            axes[f"yaxis{style.suffix(panel)}"] = {**axis, "domain": domain, "fixedrange": True}
            titles.append(_title(title, domain[1]))
            top -= height
        xaxis = style.axis(
            self._axis.title,
            type="date" if self._axis.is_dates else "linear",
            range=self._axis.shown(np.array(self._span)),
            anchor=f"y{style.suffix(len(self._panels) - 1)}",
            hoverformat=self._axis.hover_format,
            showgrid=False,
            ticks="outside",
            showspikes=True,
            spikemode="across",
            spikethickness=1,
            spikecolor=style.MUTED,
        )
        margin = {"l": 8, "r": 12, "t": 0, "b": _AXIS}
        layout = {"xaxis": xaxis, "annotations": titles, "margin": margin, **axes}
        return style.figure(self._traces, caption, whole + _AXIS, showlegend=False, **layout)

    def _edges(self, slices: int) -> Ints:
        """Time indices that cut the view into slices of equal time, none of them empty."""
        # The row on either side of the view, to which the lines run on, is a slice of its own.
        inner = self._in_view - self._first
        first, stop = max(inner[0] - 1, 0), min(inner[1] + 1, len(self._begins))
        if self._rows <= 2 * slices:
            return self._first + np.arange(first, stop + 1)
        cuts = np.searchsorted(self._begins, np.linspace(*self._span, slices + 1)[:-1])
        return self._first + np.unique(np.concatenate([[first, stop], inner, cuts]))

    def _points(self, x: Floats, y: Floats, name: str, mode: str) -> Trace:
        points = {"x": self._axis.shown(x), "y": listed(y)}
        return {"type": "scatter", "name": plain(name), "mode": mode, **points}

    def _add(self, title: str, height: int, axis: dict[str, Any], traces: list[Trace]) -> None:
        # Plotly draws no axis that has no trace.
        for trace in traces or [{"type": "scatter", "x": [], "y": []}]:
            self._traces.append({**trace, "yaxis": f"y{style.suffix(len(self._panels))}"})
        self._panels.append((title, height, axis))


def _outline(begins: Floats, ends: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """Marks that touch are one shape, and NaN parts the shapes."""
    opens = begins != np.append(np.nan, ends[:-1])
    closes, always = np.roll(opens, -1), np.ones(len(begins), bool)
    floor, breaks = np.zeros(len(begins)), np.full(len(begins), np.nan)
    kept = np.column_stack([opens, always, always, closes, closes])
    x = np.column_stack([begins, begins, ends, ends, breaks])
    return x[kept], np.column_stack([floor, heights, heights, floor, breaks])[kept]


def _tint(colour: int) -> str:
    red, green, blue = bytes.fromhex(style.colour(colour)[1:])
    return f"rgba({red},{green},{blue},0.3)"


def _title(name: str, y: float) -> dict[str, Any]:
    corner = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return {**corner, "x": 0, "y": y, "text": f"<b>{plain(name, 70)}</b>", "showarrow": False}
