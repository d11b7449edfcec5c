import shutil

import numpy as np
import polars as pl
import pytest

PATIENCE_MS = 180_000  # a first run compiles kernels, and CI may be busy


@pytest.fixture(scope="session")
def pumps():
    """A log in which "running" hides two speeds, and "off" and "parked" are one state."""
    rng = np.random.default_rng(0)
    state = rng.integers(3, size=900)
    return pl.DataFrame(
        {
            "time": pl.Series(np.arange(900) * 60_000 + 17 * 10**11).cast(pl.Datetime("ms")),
            "speed": (np.array([0, 40, 80])[state] + rng.normal(0, 3, 900)).round(2),
            "current": (np.array([1, 20, 22])[state] + rng.normal(0, 2, 900)).round(2),
            "state": np.where(state > 0, "running", rng.choice(["off", "parked"], 900)),
        }
    )


@pytest.fixture
def browser():
    """A context in which every wait is for something to happen, and no script may fail."""
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    faults = []
    with sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium)
        context = launched.new_context(viewport={"width": 1366, "height": 720})
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda said: "Security Policy" in said.text and faults.append(said))
        context.on("request", lambda sent: _is_local(sent.url) or faults.append(sent.url))
        yield context
    assert not faults


def _is_local(url):
    return url.startswith(("http://127.0.0.1:", "data:", "blob:"))
