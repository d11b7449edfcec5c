"""Sensors drawn by state: over time, or as ECD curves."""

from typing import Any

import numpy as np
import polars as pl

from lumpsplit.cluster.sprada.summary import StateLog
from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import first_of_each
from lumpsplit.features.arrays import Floats, Ints, group_means
from lumpsplit.views import style
from lumpsplit.views.state_table import state_records, stay
from lumpsplit.views.style import Figure, plain

_SENSORS = 4
_DOTS, _DOTS_A_STATE = 2_500, 40
_ROWS_TO_RANK = 20_000
_LEVELS = np.linspace(0, 1, 101)


def states_figure(log: StateLog) -> Figure:
    return timeline(log) if log.time else ecd_curves(log)


def timeline(log: StateLog) -> Figure:
    """A strip for each state, above the sensors that tell the states apart best."""
    in_time = log.states[log.in_order]
    shown = np.zeros(len(in_time), bool)
    shown[:: 1 + len(shown) // _DOTS] = shown[first_of_each(in_time, _DOTS_A_STATE)] = True
    rows, states = log.in_order[shown], in_time[shown]
    across, title = _clock(log, rows, np.flatnonzero(shown))
    sensors = _telling_sensors(log)
    heights = [40 + 9 * min(len(log.names), style.MOST_PARTS), *[110] * len(sensors)]
    tops = 1 - np.cumsum([0, *heights]) / sum(heights)
    traces, axes, titles = [], {}, []
    for panel, name in enumerate([None, *sensors]):
        y = f"y{panel + 1 if panel else ''}"
        values = states * 1.0 if name is None else _readings(log, name, rows)
        span = [max(tops[panel + 1], 0), tops[panel] - 26 / sum(heights)]
        strip: dict[str, Any] = {"visible": False, "range": [len(log.names), -1]}
        axes[f"yaxis{y[1:]}"] = style.axis(domain=span, nticks=4, **(strip if not panel else {}))
        titles.append(_panel_title(name or "state", span[1]))
        for state, entry in enumerate(_legend(log)):
            own = np.flatnonzero(states == state)
            place = {"x": [across[at] for at in own], "y": _listed(values[own]), "yaxis": y}
            marks = {"mode": "markers", "marker": {**style.dots(state, 4), "opacity": 0.8}}
            traces.append({"type": "scatter", **place, **marks, **entry, "showlegend": not panel})
    caption = (
        "Each dot is a row, coloured by its state. The top strip shows when each state held; "
        "below are the sensors that differ most between states."
    )
    xaxis = style.axis(title, anchor=y, showgrid=False)
    return _with_legend(log, traces, caption, sum(heights), xaxis=xaxis, annotations=titles, **axes)


def ecd_curves(log: StateLog) -> Figure:
    """For the sensors that tell the states apart best, each state's cumulative distribution."""
    sensors, traces, axes = _telling_sensors(log), [], {}
    for panel, name in enumerate(sensors):
        x = f"x{panel + 1 if panel else ''}"
        span = [(panel + 0.06) / len(sensors), (panel + 0.94) / len(sensors)]
        axes[f"xaxis{x[1:]}"] = style.axis(plain(name, 100 // len(sensors)), domain=span, nticks=5)
        values = _readings(log, name, np.arange(len(log.states)))
        for state, entry in enumerate(_legend(log)):
            own = values[(log.states == state) & ~np.isnan(values)]
            curve = _listed(np.quantile(own, _LEVELS, method="nearest")) if len(own) else []
            line = {
                "color": style.colour(state),
                "dash": "dot" if style.is_hollow(state) else "solid",
            }
            place = {"x": curve, "y": _listed(_LEVELS), "xaxis": x, "mode": "lines", "line": line}
            traces.append({"type": "scatter", **place, **entry, "showlegend": not panel})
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


def _panel_title(name: str, y: float) -> dict[str, Any]:
    place = {"xref": "paper", "yref": "paper", "x": 0, "y": y, "xanchor": "left"}
    return {**place, "yanchor": "bottom", "text": f"<b>{plain(name, 70)}</b>", "showarrow": False}


def _telling_sensors(log: StateLog) -> list[str]:
    """Those whose variance lies most between states, with a small state weighing near a large."""
    rows = np.arange(0, len(log.states), 1 + len(log.states) // _ROWS_TO_RANK)
    rows = rows[first_of_each(log.states[rows], max(len(rows) // len(log.names), 1))]
    states, shares = log.states[rows], {}
    for name, kind in log.kinds.items():
        if kind in (Kind.NUMERIC, Kind.BOOLEAN):
            values = _readings(log, name, rows)
            known = ~np.isnan(values)
            if known.any():
                values = values / (np.abs(values[known]).max() or 1)
                means = group_means(values[known, None], states[known], len(log.names))
                share = means[states[known]].var() / (values[known].var() + 1e-300)
                shares[name] = share * (1 if kind is Kind.NUMERIC else 0.5)
    return sorted(shares, key=lambda name: -shares[name])[:_SENSORS]


def _readings(log: StateLog, name: str, rows: Ints) -> Floats:
    values = log.frame[name].cast(pl.Float64).to_numpy()[rows]
    return np.where(np.isfinite(values), values, np.nan)


def _clock(log: StateLog, rows: Ints, places: Ints) -> tuple[list[Any], str]:
    """Several machines would lie on top of each other in time, so they follow one another."""
    if log.time is not None and log.group is None:
        clock = log.frame[log.time].gather(rows)
        if clock.dtype in (pl.Datetime, pl.Date):
            return clock.cast(pl.String).to_list(), plain(log.time)
        if clock.dtype.is_numeric():
            return _listed(clock.cast(pl.Float64).to_numpy()), plain(log.time)
    by_machine = f", one {plain(log.group)} after another" if log.group else ""
    return places.tolist(), f"rows in the order of time{by_machine}"


def _listed(values: Floats) -> list[float | None]:
    return [float(f"{value:.12g}") if np.isfinite(value) else None for value in values.tolist()]
