"""Figures from counts alone: of a threshold's move, and of the advice that a decision keeps."""

from collections.abc import Sequence

import numpy as np

from lumpsplit.compare.advice.decision import AdviceRecord, Histogram
from lumpsplit.compare.advice.recommendation import Label
from lumpsplit.rules.printing import show_value
from lumpsplit.views import style
from lumpsplit.views.figures import charts
from lumpsplit.views.figures.quantities import Quantity
from lumpsplit.views.palette import Palette
from lumpsplit.views.style import MOST_PARTS, NO_LABEL, PALETTE, SELECTED, Figure
from lumpsplit.views.wording import label_name


def move_figure(histogram: Histogram, palette: Palette | None) -> Figure:
    """The rows on both sides of the old number. Those that change are dark."""
    assert histogram.subject is not None
    assert histogram.old is not None
    old, (new,) = histogram.old, histogram.cuts
    labels = list(dict.fromkeys(label for pair in histogram.labels for label in pair))
    colour_of = dict(zip(labels, colours_of(labels, palette), strict=True))
    names = [" → ".join(map(label_name, dict.fromkeys(pair))) for pair in histogram.labels]
    caption = (
        "The rows near this threshold that it decides, or a sample if they are many. The dark "
        "ones, between the old number and the new, change their label."
    )
    colours = [colour_of[was] if was == now else SELECTED for was, now in histogram.labels]
    figure = _bars(histogram, histogram.subject, names, colours, caption)
    layout = figure["layout"]
    dots = {"color": style.MUTED, "width": 1.5, "dash": "dot"}
    whole = {"type": "line", "xref": "x", "yref": "paper", "y0": 0, "y1": 1}
    layout["shapes"].append({**whole, "x0": old, "x1": old, "line": dots, "editable": False})
    # Each number stands on the side away from the other, however close the two lines are.
    mark, (inner, outer) = layout["annotations"][0], ("left", "right")[:: 1 if old < new else -1]
    was = {"x": old, "text": f"old {show_value(old)}", "font": {"color": style.MUTED}}
    layout["annotations"] = [
        {**mark, "text": f"<b>new {show_value(new)}</b>", "xanchor": inner},
        {**mark, **was, "xanchor": outer},
    ]
    return figure


def advice_figure(advice: AdviceRecord, kind: str | None, palette: Palette | None) -> Figure | None:
    """As it stood when it was decided."""
    histogram = advice.histogram
    if histogram is None:
        return None
    if histogram.old is not None:
        return move_figure(histogram, palette)
    names, sides = [part.name for part in advice.parts], "labels" if kind == "merge" else "groups"
    subject = histogram.subject or f"score that best tells the {sides} apart"
    if histogram.subject:
        is_whole = np.sum(histogram.counts) >= sum(part.rows for part in advice.parts)
        rows = "The rows" if is_whole else "A sample of the rows"
        caption = f"{rows}, counted by {subject}. The rules cut at the dashes."
    else:
        unit = "stretch" if advice.basis == "dynamics" else "row"
        caption = f"Each {unit} was scored by a model that was fitted without it."
    if advice.basis == "alike":
        caption += " Labels that differed would lie apart."
    elif kind == "merge":
        caption += " Separate groups would have a valley between them."
    elif len(names) > 1 and not histogram.subject:
        caption += " A valley in the middle is the gap between the groups."
    colours = colours_of(names, palette)
    return _bars(histogram, subject, names, colours, caption, stacked=advice.basis != "alike")


def colours_of(labels: Sequence[Label], palette: Palette | None) -> list[int]:
    """Those of the palette, and for a name that is not in it, the first that is still free."""
    known = {label: (palette or {}).get(label) for label in labels[:MOST_PARTS]}
    taken: list[int] = []
    for label in labels:
        own = NO_LABEL if label is None else known.get(label)
        free = (at for at in range(MOST_PARTS) if at not in (*taken, *known.values()))
        taken.append(next(free, len(PALETTE)) if own is None or own in taken else own)
    return taken


def _bars(
    histogram: Histogram,
    subject: str,
    names: Sequence[str],
    colours: Sequence[int],
    caption: str,
    *,
    stacked: bool = True,
) -> Figure:
    counts = np.array(histogram.counts[:MOST_PARTS])
    edges = np.linspace(histogram.low, histogram.high, counts.shape[1] + 1)
    axis = Quantity(subject, edges, histogram.cuts if histogram.subject else ())
    groups = charts.Groups(names[:MOST_PARTS], np.zeros(0, int), colours)
    return charts.bars(axis, edges, counts, groups, caption, stacked=stacked)
