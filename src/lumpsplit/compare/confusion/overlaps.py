"""The pairs of labels that are hard to tell apart."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lumpsplit.compare.advice.recommendation import Label
from lumpsplit.compare.confusion.model import LabelModel
from lumpsplit.data.sampling import first_of_each
from lumpsplit.evidence.two_sample import FEWEST_ROWS
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.features.arrays import group_sums

_HARD = 0.95  # as a balanced accuracy
_WORTH_A_RULE, _MOST_RULES = 0.6, 100
_ROWS_OF_A_LABEL, _CONDITIONS = 500, 2


def overlaps(model: LabelModel, names: Sequence[Label], most: int | None = None) -> pl.DataFrame:
    """Most alike first. A `rule` marks the `first` label among the rows of the two."""
    labels, votes, count = model.labels, model.votes, model.labelled.count
    sizes = np.bincount(labels, minlength=count)
    rows = np.arange(len(labels))
    confused = group_sums(votes > votes[rows, labels, None], labels, count)
    # For the accuracy the two labels count alike, so that a small one can't be given up for free.
    even = votes / np.maximum(sizes, 1)
    errors = (np.sign(even - even[rows, labels, None]) + 1) / 2
    rates = group_sums(errors, labels, count) / np.maximum(sizes, 1)[:, None]
    accuracy = 1 - (rates + rates.T) / 2
    is_hard = (accuracy < _HARD) & (np.minimum.outer(sizes, sizes) >= FEWEST_ROWS)
    first, second = np.nonzero(np.triu(is_hard & (confused + confused.T > 0), 1))
    order = np.argsort(accuracy[first, second], kind="stable")[:most]
    first, second = first[order], second[order]
    rules = [
        _rule(model, a, b) if rank < _MOST_RULES and accuracy[a, b] >= _WORTH_A_RULE else None
        for rank, (a, b) in enumerate(zip(first.tolist(), second.tolist(), strict=True))
    ]
    named = pl.Series(names, dtype=pl.String)
    return pl.DataFrame(
        {
            "first": named.gather(first),
            "second": named.gather(second),
            "accuracy": accuracy[first, second].round(4),
            "confused": (confused + confused.T)[first, second].astype(np.int64),
            "rows": sizes[first] + sizes[second],
            "rule": pl.Series(rules, dtype=pl.String),
        }
    )


def _rule(model: LabelModel, first: int, second: int) -> str | None:
    dataset, own = model.labelled.dataset, np.flatnonzero(np.isin(model.labels, [first, second]))
    even = min(_ROWS_OF_A_LABEL, np.bincount(model.labels[own])[[first, second]].min() * 2)
    own = own[first_of_each(model.labels[own], int(even))]
    search = RuleSearch(dataset.frame[model.rows[own]], dataset.readable)
    found = search.best(model.labels[own] == first, max_conditions=_CONDITIONS)
    return None if found is None else str(found)
