"""Profiles as text, as records, and as panels that set each group against all rows."""

from dataclasses import asdict
from math import ceil, floor, log10
from typing import Any

import numpy as np

from lumpsplit.cluster.exclus.traits import Gaussian, Profile, Shares, Trait
from lumpsplit.views import style
from lumpsplit.views.style import Figure, plain
from lumpsplit.views.wording import counted, percent, printable

_ROW_HEIGHT = 170
READING = (
    "Panels set a group, in colour, against all rows, in grey, most informative attribute "
    "first. Curves are the fitted Gaussians; bars are shares of rows."
)

_MOST_GROUPS, _MOST_PANELS = 24, 5
_GREY = {"color": "#b4bbc5"}
_HEADING, _TITLE, _TICKS = 30, 36, 34  # pixels of a row
_DEVIATIONS = np.linspace(-3.5, 3.5, 57)


def profile_records(profiles: list[Profile]) -> list[dict[str, Any]]:
    return [
        {
            "label": each.name,
            "rows": each.rows,
            "share": each.share,
            "information": each.information,
            "attributes": [asdict(trait) for trait in each.traits],
        }
        for each in profiles
    ]


def profile_text(profiles: list[Profile]) -> str:
    lines = []
    for each in profiles:
        lines.append(f"{each.name}  ({_size(each)})")
        lines += [f"{_nats(t.information):>16}  {t.name}: {_contrast(t)}" for t in each.traits]
        lines.append("")
    lines.append("Nats: how much the figures tell of the label's rows, given those of all rows.")
    lines.append("Numbers are a mean ± a standard deviation.")
    return "\n".join(map(printable, lines))


def profile_figure(profiles: list[Profile]) -> Figure:
    height = rows_height(profiles)
    traces, layout = panels(profiles, height)
    caption = READING + omissions(profiles)
    return style.figure(traces, caption, height + 60, showlegend=False, **layout)


def trait_figure(profile: Profile, colour: int) -> Figure:
    """One group's attributes, two abreast, for a narrow column."""
    shown = profile.traits[: _MOST_PANELS + 1]
    lines, pitch = ceil(len(shown) / 2), _ROW_HEIGHT - _HEADING - 12
    height = lines * pitch
    traces, layout = _no_panels()
    for panel, trait in enumerate(shown):
        line, column = divmod(panel, 2)
        corner = column / 2, pitch * (lines - line)
        traces += _placed(trait, colour, layout, panel, corner, (0.45, pitch), height, 28)
    caption = "The group, in colour, against all rows, in grey. The most informative comes first."
    margin = {"l": 4, "r": 4, "t": 4, "b": 0}
    return style.figure(traces, caption, height + 4, showlegend=False, margin=margin, **layout)


def rows_height(profiles: list[Profile]) -> int:
    return _ROW_HEIGHT * min(len(profiles), _MOST_GROUPS)


def omissions(profiles: list[Profile]) -> str:
    groups = f" These are the first {_MOST_GROUPS} of {len(profiles):,} groups."
    traits = f" Each group's first {_MOST_PANELS} attributes are drawn."
    is_long = any(len(each.traits) > _MOST_PANELS for each in profiles)
    return groups * (len(profiles) > _MOST_GROUPS) + traits * is_long


