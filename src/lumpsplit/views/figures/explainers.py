"""How well an explainer's rules mark each class, and how that grows with their length."""

from textwrap import wrap
from typing import Any

import polars as pl

from lumpsplit.rules.printing import show
from lumpsplit.views import style
from lumpsplit.views.style import Figure, plain
from lumpsplit.views.wording import clipped, counted

_MEASURES = ("precision", "coverage")
_MOST_CLASSES = 40
_MEANING = (
    "Precision is the share of the rows picked by the rules that are in the class; "
    "coverage is the share of the class that they pick."
)


def score_figure(explainer: Any) -> Figure:
    """Each class's precision and coverage, with its rules on hover."""
    scores = explainer.scores_
    lengths = dict(zip(scores, explainer.n_conditions_.tolist(), strict=True))
    classes = list(scores)[:_MOST_CLASSES]
    rules = [_rules_as_lines(explainer.rules_[key]) for key in classes]
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": measure,
            "x": [getattr(scores[key], measure) for key in classes],
            "hovertext": rules,
            "hoverinfo": "x+text",
            "marker": style.bars(part),
        }
        for part, measure in enumerate(_MEASURES)
    ]
    names = [f"{plain(str(key))} ({counted(lengths[key], 'condition')})" for key in classes]
    return style.figure(
        traces,
        _MEANING + _first_of(len(classes), len(scores)),
        height=130 + 36 * len(classes),
        bargap=0.3,
        xaxis=style.axis("on the training rows", tickformat=".0%", range=[0, 1.01]),
        yaxis=style.named_axis(names, autorange="reversed"),
    )


def growth_figure(growth: pl.DataFrame) -> Figure:
    """The table of `RuleExplainer.growth`, as a line for each class in a panel for each measure."""
    classes = growth.partition_by("label", maintain_order=True)
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": plain(str(rows["label"][0])),
            "legendgroup": str(part),
            "showlegend": not panel,
            "x": rows["max_conditions"].to_list(),
            "y": rows[measure].to_list(),
            "xaxis": "x2" if panel else "x",
            "marker": {**style.dots(part, size=8), "opacity": 1},
            "line": style.line(part),
        }
        for part, rows in enumerate(classes[: style.MOST_PARTS])
        for panel, measure in enumerate(_MEASURES)
    ]
    return style.figure(
        traces,
        _MEANING + _first_of(len(traces) // 2, len(classes)),
        height=400,
        xaxis=style.axis("precision, by conditions allowed", dtick=1, domain=[0, 0.47]),
        xaxis2=style.axis("coverage, by conditions allowed", dtick=1, domain=[0.53, 1]),
        yaxis=style.axis("on unseen rows", tickformat=".0%", range=[0, 1.03]),
    )


def _rules_as_lines(rules: list[Any]) -> str:
    text = " or ".join(show(rule.condition) for rule in rules if rule.condition) or "no rule"
    return "<br>".join(plain(line, 80) for line in wrap(clipped(text, 600), 70))


def _first_of(shown: int, classes: int) -> str:
    return f" These are the first {shown} of {classes:,} classes." * (shown < classes)
