import numpy as np
import polars as pl
import pytest

import lumpsplit as ls


@pytest.fixture(scope="session")
def pumps():
    """ "running" hides two speeds, and "off" and "parked" are one state."""
    rng = np.random.default_rng(0)
    state = rng.integers(3, size=900)
    return pl.DataFrame(
        {
            "speed": np.array([0, 40, 80])[state] + rng.normal(0, 3, 900),
            "current": np.array([1, 20, 22])[state] + rng.normal(0, 2, 900),
            "state": np.where(state > 0, "running", rng.choice(["off", "parked"], 900)),
        }
    )


@pytest.fixture(scope="session")
def review(pumps):
    return ls.review(pumps, labels="state")
