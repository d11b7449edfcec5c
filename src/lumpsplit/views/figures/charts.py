"""Rows of several parts drawn on one quantity, on two, or on a few side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lumpsplit.data.sampling import first_of_each
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.binning import round_edges
from lumpsplit.rules.printing import show_value
from lumpsplit.views import style
from lumpsplit.views.figures.quantities import Quantity
from lumpsplit.views.style import Figure, plain

_MOST_DOTS, _MOST_BARS = 1_500, 70
_MOST_LABELLED_THRESHOLDS = 4


@dataclass(frozen=True)
class Groups:
    names: Sequence[str]
    of_rows: Ints  # rows are in random order, so the first of each group are a fair sample
    colours: Sequence[int] = ()  # each group's index among the colours, if not its own number

    def colour(self, group: int) -> int:
        return self.colours[group] if self.colours else group

    def first(self, most: int) -> list[Ints]:
        """For each group its first rows, about `most` in all."""
        kept = first_of_each(self.of_rows, most // len(self.names))
        return [kept[self.of_rows[kept] == group] for group in range(len(self.names))]


def histogram(quantity: Quantity, groups: Groups, caption: str, *, stacked: bool = True) -> Figure:
    """Stacked bars show whether there is a valley; shares side by side, whether shapes agree."""
    most = _MOST_BARS if stacked else _MOST_BARS // len(groups.names)
    edges = round_edges(quantity.values, quantity.thresholds, most)
    own = (quantity.values[groups.of_rows == group] for group in range(len(groups.names)))
    counts = np.array([np.histogram(values, edges)[0] for values in own])
    return bars(quantity, edges, counts, groups, caption, stacked=stacked)


def bars(
    quantity: Quantity, edges: Floats, counts: Ints, groups: Groups, caption: str, *, stacked: bool
) -> Figure:
    """A histogram of rows that were counted already: `counts` is (groups, bins)."""
    centres = _compact((edges[1:] + edges[:-1]) / 2)
    traces = []
    for group, (name, own) in enumerate(zip(groups.names, counts, strict=True)):
        heights = own if stacked else np.round(own / max(own.sum(), 1), 4)
        trace = {"type": "bar", "name": plain(name), "x": centres, "y": heights.tolist()}
        traces.append({**trace, "marker": style.bars(groups.colour(group))})
    share = style.axis("share of the label's rows", tickformat=".0%")
    return style.figure(
        traces,
        caption,
        barmode="stack" if stacked else "group",
        bargap=0.06 if stacked else 0.2,
        xaxis=_axis(quantity, showgrid=False),
        yaxis=style.axis("rows") if stacked else share,
        shapes=_thresholds(quantity, "x"),
        annotations=_threshold_labels(quantity, "x"),
    )


def scatter(across: Quantity, up: Quantity, groups: Groups, caption: str) -> Figure:
    traces = [
        _dots(groups, group, _jittered(across, rows, 0), _jittered(up, rows, 1))
        for group, rows in enumerate(groups.first(_MOST_DOTS))
    ]
    return style.figure(
        traces,
        caption,
        height=370 + 12 * len(groups.names),
        xaxis=_axis(across),
        yaxis=_axis(up),
        shapes=_thresholds(across, "x") + _thresholds(up, "y"),
        annotations=_threshold_labels(across, "x") + _threshold_labels(up, "y"),
    )


def strips(quantities: Sequence[Quantity], groups: Groups, caption: str) -> Figure:
    """A panel for each quantity, and in it a strip of dots for each group."""
    sampled = groups.first(_MOST_DOTS // len(quantities))
    traces, shapes, labels, axes = [], [], [], {}
    for panel, quantity in enumerate(quantities):
        x = f"x{style.suffix(panel)}"
        span = [(panel + 0.08) / len(quantities), (panel + 0.92) / len(quantities)]
        axes[f"xaxis{x[1:]}"] = _axis(quantity, 110 // len(quantities), domain=span, nticks=5)
        shapes += _thresholds(quantity, x)
        labels += _threshold_labels(quantity, x) if len(quantity.thresholds) == 1 else []
        for group, rows in enumerate(sampled):
            heights = _compact(group + _jitter(len(rows), 1))
            traces.append(
                {**_dots(groups, group, _jittered(quantity, rows, 0), heights), "xaxis": x}
            )
    names = [plain(name, 30) for name in groups.names]
    return style.figure(
        traces,
        caption,
        height=110 + 46 * len(names),
        showlegend=False,
        yaxis=style.named_axis(names, range=[len(names) - 0.5, -0.5]),
        shapes=shapes,
        annotations=labels,
        **axes,
    )


def _dots(groups: Groups, group: int, x: list[Any], y: list[Any]) -> dict[str, Any]:
    name = plain(groups.names[group])
    marks = {"mode": "markers", "marker": style.dots(groups.colour(group))}
    return {"type": "scatter", "name": name, "x": x, "y": y, **marks}


def _axis(quantity: Quantity, longest_title: int = 70, **settings: Any) -> dict[str, Any]:
    title = plain(quantity.name, longest_title)
    if not quantity.categories:
        return style.axis(title, **settings)
    names = [plain(name, 20) for name in quantity.categories]
    return {**settings, **style.named_axis(names, title, range=[-0.6, len(names) - 0.4])}


def _jittered(quantity: Quantity, rows: Ints, seed: int) -> list[float | None]:
    """The values, with jitter if they are categories and would hide one another."""
    return _compact(quantity.values[rows] + _jitter(len(rows), seed) * bool(quantity.categories))


def _jitter(count: int, seed: int) -> Floats:
    return np.random.default_rng(seed).uniform(-0.3, 0.3, count).round(2)


def _compact(values: Floats) -> list[float | None]:
    return [None if value != value else float(f"{value:.12g}") for value in values.tolist()]


def _thresholds(quantity: Quantity, on: str) -> list[dict[str, Any]]:
    along, other = on[0], "y" if on[0] == "x" else "x"
    width = 0.5 if len(quantity.thresholds) > _MOST_LABELLED_THRESHOLDS else 1.5
    dashes = {"color": style.INK, "width": width, "dash": "4px,4px"}
    line: dict[str, Any] = {"type": "line", "line": dashes}
    whole = {f"{along}ref": on, f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1}
    return [
        {**line, **whole, f"{along}0": at, f"{along}1": at, "name": line_name(quantity.name, at)}
        for at in quantity.thresholds
    ]


def line_name(subject: str, threshold: float) -> str:
    """By this a page knows which line was dragged."""
    return f"{plain(subject)} at {threshold!r}"


def _threshold_labels(quantity: Quantity, on: str) -> list[dict[str, Any]]:
    if len(quantity.thresholds) > _MOST_LABELLED_THRESHOLDS:
        return []
    along, other = on[0], "y" if on[0] == "x" else "x"
    anchor = {f"{along}ref": on, f"{other}ref": "paper", other: 1, "yanchor": "bottom"}
    return [
        {**anchor, along: at, "text": f"<b>{show_value(at)}</b>", "showarrow": False}
        for at in quantity.thresholds
    ]
