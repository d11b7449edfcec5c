"""A label of texts is split for another topic, and not for another way of phrasing."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import lumpsplit as ls
from lumpsplit.evidence.topics import LabelTopics, words_go_together

IDEOGRAPHS = [chr(0x4E00 + 7 * n) for n in range(1_000)]


def taxonomy(words, topics=4, size=100, spaced=True, seed=0):
    """Each text has five of its topic's words, and five that all topics share."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(topics, size=topics * size)
    own = words * truth[:, None] + rng.integers(words, size=(len(truth), 5))
    drawn = rng.permuted(np.hstack([own, 450 + rng.integers(40, size=own.shape)]), axis=1)
    if spaced:
        return [" ".join(f"w{n}" for n in row) for row in drawn], truth
    return ["".join(IDEOGRAPHS[n] + IDEOGRAPHS[500 + n] for n in row) for row in drawn], truth


def likely(review):
    return [(r.kind, r.labels) for r in review.recommendations if r.confidence >= 0.7]


@pytest.mark.parametrize(("words", "spaced"), [(15, True), (60, True), (30, False)])
def test_two_vocabularies_under_one_label_are_found(words, spaced):
    texts, truth = taxonomy(words, spaced=spaced)
    review = ls.review(pl.DataFrame({"text": texts}), np.maximum(truth, 1))
    assert likely(review) == [("split", ("1",))]
    conditions = [str(part.condition) for part in review.recommendations[0].parts]
    assert sorted(condition.count("not ") for condition in conditions) == [0, 1]
    assert adjusted_rand_score(truth, review.accept(review.recommendations[0]).labels) > 0.9


def test_two_ways_of_phrasing_are_no_split():
    texts, truth = taxonomy(4)
    openings = ["please tell me how to", "why did nobody explain the"]
    texts = [f"{openings[n % 2]} {text}" if truth[n] == 0 else text for n, text in enumerate(texts)]
    assert likely(ls.review(pl.DataFrame({"text": texts}), truth)) == []


def test_deep_valleys_in_every_label_count_only_between_topics():
    texts, truth = taxonomy(4)
    forms = [" ".join(f"f{label}{n % 2}{word}" for word in "abc") for n, label in enumerate(truth)]
    frame = pl.DataFrame({"text": [f"{a} {b}" for a, b in zip(forms, texts, strict=True)]})
    assert likely(ls.review(frame, truth)) == []
    texts, truth = taxonomy(15, topics=6)
    assert len(likely(ls.review(pl.DataFrame({"text": texts}), truth // 2))) == 3


def test_a_split_in_numbers_is_found_beside_text_and_blank_texts_are_no_topic():
    texts, truth = taxonomy(15)
    rng = np.random.default_rng(0)
    heavy = (truth == 0) & (rng.random(400) < 0.5)
    texts = [None if truth[n] == 1 and n % 2 else text for n, text in enumerate(texts)]
    frame = pl.DataFrame(rng.normal(size=(400, 3)) + 12 * heavy[:, None]).with_columns(
        text=pl.Series(texts)
    )
    review = ls.review(frame, truth)
    assert likely(review) == [("split", ("0",))]
    assert (
        adjusted_rand_score(heavy[truth == 0], review.recommendations[0].row_parts[truth == 0])
        > 0.95
    )


def test_a_cut_needs_words_and_another_label():
    texts, truth = taxonomy(15, topics=2)
    members = [np.flatnonzero(truth == label) for label in (0, 1)]
    assert LabelTopics(pl.Series(texts), members).cut(0, members[0])
    assert LabelTopics(pl.Series(texts), members[:1]).cut(0, members[0]) is None
    assert LabelTopics(pl.Series(["?"] * 200), members).cut(0, members[0]) is None


@pytest.mark.parametrize("spaced", [True, False])
def test_words_go_together_in_two_topics_but_not_around_one_word(spaced):
    rng = np.random.default_rng(0)
    texts, truth = taxonomy(60, topics=2, spaced=spaced)
    assert words_go_together(pl.Series(texts), truth == 0, rng)
    texts, marked = taxonomy(60, topics=1, size=200, spaced=spaced)[0], np.arange(200) % 2 == 0
    word = " urgent" if spaced else "十万火急"
    texts = [text + word * int(mark) for text, mark in zip(texts, marked, strict=True)]
    assert not words_go_together(pl.Series(texts), marked, rng)


@pytest.mark.parametrize(
    ("path", "column"),
    [("faults/chinese.csv", "category"), ("texts/headlines_zh.csv.gz", "label")],
)
def test_true_chinese_labels_get_nothing_likely_and_a_random_cut_comes_first(shared, path, column):
    frame = ls.read_table(shared / path).sample(600, seed=0)
    assert likely(ls.review(frame, labels=column)) == []
    labels, name = frame[column].to_numpy().copy(), frame[column][0]
    labels[(labels == name) & (np.random.default_rng(0).random(600) < 0.5)] = "cut"
    first = ls.review(frame.drop(column), labels).recommendations[0]
    assert (first.kind, set(first.labels)) == ("merge", {name, "cut"})
