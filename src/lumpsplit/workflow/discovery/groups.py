"""Find the groups in a table, and start a review from them."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.cluster.choosing import check_method, cluster_rows
from lumpsplit.cluster.regimes.states import with_regimes
from lumpsplit.cluster.sprada.grain import at_grain
from lumpsplit.cluster.states.pipeline import States, find_states, largest_first
from lumpsplit.cluster.states.summary import StateLog
from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.regime_splits import signals_of
from lumpsplit.data.frames import as_series
from lumpsplit.data.labels import as_labels, label_codes
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.sampling import Codes
from lumpsplit.features.arrays import Ints
from lumpsplit.features.scaling import standardised
from lumpsplit.progress import stage
from lumpsplit.rules.model import Rule
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.workflow.discovery.first_rules import first_rules
from lumpsplit.workflow.discovery.state_columns import marking_states
from lumpsplit.workflow.discovery.state_names import name_states
from lumpsplit.workflow.logs.filling import with_fills
from lumpsplit.workflow.source import Options, Source

_MOST_STATES = 100


def one_state(frame: pl.DataFrame) -> Rulebook:
    """What is known before anything is found. Its target hides no column."""
    taken = {name.casefold().removesuffix("_before") for name in frame.columns}
    targets = ["state", "found_state", *(f"found_state_{n + 2}" for n in range(frame.width))]
    return Rulebook.from_statements([Rule(next(t for t in targets if t not in taken), "all")])


def find_clusters(
    dataset: Dataset,
    method: Any,
    count: int | None = None,
    shortest_stay: str | float | None = None,
) -> Any:
    """One cluster for each row. Only k-means needs a `count`; with none, it takes SPRADA's."""
    check_method(method)
    if method in ("auto", "sprada"):
        return _with_regimes(dataset, _states(dataset).labels)
    if method == "exclus":
        from lumpsplit.cluster.exclus.estimator import ExClus  # scikit-learn is slow to import

        return ExClus(random_state=dataset.seed).fit_predict(dataset.frame[list(dataset.kinds)])
    if method == "dtc":
        return _regimes(dataset, None)
    if count is None and method == "kmeans":
        count = int((~_states(dataset).rare).sum())
    values = standardised(dataset.encode())
    return cluster_rows(method, values, dataset.order, count or 1, dataset.seed)


def with_first_rulebook(source: Source, clusters: pl.Series, *, rename: bool) -> Source:
    """A source whose rulebook gives the clusters, which with `rename` take their new names too."""
    dataset = source.prepared(source.rulebook)[0]
    states = _numbered(clusters)
    stage("Writing the first rules")
    rules = first_rules(dataset, states)
    names = name_states(dataset, states, rules.readings)
    rulebook = with_fills(rules.rulebook(names, source.rulebook.target), dataset)
    clusters = pl.Series("cluster", names).gather(states) if rename else clusters
    options = source.options.model_copy(update={"discovered": True, "search_too": True})
    return replace(source, rulebook=rulebook, clusters=clusters, options=options)


def cluster_table(
    frame: pl.DataFrame, options: Options, method: str, count: int | None
) -> StateLog:
    """Each row's group, named by what marks it, with no rulebook and no review."""
    check_method(method)
    rulebook = Rulebook.from_statements([Rule("cluster", "all")])
    dataset = Source(frame, rulebook, options).prepared(rulebook)[0]
    stage("Clustering")
    if not dataset.kinds:
        clusters = np.zeros(frame.height, int)
    elif count is None or method == "kmeans":
        clusters = find_clusters(dataset, method, count)
    elif method in ("auto", "sprada"):
        clusters = _so_many(dataset, count)
    elif method == "dtc":
        clusters = _regimes(dataset, count)
    else:
        raise LumpsplitError(f"{method} chooses its own number. Leave it out, or use sprada.")
    states = _numbered(as_labels(as_series(clusters, "cluster")))
    readings = first_rules(dataset, states).readings if dataset.clock else None
    names = name_states(dataset, states, readings)
    return StateLog(frame, dataset.kinds, states, names, dataset.time, dataset.group)


def _states(dataset: Dataset) -> States:
    return find_states(marking_states(dataset).encode(), dataset.order, dataset.clock, dataset.seed)


def _with_regimes(dataset: Dataset, states: Ints, most: int | None = None) -> Ints:
    signals = signals_of(dataset)
    return states if signals is None else with_regimes(signals, states, most)


def _so_many(dataset: Dataset, count: int) -> Ints:
    """States and regimes if there are enough of those, and otherwise pieces by level."""
    states = _states(dataset)
    labels = _with_regimes(dataset, states.labels, count)
    has_regimes = not np.array_equal(labels, states.labels)
    if has_regimes and labels.max() + 1 - states.rare.sum() == count:
        return labels
    return at_grain(states, count)


def _regimes(dataset: Dataset, count: int | None) -> Any:
    from lumpsplit.cluster.dtc.estimator import DTC  # scikit-learn is slow to import

    model = DTC(count, random_state=dataset.seed)
    return model.fit_encoded(dataset.filled, dataset.encoder, dataset.time, dataset.group).labels_


def _numbered(clusters: pl.Series) -> Codes:
    names, codes = label_codes(clusters)
    if len(names) > _MOST_STATES:
        raise LumpsplitError(
            f"There are {len(names):,} clusters, and at most {_MOST_STATES} can be named. "
            "Use a coarser clustering."
        )
    return largest_first(codes).astype(np.intp)
