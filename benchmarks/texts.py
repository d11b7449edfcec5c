"""python -m benchmarks.texts [comparison] [planted] [intents] [hidden_words] [headlines]

The first two put TF-IDF beside a transformer on the toy catalogue, as in section 5.2 of the KnAC
paper. The others plant faults in taxonomies, at seeds that the confidences were not fitted on.
"""

from collections.abc import Iterable

import numpy as np
import polars as pl
from sklearn.cluster import AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import homogeneity_completeness_v_measure
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize

import lumpsplit as ls
from benchmarks.advice.intents import texts_of, thinned_fold, vocabularies
from benchmarks.advice.protocol import Advice, Case, Table, cut
from benchmarks.faults.planting import findings
from benchmarks.faults.tables import SHARED
from benchmarks.measuring import print_table, run_suites
from lumpsplit.features.text.embeddings import Embeddings

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
FEATURES = {"TF-IDF": None, "Transformer": MODEL}
SURE = 0.9
_UNFITTED = 1_000  # times a run's seed, it is beyond those of benchmarks.advice.fit


def catalogue() -> tuple[pl.DataFrame, np.ndarray, np.ndarray]:
    """The descriptions, the study's faulty categories, and the true ones."""
    frame = ls.read_table(SHARED / "catalogue" / "amazon.csv")
    truth = ls.read_table(SHARED / "catalogue" / "amazon_truth.csv").to_series()
    return frame.select("description"), frame.to_series().to_numpy(), truth.to_numpy()


def reviewed(frame: pl.DataFrame, labels: np.ndarray, model: str | None, seed: int) -> ls.Review:
    return ls.review(frame, labels, text="description", text_model=model, random_state=seed)


def comparison(seeds: range) -> None:
    """The clusterers are those that the study's participants chose, told the true number."""
    frame, labels, truth = catalogue()
    texts, count = frame["description"].fill_null("").to_list(), len(set(truth))
    weights = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts)
    topics = normalize(TruncatedSVD(100, random_state=0).fit_transform(weights))
    scores: dict[tuple[str, str], list[tuple[float, ...]]] = {}

    def note(features: str, method: str, found: object) -> None:
        figures = homogeneity_completeness_v_measure(truth, found)
        scores.setdefault((features, method), []).append(figures)

    note("", "The faulty categories", labels)
    for features, model in FEATURES.items():
        points = Embeddings(model).of(texts).astype(float) if model else topics
        for seed in seeds:
            for method, clusterer in {
                "k-means": KMeans(count, n_init=5, random_state=seed),
                "Spectral": SpectralClustering(
                    count, affinity="nearest_neighbors", n_neighbors=30, random_state=seed
                ),
                "Gaussian mixture": GaussianMixture(
                    count, covariance_type="diag", random_state=seed
                ),
                "Agglomerative": AgglomerativeClustering(count),
            }.items():
                note(features, method, clusterer.fit_predict(points))
            review = reviewed(frame, labels, model, seed)
            note(features, "lumpsplit, `auto`", review.auto().labels)
            note(features, "lumpsplit, right advice taken", _guided(review, labels, truth).labels)
    rows = [(*names, *np.mean(figures, axis=0)) for names, figures in scores.items()]
    print_table(["Features", "Method", "Homogeneity", "Completeness", "V-measure"], rows)


def planted(seeds: range) -> None:
    """The study's faults, none at all, and new ones: two categories folded, and one cut."""
    frame, labels, truth = catalogue()
    cases = {
        "The study's": [(labels, seed) for seed in seeds],
        "None": [(truth, seed) for seed in seeds],
        "New": [(_plant(truth, seed), seed) for seed in range(4 * seeds.start, 4 * seeds.stop)],
    }
    rows = []
    for faults, variants in cases.items():
        for features, model in FEATURES.items():
            counts = np.zeros(6, int)
            for given, seed in variants:
                wanted, advice = _faults(given, truth), reviewed(frame, given, model, seed)
                found = [(findings(r.kind, r.labels), r.confidence) for r in advice.recommendations]
                hits = wanted & set().union(*(each for each, _ in found))
                false = [confidence for each, confidence in found if not each <= wanted]
                kinds = [sum(len(f) == n for f in some) for n in (1, 2) for some in (hits, wanted)]
                counts += [*kinds, sum(c >= SURE for c in false), sum(c < SURE for c in false)]
            shares = (f"{hit} of {total}" for hit, total in counts[:4].reshape(2, 2))
            rows.append((faults, features, len(variants), *shares, *counts[4:]))
    header = ["Splits found", "Merges found", "Other advice, sure", "Other advice, unsure"]
    print_table(["Faults", "Features", "Runs", *header], rows)


