import re
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import lumpsplit as ls
from benchmarks.workbench import lasso, serving

SCRIPT = "</script><script>ran=1</script>"
TAGS = "<b>$x$ %{y}</b><img src=x onerror=ran=1>"


def redraw(page, selector, notice=None):
    """Click, and wait for the screen that follows."""
    before = page.query_selector("#screen")
    page.click(selector)
    if notice:
        expect(page.locator("#notice")).to_contain_text(notice)
    page.wait_for_function("before => !before.isConnected", arg=before)


def choose(page, selector, option):
    page.click(selector)
    page.get_by_role("option", name=option).first.click()
    page.keyboard.press("Escape")


def download(page, selector, folder):
    with page.expect_download() as waiting:
        page.click(selector)
    waiting.value.save_as(file := folder / waiting.value.suggested_filename)
    return file


def sizes_shown(page):
    redraw(page, "#to-labels")
    lines = (line.split("\n") for line in page.locator("#sizes li").all_inner_texts())
    return {name: int(size.split()[0].replace(",", "")) for name, size in lines}


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()


def test_from_an_upload_to_a_rulebook_that_gives_the_labels_shown(browser, pumps, tmp_path):
    pumps.write_csv(tmp_path / "pumps.csv")
    with serving(cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(server.address)
        with page.expect_file_chooser() as chooser:
            page.click("#upload-table")
        chooser.value.set_files(tmp_path / "pumps.csv")
        expect(page.locator("#source")).to_have_text("state")
        redraw(page, "#begin")
        expect(page.locator("#folder")).to_contain_text("pumps")

        redraw(page, ".entry:has-text('Split')")
        line = page.locator("#case .shapelayer path").last
        expect(line).to_be_attached()
        x, y, _, height = line.bounding_box().values()
        drag(page, (x, y + height / 2), (x + 330, y + height / 2))
        expect(page.locator("#coverage-1")).not_to_have_text("100%")
        assert 70 < float(page.locator(".thresholds input").input_value()) < 90
        page.locator(".thresholds input").fill("78")
        expect(page.locator("#rule-1")).to_have_text("speed > 78")
        coverage = (pumps["speed"] > 78).sum() / (pumps["speed"] > 60).sum()
        expect(page.locator("#coverage-1")).to_have_text(f"{coverage:.0%}")
        for place, name in enumerate(["slow", "=fast"]):
            page.get_by_label(f"Name of part {place + 1}").fill(name)
        colour = page.locator(".naming .named").last.get_attribute("style")
        redraw(page, "#accept", "Split “running” into “slow” and “=fast”")
        redraw(page, "#reject", "Rejected")
        redraw(page, "#undo", "Undid: Rejected")
        page.get_by_label("Name of the merged label").fill("idle")
        redraw(page, "#accept", "as “idle”")

        assert sizes_shown(page)["=fast"] == (pumps["speed"] > 78).sum()
        assert page.locator("#sizes [title='=fast']").get_attribute("style") == colour
        choose(page, "#renamed", "idle")
        page.fill("#new-name", "resting")
        redraw(page, "#rename", "Renamed “idle” to “resting”")
        page.locator("#heat-map .nsewdrag").click(position={"x": 5, "y": 5})
        expect(page.locator("#cell-label")).to_have_text(
            page.locator(".ytick").first.text_content()
        )

        redraw(page, "#to-map")
        page.wait_for_selector("#map .point")
        page.locator(".sliders input[type=number]").first.fill("900")
        page.keyboard.press("Tab")
        redraw(page, "#refine")
        expect(page.locator("#dashboard em")).to_have_count(3)
        expect(page.locator(".sliders input[type=number]").first).to_have_value("900")
        page.wait_for_selector("#map .point")
        lasso(page, 0.01, 0.02, 0.99, 0.5)
        expect(page.locator("#cluster")).to_have_text("Your lasso")
        picked = int(re.search(r"Picks (\d+)", page.inner_text("#marking"))[1])
        page.fill("#rule-name", "drawn")
        redraw(page, "#make-rule", "Split “drawn” off")
        expect(page.locator(".legend")).to_contain_text("drawn")
        assert sizes_shown(page)["drawn"] == picked

        redraw(page, "#to-rulebook")
        rules = page.input_value("#rules")
        page.fill("#rules", f'{rules}state: "resting" -> "drift" if speed >')
        expect(page.locator(".fault")).to_contain_text(f"Line {rules.count(chr(10)) + 1}")
        expect(page.locator("#save-rules")).to_be_disabled()
        page.fill("#rules", f'{rules}state: "resting", "drawn" -> "drift" if current > 1\n')
        expect(page.locator("#effect")).to_contain_text("would move")
        moved = int(re.search(r"would move (\d+)", page.inner_text("#effect"))[1])
        page.reload()
        expect(page.locator("#effect")).to_contain_text(f"would move {moved} rows")
        redraw(page, "#save-rules", f"relabelled {moved} rows")

        book = ls.Rulebook.load(download(page, "#get-rules", tmp_path))
        table = download(page, "#get-data", tmp_path)
        assert "SELECT" in download(page, "#get-sql", tmp_path).read_text()
        assert "xrule" in download(page, "#get-hmr", tmp_path).read_text()
        assert "drift" in download(page, "#get-report", tmp_path).read_text()
        assert sizes_shown(page) == dict(book.label(pumps).value_counts().iter_rows())
    assert ls.read_table(table)["state"].to_list() == book.label(pumps).to_list()
    assert ",=fast" not in table.read_text()


def test_decisions_outlive_the_server_and_stale_tabs_are_told(browser, pumps, tmp_path):
    folder = tmp_path / "pumps"
    ls.review(pumps, "state").save(folder)
    with serving(folder, cwd=tmp_path) as server:
        first, second = browser.new_page(), browser.new_page()
        for page in (first, second):
            page.goto(server.address)
            page.wait_for_selector("#accept")
        redraw(first, "#accept", "Merged")
        expect(second.locator("#stale")).to_be_visible()
        redraw(second, "#reject", "changed in another tab")
        expect(second.locator("#decisions li")).to_have_count(1)

        redraw(first, "#to-rulebook")
        first.fill("#rules", "label state  # mine")
        expect(first.locator("#save-rules")).to_be_enabled()
        subprocess.run([sys.executable, "-m", "lumpsplit", "undo", folder], check=True)
        redraw(first, "#save-rules", "changed in another tab or program")
        expect(first.locator("#overtaken")).to_have_text("label state  # mine")
        expect(second.locator("#stale")).to_be_visible()
        redraw(second, "#catch-up")
        assert not ls.load(folder).decisions

        # By keyboard alone, and then straight to the kill.
        while second.evaluate("document.activeElement.id") != "accept":
            second.keyboard.press("Tab")
        second.keyboard.press("Enter")
        expect(second.locator("#notice")).to_contain_text("Saved. Merged")
        server.process.kill()
        expect(second.locator("#main")).to_be_focused()
        expect(second.locator("#offline")).to_be_visible()
    with serving(folder, cwd=tmp_path) as server:
        first.goto(server.address)
        expect(first.locator("#decisions li")).to_have_text(re.compile("^Merged"))

        redraw(first, "#to-timeline")
        plot = "document.querySelector('#timeline .js-plotly-plot')"
        readings = f"{plot}.data.findLast(trace => trace.mode == 'lines').y.length"
        first.wait_for_selector("#timeline .js-line")
        for most in (300, 80, 25):
            first.click("#zoom-in")
            first.wait_for_function(f"() => {readings} < {most}")
        first.click("#whole-log")
        first.wait_for_function(f"() => {readings} >= 900")
        redraw(first, "#undo", "Undid")
    assert "Merge “off”" in (folder / "report.html").read_text()


@pytest.fixture
def hostile():
    rng = np.random.default_rng(0)
    group = np.arange(96) % 3
    return pl.DataFrame(
        {
            "time": pl.Series(np.arange(96) * 60_000).cast(pl.Datetime("ms")),
            TAGS: group * 50 + rng.normal(size=96),
            "kind": np.where(group == 1, SCRIPT, TAGS),
            "note": [f"{TAGS} word{each} number {row}" for row, each in enumerate(group)],
            "label": np.where(group > 0, TAGS, SCRIPT),
        }
    )


def test_markup_stays_text_on_every_screen(browser, hostile, tmp_path):
    hostile.write_parquet(tmp_path / "table")
    upload = {"name": f"../{TAGS}.parquet", "mimeType": "text/html"}
    with serving(cwd=tmp_path) as server:
        page = browser.new_page()

        def is_text(*selectors):
            for selector in selectors:
                expect(page.locator(selector).filter(has_text="<b>").first).to_be_attached()
            assert page.evaluate("window.ran") is None
            assert not page.locator("img, #shell script").count()

        page.goto(server.address)
        page.wait_for_selector("#upload-table")
        page.set_input_files("#file", {**upload, "buffer": (tmp_path / "table").read_bytes()})
        is_text("th", "td")
        redraw(page, "#begin")
        is_text(".entry", "h2", ".legendtext", ".examples td")
        redraw(page, "#accept", "<b>")
        redraw(page, "#to-labels")
        page.locator("#heat-map .nsewdrag").hover(position={"x": 5, "y": 5})
        page.wait_for_selector(".hovertext")
        page.click("#renamed")
        is_text("#sizes", ".ytick", "[role=option]")
        page.keyboard.press("Escape")
        redraw(page, "#to-map")
        redraw(page, "#by-labels")
        page.wait_for_selector("#map .point")
        for dot in page.locator("#map .trace").all():
            dot.locator(".point").first.hover(force=True)
            expect(page.locator("#map .hovertext")).to_contain_text(re.compile("<(b|script)>"))
        is_text(".legend", "#traits .annotation-text")
        dots = page.locator("#map .point")
        across = dots.evaluate_all("dots => dots.map(dot => dot.getBoundingClientRect().x)")
        for count, x in enumerate((min(across), max(across)), 1):
            # Plotly takes a click for one on the dot that it last saw under the mouse.
            page.mouse.move(0, 0)
            expect(page.locator("#map .hovertext")).to_have_count(0)
            dots.nth(across.index(x)).hover(force=True)
            page.wait_for_selector("#map .hovertext")
            page.mouse.down()
            page.mouse.up()
            expect(page.locator("#pair-rows tbody tr")).to_have_count(count)
        is_text("#pair-rows td")
        redraw(page, "#apart", "belong apart")
        redraw(page, "#to-timeline")
        is_text("#timeline text")
        redraw(page, "#to-rulebook")
        is_text(".decisions td")
    assert {path.name for path in tmp_path.iterdir()} == {"table", "lumpsplit-reviews"}
