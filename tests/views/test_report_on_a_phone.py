import shutil

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls

WIDTH = 390


def test_the_report_fits_a_phone_and_scrolls_under_a_finger(tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    rng, state = np.random.default_rng(0), np.arange(900) // 50 % 3
    log = pl.DataFrame(
        {
            "time": pl.Series(np.arange(900) * 60_000).cast(pl.Datetime("ms")),
            "Drive.MotorData.ActualSpeed": 40 * state + rng.normal(0, 3, 900),
            "state": np.where(state > 0, "running under load", "standing still"),
        }
    )
    review = ls.review(log, "state")
    review = review.merge(["standing still"], "standing still, with the drive switched off")
    review.save(tmp_path)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": WIDTH, "height": 800}, has_touch=True)
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector("body.drawn")
        page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")

        def largest(selector, side):
            boxes = f"all => all.map(each => each.getBoundingClientRect().{side})"
            return max(page.locator(selector).evaluate_all(boxes))

        assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH
        assert largest("tr", "height") < 200
        assert largest(".parts code", "right") < WIDTH
        assert largest(".changes li", "right") < WIDTH
        for section in ("#states", "#clusters"):  # long names must leave the plot its room
            assert largest(f"{section} .nsewdrag", "width") > WIDTH / 2.5
        touched = "chart => getComputedStyle(chart).pointerEvents"
        assert page.locator(".nsewdrag").first.evaluate(touched) == "none"