def intents(seeds: range) -> None:
    """30 intents of banking77 of which any two are folded and thinned, and all 77 as they are."""
    table = texts_of("banking77")
    folds = (thinned_fold(table, 30, seed) for seed in _each(seeds, 25))
    _print_scores({"30 intents, one fold": folds, "77 true intents": [_clean(table)]})


def hidden_words(seeds: range) -> None:
    """One label hides two vocabularies of 15 to 60 words, among words that all labels have."""
    _print_scores(
        {
            "Two vocabularies": (vocabularies(seed, True) for seed in _each(seeds, 10)),
            "One vocabulary": (vocabularies(seed, False) for seed in _each(seeds, 3)),
        }
    )


def headlines(seeds: range) -> None:
    """Chinese headlines in ten topics."""
    table = texts_of("headlines_zh")
    rngs = map(np.random.default_rng, _each(seeds, 3))
    cuts = (cut(table, str(rng.choice(table.classes)), "random cut", rng) for rng in rngs)
    folds = (thinned_fold(table, 10, seed) for seed in _each(seeds, 5))
    _print_scores({"True topics": [_clean(table)], "Random cut": cuts, "One fold": folds})


def _each(seeds: range, count: int) -> list[int]:
    return [seed * _UNFITTED + run for seed in seeds for run in range(count)]


def _clean(table: Table) -> Case:
    return Case(table, "clean", np.arange(len(table.classes)), table.classes)


def _print_scores(groups: dict[str, Iterable[Case]]) -> None:
    rows = []
    for name, cases in groups.items():
        runs = np.array([_scores(case) for case in cases])
        rows.append((name, len(runs), *runs.mean(0)))
    header = ["First of its kind is right", "Recommendations", "Other advice, sure"]
    print_table(["Labels", "Runs", *header], rows)


def _scores(case: Case) -> tuple[bool, int, int]:
    found = ls.review(case.frame, case.labels).recommendations
    advice = [
        Advice(r.kind, r.labels, None if r.kind == "merge" else r.row_parts, r.confidence)
        for r in found
    ]
    wrong = sum(each.confidence >= SURE and not case.is_right(each) for each in advice)
    return case.is_found(advice), len(advice), wrong


def _faults(labels: np.ndarray, truth: np.ndarray) -> set[tuple[str, ...]]:
    splits = {(label,) for label in set(labels) if len(set(truth[labels == label])) > 1}
    return splits.union(*(findings("merge", set(labels[truth == kind])) for kind in set(truth)))


def _guided(review: ls.Review, labels: np.ndarray, truth: np.ndarray) -> ls.Review:
    """As a user who knows the catalogue would: accept the right advice, and leave the rest."""
    wanted = _faults(labels, truth)
    while right := [r for r in review.recommendations if findings(r.kind, r.labels) <= wanted]:
        wanted -= findings(right[0].kind, right[0].labels)
        review = review.accept(right[0].id)
    return review


def _plant(truth: np.ndarray, seed: int) -> np.ndarray:
    rng, labels = np.random.default_rng(seed), truth.copy()
    names, sizes = np.unique(truth, return_counts=True)
    kept, absorbed, divided = rng.permutation(names[sizes >= 30])[:3]
    labels[truth == absorbed] = kept
    pieces = rng.permutation((truth == divided).sum()) % 2
    labels[truth == divided] = np.array([f"{divided} A", f"{divided} B"])[pieces]
    return labels


if __name__ == "__main__":
    run_suites(
        [comparison, planted, intents, hidden_words, headlines], __doc__, first_seed=100, runs=2
    )
