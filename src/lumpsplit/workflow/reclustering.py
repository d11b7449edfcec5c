"""Change a review's clusters as little as will keep the pairs that are marked along the way."""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from lumpsplit.cluster.cop_kmeans.model import ImpossiblePairs, Pairs, broken_pairs
from lumpsplit.compare.advice.decision import RowPairs
from lumpsplit.compare.advice.naming import unused_name
from lumpsplit.compare.advice.recommendation import listing
from lumpsplit.compare.dataset import Dataset
from lumpsplit.progress import stage
from lumpsplit.views.wording import counted
from lumpsplit.workflow.labelling import Labelling
from lumpsplit.workflow.pairs import constrained_clusters, pairs_in_frame
from lumpsplit.workflow.source import Source


class Paired(NamedTuple):
    source: Source
    effect: str  # on the clusters, as the end of a sentence


# Every later step of a review starts from the same pairs.
_known: WeakKeyDictionary[Source, dict[tuple[object, ...], Paired]] = WeakKeyDictionary()


def with_pairs(
    source: Source, before: Labelling, must_link: RowPairs, cannot_link: RowPairs
) -> Paired:
    """`source` has the earlier pairs, and the lists hold those and one more.

    If it has no clusters of its own yet, it takes those of the labelling `before` the pair.
    """
    known, key = _known.setdefault(source, {}), (before.rulebook, must_link, cannot_link)
    if key not in known:
        given = before.source.options
        both = {
            "must_link": given.must_link + must_link,
            "cannot_link": given.cannot_link + cannot_link,
        }
        known[key] = _reclustered(
            replace(source, options=source.options.model_copy(update=both)), before
        )
    return known[key]


def _reclustered(source: Source, before: Labelling) -> Paired:
    if not source.options.search_too or source.options.cluster_column:
        return Paired(source, "left the clusters that you chose as they are")
    stage("Clustering with your pairs")
    dataset = source.prepared(before.rulebook)[0]
    pairs = pairs_in_frame(dataset, source.options)
    old = before.clusters if source.clusters is None else source.clusters
    new = _divided(_joined(old, pairs), pairs, dataset)
    moved, effect = new.ne_missing(old), "changed no cluster"
    if moved.any():
        origins, homes = (
            listing(each.filter(moved).unique().sort().to_list()) for each in (old, new)
        )
        rows = counted(int(moved.sum()), "sampled row" if source.whole else "row")
        effect = f"moved {rows} from cluster {origins} to {homes}"
    return Paired(replace(source, clusters=new), effect)


def _joined(clusters: pl.Series, pairs: Pairs) -> pl.Series:
    """Rows that must-links connect all go to the cluster that holds most of them."""
    from lumpsplit.cluster.cop_kmeans.graph import components  # SciPy's graphs are slow to import

    groups, clusters = components(pairs.must_link, clusters.len()), clusters.clone()
    for group in np.unique(groups[broken_pairs(pairs, clusters).must_link]):
        rows = np.flatnonzero(groups == group)
        clusters.scatter(rows, clusters.gather(rows).mode().min())
    return clusters


def _divided(clusters: pl.Series, pairs: Pairs, dataset: Dataset) -> pl.Series:
    """Each cluster that holds a cannot-link is divided. Its largest piece keeps its name."""
    clusters, taken = clusters.clone(), set(clusters.unique())
    crowded = clusters.gather(broken_pairs(pairs, clusters).cannot_link[:, 0])
    for name in crowded.unique().sort():
        rows = clusters.eq_missing(name).arg_true().to_numpy().astype(int)
        try:
            pieces = constrained_clusters(dataset, pairs, rows, 2)
        except ImpossiblePairs as error:
            pieces = constrained_clusters(dataset, pairs, rows, error.n_clusters or "auto")
        for piece in np.argsort(-np.bincount(pieces), kind="stable")[1:]:
            taken.add(fresh := unused_name(f"{name}b", taken))
            clusters.scatter(rows[pieces == piece], fresh)
    return clusters
