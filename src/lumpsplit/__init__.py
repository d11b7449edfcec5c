"""Check categories against the data: which to split, which to merge, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lumpsplit.cluster.cop_kmeans.estimator import COPKMeans as COPKMeans
    from lumpsplit.cluster.cop_kmeans.model import ImpossiblePairs as ImpossiblePairs
    from lumpsplit.cluster.cop_kmeans.model import Pairs as Pairs
    from lumpsplit.cluster.cop_kmeans.model import UnsolvedPairs as UnsolvedPairs
    from lumpsplit.cluster.cop_kmeans.model import broken_pairs as broken_pairs
    from lumpsplit.cluster.cop_kmeans.sources import pairs_from_groups as pairs_from_groups
    from lumpsplit.cluster.cop_kmeans.sources import pairs_from_labels as pairs_from_labels
    from lumpsplit.cluster.cop_kmeans.sources import read_pairs as read_pairs
    from lumpsplit.cluster.dtc.estimator import DTC as DTC
    from lumpsplit.cluster.exclus.estimator import ExClus as ExClus
    from lumpsplit.cluster.lanes.finding import find_lanes as find_lanes
    from lumpsplit.cluster.som.estimator import BSOM as BSOM
    from lumpsplit.cluster.som.estimator import SOM as SOM
    from lumpsplit.compare.advice.recommendation import Recommendation as Recommendation
    from lumpsplit.compare.knac.estimator import KnAC as KnAC
    from lumpsplit.data.io.options import TableFile as TableFile
    from lumpsplit.data.io.reading import read_table as read_table
    from lumpsplit.errors import LumpsplitError as LumpsplitError
    from lumpsplit.explain.anchors.estimator import AnchorExplainer as AnchorExplainer
    from lumpsplit.explain.boxes.estimator import MHR as MHR
    from lumpsplit.explain.profiles import profile as profile
    from lumpsplit.explain.rule_explainer import RuleExplainer as RuleExplainer
    from lumpsplit.rules.bands import load_bands as load_bands
    from lumpsplit.rules.rulebook import Rulebook as Rulebook
    from lumpsplit.views.plot import plot as plot
    from lumpsplit.views.timeline.figure import timeline as timeline
    from lumpsplit.workflow.check.result import Check as Check
    from lumpsplit.workflow.check.result import Finding as Finding
    from lumpsplit.workflow.discovery.estimator import SPRADA as SPRADA
    from lumpsplit.workflow.logs.preparation import prepare_log as prepare_log
    from lumpsplit.workflow.review import Review as Review
    from lumpsplit.workflow.review import load as load
    from lumpsplit.workflow.start import review as review

# Loaded on first use, so that `import lumpsplit` and `lumpsplit --help` are instant.
_HOMES = {
    "AnchorExplainer": "explain.anchors.estimator",
    "DTC": "cluster.dtc.estimator",
    "ExClus": "cluster.exclus.estimator",
    "profile": "explain.profiles",
    "SPRADA": "workflow.discovery.estimator",
    "SOM": "cluster.som.estimator",
    "BSOM": "cluster.som.estimator",
    "KnAC": "compare.knac.estimator",
    "MHR": "explain.boxes.estimator",
    "RuleExplainer": "explain.rule_explainer",
    "plot": "views.plot",
    "LumpsplitError": "errors",
    "Recommendation": "compare.advice.recommendation",
    "Review": "workflow.review",
    "Check": "workflow.check.result",
    "Finding": "workflow.check.result",
    "Rulebook": "rules.rulebook",
    "load": "workflow.review",
    "load_bands": "rules.bands",
    "prepare_log": "workflow.logs.preparation",
    "timeline": "views.timeline.figure",
    "TableFile": "data.io.options",
    "read_table": "data.io.reading",
    "review": "workflow.start",
    "find_lanes": "cluster.lanes.finding",
    "COPKMeans": "cluster.cop_kmeans.estimator",
    "Pairs": "cluster.cop_kmeans.model",
    "ImpossiblePairs": "cluster.cop_kmeans.model",
    "UnsolvedPairs": "cluster.cop_kmeans.model",
    "broken_pairs": "cluster.cop_kmeans.model",
    "read_pairs": "cluster.cop_kmeans.sources",
    "pairs_from_labels": "cluster.cop_kmeans.sources",
    "pairs_from_groups": "cluster.cop_kmeans.sources",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lumpsplit' has no attribute {name!r}")
    return getattr(import_module(f"lumpsplit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
