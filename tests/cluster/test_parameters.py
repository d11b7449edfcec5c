import numpy as np
import pytest

import lumpsplit as ls

X, Y = np.random.default_rng(0).random((20, 2)), np.arange(20) % 2


@pytest.mark.parametrize("kind", ["KnAC", "COPKMeans", "ExClus", "SOM", "RuleExplainer"])
@pytest.mark.parametrize("seed", [-1, "one"])
def test_a_bad_seed_is_named(kind, seed):
    with pytest.raises(ls.LumpsplitError, match="random_state"):
        getattr(ls, kind)(random_state=seed).fit(X, Y)


@pytest.mark.parametrize("name", ["epsilon", "split_ratio"])
def test_nan_is_in_no_range(name):
    with pytest.raises(ls.LumpsplitError, match=name):
        ls.SPRADA(**{name: np.nan}).fit(X)
