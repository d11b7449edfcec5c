"""python -m benchmarks.advice.fit [tables] [texts]: fit the weights that give the confidences.

It learns from faults planted in the real tables, in random parts of them, and in synthetic tables;
and for texts, in the intents of banking77 and in made-up vocabularies.
It writes the product's `confidence.json` and, for the benchmark, the weights that each real table
gets when it is left out.
"""

import json
import sys
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score

from benchmarks.advice.intents import texts_of, thinned_fold, uneven_intents, vocabularies
from benchmarks.advice.protocol import Table, cases, cut, real_tables
from benchmarks.faults.planting import plant
from benchmarks.faults.tables import synthetic_table
from benchmarks.measuring import in_parallel
from lumpsplit.compare.labelled_sample import LabelledSample, RowLabels
from lumpsplit.compare.pipeline import tested_pairs, tested_splits
from lumpsplit.compare.scoring import WEIGHTS
from lumpsplit.evidence.topics import LabelTopics
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.workflow.source import Options, Source

HELD_OUT = Path(__file__).with_name("held_out.json")
SEED, CASES, PARTS, SYNTHETIC = 1, 8, 14, 240
TEXT_SEEDS = range(240)  # benchmarks.texts reports later ones
TOPIC_STATISTICS = [
    *("shared words", "others' shared words", "nearer labels", "smaller part"),
    *("larger", "labels"),
]
STATISTICS = {
    "split": [
        *("consensus", "balance", "unequal widths", "valley", "gap", "apart", "larger", "labels"),
        *("wider", "widest", "weighted rank", "others' valley", "others' explained"),
    ],
    "valley": ["consensus", "balance", "valley", "gap", "deep gap", "breadth", "distance"],
    "alike": ["classifier", "energy", "uncertainty", "others apart"],
    "no gap": [
        *("density", "close rows", "exact error", "deep errors", "trees worse", "one column"),
        *("filled rows", "features a row", "nearer pairs", "wider", "like other differences"),
    ],
}
_DERIVED_WEIGHT = 0.5  # of parts of tables, and synthetic ones
# Of two kinds of wrong advice that this script makes common: on true classes that look alike once
# their columns are dropped, and on a true class with subgroups once its peers are.
_CONTRIVED_WEIGHT = 0.2


class Example(NamedTuple):
    model: str
    source: str
    is_faulty: bool  # whether its table has a fault of the model's kind
    is_right: bool
    statistics: dict[str, float]
    is_whole: bool = False  # whether it comes from a whole real table


def labelled_sample_of(frame: pl.DataFrame, labels: np.ndarray) -> LabelledSample | None:
    book, (names, codes) = Rulebook.of_column("label"), np.unique(labels, return_inverse=True)
    source = Source(frame.with_columns(label=labels.astype(str)), book, Options(title=""))
    dataset = source.prepared(book)[0]
    labelled = RowLabels(codes, list(names), "label", np.zeros(len(codes), bool))
    return LabelledSample(dataset, labelled, None) if dataset.kinds else None


def examples(
    source: str, frame: pl.DataFrame, labels: np.ndarray, classes: np.ndarray, kinds: str
) -> Iterator[Example]:
    """A split is right if it parts whole classes, and a merge if it stays within one."""
    if (labelled := labelled_sample_of(frame, labels)) is None:
        return
    truth = np.unique(classes, return_inverse=True)[1][labelled.rows]
    if "split" in kinds:
        mixed = [np.bincount(truth[own]).max() < 0.95 * len(own) for own in labelled.all_positions]
        for split in tested_splits(labelled):
            own, upper = truth[split.positions], split.test.upper
            sides = (np.bincount(own, upper) > np.bincount(own) / 2)[own]
            is_right = mixed[split.label] and sides.var() > 0.01
            is_right = is_right and adjusted_rand_score(sides, upper) >= 0.5
            model = "split" if "others' valley" in split.statistics else "valley"
            yield Example(model, source, any(mixed), is_right, dict(split.statistics))
    if "merge" in kinds:
        main = [np.bincount(truth[own]).argmax() for own in labelled.all_positions]
        for merge in tested_pairs(labelled):
            is_right = len({main[label] for label in merge.labels}) == 1
            is_faulty = len(set(main)) < len(main)
            yield Example(merge.basis, source, is_faulty, is_right, dict(merge.statistics))


def part_of(table: Table, rng: np.random.Generator) -> Table:
    """Some classes, rows and columns: a smaller and often harder table."""
    names, width = table.classes_of(30), table.frame.width
    kept = rng.permutation(names)[: rng.integers(min(3, len(names)), min(len(names), 12) + 1)]
    rows = rng.permutation(np.flatnonzero(np.isin(table.classes, kept)))
    rows = rows[: rng.choice([50, 100, 200, 400]) * len(kept)]
    columns = rng.permutation(width)[: max(4, int(width * 0.15 ** rng.random()))]
    return Table(table.name, table.frame[rows, columns.tolist()], table.classes[rows])


def lone_label(
    source: str, frame: pl.DataFrame, classes: np.ndarray, rng: np.random.Generator
) -> Iterator[Example]:
    """One, two or three classes under one label."""
    names, sizes = np.unique(classes, return_counts=True)
    kept = np.isin(classes, rng.permutation(names[sizes >= 25])[: rng.choice([1, 1, 2, 2, 3])])
    return examples(source, frame.filter(kept), np.full(kept.sum(), "all"), classes[kept], "split")


