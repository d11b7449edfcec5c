"""The heat map of labels against clusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lumpsplit.compare.advice.recommendation import Label
from lumpsplit.compare.knac.equations import contingency
from lumpsplit.data.labels import label_codes
from lumpsplit.features.arrays import Ints
from lumpsplit.views import style
from lumpsplit.views.overview import Overview
from lumpsplit.views.style import Figure, plain
from lumpsplit.views.wording import counted, label_name

_MOST_LABELS, _MOST_CLUSTERS = 40, 60
_CLUSTERS_WITH_ROOM_FOR_COUNTS = 24


@dataclass(frozen=True, eq=False)
class Contingency:
    """Each row's label and cluster, as indices of their names. Small clusters are pooled."""

    labels: list[Label]
    clusters: list[str]
    label_of: Ints
    cluster_of: Ints

    @classmethod
    def of(cls, overview: Overview) -> "Contingency":
        names, label_of = label_codes(overview.labels)
        cluster_names, cluster_of = label_codes(overview.clusters())
        # Cut down first: a user's clustering may have as many clusters as rows.
        largest = _largest(np.bincount(cluster_of), _MOST_CLUSTERS)
        column_of = np.full(len(cluster_names), len(largest))
        column_of[largest] = range(len(largest))
        shown = [label_name(cluster_names[at]) for at in largest]
        others = ["(others)"] * (len(largest) < len(cluster_names))
        return cls(names, shown + others, label_of, column_of[cluster_of])

    @cached_property
    def counts(self) -> Ints:
        return contingency(self.label_of, self.cluster_of)

    def rows_in(self, label: int, cluster: int) -> Ints:
        return np.flatnonzero((self.label_of == label) & (self.cluster_of == cluster))

    def figure(self) -> Figure:
        return heat_map(self.counts, list(map(label_name, self.labels)), self.clusters)


def review_heat_map(overview: Overview) -> Figure:
    return Contingency.of(overview).figure()


def heat_map(counts: Ints, labels: Sequence[str], clusters: Sequence[str]) -> Figure:
    """Counts of labels (down) by clusters (across), shaded by their share of the label."""
    sizes = counts.sum(1)
    rows = _largest(sizes, _MOST_LABELS)
    columns = _largest(counts[rows].sum(0), _MOST_CLUSTERS + 1)
    cells = counts[np.ix_(rows, columns)]
    # Each cluster stands under its main label, so that agreement shows as a diagonal, and labels
    # with the same main cluster are neighbours.
    order = np.lexsort((-cells.max(0), cells.argmax(0)))
    rows, columns = rows[np.argsort(cells[:, order].argmax(1), kind="stable")], columns[order]
    cells = counts[np.ix_(rows, columns)]
    down = [plain(labels[at], 48) for at in rows]
    across = [plain(clusters[at], 14) for at in columns]
    trace = {
        "type": "heatmap",
        "z": np.round(cells / sizes[rows, None], 3).tolist(),
        "hovertext": [
            [
                f"{label}<br>{counted(n, 'row')} in cluster {name}" if n else ""
                for n, name in zip(row, across, strict=True)
            ]
            for row, label in zip(cells.tolist(), down, strict=True)
        ],
        "hoverinfo": "text",
        "meta": {"labels": rows.tolist(), "clusters": columns.tolist()},  # as drawn
        "colorscale": [[0, "#f6f8fa"], [0.02, "#e3eff7"], [1, "#3d9bd4"]],
        "zmin": 0,
        "zmax": 1,
        "xgap": 2,
        "ygap": 2,
        "showscale": False,
    }
    if len(columns) <= _CLUSTERS_WITH_ROOM_FOR_COUNTS:
        trace["text"] = [[f"{n:,}" if n else "" for n in row] for row in cells.tolist()]
        # With no size given, Plotly makes the counts fit their cells.
        trace |= {"texttemplate": "%{text}", "textfont": {"color": style.INK}}
    caption = "A darker cell holds more of its label's rows."
    if len(rows) < np.count_nonzero(sizes):
        caption += f" These are the {len(rows)} largest of {np.count_nonzero(sizes):,} labels."
    return style.figure(
        [trace],
        caption,
        height=90 + len(rows) * (40 if len(rows) < 10 else 22),
        showlegend=False,
        xaxis=style.named_axis(across, "cluster", tickfont={"size": 11}),
        yaxis=style.named_axis(down, autorange="reversed"),
    )


def _largest(sizes: Ints, most: int) -> Ints:
    """The indices of the largest that are not empty, in their own order."""
    return np.sort(np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes))])
