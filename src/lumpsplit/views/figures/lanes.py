"""The lanes of a road as a picture and as text."""

from typing import TYPE_CHECKING, Any

import polars as pl

from lumpsplit.views import style
from lumpsplit.views.style import Figure
from lumpsplit.views.wording import counted

if TYPE_CHECKING:
    from lumpsplit.cluster.lanes.finding import Road

_MOST_DOTS = 12_000


def lane_figure(road: "Road") -> Figure:
    """Each lane gets as many dots as the others, so that a quiet one shows."""
    dots, segments = [], []
    for part, lane in enumerate(road.lanes.iter_rows(named=True)):
        points = road.points.filter(pl.col("lane") == lane["lane"])
        points = points.sample(min(points.height, _MOST_DOTS // road.lanes.height), seed=0)
        x, y = (points[name].round(2).to_list() for name in ("along", "offset"))
        name = f"lane {lane['lane']}"
        shared = {"type": "scatter", "name": name, "legendgroup": name}
        dots.append({**shared, "mode": "markers", "x": x, "y": y, "marker": style.dots(part, 4)})
        segments.append({**shared, **_segment(lane)})
    caption = (
        f"{counted(road.lanes.height, 'lane')} and {counted(road.lane_changes, 'lane change')}. "
        "Dots are a sample of the positions. Each line is the centre of a lane, as far as its "
        "traffic reaches."
    )
    return style.figure(
        dots + segments,
        caption,
        height=max(340, 120 + 60 * min(road.lanes.height, style.MOST_PARTS)),
        xaxis=style.axis(f"distance along the road ({road.units})"),
        yaxis=style.axis(f"offset ({road.units})"),
    )


def lanes_text(road: "Road") -> str:
    header = ["Lane", f"Offset ({road.units})", "From", "To", "Points", "Traces"]
    rows = [
        [str(lane), f"{offset:,.2f}", f"{start:,.1f}", f"{end:,.1f}", f"{points:,}", f"{traces:,}"]
        for lane, offset, start, end, points, traces in road.lanes.rows()
    ]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in (header, *rows))


def _segment(lane: dict[str, Any]) -> dict[str, Any]:
    return {
        "mode": "lines",
        "x": [lane["start"], lane["end"]],
        "y": [lane["offset"]] * 2,
        "line": {"color": style.INK, "width": 2},
        "showlegend": False,
    }
