"""Describe each label of a log by rules that look back, where those clearly do better."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from lumpsplit.data.labels import label_codes
from lumpsplit.explain.rule_explainer import RuleExplainer
from lumpsplit.explain.scoring import RuleScore
from lumpsplit.explain.temporal.lag_features import WORTH_A_LOOK, Log, clearly_helps
from lumpsplit.rules.model import Rule
from lumpsplit.rules.rulebook import Rulebook

Scores = dict[Any, RuleScore]

_FOLDS = 5


def explain_log(
    explainer: RuleExplainer, log: Log, labels: pl.Series
) -> tuple[RuleExplainer, Scores]:
    """The fitted explainer or a better one, and its scores on periods that it did not see.

    The better one's rules are for reading and for its `rulebook_`, and it can't `predict`.
    """
    plain = log.frame[list(log.kinds)]
    folds = log.folds(_FOLDS)[labels.is_not_null().to_numpy()]
    unseen = explainer.scores_across(plain, labels, folds)
    if _error(unseen) <= WORTH_A_LOOK:
        return explainer, unseen
    codes = np.where(labels.is_null().to_numpy(), -1, label_codes(labels)[1])
    readings = log.readings(codes, explainer.predict(plain) != labels.to_numpy())
    if readings is None:
        return explainer, unseen
    frame = readings.frame[list(readings.kinds)]
    rival = clone(explainer).fit(frame, labels)
    rival_unseen = rival.scores_across(frame, labels, folds)
    if not clearly_helps(_error(rival_unseen), _error(unseen)):
        return explainer, unseen

    def written(rule: Rule) -> Rule:
        return replace(rule, condition=readings.written(rule.condition))

    rival.rules_ = {label: list(map(written, rules)) for label, rules in rival.rules_.items()}
    rules = map(written, rival.rulebook_.rules)
    rival.rulebook_ = Rulebook.from_statements(rules, None, log.ordering)
    return rival, rival_unseen


def _error(scores: Scores) -> float:
    return 1 - float(np.mean([each.f1 for each in scores.values()]))
