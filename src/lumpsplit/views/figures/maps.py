"""A fitted ExClus: its counts, the map coloured by cluster, and each cluster's explanation."""

from typing import Any

import numpy as np

from lumpsplit.data.sampling import first_of_each
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.views import style
from lumpsplit.views.figures import profiles
from lumpsplit.views.figures.charts import Groups
from lumpsplit.views.style import Figure
from lumpsplit.views.wording import counted

_MAP_HEIGHT = 480
_MOST_DOTS, _DOTS_OF_EACH = 6_000, 50
_DOTS_TO_HANDLE = 1_500  # a browser redraws these within a click
_ROWS_TO_FIND_SMALL_GROUPS = 200_000
_UNSELECTED = "#b4bbc5"
_ROW = "row %{customdata}<extra></extra>"


def map_figure(exclus: Any) -> Figure:
    clusters = list(exclus.profiles_.values())
    below = profiles.rows_height(clusters)
    height = _MAP_HEIGHT + below
    traces, layout = profiles.panels(clusters, height, prefix="Cluster ", first_panel=1)
    points, labels = plane(exclus.embedding_), exclus.labels_
    drawn = _sample(np.random.default_rng(0).permutation(len(labels)), labels, _MOST_DOTS)
    for cluster, profile in enumerate(clusters):
        own = points[drawn[labels[drawn] == cluster]]
        traces.append(_dots(own, cluster, [trait.name for trait in profile.traits], len(drawn)))
        layout["annotations"].append(_number(own, cluster))

    counts = [
        counted(len(clusters), "cluster"),
        counted(sum(len(profile.traits) for profile in clusters), "attribute"),
        f"information content {exclus.information_:,.0f} nats",
    ]
    title = {"text": "  ·  ".join(counts), "font": {"size": 15}, "x": 0, "xref": "paper"}
    sampled = f" The map shows {len(drawn):,} of {len(labels):,} rows." * (len(drawn) < len(labels))
    caption = (
        f"Rows that are close on the map are alike; its axes mean nothing.{sampled} "
        f"{profiles.READING}{profiles.omissions(clusters)}"
    )
    return style.figure(
        traces,
        caption,
        height + 60,
        title={**title, "y": 1, "yref": "paper", "yanchor": "bottom", "pad": {"b": 8}},
        showlegend=False,
        xaxis={"visible": False},
        yaxis={"visible": False, "domain": [(below + 10) / height, 1], "scaleanchor": "x"},
        **layout,
    )


def scatter_figure(
    points: Floats, groups: Groups, rows: Ints, selected: Mask | None, *, numbered: bool
) -> Figure:
    """A sample of `rows`, which are in random order, as dots that know their row's number."""
    drawn = _sample(rows, groups.of_rows, _DOTS_TO_HANDLE)
    traces, numbers = [], []
    for group in np.unique(groups.of_rows[drawn]).tolist():
        own, name = drawn[groups.of_rows[drawn] == group], style.plain(groups.names[group])
        x, y = points[own].round(6).T.tolist()
        marker = style.dots(groups.colour(group), 7 if len(drawn) < 1_000 else 5)
        hover = {"customdata": own.tolist(), "hovertemplate": f"{name}<br>{_ROW}"}
        dots = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker}
        if selected is not None:
            dots["selectedpoints"] = np.flatnonzero(selected[own]).tolist()
            dots["unselected"] = {"marker": {"color": _UNSELECTED, "opacity": 0.4}}
        traces.append({**dots, **hover, "name": name})
        numbers += [_number(points[own], group)] * numbered
    sampled = f" {len(drawn):,} of {len(rows):,} rows are drawn; a lasso takes them all."
    return style.figure(
        traces,
        f"Rows that are close are alike.{sampled * (len(drawn) < len(rows))}",
        height=390,
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        showlegend=False,
        dragmode="lasso",
        hovermode="closest",
        annotations=numbers,
        xaxis={"visible": False},
        yaxis={"visible": False},
    )


def _sample(rows: Ints, groups: Ints, most: int) -> Ints:
    """The first `most` rows, and some of every group."""
    head = rows[:_ROWS_TO_FIND_SMALL_GROUPS]
    each = min(_DOTS_OF_EACH, 1 + most // (4 * (groups.max() + 1)))
    return np.union1d(rows[:most], head[first_of_each(groups[head], each)])


def plane(embedding: Floats) -> Floats:
    """The first two coordinates, within a unit square; a line is drawn as one."""
    points = np.column_stack([embedding, np.zeros(len(embedding))])[:, :2]
    return (points - points.min(0)) / (np.ptp(points, axis=0).max() or 1)


def _dots(points: Floats, cluster: int, names: list[str], in_all: int) -> dict[str, Any]:
    x, y = points.round(4).T.tolist()
    hover = "<br>".join([f"<b>Cluster {cluster}</b>", *map(style.plain, names)])
    marks = {"mode": "markers", "marker": style.dots(cluster, 7 if in_all < 1_000 else 4)}
    return {"type": "scatter", "x": x, "y": y, "hovertext": hover, "hoverinfo": "text", **marks}


def _number(points: Floats, cluster: int) -> dict[str, Any]:
    """On one of the cluster's own points, since its middle may lie in another."""
    x, y = points[((points - np.median(points, axis=0)) ** 2).sum(1).argmin()].tolist()
    box = {"bgcolor": "white", "bordercolor": style.colour(cluster), "opacity": 0.9}
    return {"text": f"<b>{cluster}</b>", "x": x, "y": y, "showarrow": False, **box}
