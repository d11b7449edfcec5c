"""Make demo.png, the demo report's first recommendation. It needs Playwright and Chromium."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from lumpsplit.demo.folder import review_shift
from lumpsplit.views.report.html import report_html

PICTURE = Path(__file__).with_name("demo.png")
WIDTH, ZOOM, MARGIN = 960, 1.25, 16


def main() -> None:
    html = report_html(review_shift().overview(), folder="lumpsplit-demo")
    with TemporaryDirectory() as scratch, sync_playwright() as driver:
        report = Path(scratch, "report.html")
        report.write_text(html, "utf-8")
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 1200}, device_scale_factor=ZOOM)
        page.goto(report.as_uri())
        page.wait_for_selector("body.drawn")
        page.add_style_tag(content="details { display: none } .commands { margin-bottom: 0 }")
        card = page.locator("article").first.bounding_box()
        assert card is not None
        top, height = card["y"] - MARGIN, card["height"] + 2 * MARGIN
        page.screenshot(path=PICTURE, clip={"x": 0, "y": top, "width": WIDTH, "height": height})


if __name__ == "__main__":
    main()
