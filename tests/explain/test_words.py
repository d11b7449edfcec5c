import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from lumpsplit.data.kinds import Kind, kind_of
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.anchors.estimator import AnchorExplainer
from lumpsplit.explain.rule_explainer import RuleExplainer
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.explain.words import fit_linear, word_weights
from lumpsplit.features.text.vectors import Topics
from lumpsplit.features.text.words import count_features, count_words
from lumpsplit.rules.engine.evaluation import holds
from lumpsplit.rules.model import Column, Has
from lumpsplit.views.figures.texts import highlighted

TEXTS = pl.Series(
    "text",
    [
        "The Kite, the KITE!",
        "kite-string café",
        None,
        "CAFÉ x_1 42",
        "x_1 kites 42 once",
        "İstanbul ΟΔΟΣ Straße",
        "İstanbul οδος STRAßE ΟΔΟΣ",
        "",
    ],
)


def test_counts_agree_with_has():
    counts, vocabulary = count_words(TEXTS)
    assert vocabulary == sorted(vocabulary)
    assert {"42", "café", "kite", "x_1", "straße"} <= set(vocabulary)
    assert not {"the", "kites", "string"} & set(vocabulary)
    assert counts[0, vocabulary.index("kite")] == 2
    for word, column in zip(vocabulary, counts.toarray().T, strict=True):
        has = holds(Has(Column("text"), word), TEXTS.to_frame()).fill_null(False)
        assert has.to_list() == (column > 0).tolist(), word


def test_the_linear_model_minimises_its_penalised_loss():
    rng = np.random.default_rng(0)
    presence, scales = (rng.random((200, 30)) < 0.2).astype(float), rng.uniform(0.5, 2, 30)
    inside = presence[:, :5].sum(axis=1) + rng.normal(size=200) > 1
    weights, constant = fit_linear(csr_array(presence), inside, scales)
    signs = 2.0 * inside - 1
    errors = signs * np.minimum(signs * (presence @ weights + constant) - 1, 0)
    assert presence.T @ errors + 0.25 * weights / scales**2 == pytest.approx(0, abs=0.02)
    assert errors.sum() == pytest.approx(0, abs=0.02)


def test_topics_keep_the_cosines_of_tf_idf():
    words = np.random.default_rng(0).choice(["red", "big", "toy", "car", "doll", "kite"], (60, 5))
    texts = pl.Series([" ".join(row) for row in words]).unique(maintain_order=True)
    points = Topics.fit(texts).of(texts)
    weights = TfidfVectorizer(sublinear_tf=True).fit_transform(texts).toarray()
    assert points @ points.T == pytest.approx(weights @ weights.T)
    assert np.isnan(Topics.fit(texts).of(pl.Series(["owl", None]))).all()
    assert np.isnan(Topics.fit(pl.Series(["?", "!"])).of(texts)).all()


def test_weights_point_to_the_group():
    texts = pl.Series(["red kite toy", "blue kite toy", "red train toy", "blue train toy"] * 5)
    weights = word_weights(texts, np.array([True, True, False, False] * 5))
    assert weights["kite"] > 0.5 > abs(weights["red"]) + abs(weights["toy"])
    assert weights["train"] < -0.5
    assert word_weights(texts, np.ones(20, bool)) == {}


def test_among_words_that_fit_equally_the_repeated_one_is_chosen():
    texts = ["ability kite zeal, kite and kite"] * 20 + ["plain toy"] * 25
    search = RuleSearch(pl.DataFrame({"text": texts}), {"text": Kind.TEXT})
    assert search.best(np.arange(45) < 20) == Has(Column("text"), "kite")


@pytest.mark.parametrize("explainer", [RuleExplainer, AnchorExplainer])
def test_short_texts_are_read_as_words_on_request(explainer):
    names = [f"{colour} {toy}" for colour in ("red", "blue", "green") for toy in ("kite", "car")]
    X, y = pl.DataFrame({"name": names * 10}), ["air", "road"] * 30
    new = pl.DataFrame({"name": ["pink kite", "pink car"]})
    assert not explainer().fit(X, y).covers(new).diagonal().all()
    fitted = explainer(text="name").fit(X, y)
    assert fitted.covers(new).tolist() == [[True, False], [False, True]]
    assert fitted.held_out_scores(X, y)["air"].f1 == 1
    with pytest.raises(LumpsplitError, match="nome"):
        explainer(text="nome").fit(X, y)


UNSPACED = {
    "毛绒玩具熊": ["新款毛绒玩具熊很可爱", "儿童毛绒玩具熊3D版", "大型风筝适合儿童放飞"],
    "カード": [
        "カードを紛失してしまった",
        "新しいカードが届きません",
        "送金の手数料はいくらですか",
    ],
    "บัตร": ["ฉันทำบัตรหายเมื่อวาน", "ขอเปลี่ยนบัตรใบที่สองได้ไหม", "โอนเงินไปต่างประเทศอย่างไร"],
    "บัญชี": ["ฉันเปิดบัญชีเมื่อวาน", "ขอปิดใช้บัญชีของฉันได้ไหม", "โอนเงินไปต่างประเทศอย่างไร"],
    "카드": ["카드 분실했어요 도와주세요", "새 카드 언제 도착하나요", "송금 수수료는 얼마인가요"],
}


@pytest.mark.parametrize("word", UNSPACED)
def test_sentences_in_any_script_are_text_and_give_their_shared_words(word):
    texts = pl.Series("text", UNSPACED[word])
    assert kind_of(texts) is Kind.TEXT
    counts, vocabulary = count_words(texts)
    assert word in vocabulary
    assert not {word[1:], word[2:], word[:-1]} & set(vocabulary)
    features, known = count_features(texts)
    assert (count_features(texts, known)[0] != features).nnz == 0 < features.nnz
    for piece, column in zip(vocabulary, counts.toarray().T, strict=True):
        assert (column > 0).tolist() == [piece in text for text in texts]


def test_names_and_codes_in_those_scripts_are_not_text():
    for names in (["张伟", "王小明", "欧阳娜娜"], ["京A12345", "沪B67890"], ["김민수", "이서연"]):
        assert kind_of(pl.Series(names)) is Kind.CATEGORICAL


def test_pieces_are_marked_inside_an_unspaced_example():
    spans = highlighted("新款iPhone手机壳", {"iphone": 1.0, "手机": 0.5, "手": 0.4})
    assert [span for span in spans if span.strength] == [("iPhone", 1), ("手机", 0.5)]
