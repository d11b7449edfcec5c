"""Hundreds of labels are screened, and a decision leads to few new tests."""

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.compare import pipeline
from lumpsplit.compare.many_labels import screening


@pytest.fixture(scope="module")
def review():
    """Label 0 hides two groups, and 1 and 2 are alike."""
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(120), 60)
    centres = rng.normal(0, 12, (120, 5))
    centres[2] = centres[1]
    values = centres[labels]
    values[:30] += 9
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(screening, "_MOST_TESTED", 5)
        return ls.review(pl.DataFrame(values + rng.normal(size=values.shape)), labels)


def likely(review):
    return {(each.kind, each.labels) for each in review.recommendations if each.confidence >= 0.7}


def test_screening_keeps_the_label_that_hides_two_groups(review):
    assert likely(review) == {("split", ("0",)), ("merge", ("1", "2"))}


def test_a_new_fault_is_found_and_the_rest_stands_untested(review, monkeypatch):
    tested, best_split = [], pipeline.best_split
    monkeypatch.setattr(pipeline, "best_split", lambda *a: tested.append(a) or best_split(*a))
    after = review.merge(["7", "8"], "both")
    assert likely(after) == likely(review)
    assert ("split", ("both",)) in {
        (each.kind, each.labels) for each in after._now.findings.recommendations
    }
    assert len(tested) < 35
    merge = next(each for each in after.recommendations if each.kind == "merge")
    assert likely(after.accept(merge.id)) == {("split", ("0",))}
    assert after.clusters.n_unique() > 100


def test_a_review_at_the_limit_can_still_split(monkeypatch):
    monkeypatch.setattr("lumpsplit.workflow.labelling.MAX_LABELS", 2)
    frame = pl.DataFrame({"x": np.arange(60.0) ** 2 % 17})
    assert ls.review(frame, np.arange(60) % 2).split_off("x > 8", "c").labels.n_unique() == 3
    with pytest.raises(ls.LumpsplitError, match="the limit is 2"):
        ls.review(frame, np.arange(60) % 3)
