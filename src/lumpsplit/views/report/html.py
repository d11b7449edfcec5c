"""A review as HTML: one file that works offline, and a short table for notebooks."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from lumpsplit.data.kinds import present
from lumpsplit.rules.printing import show
from lumpsplit.views import style, wording, xtt2_drawing
from lumpsplit.views.figures.case import Case
from lumpsplit.views.figures.contingency import review_heat_map
from lumpsplit.views.figures.states import ecd_curves
from lumpsplit.views.overview import Overview
from lumpsplit.views.text import verdict
from lumpsplit.views.text.examples import examples_of
from lumpsplit.views.timeline.figure import SLICES
from lumpsplit.views.timeline.tables import stays

_MOST_CASES, _MOST_MACHINES, _SLICES_IN_ALL = 24, 6, 2_000
_LONGEST_TEXT = 2_000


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
    heat_map = extent.heat_map() if extent else review_heat_map(overview)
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
            figures=[*(case.figure() for case in cases), *states[:1], heat_map],
            decision_tables=xtt2_drawing.xtt2_svg(overview.rulebook),
            plotly=Markup(
                files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8")
            ),
        )
    )


def notebook_html(overview: Overview) -> str:
    """It has no script, so that it shows in every notebook viewer."""
    return _templates().get_template("notebook.html").render(overview=overview)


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
    for function in (
        wording.counted,
        wording.percent,
        wording.shortened,
        wording.with_short_labels,
        show,
    ):
        templates.filters[function.__name__] = function
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def _fit_to_show(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return wording.printable(wording.shortened(value, _LONGEST_TEXT))
    return value
