"""Where an embedding stands for many columns, what those columns say one by one."""

import numpy as np
import polars as pl

from lumpsplit.compare.advice.recommendation import listing
from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.merges import Merge
from lumpsplit.compare.scoring import SURE
from lumpsplit.compare.splits import Split
from lumpsplit.data.kinds import Kind
from lumpsplit.data.vectors import is_summary
from lumpsplit.explain.gates import gate_steps
from lumpsplit.explain.partition import PartStep
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.scaling import z_scores

_FAITHFUL = 0.9
_GENES = 20_000  # among which the markers of cells were chosen
_BEYOND_CHANCE = 0.8  # the standard errors past what the best of so many columns usually reaches
_FOLLOWS = 4  # in standard errors, which the best of a few hundred genes seldom reaches


def genes_of(dataset: Dataset) -> list[str]:
    """Those that rules may read, if the table is of cells or was sparse."""
    numbers = [n for n, kind in dataset.readable.items() if kind in (Kind.NUMERIC, Kind.BOOLEAN)]
    are_all = len(numbers) == len(dataset.readable)
    return numbers if are_all and any(map(is_summary, dataset.kinds)) else []


def gates_for(dataset: Dataset, split: Split, rows: Ints, parts: Ints) -> list[PartStep]:
    """None for other tables, nor for a sure split that only longer rules could give."""
    if not (genes := genes_of(dataset)):
        return []
    steps, fit = gate_steps(dataset.frame[genes][rows], genes, parts)
    return steps if fit >= _FAITHFUL or split.confidence < SURE else []


def one_marker(labelled: LabelledSample, split: Split) -> str | None:
    """A gene that drops out at random can have a principal component to itself."""
    if len(genes := genes_of(labelled.dataset)) < 2:
        return None
    found = _rank_sums(labelled, genes, split.positions, split.test.upper)
    if (found > _FOLLOWS).sum() != 1 or found.max() < 0.7 * np.sqrt(len(split.positions)):
        return None
    return f"only {listing([genes[found.argmax()]])} marks the parts, and it may have dropped out"


def marked_apart(labelled: LabelledSample, merge: Merge) -> str | None:
    """The leading components miss a difference that lies in a few columns."""
    dataset = labelled.dataset
    names = genes_of(dataset) or [n for n in dataset.encoder.reduced if n in dataset.readable]
    names = [name for name in names if dataset.frame[name].dtype.is_numeric()]
    if merge.basis != "alike" or not names:
        return None
    upper = labelled.labels[merge.positions] == merge.labels[0]
    found = _rank_sums(labelled, names, merge.positions, upper)
    best = listing([names[found.argmax()]])
    by_chance = np.sqrt(2 * np.log(len(dataset.encoder.reduced) or _GENES))
    return f"{best} differs between them" if found.max() > by_chance + _BEYOND_CHANCE else None


def _rank_sums(labelled: LabelledSample, names: list[str], positions: Ints, upper: Mask) -> Floats:
    """For each column, the size of Wilcoxon's statistic, in standard errors."""
    values = labelled.dataset.frame[names][labelled.rows[positions]]
    ranks = values.fill_nan(None).select(pl.all().rank()).fill_null(strategy="mean")
    scores = z_scores(np.nan_to_num(ranks.to_numpy()))
    return np.abs(z_scores(upper * 1.0) @ scores) / np.sqrt(len(upper))
