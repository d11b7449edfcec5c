"""Results as plain dicts, ready to be written as JSON."""

import math
from collections.abc import Mapping
from typing import Any

import polars as pl

from lumpsplit.compare.advice.recommendation import Evidence, Part, Recommendation
from lumpsplit.explain.scoring import RuleScore
from lumpsplit.rules.printing import show
from lumpsplit.views.figures.texts import informative_words
from lumpsplit.views.overview import Overview
from lumpsplit.views.text.verdict import verdict

Record = dict[str, Any]

_FIGURES = ("density", "strength", "accuracy", "knac_score")
_BULKY: dict[str, Any] = {"rulebook": True, "advice": {"histogram"}}


def review_record(overview: Overview) -> Record:
    return {
        "title": overview.title,
        "rows": overview.rows,
        "verdict": verdict(overview).headline,
        "recommendations": [_recommendation(each) for each in overview.recommendations],
        "withheld": [each._asdict() for each in overview.withheld],
        "settled": overview.settled,
        "too_small": overview.too_small,
        "decisions": overview.decisions,
        "history": [each.model_dump(mode="json", exclude=_BULKY) for each in overview.history],
        "locked": overview.locked,
        "warnings": overview.warnings,
        "columns": overview.kinds,
        "left_out": overview.left_out,
    }


def explanation_records(
    explainer: Any,
    labels: pl.Series,
    unseen: Mapping[Any, RuleScore],
    texts: pl.DataFrame | None = None,
) -> list[Record]:
    """For each class of a fitted explainer, its conditions, their scores, and its words."""
    sizes = dict(labels.alias("label").value_counts().iter_rows())
    words = {} if texts is None else informative_words(texts, labels)
    return [
        {
            "label": label,
            "rows": sizes[label],
            "conditions": [show(rule.condition) for rule in rules if rule.condition],
            **_scores(explainer.scores_[label]),
            "unseen": _scores(unseen[label]),
            "words": words.get(label, {}),
        }
        for label, rules in explainer.rules_.items()
    ]


def figures_of(evidence: Evidence) -> dict[str, float]:
    """Those that it has."""
    figures = {name: getattr(evidence, name) for name in _FIGURES}
    return {name: float(x) for name, x in figures.items() if x is not None and math.isfinite(x)}


def _recommendation(recommendation: Recommendation) -> Record:
    evidence = recommendation.evidence
    return {
        "id": recommendation.id,
        "kind": recommendation.kind,
        "labels": recommendation.labels,
        "confidence": float(recommendation.confidence),
        "safe": recommendation.safe,
        "why_unsafe": recommendation.why_unsafe,
        "fidelity": float(recommendation.fidelity),
        "title": recommendation.title,
        "names": recommendation.names,
        "parts": [_part(part, recommendation) for part in recommendation.parts],
        "kept": recommendation.kept,
        "exact": recommendation.exact and _recommendation(recommendation.exact),
        "amendments": recommendation.lines(),
        "evidence": {
            "basis": evidence.basis,
            "sentence": evidence.sentence,
            **dict.fromkeys(_FIGURES) | figures_of(evidence),
            "statistics": {name: float(each) for name, each in evidence.statistics.items()},
            "cautions": {each.guard: each.reason for each in evidence.cautions},
        },
    }


def _part(part: Part, recommendation: Recommendation) -> Record:
    return {
        "name": part.name,
        "rows": part.rows,
        "condition": part.condition and show(part.condition),
        **_scores(part),
        "joins": part.joins,
        "typical": recommendation.numbers(part.typical).tolist(),
        "borderline": recommendation.numbers(part.borderline).tolist(),
    }


def _scores(scored: Part | RuleScore) -> Record:
    return {"precision": scored.precision, "coverage": scored.coverage}
