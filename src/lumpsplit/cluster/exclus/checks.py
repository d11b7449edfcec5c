"""The values that ExClus's parameters may take."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from lumpsplit.cluster.exclus.linkage import LINKAGES
from lumpsplit.cluster.exclus.mapping import MAPPERS
from lumpsplit.cluster.exclus.search import MOST_CLUSTERS
from lumpsplit.cluster.parameters import check_number, require_choice
from lumpsplit.errors import LumpsplitError

# Each number's type, its limits, and which of them it may equal.
_RANGES = {
    "alpha": (Real, 0, 1e100, "both"),
    "beta": (Real, 0, 10, "right"),
    "epsilon": (Real, 0, np.inf, "neither"),
    "min_cluster_size": (Integral, 1, None, "left"),
    "n_clusters": (Integral, 1, MOST_CLUSTERS, "both"),
    "max_attributes": (Integral, 1, None, "left"),
    "detail": (Real, 0, 100, "right"),
    "time_limit": (Real, 0, None, "left"),
}


def check_parameters(parameters: dict[str, Any]) -> None:
    if parameters["detail"] is None:
        raise LumpsplitError("detail must be a number, not None.")
    for name, limits in _RANGES.items():
        check_number(parameters[name], name, *limits)
    require_choice("linkage", parameters["linkage"], ("auto", *LINKAGES))
    mapper = parameters["mapper"]
    if not (mapper in MAPPERS if isinstance(mapper, str) else hasattr(mapper, "fit_transform")):
        raise LumpsplitError(
            f"mapper must be one of {MAPPERS} or an object with fit_transform, not {mapper!r}. "
            "Pass a finished map to fit, as embedding."
        )
