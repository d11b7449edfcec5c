"""Sensors drawn by state: over time, or as ECD curves."""

from typing import Any

import numpy as np

from lumpsplit.cluster.states.summary import StateLog
from lumpsplit.views import style
from lumpsplit.views.palette import Palette, colour_positions
from lumpsplit.views.style import Figure, plain
from lumpsplit.views.text.state_table import state_records, stay
from lumpsplit.views.timeline.axis import listed
from lumpsplit.views.timeline.figure import Timeline
from lumpsplit.views.timeline.signals import informative_sensors, readings

_SENSORS = 4
_LEVELS = np.arange(101) / 100


def states_figure(log: StateLog) -> Figure:
    return timeline(log) if log.time else ecd_curves(log)


def timeline(log: StateLog) -> Figure:
    return Timeline({"states": log}).figure()


def ecd_curves(log: StateLog, palette: Palette | None = None) -> Figure:
    """For the sensors that tell the states apart best, each state's cumulative distribution."""
    sensors, traces, axes = informative_sensors(log)[:_SENSORS], [], {}
    legend, colours = _legend(log), colour_positions(log, palette)
    for panel, name in enumerate(sensors):
        x = f"x{panel + 1 if panel else ''}"
        span = [(panel + 0.06) / len(sensors), (panel + 0.94) / len(sensors)]
        axes[f"xaxis{x[1:]}"] = style.axis(plain(name, 100 // len(sensors)), domain=span, nticks=5)
        values = readings(log.frame[name], np.arange(len(log.states)))
        for state, entry in enumerate(legend):
            own = values[(log.states == state) & ~np.isnan(values)]
            curve = listed(np.quantile(own, _LEVELS, method="nearest")) if len(own) else []
            line = {
                "color": style.colour(colours[state]),
                "dash": "dot" if style.is_hollow(colours[state]) else "solid",
            }
            position = {"x": curve, "y": listed(_LEVELS), "xaxis": x, "mode": "lines", "line": line}
            traces.append({"type": "scatter", **position, **entry, "showlegend": not panel})
    caption = (
        "Each curve is the share of a state's rows at or below a reading. "
        "States differ where their curves lie apart."
    )
    yaxis = style.axis("share of the state's rows", tickformat=".0%")
    return _with_legend(log, traces, caption, 260, yaxis=yaxis, **axes)


def _legend(log: StateLog) -> list[dict[str, Any]]:
    return [
        {"name": f"{plain(each['state'], 60)} ({stay(each)})", "legendgroup": str(state)}
        for state, each in enumerate(state_records(log))
    ]


def _with_legend(
    log: StateLog, traces: list[dict[str, Any]], caption: str, height: int, **layout: Any
) -> Figure:
    """The legend is a list above the panels, since its entries are long."""
    room = 24 + 21 * min(len(log.names), style.MOST_PARTS)
    legend = {"x": 0, "y": 1, "yref": "container", "yanchor": "top", "maxheight": room}
    return style.figure(
        traces,
        caption,
        height=height + room + 50,
        legend={**legend, "itemsizing": "constant", "tracegroupgap": 0},
        margin={"l": 8, "r": 12, "t": room, "b": 8},
        **layout,
    )
