"""A review as HTML: one file that works offline, and a short table for notebooks."""

from collections.abc import Sequence
from functools import cache
from html import unescape
from importlib.resources import files
from itertools import count
from textwrap import wrap
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from lumpsplit.data.kinds import present
from lumpsplit.views import style, wording, xtt2_drawing
from lumpsplit.views.figures.case import Case
from lumpsplit.views.figures.contingency import review_heat_map
from lumpsplit.views.figures.histograms import advice_figure, colours_of
from lumpsplit.views.figures.states import ecd_curves
from lumpsplit.views.overview import Overview
from lumpsplit.views.text import verdict
from lumpsplit.views.text.examples import examples_of
from lumpsplit.views.text.history import decided
from lumpsplit.views.text.records import figures_of
from lumpsplit.views.text.suspects import with_cells
from lumpsplit.views.timeline.figure import SLICES
from lumpsplit.views.timeline.tables import stays

_MOST_CASES, _MOST_MACHINES, _SLICES_IN_ALL = 24, 6, 2_000
_MOST_SUSPECTS, _LONGEST_TEXT = 10, 2_000
_LETTERS_ON_A_PHONE = 20  # in a line of a name beside a chart


def report_html(overview: Overview, folder: str | None = None) -> str:
    """With the review's `folder`, commands are for the shell; without, for Python."""
    palette, extent = overview.palette, overview.extent
    # The columns left out have a table of their own.
    warnings = [line for line in overview.warnings if not line.startswith("Left out ")]
    cases = [Case(each, overview.kinds, palette) for each in overview.recommendations[:_MOST_CASES]]
    timeline, states = None, []
    if overview.time and (
        extent.has_times if extent else len(present(overview.frame[overview.time]))
    ):
        timeline = overview.timeline(palette)
        machines: Sequence[str | None] = timeline.machines[:_MOST_MACHINES] or (None,)
        slices = max(_SLICES_IN_ALL // len(machines), SLICES)
        states = [timeline.figure(machine=each, slices=slices) for each in machines]
    elif overview.states:
        states = [ecd_curves(overview.states, palette)]
    several = overview.label_count > 1
    overlaps, suspects = (
        f() if several else pl.DataFrame() for f in (overview.overlaps, overview.suspects)
    )
    return (
        _templates()
        .get_template("report.html")
        .render(
            overview=overview,
            folder=folder,
            cases=cases,
            warnings=warnings,
            timeline=timeline,
            states=states,
            history=decided(overview),
            palette=palette,
            overlaps=overlaps,
            suspects=with_cells(overview, suspects.head(_MOST_SUSPECTS)),
            suspect_count=suspects.height,
            heat_map=extent.heat_map() if extent else review_heat_map(overview),
            decision_tables=xtt2_drawing.xtt2_svg(overview.rulebook),
            plotly=Markup(
                files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8")
            ),
        )
    )


def notebook_html(overview: Overview) -> str:
    """It has no script, so that it shows in every notebook viewer."""
    template = _templates().get_template("notebook.html")
    return template.render(overview=overview, history=decided(overview))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_fit_to_show,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"say": verdict, "style": style, "examples_of": examples_of}
    templates.globals |= {"stays": stays, "how_to_read_tables": xtt2_drawing.CAPTION}
    templates.globals |= {f.__name__: f for f in (advice_figure, colours_of, figures_of)}
    for function in (
        wording.clipped,
        wording.counted,
        wording.percent,
        wording.shortened,
        wording.with_short_labels,
    ):
        templates.filters[function.__name__] = function
    templates.filters["whole"] = lambda text: escape(wording.printable_lines(text))
    templates.filters["for_any_screen"] = _for_any_screen
    templates.globals["least_width"] = _least_width
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def _least_width(figure: style.Figure) -> int:
    """In pixels, for a grid of names or a row of panels. A narrower screen scrolls sideways."""
    layout = figure["layout"]
    if "ticktext" not in layout.get("yaxis", {}):
        return 0
    across = [axis for name, axis in layout.items() if name.startswith("xaxis")]
    return 160 + sum(max(28 * len(axis.get("ticktext", ())), 100) for axis in across)


def _for_any_screen(figure: style.Figure, lines: int) -> style.Figure:
    """With a `narrow` layout for phones, where long names would leave the chart no room."""

    def fitted(name: str) -> str:
        short = wording.shortened(unescape(name), _LETTERS_ON_A_PHONE * lines)
        even = (width for width in count(_LETTERS_ON_A_PHONE) if len(wrap(short, width)) <= lines)
        return "<br>".join(map(style.plain, wrap(short, next(even))))

    narrow = {
        name: {**axis, "ticktext": [*map(fitted, axis["ticktext"])], "tickfont": {"size": 9}}
        for name, axis in figure["layout"].items()
        if name.startswith("yaxis") and "ticktext" in axis
    }
    legend = {**figure["layout"]["legend"], "font": {"size": 10}}
    return {**figure, "narrow": {**narrow, "legend": legend}}


def _fit_to_show(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return wording.printable(wording.shortened(value, _LONGEST_TEXT))
    return value
