"""Make demo.png and workbench.png, of the demo's first recommendation. It needs Chromium."""

import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

from lumpsplit.demo.folder import review_shift
from lumpsplit.views.report.html import report_html

DOCS = Path(__file__).parent
WIDTH, ZOOM, MARGIN = 960, 1.25, 16


def draw_report(browser: Browser, scratch: Path) -> None:
    report = scratch / "report.html"
    report.write_text(report_html(review_shift().overview(), folder="lumpsplit-demo"), "utf-8")
    page = browser.new_page(viewport={"width": WIDTH, "height": 1200}, device_scale_factor=ZOOM)
    page.goto(report.as_uri())
    page.wait_for_selector("body.drawn")
    page.add_style_tag(content="details { display: none } .commands { margin-bottom: 0 }")
    card = page.locator("article").first.bounding_box()
    assert card is not None
    top, height = card["y"] - MARGIN, card["height"] + 2 * MARGIN
    page.screenshot(
        path=DOCS / "demo.png", clip={"x": 0, "y": top, "width": WIDTH, "height": height}
    )


def draw_workbench(browser: Browser, scratch: Path) -> None:
    review_shift().save(scratch / "demo", report=False)
    command = [sys.executable, "-m", "lumpsplit", "serve", str(scratch / "demo")]
    with Popen(command, stdout=PIPE, text=True) as server, ExitStack() as ending:
        ending.callback(server.terminate)
        assert server.stdout is not None
        page = browser.new_page(viewport={"width": 1366, "height": 800})
        page.goto(server.stdout.readline().strip())
        page.wait_for_selector("#case .shapelayer path", state="attached")
        page.wait_for_selector("#progress", state="hidden")
        page.locator("#folder").evaluate("it => it.textContent = 'Saved in lumpsplit-reviews/demo'")
        card = page.locator(".card").first.bounding_box()
        assert card is not None
        height = card["y"] + card["height"] + MARGIN - 4
        page.screenshot(
            path=DOCS / "workbench.png", clip={"x": 0, "y": 0, "width": 1366, "height": height}
        )


if __name__ == "__main__":
    with TemporaryDirectory() as folder, sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=shutil.which("chromium"))
        draw_report(chromium, Path(folder))
        draw_workbench(chromium, Path(folder))
