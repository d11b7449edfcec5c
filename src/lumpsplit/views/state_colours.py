"""The colours of a review's labels, the same in each of its figures."""

from lumpsplit.cluster.states.summary import NO_LABEL, StateLog
from lumpsplit.views import style
from lumpsplit.views.overview import Overview
from lumpsplit.views.palette import Palette, palette_for


def palette_of(overview: Overview) -> Palette:
    counts = overview.labels.alias("label").value_counts()
    by_size = counts.sort("count", "label", descending=[True, False])["label"]
    return palette_for(by_size.to_list(), overview.recommendations, {})


def colour_positions(log: StateLog, palette: Palette | None) -> list[int]:
    """Each state's position among the colours. With no palette, they take them in turn."""
    return [
        style.NO_LABEL if name == NO_LABEL else (palette or {}).get(name, state)
        for state, name in enumerate(log.names)
    ]
