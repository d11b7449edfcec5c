"""The dot plot of marker genes: how many of each group's cells express each, and how strongly."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lumpsplit.features.arrays import group_means
from lumpsplit.features.markers import best_markers
from lumpsplit.views import style
from lumpsplit.views.figures.charts import Groups
from lumpsplit.views.style import Figure, plain

_MOST_GENES = 12
_WIDEST_DOT = 26


def genes_to_draw(genes: pl.DataFrame, groups: Groups, gated: Sequence[str]) -> list[str]:
    """Those that the gates read and each group's best markers, by the group that has most."""
    values, count = genes.to_numpy(), len(groups.names)
    each = max(_MOST_GENES // count, 1)
    best = (best_markers(values, groups.of_rows == group, each) for group in range(count))
    marking = [genes.columns[at] for own in best for at in own]
    names = [name for name in dict.fromkeys([*gated, *marking]) if name in genes]
    homes = group_means(np.nan_to_num(genes[names].to_numpy()), groups.of_rows, count).argmax(0)
    return [names[at] for at in np.argsort(homes, kind="stable")]


def dot_plot(genes: pl.DataFrame, groups: Groups, gated: Sequence[str], caption: str) -> Figure:
    values, count = np.nan_to_num(genes.to_numpy()), len(groups.names)
    means = group_means(values, groups.of_rows, count)
    shares = group_means((values > 0) * 1.0, groups.of_rows, count)
    rows, columns = np.indices(means.shape)
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": columns.ravel().tolist(),
        "y": rows.ravel().tolist(),
        "customdata": np.column_stack([shares.ravel(), means.ravel()]).round(3).tolist(),
        "hovertemplate": "%{customdata[0]:.0%} over 0, mean %{customdata[1]:.2f}<extra></extra>",
        "marker": {
            "size": (_WIDEST_DOT * np.sqrt(shares)).round(1).ravel().tolist(),
            "color": means.round(3).ravel().tolist(),
            "colorscale": [[0, style.GRID], [0.5, style.PALETTE[0]], [1, style.INK]],
            "opacity": 1,
            "line": {"color": style.MUTED, "width": 0.5},
            "colorbar": {"title": {"text": "mean"}, "thickness": 10, "outlinewidth": 0},
        },
    }
    names = [f"<b>{plain(n)}</b>" if n in gated else plain(n) for n in genes.columns]
    return style.figure(
        [dots],
        caption,
        height=190 + 44 * count,
        showlegend=False,
        xaxis=style.named_axis(names, tickangle=-45, range=[-0.6, genes.width - 0.4]),
        yaxis=style.named_axis([*map(plain, groups.names)], range=[count - 0.4, -0.6]),
    )
