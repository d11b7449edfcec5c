"""Find the groups in a table, and start a review from them."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.cluster.choosing import check_method, cluster_rows
from lumpsplit.cluster.sprada.grain import check_count
from lumpsplit.cluster.states.pipeline import largest_first
from lumpsplit.cluster.states.summary import StateLog
from lumpsplit.compare.advice.naming import unused_name
from lumpsplit.data.frames import as_series
from lumpsplit.data.labels import as_labels, label_codes
from lumpsplit.data.sampling import Codes
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.scaling import standardised
from lumpsplit.progress import stage
from lumpsplit.rules.model import Rule
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.workflow.discovery.first_rules import first_rules
from lumpsplit.workflow.discovery.shortest_stay import ShortestStay
from lumpsplit.workflow.discovery.state_names import name_states
from lumpsplit.workflow.discovery.states import find_states
from lumpsplit.workflow.logs.filling import with_fills
from lumpsplit.workflow.source import Options, Source

_MOST_STATES = 100


def one_state(frame: pl.DataFrame) -> Rulebook:
    """What is known before anything is found. Its target hides no column."""
    taken = {name.casefold().removesuffix("_before") for name in frame.columns}
    targets = ["state", "found_state", *(f"found_state_{n + 2}" for n in range(frame.width))]
    return Rulebook.from_statements([Rule(next(t for t in targets if t not in taken), "all")])


def find_clusters(source: Source, method: Any, labels: int = 0) -> Any:
    """One cluster for each row. Beside so many of the user's `labels`, they only propose advice."""
    check_method(method)
    dataset = source.prepared(source.rulebook)[0]
    count, shortest_stay = source.options.states, source.options.shortest_stay
    stay = None if shortest_stay is None else ShortestStay(dataset, shortest_stay)
    if method in ("auto", "sprada"):
        clusters = find_states(source, stay).labels
    elif method == "exclus":
        from lumpsplit.cluster.exclus.estimator import ExClus  # scikit-learn is slow to import

        clusters = ExClus(random_state=dataset.seed).fit_predict(dataset.frame[list(dataset.kinds)])
    elif method == "dtc":
        from lumpsplit.cluster.dtc.estimator import DTC

        given = dataset.filled, dataset.encoder, dataset.time, dataset.group
        clusters = DTC(count, random_state=dataset.seed).fit_encoded(*given).labels_
    else:
        if count is None and method == "kmeans":
            count = 2 * labels or int((~find_states(source).rare).sum())
        values = standardised(dataset.encode())
        clusters = cluster_rows(method, values, dataset.order, count or 1, dataset.seed)
        if source.options.states and len(np.unique(clusters)) < source.options.states:
            raise LumpsplitError(f"Too few rows differ to make {count} states. Ask for fewer.")
    if stay is None:
        return clusters
    lasting = stay.lasting(_numbered(as_labels(as_series(clusters, "cluster"))))
    if source.options.states and lasting.max() + 1 < source.options.states:
        raise LumpsplitError(
            f"Of {count} states, only {lasting.max() + 1} can last {shortest_stay}. "
            "Ask for fewer states, or a shorter stay."
        )
    return lasting


def check_discovery(method: Any, count: Any, shortest_stay: Any, *, discovering: bool) -> None:
    """Refuse a number of states or a shortest stay that could not be honoured."""
    if not discovering and (count is not None or shortest_stay is not None):
        raise LumpsplitError(
            "states and shortest_stay shape the categories that are found. Leave them out when "
            "labels, rules, clusters or pairs are given."
        )
    if isinstance(shortest_stay, bool) or not isinstance(shortest_stay, str | Real | None):
        raise LumpsplitError(
            f'shortest_stay must be text such as "30s" or a number, not {shortest_stay!r}.'
        )
    if count is None:
        return
    check_count(count)
    if count > _MOST_STATES:
        raise LumpsplitError(f"At most {_MOST_STATES} states can be named, not {count:,}.")
    if method not in ("auto", "sprada", "kmeans", "dtc"):
        raise LumpsplitError(f"{method} chooses its own number. Leave it out, or use sprada.")


def with_first_rulebook(source: Source, clusters: pl.Series, *, rename: bool) -> Source:
    """A source whose rulebook gives the clusters, which with `rename` take their new names too."""
    dataset = source.prepared(source.rulebook)[0]
    states = _numbered(clusters)
    stage("Writing the first rules")
    rules = first_rules(dataset, states)
    names = name_states(dataset, states, rules.readings)
    target, length = source.rulebook.target, source.options.shortest_stay
    rulebook = rules.rulebook(names, target)
    if not states.any() and (source.options.states or length):
        rulebook = source.rulebook  # which does not claim that no states stand apart
    elif length is not None:
        now = unused_name(f"{target}_now", [name.casefold() for name in source.frame.columns])
        rulebook = (
            ShortestStay(dataset, length).enforced(rules.rulebook(names, now), target) or rulebook
        )
    rulebook = with_fills(rulebook, dataset)
    clusters = pl.Series("cluster", names).gather(states) if rename else clusters
    options = source.options.model_copy(update={"discovered": True, "search_too": True})
    return replace(source, rulebook=rulebook, clusters=clusters, options=options)


def unlabelled(frame: pl.DataFrame, options: Options) -> Source:
    """The table as a review with no labels sees it."""
    return Source(frame, one_state(frame), options)


def cluster_table(frame: pl.DataFrame, options: Options, method: str) -> StateLog:
    """Each row's group, named by what marks it, with no rulebook and no review."""
    check_method(method)
    check_discovery(method, options.states, options.shortest_stay, discovering=True)
    rulebook = Rulebook.from_statements([Rule("cluster", "all")])
    source = Source(frame, rulebook, options)
    dataset = source.prepared(rulebook)[0]
    stage("Clustering")
    clusters = np.zeros(frame.height, int)
    if dataset.kinds:
        clusters = find_clusters(source, method)
    states = _numbered(as_labels(as_series(clusters, "cluster")))
    readings = first_rules(dataset, states).readings if dataset.clock else None
    names = name_states(dataset, states, readings)
    return StateLog(frame, dataset.kinds, states, names, dataset.time, dataset.group)


def _numbered(clusters: pl.Series) -> Codes:
    names, codes = label_codes(clusters)
    if len(names) > _MOST_STATES:
        raise LumpsplitError(
            f"There are {len(names):,} clusters, and at most {_MOST_STATES} can be named. "
            "Use a coarser clustering."
        )
    return largest_first(codes).astype(np.intp)
