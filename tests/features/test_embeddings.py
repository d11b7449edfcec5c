import json
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.features.text.embeddings import Embeddings
from lumpsplit.features.text.vectors import Meanings
from tests.optional import optional

TOPICS = {"fruit": "apple pear plum fig lime kiwi", "tools": "saw drill file axe awl vice"}
TEXTS = ["apple pear", "saw", "apple pear", "drill fig axe"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A transformer with random weights, and its folder."""
    library, transformers = optional("sentence_transformers"), optional("transformers")
    folder = tmp_path_factory.mktemp("tiny")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *" ".join(TOPICS.values()).split()]
    sizes = {"hidden_size": 32, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.BertConfig(vocab_size=len(words), num_hidden_layers=1, **sizes)
    transformers.set_seed(0)
    transformers.BertModel(config).save_pretrained(folder / "bare")
    vocabulary = {word: position for position, word in enumerate(words)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder / "bare")
    model = library.SentenceTransformer(str(folder / "bare"), local_files_only=True)
    model.save(str(folder / "model"), create_model_card=False)
    return model, folder / "model"


@pytest.fixture
def folder(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("LUMPSPLIT_CACHE", str(tmp_path / "cache"))
    return shutil.copytree(tiny[1], tmp_path / "model")


@pytest.fixture
def embedded(tiny, monkeypatch):
    """Every text that reaches a model."""
    seen, encode = [], type(tiny[0]).encode

    def noting(self, texts, **options):
        seen.extend(texts)
        return encode(self, texts, **options)

    monkeypatch.setattr(type(tiny[0]), "encode", noting)
    return seen


def test_each_text_is_embedded_once_until_the_model_changes(tiny, folder, embedded):
    Embeddings(str(folder)).of(TEXTS[:3])
    vectors = Embeddings(str(folder)).of(TEXTS)
    assert sorted(embedded) == sorted(set(TEXTS))
    assert np.allclose(vectors, tiny[0].encode(TEXTS), atol=1e-5)
    settings = folder / "1_Pooling" / "config.json"
    settings.write_text(settings.read_text().replace('"mean"', '"max"'))
    assert not np.allclose(Embeddings(str(folder)).of(TEXTS), vectors, atol=1e-2)


def test_blank_texts_are_gaps(folder):
    texts = pl.Series([*TEXTS, None, " "])
    points = Meanings.fit(texts, str(folder)).of(texts)
    assert np.isnan(points).any(1).tolist() == [False] * 4 + [True] * 2
    assert np.isnan(Meanings.fit(texts[4:], str(folder)).of(texts)).all()


def test_a_named_model_keeps_its_first_revision(folder, monkeypatch):
    asked = []

    def download(name, revision, allow_patterns):
        asked.append((name, revision))
        return folder

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    for text in ("saw", "saw", "fig"):
        Embeddings("mini").of([text])
    assert asked == [("sentence-transformers/mini", None), ("sentence-transformers/mini", "model")]


def test_a_review_explains_in_words_and_reopens_without_pytorch(folder, tmp_path):
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(words.split(), 12)) for words in [*TOPICS.values()] * 80]
    frame = pl.DataFrame({"text": texts, "kind": "all"})
    review = ls.review(frame, "kind", text="text", text_model=folder)
    (split,) = review.recommendations
    assert "text has" in str(review.accept(split.id).rulebook)
    review.save(tmp_path / "review")
    script = (
        "import sys, lumpsplit; review = lumpsplit.load(sys.argv[1]).auto();"
        "print(review.labels.n_unique(), 'torch' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path / "review"], text=True)
    assert said.split() == ["2", "False"]


def test_a_models_own_code_is_not_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')\nclass Part: ...")
    parts = json.loads((folder / "modules.json").read_text())
    (folder / "modules.json").write_text(json.dumps([parts[0], parts[1] | {"type": "own.Part"}]))
    with pytest.raises(ls.LumpsplitError, match="never run"):
        Embeddings(str(folder)).of(TEXTS)
    assert not (folder / "ran").exists()


def test_pickled_weights_are_refused(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(ls.LumpsplitError, match="pickled"):
        Embeddings(str(folder)).of(TEXTS)


def test_mistakes(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for model, message in (("nobody/nothing", "downloaded"), (tmp_path / "gone", "no text model")):
        with pytest.raises(ls.LumpsplitError, match=message):
            Embeddings(str(model)).of(TEXTS)
    with pytest.raises(ls.LumpsplitError, match="no column of text"):
        ls.review(np.random.default_rng(0).random((50, 2)), [0, 1] * 25, text_model=folder)
    Embeddings(str(folder)).of(TEXTS)
    for file in (tmp_path / "cache").rglob("*.sqlite"):
        file.write_text("damaged" * 100)
    with pytest.raises(ls.LumpsplitError, match="Delete that file"):
        Embeddings(str(folder)).of(TEXTS)
