"""From a test's statistics to the chance that the advice marks a real fault.

Each model is a logistic regression. Their weights are in `confidence.json`, which
`python -m benchmarks.advice.fit` writes.
"""

import json
import math
from collections.abc import Mapping
from importlib.resources import files
from typing import Literal

SURE, LIKELY = 0.9, 0.7
WORTH_SHOWING = 0.35
WORTH_A_HINT = 0.1  # over the number of labels: the least for a table's best splits

Model = Literal["split", "topic", "valley", "alike", "no gap"]
Statistics = Mapping[str, float]

WEIGHTS: dict[str, dict[str, float]] = json.loads(
    files(__package__).joinpath("confidence.json").read_text()
)


def confidence(model: Model, statistics: Statistics) -> float:
    given = {"intercept": 1.0, **statistics}
    log_odds = sum(weight * given[name] for name, weight in WEIGHTS[model].items())
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