def panels(
    profiles: list[Profile], height: int, prefix: str = "", first_panel: int = 0
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The traces and layout of a row of panels for each group, at the foot of `height` pixels."""
    shown = profiles[:_MOST_GROUPS]
    columns = max(2, min(_MOST_PANELS, max(len(each.traits) for each in shown)))
    traces, layout = _no_panels()
    panel = first_panel
    for group, each in enumerate(shown):
        top = _ROW_HEIGHT * (len(shown) - group)
        symbol = "◇" if style.is_hollow(group) else "●"
        mark = f'<span style="color:{style.colour(group)}">{symbol}</span>'
        heading = f"{mark} <b>{prefix}{plain(each.name)}</b>  {_size(each)}"
        layout["annotations"].append(_note(heading, 0, (top - 6) / height, 14))
        size, letters = (0.88 / columns, _ROW_HEIGHT - _HEADING), 120 // columns
        for column, trait in enumerate(each.traits[:columns]):
            corner = column / columns, top - _HEADING
            traces += _placed(trait, group, layout, panel, corner, size, height, letters)
            panel += 1
    return traces, layout


def _no_panels() -> tuple[list[dict[str, Any]], dict[str, Any]]:
    return [], {"annotations": [], "barmode": "group", "bargap": 0.35}


def _placed(
    trait: Trait,
    colour: int,
    layout: dict[str, Any],
    panel: int,
    corner: tuple[float, int],
    size: tuple[float, int],
    height: int,
    letters: int,
) -> list[dict[str, Any]]:
    """A panel's traces; its axes and title join `layout`. Across is a share, and up is pixels."""
    (left, top), suffix = corner, style.suffix(panel)
    x, y = f"x{suffix}", f"y{suffix}"
    across = [left, left + size[0]]
    up = [(top - size[1] + _TICKS) / height, (top - _TITLE) / height]
    title = f"{plain(trait.name, letters)}<br>{_nats(trait.information)}"
    layout["annotations"].append(_note(title, left, top / height, 12))
    drawn, x_axis, y_axis = _panel(trait, colour, letters)
    small = {"tickfont": {"size": 11}, "tickangle": 0, "automargin": False}
    layout[f"xaxis{suffix}"] = {**x_axis, **small, "domain": across, "anchor": y}
    layout[f"yaxis{suffix}"] = {**y_axis, "visible": False, "domain": up, "anchor": x}
    hover = {"hovertext": plain(_contrast(trait), 200), "hoverinfo": "text"}
    return [{**trace, **hover, "xaxis": x, "yaxis": y} for trace in drawn]


def _panel(
    trait: Trait, group: int, letters: int
) -> tuple[list[dict[str, Any]], dict[str, Any], dict[str, Any]]:
    if isinstance(trait, Shares):
        bars = [_bars(trait.shares, style.bars(group)), _bars(trait.overall_shares, _GREY)]
        names = [plain(level, letters // len(trait.levels)) for level in trait.levels]
        return bars, style.named_axis(names, range=[-0.5, len(names) - 0.5]), {"range": [0, 1.45]}
    assert isinstance(trait, Gaussian)
    curves = [_curve(trait.overall_mean, trait.overall_deviation, trait, _GREY["color"])]
    if trait.mean is not None and trait.deviation is not None:
        curves.append(_curve(trait.mean, trait.deviation, trait, style.colour(group)))
    return curves, style.axis(nticks=4, showgrid=False, exponentformat="B"), {"rangemode": "tozero"}


def _bars(shares: tuple[float, ...], marker: dict[str, Any]) -> dict[str, Any]:
    numbers = {"text": list(map(percent, shares)), "textposition": "outside"}
    return {"type": "bar", "y": list(shares), "marker": marker, "textfont": {"size": 11}, **numbers}


def _curve(mean: float, deviation: float, trait: Gaussian, colour: str) -> dict[str, Any]:
    width = float(np.hypot(deviation, trait.blur))
    # In units of the overall deviation, so that heights are near one whatever the column's units.
    heights = np.exp(-(_DEVIATIONS**2) / 2) * trait.overall_deviation / width
    line = {"mode": "lines", "fill": "tozeroy", "line": {"color": colour, "width": 1.5}}
    x = (mean + width * _DEVIATIONS).tolist()
    return {"type": "scatter", "x": x, "y": heights.round(4).tolist(), **line}


def _note(text: str, x: float, y: float, size: int) -> dict[str, Any]:
    corner = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "top", "x": x, "y": y}
    return {"text": text, "font": {"size": size}, "align": "left", "showarrow": False, **corner}


def _size(profile: Profile) -> str:
    return f"{counted(profile.rows, 'row')}, {percent(profile.share)}"


def _nats(information: float) -> str:
    return f"{information:,.{0 if information >= 10 else 1}f} nats"


def _contrast(trait: Trait) -> str:
    if isinstance(trait, Shares):
        stated = zip(trait.levels, trait.shares, trait.overall_shares, strict=True)
        return ", ".join(
            f"“{level}” in {percent(own)} (all rows {percent(overall)})"
            for level, own, overall in stated
        )
    assert isinstance(trait, Gaussian)
    overall = _plus_minus(trait.overall_mean, trait.overall_deviation)
    if trait.mean is None or trait.deviation is None:
        return f"no values (all rows {overall})"
    return f"{_plus_minus(trait.mean, trait.deviation)} (all rows {overall})"


def _plus_minus(mean: float, deviation: float) -> str:
    """To the second digit of the deviation. One that is only rounding error is zero."""
    if deviation <= 1e-12 * abs(mean) or not deviation:
        return f"{mean:,.10g} ± 0"
    decimals = max(0, 1 - floor(log10(deviation)))
    return f"{mean:z,.{decimals}f} ± {deviation:,.{decimals}f}"
