"""One Plotly figure for any result."""

from textwrap import wrap
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from lumpsplit.cluster.exclus.traits import Profile, Profiles
from lumpsplit.compare.advice.recommendation import Recommendation
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views.figures.case import Case
from lumpsplit.views.figures.contingency import heat_map, review_heat_map
from lumpsplit.views.figures.decomposition import som_figure, sprada_figure
from lumpsplit.views.figures.explainers import growth_figure, score_figure
from lumpsplit.views.figures.maps import map_figure
from lumpsplit.views.figures.profiles import profile_figure
from lumpsplit.views.figures.states import states_figure
from lumpsplit.views.style import MUTED, Figure, plain
from lumpsplit.views.xtt2_drawing import xtt2_figure

_GROWTH_COLUMNS = {"label", "max_conditions", "precision", "coverage"}


def plot(result: Any, view: str | None = None) -> go.Figure:
    """The figure of a recommendation, a review, a rulebook, a fitted estimator or a `growth` table.

    `view` chooses among those of a `SPRADA`: "time", "ecd" or "tree".
    """
    drawn = go.Figure(figure_of(result, view)).update_layout(template="none")
    # The report prints the caption under the figure; on its own, a figure has to carry it.
    lines = [plain(line, 200) for line in wrap(drawn.layout.meta["caption"], 80)]
    caption = {"text": "<br>".join(lines), "font": {"size": 13, "color": MUTED}}
    below = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0, "yanchor": "top", "yshift": -85}
    room = 95 + 20 * len(lines)
    drawn.add_annotation(**caption, **below, showarrow=False)
    return drawn.update_layout(height=drawn.layout.height + room - 50, margin_b=room)


def figure_of(result: Any, view: str | None = None) -> Figure:
    """Estimators are known by their fitted attributes, so that none has to be imported."""
    if hasattr(result, "tree_rows_"):
        return sprada_figure(result, view)
    if view is not None:
        raise LumpsplitError("Only a fitted SPRADA has several views. Leave `view` out.")
    if hasattr(result, "log_"):
        from lumpsplit.views.timeline.figure import CLUSTERS, Timeline

        return Timeline({CLUSTERS: result.log_}).figure()
    if hasattr(result, "hits_"):
        return som_figure(result.prototypes_, result.hits_)
    if isinstance(result, Rulebook):
        return xtt2_figure(result)
    if isinstance(result, Recommendation):
        return Case(result).figure()
    if isinstance(result, pl.DataFrame) and _GROWTH_COLUMNS.issubset(result.columns):
        return growth_figure(result)
    if callable(getattr(result, "overview", None)):
        overview = result.overview()
        return states_figure(overview.states) if overview.states else review_heat_map(overview)
    if hasattr(result, "contingency_"):
        names = [[str(name) for name in each] for each in (result.classes_, result.clusters_)]
        return heat_map(np.asarray(result.contingency_), *names)
    if hasattr(result, "lane_changes"):
        from lumpsplit.views.figures.lanes import lane_figure

        return lane_figure(result)
    if hasattr(result, "profiles_"):
        return map_figure(result)
    if isinstance(result, Profile | Profiles):
        return profile_figure([result] if isinstance(result, Profile) else list(result.values()))
    if hasattr(result, "boxes_"):
        from lumpsplit.views.figures.boxes import box_figure

        return box_figure(result)
    if hasattr(result, "rules_") and hasattr(result, "scores_"):
        return score_figure(result)
    remedy = "Pass a recommendation, a review, a rulebook or a fitted estimator of lumpsplit."
    raise LumpsplitError(f"There is no figure for this {type(result).__name__}. {remedy}")
