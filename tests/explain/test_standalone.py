import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_blobs
from sklearn.tree import DecisionTreeClassifier

from lumpsplit.data.frames import as_frame
from lumpsplit.data.kinds import Kind, kind_of
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.standalone import learn_rulebook
from lumpsplit.explain.word_sums import WordSums
from lumpsplit.rules.model import Rule
from lumpsplit.rules.rulebook import Rulebook


def learn(frame, labels):
    kinds = {column.name: kind_of(column) for column in frame}
    return learn_rulebook(frame, kinds, pl.Series(labels), "state", 0)


def vague_texts(rows, seed):
    """Three topics that share all their words, each favouring a third of them."""
    rng = np.random.default_rng(seed)
    topics = rng.integers(3, size=rows)
    own = 3 * rng.integers(25, size=(rows, 12)) + topics[:, None]
    words = np.where(rng.random(own.shape) < 0.5, own, rng.integers(75, size=own.shape))
    return pl.Series("text", [" ".join(f"W{word}" for word in row) for row in words]), topics


def test_as_accurate_as_a_full_tree_and_as_reported():
    X, y = make_blobs(6000, 8, centers=5, cluster_std=4, random_state=0)
    book, reported = learn(as_frame(X[:3000]), y[:3000])
    accuracy = (book.label(X[3000:]).cast(int).to_numpy() == y[3000:]).mean()
    tree = DecisionTreeClassifier(random_state=0).fit(X[:3000], y[:3000])
    assert accuracy >= tree.score(X[3000:], y[3000:]) - 0.005
    assert reported == pytest.approx(accuracy, abs=0.03)


def test_gaps_leave_no_row_undecided_and_no_label_is_read():
    rng = np.random.default_rng(0)
    a, b = np.where(rng.random((2, 900)) < 0.2, np.nan, rng.random((2, 900)))
    truth = pl.Series(np.select([a > 0.7, b > 0.5], ["high", "wide"], "plain"))
    frame = pl.DataFrame({"a": a, "b": b, "State": truth})
    book, reported = learn(frame, truth.clone().scatter(range(0, 900, 9), None))
    assert set(book.inputs) == {"a", "b"}
    assert book.label(frame).eq_missing(truth).mean() > 0.99
    assert reported > 0.98


def test_copies_do_not_flatter_the_accuracy():
    rng = np.random.default_rng(0)
    copies = np.arange(80).repeat(20)
    frame, labels = as_frame(rng.random((80, 3))[copies]), rng.integers(2, size=80)[copies]
    assert learn(frame, labels)[1] < 0.7


def test_the_order_of_rows_does_not_matter():
    X, y = make_blobs(500, 3, centers=4, cluster_std=3, random_state=0)
    assert learn(as_frame(X), y) == learn(as_frame(X[::-1]), y[::-1])


def test_words_that_only_decide_together_are_summed():
    (texts, topics), (unseen, truth) = vague_texts(900, 0), vague_texts(600, 1)
    book, reported = learn(texts.to_frame(), topics)
    accuracy = (book.label(unseen.to_frame()).cast(int).to_numpy() == truth).mean()
    assert accuracy > 0.85
    assert reported == pytest.approx(accuracy, abs=0.05)


def test_sums_count_as_their_rules_do():
    texts, topics = vague_texts(400, 0)
    texts = texts.scatter([3, 390], None)
    sums = WordSums(texts, topics, np.arange(400) < 300)
    book = Rulebook.from_statements(Rule("t", str(code), test) for code, test in sums.conditions())
    assert (book.label(texts.to_frame()).cast(int).to_numpy() == sums.label()).all()


def test_the_catalogue(shared):
    texts = pl.read_csv(shared / "catalogue" / "amazon.csv")["description"]
    truth = pl.read_csv(shared / "catalogue" / "amazon_truth.csv")["category"]
    codes = truth.rank("dense").to_numpy().astype(int) - 1
    accuracies = []
    for seed in range(3):
        seen = np.random.default_rng(seed).random(len(codes)) < 0.7
        accuracies.append((WordSums(texts, codes, seen).label() == codes)[~seen].mean())
    assert np.mean(accuracies) >= 0.8


def test_nothing_to_learn_from():
    frame = pl.DataFrame({"x": [1.0, 2.0, 3.0]})
    assert learn(frame, ["a", "a", "a"])[0].label(frame).to_list() == ["a"] * 3
    book, _ = learn_rulebook(frame, {}, pl.Series(["a", "b", "b"]), "state", 0)
    assert book.label(frame).to_list() == ["b"] * 3
    with pytest.raises(LumpsplitError, match="No row has a label"):
        learn_rulebook(frame, {"x": Kind.NUMERIC}, pl.Series([None] * 3), "state", 0)
