"""MHR's boxes over the points, with the dendrograms and stop curves that chose them."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.explain.boxes.merging import SlabDendrogram
from lumpsplit.explain.search.numbers import Numbers
from lumpsplit.features.arrays import Floats
from lumpsplit.rules.printing import show
from lumpsplit.rules.tree import columns_in
from lumpsplit.views import style
from lumpsplit.views.figures.explainers import score_figure
from lumpsplit.views.style import Figure, plain
from lumpsplit.views.timeline.axis import listed

Trace = dict[str, Any]

_MOST_LEAVES = 16
_MOST_LEAVES_IN_ALL = 72
_STRIP = 0.3  # half the height of a class's strip, where there is one column


def box_figure(mhr: Any) -> Figure:
    """The figure of a fitted `MHR`. Boxes are seen along the two columns that rules use most."""
    if not mhr.columns_:
        return score_figure(mhr)
    classes = list(mhr.boxes_)[: style.MOST_PARTS]
    names, shown = [plain(str(key)) for key in classes], _leading_columns(mhr)
    leaves = min(_MOST_LEAVES, _MOST_LEAVES_IN_ALL // len(classes))
    traces = []
    for part, (key, name) in enumerate(zip(classes, names, strict=True)):
        tree, n_boxes = mhr.dendrograms_[key], len(mhr.boxes_[key])
        own = [
            _points(mhr.sample_[key], shown, part),
            *_boxes(mhr, key, shown, part),
            *_dendrogram(tree, n_boxes, leaves, part),
            _stop_curve(tree, n_boxes, leaves, part),
        ]
        common = {"type": "scatter", "name": name, "legendgroup": str(part)}
        traces += [{**common, "showlegend": trace is own[0], **trace} for trace in own]
    axes = [_column_axis(mhr.sample_[classes[0]][name]) for name in shown]
    across, up = axes if len(axes) == 2 else (axes[0], style.named_axis(names))
    upper, lower, distance = [0.43, 1], [0, 0.32], "relative volume per row"
    short_names = [plain(str(key), 14) for key in classes]
    return style.figure(
        traces,
        _caption(len(mhr.columns_), len(classes), len(mhr.boxes_)),
        height=780,
        xaxis=across,
        yaxis={**up, "domain": upper},
        xaxis2=style.named_axis(
            short_names,
            "the last merges of each class",
            domain=[0, 0.56],
            anchor="y2",
            range=[-0.5, len(classes) - 0.5],
        ),
        yaxis2=style.axis(distance, domain=lower, anchor="x2", range=[0, 1.05]),
        xaxis3=style.axis(distance, domain=[0.66, 1], anchor="y3", range=[-0.05, 1.05]),
        yaxis3=style.axis("boxes left", domain=lower, anchor="x3", range=[0, leaves], dtick=2),
    )


def _caption(n_columns: int, n_shown: int, n_classes: int) -> str:
    whose = f"the first {n_shown} of {n_classes:,} classes" if n_shown < n_classes else "each class"
    seen = f", seen along 2 of {n_columns:,} columns, so they may only seem to overlap"
    return (
        f"Above, the boxes of {whose}{seen * (n_columns > 2)}. Point at a corner for the rule. "
        "Below, how slabs were merged into them: dotted merges were not made, and the large dot "
        "is where merging stopped."
    )


def _leading_columns(mhr: Any) -> list[str]:
    """A rule's first columns keep out the most, and so count the most."""
    weights: dict[str, float] = defaultdict(float)
    for rule in (rule for rules in mhr.rules_.values() for rule in rules):
        for rank, name in enumerate(columns_in(rule.condition), 1):
            weights[name] += 1 / rank
    return sorted(sorted(mhr.columns_, key=lambda name: -weights[name])[:2])


def _column_axis(column: pl.Series) -> dict[str, Any]:
    return style.axis(plain(column.name), type="date" if column.dtype.is_temporal() else "linear")


def _on_axis(values: Floats, column: pl.Series) -> list[float | None]:
    """Plotly counts time in milliseconds, and leaves out what is None."""
    return listed(values * (1000 if column.dtype.is_temporal() else 1))


def _points(sample: pl.DataFrame, shown: list[str], part: int) -> Trace:
    x, *y = (_on_axis(Numbers(sample[name]).values, sample[name]) for name in shown)
    strip = part + np.linspace(-0.8, 0.8, sample.height + 2)[1:-1] * _STRIP  # rows are shuffled
    return {
        "mode": "markers",
        "x": x,
        "y": y[0] if y else strip.tolist(),
        "marker": style.dots(part),
    }


def _boxes(mhr: Any, key: Any, shown: list[str], part: int) -> list[Trace]:
    traces = []
    for box, rule in zip(mhr.boxes_[key], mhr.rules_[key], strict=True):
        ends = np.c_[box.low, box.high]
        sides = [_on_axis(ends[mhr.columns_.index(name)], mhr.sample_[key][name]) for name in shown]
        left, right = sides[0]
        bottom, top = sides[1] if len(sides) == 2 else [part - _STRIP, part + _STRIP]
        corners = {"x": [left, right, right, left, left], "y": [bottom, bottom, top, top, bottom]}
        hover = {"hovertext": plain(show(rule.condition), 120), "hoverinfo": "text+name"}
        traces.append({"mode": "lines", "line": _line(part), **corners, **hover})
    return traces


def _dendrogram(tree: SlabDendrogram, n_boxes: int, most_leaves: int, part: int) -> list[Trace]:
    """The merges that were made, and those that were not. Leaves are in the slabs' order."""
    merges = slice(1 - most_leaves, None)
    edges = sorted(tree.removed[merges].tolist())
    tops = [
        (part - 0.45 + 0.9 * (leaf + 0.5) / (len(edges) + 1), 0.0) for leaf in range(len(edges) + 1)
    ]
    made: list[tuple[float | None, float | None]] = []
    unmade = made.copy()
    for edge, height, left in zip(
        tree.removed[merges], tree.heights[merges].tolist(), tree.boxes_left[merges], strict=True
    ):
        leaf = edges.index(edge)
        west, east = tops[leaf : leaf + 2]
        bracket = [west, (west[0], height), (east[0], height), east, (None, None)]
        (made if left >= n_boxes else unmade).extend(bracket)
        tops[leaf : leaf + 2] = [((west[0] + east[0]) / 2, height)]
        del edges[leaf]
    panel = {"mode": "lines", "xaxis": "x2", "yaxis": "y2", "hoverinfo": "y+name"}
    return [
        {**panel, "x": [x for x, _ in path], "y": [y for _, y in path], "line": line}
        for path, line in ((made, _line(part, "solid")), (unmade, _line(part, "2px,3px")))
    ]


def _stop_curve(tree: SlabDendrogram, n_boxes: int, most_leaves: int, part: int) -> Trace:
    """The paper's figure 8."""
    left = tree.boxes_left[1 - most_leaves :].tolist()
    sizes = [13 if count == n_boxes else 4 for count in left]
    return {
        "mode": "lines+markers",
        "x": tree.heights[1 - most_leaves :].tolist(),
        "y": left,
        "xaxis": "x3",
        "yaxis": "y3",
        "line": _line(part),
        "marker": {**style.dots(part), "size": sizes, "opacity": 0.85},
    }


def _line(part: int, dash: str | None = None) -> dict[str, Any]:
    usual = "dash" if style.is_hollow(part) else "solid"
    return {"color": style.colour(part), "width": 1.6, "dash": dash or usual}
