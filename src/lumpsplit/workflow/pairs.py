"""What the user knows of pairs of rows, in a review."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.cluster.cop_kmeans.model import Pairs, as_row_pairs, broken_pairs
from lumpsplit.compare.advice.decision import RowPairs
from lumpsplit.compare.advice.recommendation import Recommendation
from lumpsplit.compare.dataset import Dataset
from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.scaling import Scale
from lumpsplit.workflow.source import Options, Source

_ROWS_TO_FIT, _ROWS_AT_ONCE = 3_000, 100_000


def gather_pairs(
    data: pl.DataFrame | Partitioned,
    table: Any,
    id_column: str | None,
    must_link: Any,
    cannot_link: Any,
) -> dict[str, RowPairs]:
    """The pairs from a table and from lists, checked, as `Options` keeps them."""
    if table is None and must_link is None and cannot_link is None:
        return {}
    from lumpsplit.cluster.cop_kmeans.closure import close  # SciPy's graphs are slow to import
    from lumpsplit.cluster.cop_kmeans.sources import read_pairs

    ids = [] if id_column is None else [id_column]
    frame = data if isinstance(data, pl.DataFrame) else data.collect(ids)
    pairs = Pairs(
        as_row_pairs(must_link, "must_link", frame.height),
        as_row_pairs(cannot_link, "cannot_link", frame.height),
    )
    if table is not None:
        pairs += read_pairs(table, frame, id_column)
    close(pairs, frame.height)  # refuses a contradiction
    return {"must_link": _listed(pairs.must_link), "cannot_link": _listed(pairs.cannot_link)}


def one_more_pair(
    source: Source, marked: tuple[RowPairs, RowPairs], pair: tuple[Any, Any], together: bool
) -> dict[str, RowPairs]:
    """The must-links and cannot-links `marked` so far and this pair, if all can be kept."""
    rows = source.rows
    for row in pair:
        if not isinstance(row, Integral) or not 0 <= int(row) < rows:
            raise LumpsplitError(f"There is no row {row}. Rows are numbered from 0 to {rows - 1}.")
    first, second = sorted(map(int, pair))
    if first == second:
        raise LumpsplitError(f"Both are row {first}. Name two different rows.")
    must_link, cannot_link = marked
    if (first, second) in (must_link if together else cannot_link):
        raise LumpsplitError(f"Rows {first} and {second} are already marked in that way.")
    must_link += ((first, second),) * together
    cannot_link += ((first, second),) * (not together)
    given = source.options
    gather_pairs(
        source.table, None, None, given.must_link + must_link, given.cannot_link + cannot_link
    )
    return {"must_link": must_link, "cannot_link": cannot_link}


def cluster_by_pairs(dataset: Dataset, options: Options) -> Ints:
    """All rows, with k chosen from the data."""
    rows = np.arange(dataset.frame.height)
    return constrained_clusters(dataset, pairs_in_frame(dataset, options), rows, "auto")


def constrained_clusters(dataset: Dataset, pairs: Pairs, rows: Ints, count: int | str) -> Ints:
    """COP-KMeans of these sorted `rows`, fitted on a sample and on the pairs among them.

    Each other row joins its nearest centre.
    """
    from lumpsplit.cluster.cop_kmeans.estimator import COPKMeans  # scikit-learn is slow to import

    must_link, cannot_link = _among(rows, pairs.must_link), _among(rows, pairs.cannot_link)
    sample = dataset.order[np.isin(dataset.order, rows)][:_ROWS_TO_FIT]
    fitted = np.union1d(sample, np.append(must_link, cannot_link))
    scale = Scale.fit(dataset.encode(fitted), np.zeros(len(fitted), int))

    def values(rows: Ints) -> Floats:
        return scale.apply(dataset.encode(rows), np.zeros(len(rows), int)).values

    model = COPKMeans(count, n_init=3, random_state=dataset.seed).fit(
        values(fitted),
        must_link=np.searchsorted(fitted, must_link),
        cannot_link=np.searchsorted(fitted, cannot_link),
    )
    clusters = np.empty(dataset.frame.height, int)
    clusters[fitted] = model.labels_
    others = np.setdiff1d(rows, fitted, assume_unique=True)
    for start in range(0, len(others), _ROWS_AT_ONCE):
        batch = others[start : start + _ROWS_AT_ONCE]
        clusters[batch] = model.predict(values(batch))
    return clusters[rows]


def pairs_in_frame(dataset: Dataset, options: Options) -> Pairs:
    """A sample has the rows of the pairs given at the start, but may lack those of later ones."""
    pairs = _pairs_of(options)
    if dataset.whole is None:
        return pairs
    rows, kinds = dataset.whole.rows, (pairs.must_link, pairs.cannot_link)
    return Pairs(*(np.searchsorted(rows, _among(rows, each)) for each in kinds))


def _among(rows: Ints, pairs: Ints) -> Ints:
    return pairs[np.isin(pairs, rows).all(1)]


def _pairs_of(options: Options) -> Pairs:
    kinds = options.must_link, options.cannot_link
    return Pairs(*(np.array(each, int).reshape(-1, 2) for each in kinds))


def broken(source: Source, labels: pl.Series) -> RowPairs:
    """The user's pairs that these labels don't keep."""
    pairs = broken_pairs(_pairs_of(source.options), labels)
    return _listed(pairs.must_link) + _listed(pairs.cannot_link)


def checked(
    recommendation: Recommendation,
    source: Source,
    after: pl.Series,
    already: set[tuple[int, int]],
) -> Recommendation:
    """The recommendation, saying which pairs the labels `after` it break that held before."""
    breaks = tuple(p for p in broken(source, after) if p not in already)
    if not breaks:
        return recommendation
    sentence = f"{recommendation.evidence.sentence} It would break {counted_pairs(breaks)}."
    evidence = replace(recommendation.evidence, sentence=sentence)
    return replace(recommendation, evidence=evidence, breaks=breaks)


def counted_pairs(pairs: RowPairs) -> str:
    such_as = "" if len(pairs) == 1 else "such as "
    return f"{len(pairs):,} of your pairs, {such_as}rows {pairs[0][0]} and {pairs[0][1]}"


def _listed(pairs: Ints) -> RowPairs:
    return tuple((first, second) for first, second in pairs.tolist())
