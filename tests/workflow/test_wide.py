"""Embeddings, wide tables and sparse arrays, from the table to the saved folder."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

import lumpsplit as ls
from lumpsplit.data.frames import as_frame
from lumpsplit.data.kinds import Kind, choose_columns
from lumpsplit.features.components import Components
from lumpsplit.rules.tree import columns_in
from lumpsplit.workflow.out_of_core import open_table

WORDS = np.array(["apple", "brick", "cloud", "drum", "eagle"])


def folded(rows):
    """Five true groups, and labels in which the last two are one."""
    truth = np.arange(rows) % 5
    return truth, np.array(list("abcdd"))[truth]


def embedded(rows=400, length=96):
    rng, (truth, labels) = np.random.default_rng(0), folded(rows)
    vectors = rng.normal(size=(5, length))[truth] + rng.normal(size=(rows, length))
    texts = [f"please tell me about the {word} today" for word in WORDS[truth]]
    return pl.DataFrame({"vector": vectors.astype("f4"), "text": texts, "label": labels}), truth


def marked(rows, columns, seed=0):
    """Each group is high in 15 columns of its own, among sparse noise."""
    rng, (truth, labels) = np.random.default_rng(seed), folded(rows)
    noise = sparse.random_array((rows, columns - 75), density=0.01, rng=rng)
    own = (np.arange(75) // 15 == truth[:, None]) * rng.uniform(1, 3, (rows, 75))
    return sparse.hstack([noise, sparse.csr_array(own)], "csr"), truth, labels


def assert_unfolds(review, truth):
    first = review.recommendations[0]
    assert (first.kind, first.labels, first.safe) == ("split", ("d",), True)
    after = review.accept(first)
    assert adjusted_rand_score(truth, after.labels) > 0.97
    return after


def read_by(recommendation):
    return {name for rule in recommendation.rules for name in columns_in(rule.condition)}


def test_an_embedding_decides_and_words_explain(tmp_path):
    table, truth = embedded()
    review = ls.review(table, "label", judge_by="vector", text="text")
    assert read_by(review.recommendations[0]) == {"text"}
    after = assert_unfolds(review, truth)
    after.save(tmp_path / "review")
    opened = ls.load(tmp_path / "review")
    assert opened.undo().recommendations[0].id == review.recommendations[0].id
    assert opened.check(table.reverse()).ok
    opened.rulebook.write(table, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["vector"].equals(table["vector"])


def test_an_embedding_alone_gives_advice_but_no_rule(tmp_path):
    table, truth = embedded()
    review = ls.review(table.drop("text"), "label")
    first = review.recommendations[0]
    assert adjusted_rand_score(truth[truth >= 3], first.rows()["part"]) == 1
    assert not first.rules and not first.safe
    review.save(tmp_path / "review")


def test_a_large_table_with_an_embedding_is_sampled(monkeypatch):
    monkeypatch.setattr(open_table, "FEWEST_ROWS", 100)
    monkeypatch.setattr(open_table, "MOST_CELLS", 100)
    table, truth = embedded()
    assert_unfolds(ls.review(table, "label", judge_by="vector", text="text"), truth)


def test_lists_of_numbers_are_an_embedding_however_they_come(tmp_path):
    lists = [[1, 2.5], None, [0.5, 4], [3, 1]]
    file = tmp_path / "rows.jsonl"
    file.write_text("".join(json.dumps({"v": each, "n": 1}) + "\n" for each in lists))
    arrays = [each and np.array(each, "f4") for each in lists]
    for data in (file, {"v": lists}, pd.DataFrame({"v": lists}), pd.DataFrame({"v": arrays})):
        frame = as_frame(data)
        assert frame["v"].to_list() == lists
        assert choose_columns(frame).kinds == {"v": Kind.EMBEDDING}


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ([[1.0, 2.0], [1.0]], "differ in length"),
        ([["a"], ["b"]], "other things than numbers"),
        ([[1.0, 2.0], [1.0, 2.0]], "never changes"),
        ([[], []], "other things|empty"),
    ],
)
def test_other_lists_are_left_out_with_a_reason(cells, reason):
    left_out = choose_columns(as_frame(pd.DataFrame({"v": cells}))).left_out
    assert any(part in left_out["v"] for part in reason.split("|"))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_components_are_those_of_scikit_learn(form):
    values = marked(300, 300)[0].toarray()[:, -75:]
    expected = PCA(4).fit_transform(values / values.std(0))
    found = Components.fit(form(values)).of(form(values))[:, :4]
    found -= found.mean(0)
    assert np.allclose(found @ found.T, expected @ expected.T, atol=0.05)


def test_a_sparse_array_is_never_made_dense():
    values, truth, labels = marked(1_000, 30_000)
    ls.review(*marked(100, 400)[::2])  # imports and compiles
    tracemalloc.start()
    review = ls.review(values.tocoo(), labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000 * 30_000 * 4
    assert read_by(review.recommendations[0]) <= {f"x{n}" for n in range(29_970, 30_000)}
    assert_unfolds(review, truth)


def test_a_rulebook_reads_the_columns_of_a_sparse_array():
    values = marked(200, 1_000)[0]
    book = ls.Rulebook.parse('kind = "high" if x999 > 2 or x3 > 0.5\nkind = "low"')
    dense = values.toarray()
    expected = np.where((dense[:, 999] > 2) | (dense[:, 3] > 0.5), "high", "low").tolist()
    assert book.label(sparse.csc_matrix(values)).to_list() == expected
    with pytest.raises(ls.LumpsplitError, match="x999"):
        book.label(values[:, :500])


def test_a_wide_table_keeps_its_columns_and_is_explained_by_them():
    values, truth, labels = marked(400, 600)
    table = as_frame(values.toarray() + np.random.default_rng(1).normal(0, 0.3, values.shape))
    review = ls.review(table, labels)
    assert review.data.drop("label").equals(table)
    assert_unfolds(review, truth)


def test_labels_that_one_of_many_columns_tells_apart_are_not_alike():
    rng = np.random.default_rng(0)
    values, labels = rng.normal(size=(600, 600)), np.arange(600) % 4
    values[:, :20] += 4 * (labels >= 2)[:, None]
    values[:, 300] += 2 * (labels == 1)
    merged = [each.labels for each in ls.review(values, labels).recommendations]
    assert merged == [("2", "3")]


def test_too_many_columns_are_refused():
    with pytest.raises(ls.LumpsplitError, match="60,001 columns; the limit is 60,000"):
        ls.review(sparse.eye_array(20, 60_001), np.arange(20) % 2)


def test_estimators_take_a_wide_sparse_array():
    (values, truth, labels), (later, *_) = marked(300, 2_000), marked(300, 2_000, seed=1)
    explainer = ls.RuleExplainer(forbid="x0").fit(values, truth)
    assert explainer.score(later, truth) == explainer.score(later.toarray(), truth) > 0.97
    assert adjusted_rand_score(truth, ls.SPRADA().fit(values).predict(later)) > 0.97
    [split] = ls.KnAC().fit(values, labels, clusters=truth).recommendations_
    assert (split.kind, split.labels) == ("split", ("d",))
    with pytest.raises(ls.LumpsplitError, match="1999 features"):
        explainer.predict(later[:, 1:])


def test_an_embedding_is_no_attribute_of_a_profile():
    traits = ls.profile(embedded()[0], "label")["a"].traits
    assert {trait.column for trait in traits} == {"text"}


def test_a_rare_group_in_an_embedding_is_found():
    rng, labels = np.random.default_rng(0), np.arange(20_000) % 4
    rare = (labels == 0) & (np.arange(20_000) < 400)
    vectors = 10 * np.eye(8)[np.where(rare, 4, labels)] + rng.normal(size=(20_000, 8))
    [split] = ls.review({"vector": vectors}, labels).recommendations
    rows = split.rows()
    assert adjusted_rand_score(rare[rows["row"]], rows["part"]) > 0.95


def test_states_are_not_discovered_with_nothing_to_write_rules_in():
    with pytest.raises(ls.LumpsplitError, match="can't read an embedding"):
        ls.review(embedded()[0].select("vector"))
