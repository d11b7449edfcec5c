"""SPRADA's tree of splits, and a self-organising map."""

from typing import Any

import numpy as np

from lumpsplit.cluster.som.maps import grid_distances
from lumpsplit.cluster.sprada.decomposition import Tree
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.neighbours import distances
from lumpsplit.views import style
from lumpsplit.views.figures.states import ecd_curves, states_figure, timeline
from lumpsplit.views.style import Figure

_MOST_COUNTED_UNITS = 150


def sprada_figure(model: Any, view: str | None) -> Figure:
    """By default the states over time or, with no time, their ECD curves."""
    if view == "tree":
        return tree_figure(model.tree_, model.labels_[model.tree_rows_], list(model.log_.names))
    views = {None: states_figure, "time": timeline, "ecd": ecd_curves}
    if view not in views:
        raise LumpsplitError(f"There is no view {view!r}. Use 'time', 'ecd' or 'tree'.")
    return views[view](model.log_)


def tree_figure(tree: Tree, states: Ints, names: list[str]) -> Figure:
    """`states` are those of the tree's rows. Each piece is as wide as its share of them."""
    counts = np.zeros((len(tree.parents), len(names)), int)
    np.add.at(counts, (tree.ends, states), 1)
    for node in range(len(counts) - 1, 0, -1):
        counts[tree.parents[node]] += counts[node]
    sizes = counts.sum(1)
    starts, filled, depths = np.zeros((3, len(counts)), int)
    for node, parent in enumerate(tree.parents.tolist()[1:], 1):
        starts[node], depths[node] = starts[parent] + filled[parent], depths[parent] + 1
        filled[parent] += sizes[node]
    # A piece of several states is grey, unless it is a leaf.
    mixed = (counts.max(1) < 0.95 * sizes) & (filled > 0)
    shown = np.where(mixed, len(names), counts.argmax(1))
    looks = [*map(style.bars, range(len(names))), {"color": "#c9ced6"}]
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": style.plain(name),
            "base": starts[shown == state].tolist(),
            "x": sizes[shown == state].tolist(),
            "y": depths[shown == state].tolist(),
            "marker": {**looks[state], "line": {"color": "white", "width": 1}},
            "hovertemplate": "%{value:,} rows",
        }
        for state, name in enumerate([*names, "several states"])
    ]
    return style.figure(
        traces,
        "The rows are split again and again, downwards. Pieces of one colour were merged back "
        "into one state.",
        height=160 + 22 * min(int(depths.max()), 20),
        barmode="overlay",
        bargap=0.08,
        xaxis=style.axis("rows", showgrid=False),
        yaxis=style.axis("splits", autorange="reversed", showgrid=False, tickformat="d"),
    )


def som_figure(prototypes: Floats, hits: Ints) -> Figure:
    """The U-matrix, with the rows that each unit wins."""
    flat = prototypes.reshape(hits.size, -1)
    beside = grid_distances((hits.shape[0], hits.shape[1])) == 1
    apart = (distances(flat, flat) * beside).sum(1) / np.maximum(beside.sum(1), 1)
    cells: dict[str, Any] = {
        "type": "heatmap",
        "z": apart.reshape(hits.shape).tolist(),
        "text": hits.tolist(),
        "texttemplate": "%{text:,}" if hits.size <= _MOST_COUNTED_UNITS else "",
        "hovertemplate": "%{text:,} rows<extra></extra>",
        "colorscale": [[0, "#f2f7fb"], [1, style.colour(0)]],
        "colorbar": {"title": {"text": "distance to<br>neighbours"}, "outlinewidth": 0},
        "xgap": 2,
        "ygap": 2,
    }
    return style.figure(
        [cells],
        "Each cell is a unit of the map, with the rows that it wins. Pale patches are groups of "
        "like rows, and dark cells are the borders between them.",
        height=420,
        showlegend=False,
        xaxis={"visible": False, "constrain": "domain"},
        yaxis={"visible": False, "scaleanchor": "x", "autorange": "reversed"},
    )