def from_real(table: Table) -> list[Example]:
    rng, found = np.random.default_rng([SEED, *table.name.encode()]), []
    planted = [*cases(table, SEED, CASES)]
    for seed in range(PARTS):
        part = part_of(table, rng)
        planted += (case for case in cases(part, seed, 1) if seed % 2 or case.fault != "random cut")
        # Rules mostly cut along one column, which the protocol never does.
        if seed % 2 == 0 and (names := part.classes_of(50)):
            planted.append(cut(part, str(rng.choice(names)), "column cut", rng))
    for case in planted:
        kinds = "split merge" if case.fault == "clean" else case.remedy
        own = examples(table.name, case.frame, case.labels, case.classes, kinds)
        found += (each._replace(is_whole=case.table is table) for each in own)
    for _ in range(CASES):
        found += lone_label(table.name, table.frame, table.classes, rng)
    return found


def from_synthetic(seed: int) -> list[Example]:
    table = synthetic_table(seed)
    found = list(lone_label("synthetic", table.frame, table.truth, np.random.default_rng(seed)))
    for is_faulty in (False, True):
        labels = plant(table, seed, fold=is_faulty, cut=is_faulty).labels
        found += examples("synthetic", table.frame, labels, table.truth, "split merge")
    heights = table.points[:, 0]
    upper = (table.truth == 0) & (heights > np.median(heights[table.truth == 0]))
    labels = np.where(upper, -1, table.truth).astype(str)
    found += examples("synthetic", table.frame, labels, table.truth, "merge" * (seed % 3 == 0))
    return found


def from_texts(seed: int) -> Iterator[Example]:
    is_folded = seed % 4 > 0
    planted = [uneven_intents(seed, is_folded), uneven_intents(seed + 10**6, is_folded)]
    planted += [thinned_fold(texts_of("banking77"), 30, seed)] * (seed % 2)
    planted += [vocabularies(seed, is_folded)] * (seed % 3 == 0)
    for case in planted:
        order = np.random.default_rng(seed).permutation(len(case.labels))
        members = {name: order[case.labels[order] == name] for name in np.unique(case.labels)}
        topics = LabelTopics(case.frame.to_series(), list(members.values()))
        for label, (name, own) in enumerate(members.items()):
            if found := topics.cut(label, own):
                agreement = adjusted_rand_score(case.classes[found.positions], found.upper)
                is_right = name in case.faulty and agreement >= 0.5
                yield Example("topic", "texts", bool(case.faulty), is_right, found.statistics, True)


def fit(found: list[Example], model: str, names: list[str]) -> dict[str, float]:
    """Splits are weighted as if half of all tables had a label to split."""
    own = [each for each in found if each.model == model]
    values = np.array([[each.statistics[name] for name in names] for each in own])
    is_faulty = np.array([each.is_faulty for each in own])
    is_right = np.array([each.is_right for each in own], bool)
    weights = np.array([1.0 if each.is_whole else _DERIVED_WEIGHT for each in own])
    if model in ("split", "topic"):
        weights[~is_faulty] *= weights[is_faulty].sum() / weights[~is_faulty].sum()
    if model == "alike":
        weights[~is_right] *= _CONTRIVED_WEIGHT
    if model == "valley":
        weights[[each.source != "synthetic" for each in own] & ~is_right] *= _CONTRIVED_WEIGHT
    centre, spread = values.mean(0), values.std(0)
    fitted = LogisticRegression(C=0.5, max_iter=500).fit(
        (values - centre) / spread, is_right, sample_weight=weights
    )
    slopes = fitted.coef_[0] / spread
    numbers = [fitted.intercept_[0] - slopes @ centre, *slopes]
    return dict(zip(["intercept", *names], np.round(numbers, 3).tolist(), strict=True))


def collect() -> list[Example]:
    found = [*in_parallel(from_real, real_tables()), *in_parallel(from_synthetic, range(SYNTHETIC))]
    return [example for examples in found for example in examples]


def fit_tables() -> dict[str, dict[str, float]]:
    found = collect()

    def weights(without: str | None) -> dict[str, dict[str, float]]:
        kept = [each for each in found if each.source != without]
        return {model: fit(kept, model, names) for model, names in STATISTICS.items()}

    tables = sorted({each.source for each in found} - {"synthetic"})
    lines = (f"{json.dumps(name)}: {json.dumps(weights(name))}" for name in tables)
    HELD_OUT.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return weights(None)


def fit_texts() -> dict[str, dict[str, float]]:
    found = [example for seed in TEXT_SEEDS for example in from_texts(seed)]
    return {"topic": fit(found, "topic", TOPIC_STATISTICS)}


if __name__ == "__main__":
    fitters, models = {"tables": fit_tables, "texts": fit_texts}, dict(WEIGHTS)
    for kind in sys.argv[1:] or fitters:
        models |= fitters[kind]()
    target = Path(str(files("lumpsplit.compare").joinpath("confidence.json")))
    target.write_text(json.dumps(models, indent=2) + "\n")
