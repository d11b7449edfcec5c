"""Sensors drawn by state: over time, or as ECD curves."""

import numpy as np

from lumpsplit.cluster.states.summary import StateLog
from lumpsplit.views import style
from lumpsplit.views.palette import Palette, state_colours
from lumpsplit.views.style import Figure, plain
from lumpsplit.views.text.state_table import in_brief, state_records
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
    colours = state_colours(log, palette)
    legend = [
        {"name": f"{plain(each['state'], 60)} ({in_brief(each)})", "legendgroup": str(state)}
        for state, each in enumerate(state_records(log))
    ]
    for panel, name in enumerate(sensors):
        suffix = style.suffix(panel)
        span = [(panel + 0.06) / len(sensors), (panel + 0.94) / len(sensors)]
        axes[f"xaxis{suffix}"] = style.axis(plain(name, 100 // len(sensors)), domain=span, nticks=5)
        values = readings(log.frame[name], np.arange(len(log.states)))
        for state, entry in enumerate(legend):
            own = values[(log.states == state) & ~np.isnan(values)]
            curve = listed(np.quantile(own, _LEVELS, method="nearest")) if len(own) else []
            points = {"x": curve, "y": listed(_LEVELS), "xaxis": f"x{suffix}", "mode": "lines"}
            look = {"line": style.line(colours[state]), "showlegend": not panel}
            traces.append({"type": "scatter", **points, **look, **entry})
    caption = (
        "Each curve is the share of a state's rows at or below a reading. "
        "States differ where their curves lie apart."
    )
    # The legend is a list above the panels, since its entries are long.
    room = 24 + 21 * min(len(log.names), style.MOST_PARTS)
    above = {"x": 0, "y": 1, "yref": "container", "yanchor": "top", "maxheight": room}
    return style.figure(
        traces,
        caption,
        height=310 + room,
        legend={**above, "itemsizing": "constant", "tracegroupgap": 0},
        margin={"l": 8, "r": 12, "t": room, "b": 8},
        yaxis=style.axis("share of the state's rows", tickformat=".0%"),
        **axes,
    )
