import re
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from xlsxwriter import Workbook

import lumpsplit as ls
from benchmarks.workbench import lasso, serving
from tests.app.driving import (
    choose,
    download,
    drag,
    redraw,
    saved_as_counted,
    sizes_shown,
    unanswered,
)

SCRIPT = "</script><script>ran=1</script>"
TAGS = "<b>$x$ %{y}</b><img src=x onerror=ran=1>"
# Whether the dots that stand out are as many as the panel explains.
HIGHLIGHTED = """() => {
  const dots = [...document.querySelectorAll("#map .point")];
  const rows = parseInt(document.querySelector("#selected h2").textContent);
  const bright = dots.filter((dot) => dot.style.opacity > 0.5).length;
  return bright === rows && !document.querySelector("#map .selectionlayer path");
}"""


def test_the_page_asks_how_to_read_a_doubtful_table(browser, pumps, tmp_path):
    table = pumps.with_columns(day=pl.lit("01/02/2024"), part=pl.lit("£5"))
    (tmp_path / "a.csv").write_bytes(table.write_csv().encode("cp1252"))
    with serving("a.csv", cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(server.address)
        expect(page.locator(".caution li")).to_contain_text("with the list “Date order”.")
        for option, choice, cell in [
            ("#date_order", "Day first", "2024-02-01"),
            ("#encoding", "cp1250", "Ł5"),
        ]:
            before = page.wait_for_selector("#screen")
            choose(page, option, choice)
            page.wait_for_function("before => !before.isConnected", arg=before)
            expect(page.locator("#screen table")).to_contain_text(cell)
        redraw(page, "#begin")
        expect(page.locator("#folder")).to_be_visible()
    reading = ls.load(tmp_path / "lumpsplit-reviews" / "a").rulebook.reading
    assert (reading.date_order, reading.encoding) == ("dmy", "cp1250")


def test_from_an_upload_to_a_rulebook_that_gives_the_labels_shown(browser, pumps, tmp_path):
    with Workbook(tmp_path / "pumps.xlsx") as workbook:
        pumps.head(5).drop("state").write_excel(workbook, "Sample")
        workbook.add_worksheet("Blank")
        pumps.write_excel(workbook, "Log")
    with serving(cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(server.address)
        with page.expect_file_chooser() as chooser:
            page.click("#upload-table")
        chooser.value.set_files(tmp_path / "pumps.xlsx")
        for sheet, sign in [("Blank", ".caution li"), ("Log", "text=900 rows")]:
            before = page.wait_for_selector("#screen:has(#sheet)")
            choose(page, "#sheet", sheet)
            page.wait_for_function("before => !before.isConnected", arg=before)
            expect(page.locator(sign)).to_be_visible()
        expect(page.locator("#source")).to_have_text("state")
        choose(page, "#time-columns", "time")
        page.wait_for_function("() => sessionStorage.drafts.includes('time')")
        (tmp_path / "own.rules").write_text("label state")
        page.set_input_files("#file", tmp_path / "own.rules")
        expect(page.locator("#source")).to_have_text("The rules in own.rules")
        page.reload()
        expect(page.locator("#source")).to_have_text("The rules in own.rules")
        expect(page.locator("#time-columns")).to_have_text("time")
        choose(page, "#source", "state")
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
        for position, name in enumerate(["slow", "=fast"]):
            page.get_by_label(f"Name of part {position + 1}").fill(name)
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
        expect(page.locator("#preview")).to_contain_text("resting")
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
        page.wait_for_function(HIGHLIGHTED)
        picked = int(re.search(r"Picks (\d+)", page.inner_text("#marking"))[1])
        page.fill("#rule-name", "drawn")
        expect(page.locator("#preview")).to_contain_text(f"would move {picked} rows")
        redraw(page, "#make-rule", "Split “drawn” off")
        expect(page.locator(".legend").first).to_contain_text("drawn")
        assert sizes_shown(page)["drawn"] == picked

        redraw(page, "#to-rulebook")
        rules = page.input_value("#rules")
        page.fill("#rules", f'{rules}state: "resting" -> "drift" if speed >')
        expect(page.locator(".fault")).to_contain_text(f"Line {rules.count(chr(10)) + 1}")
        expect(page.locator("#save-rules")).to_be_disabled()
        page.fill("#rules", f'{rules}state: "resting", "drawn" -> "drift" if current > 1\n')
        expect(page.locator("#preview")).to_contain_text("would move")
        moved = int(re.search(r"would move (\d+)", page.inner_text("#preview"))[1])
        page.reload()
        expect(page.locator("#preview")).to_contain_text(f"would move {moved} rows")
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
        redraw(second, ".entry:has-text('Split')")
        second.get_by_label("Name of part 1").fill("slow")
        expect(second.locator("#preview")).to_contain_text("→slow")
        redraw(first, "#accept", "Merged")
        expect(second.locator("#stale")).to_be_visible()
        redraw(second, "#reject", "changed in another tab")
        expect(second.locator("#decisions li")).to_have_count(1)
        expect(second.get_by_label("Name of part 1")).to_have_value("slow")

        redraw(first, "#to-rulebook")
        first.fill("#rules", "label state  # mine")
        expect(first.locator("#save-rules")).to_be_enabled()
        subprocess.run([sys.executable, "-m", "lumpsplit", "undo", folder], check=True)
        redraw(first, "#save-rules", "changed in another tab or program")
        expect(first.locator("#rules")).to_have_value("label state  # mine")
        expect(first.locator("#overtaken")).to_contain_text(re.compile("-state: .*parked"))
        expect(second.locator("#stale")).to_be_visible()
        redraw(second, "#catch-up")
        assert not ls.load(folder).decisions

        redraw(second, ".entry:has-text('Merge')")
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
        first.click("#signals")
        first.get_by_text("Deselect All").click()
        expect(first.locator("#timeline .annotation-text")).to_have_text(["labels", "clusters"])
        first.keyboard.press("Escape")
        redraw(first, "#undo", "Undid")
    assert "Merge “off”" in (folder / "report.html").read_text()


@pytest.fixture
def gappy(pumps, tmp_path):
    """A saved review of a log with long stays, whose rules read a column with gaps."""
    stays = pumps.with_columns(stay=(pl.col("speed") / 40).round()).sort("stay", "time")
    speed = pl.when(pl.int_range(pl.len()) % 7 != 3).then("speed")
    log = stays.select(speed, "current", time=1_461_148_000.125 + pl.int_range(pl.len()))
    rules = ls.Rulebook.parse('state = "idle" if speed < 20\nstate = "run" if speed >= 20\n')
    ls.review(log, rules=rules, time="time").save(tmp_path / "gappy", report=False)
    return tmp_path / "gappy"


def test_each_change_of_labels_is_the_one_that_was_counted(browser, gappy, tmp_path):
    def saves_as_shown(button, name):
        """Then it is undone, so that each step meets the log's gaps."""
        review = saved_as_counted(page, gappy, button, name)
        for _ in review.decisions:
            redraw(page, "#undo", "Undid")
        return review

    def is_refused(button):
        page.click(button)
        expect(page.locator("#notice")).to_contain_text("Nothing was saved")
        assert not ls.load(gappy).decisions

    first, speeds = ls.load(gappy).labels, ls.load(gappy).data["speed"]
    with serving(gappy, cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(server.address)
        page.get_by_label("Name of part 2").fill("fast")
        expect(page.locator("#preview")).to_contain_text(re.compile("→fast.*last known value"))
        line = page.locator("#case .shapelayer path").last
        expect(line).to_be_attached()
        x, y, _, height = line.bounding_box().values()
        with unanswered(page, "relayoutData"):
            drag(page, (x, y + height / 2), (x + 330, y + height / 2))
            is_refused("#accept")
        cut = page.locator(".thresholds input")
        expect(cut).to_have_value(re.compile("^[78]"))
        saves_as_shown("#accept", "→fast")

        cut.fill("62,5")
        expect(page.locator("#rule-1")).to_have_text("speed > 62.5")
        redraw(page, "#auto")
        assert '"fast" if speed > 62.5' in str(saves_as_shown("#take", "→fast").rulebook)
        redraw(page, "#mend")
        assert saves_as_shown("#take", "(no label)").labels.null_count() < first.null_count()

        redraw(page, "#to-labels")
        choose(page, "#renamed", "idle")
        page.fill("#new-name", "run")
        saves_as_shown("#rename", "→run")

        redraw(page, "#to-map")
        page.wait_for_selector("#map .point")
        lasso(page, 0.01, 0.02, 0.99, 0.5)
        expect(page.locator("#cluster")).to_have_text("Your lasso")
        page.wait_for_function(HIGHLIGHTED)
        drawn = page.inner_text("#selected")
        choose(page, "#cluster", "Cluster 1")
        expect(page.locator("#selected")).not_to_have_text(drawn, use_inner_text=True)
        page.wait_for_function(HIGHLIGHTED)
        other = browser.new_page()
        other.goto(page.url)
        redraw(other, "#recalc")
        other.close()
        choose(page, "#cluster", "Cluster 0")
        expect(page.locator("#notice")).to_contain_text("searched again in another tab")
        page.fill("#rule-name", "drawn")
        picked = int(re.search(r"Picks (\d+)", page.inner_text("#marking"))[1])
        assert (saves_as_shown("#make-rule", "drawn").labels == "drawn").sum() == picked

        redraw(page, "#to-rulebook")
        rules = page.input_value("#rules")
        page.fill("#rules", f"time tme\n{rules}")
        expect(page.locator(".fault")).to_contain_text("Did you mean 'time'")
        page.fill("#rules", f'{rules}state: "run" -> "top" if speed > 85\n')
        expect(page.locator("#preview")).to_contain_text("top")
        edit = f'{rules}state: "run" -> "top" if speed > 8 or current > 9\n'
        with unanswered(page, "typed"):
            page.fill("#rules", edit)
            is_refused("#save-rules")
        top = (saves_as_shown("#save-rules", "top").labels == "top").sum()
        expect(page.locator("#rules")).to_have_value(edit)
        expect(page.locator(".decisions").last.locator("td.number")).to_have_text([str(top)] * 2)

        choose(page, "#which-rows", "Undecidable")
        expect(page.locator("#grid-count")).to_contain_text(f"of {speeds.null_count()}.")
        page.click("#grid th:has-text('current') button")
        expect(page.locator("#grid [aria-sort]")).to_have_text("current")
        rows = pl.read_csv(download(page, "#get-rows", tmp_path))
        assert sorted(rows["row"]) == speeds.is_null().arg_true().to_list()
        assert rows["current"].is_sorted()
        expect(page.locator("#grid td").first).to_have_text(str(rows["row"][0]))


def test_a_dropped_request_ends_in_the_truth_and_typed_text_is_kept(browser, gappy, tmp_path):
    def drop_the_next_accept(*, arrives):
        def drop(route):
            if "accept.n_clicks" not in route.request.post_data_json["changedPropIds"]:
                return route.fallback()
            if arrives:
                route.fetch()
            return route.abort()

        page.unroute_all()
        page.route("**/_dash-update-component*", drop)

    with serving(gappy, cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(server.address)
        page.get_by_label("Name of part 2").fill("fast")
        drop_the_next_accept(arrives=False)
        redraw(page, "#accept", "nothing was saved")
        assert not ls.load(gappy).decisions
        drop_the_next_accept(arrives=True)
        redraw(page, "#accept", "Saved. Split")
        assert "fast" in ls.load(gappy).labels

        browser.set_offline(True)
        page.click("#to-timeline")
        expect(page.locator("#offline")).to_be_visible()
        browser.set_offline(False)
        expect(page.locator("#notice")).to_contain_text("dropped for a moment")
        page.wait_for_selector("#timeline .js-line")
        page.locator("#timeline .nsewdrag").last.hover()
        expect(page.locator(".hovertext")).to_contain_text(re.compile(r"1,461,148,4\d\d\.125"))

        redraw(page, "#to-rulebook")
        page.fill("#rules", mine := page.input_value("#rules") + "# mine")
        expect(page.locator("#discard")).to_be_enabled()
        with unanswered(page, "undo"):
            page.click("#undo")
            page.focus("#rules")
            page.keyboard.type(" too")
        expect(page.locator("#overtaken")).to_contain_text('"fast"')
        expect(page.locator("#rules")).to_have_value(f"{mine} too")
        expect(page.locator("#rules")).to_be_focused()
        page.keyboard.type("!")
        expect(page.locator("#rules")).to_have_value(f"{mine} too!")
        with page.expect_event("dialog") as question:
            page.close(run_before_unload=True)
        assert question.value.type == "beforeunload"
        question.value.accept()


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
        page.fill("#note", TAGS)
        redraw(page, "#accept", "<b>")
        redraw(page, "#to-history")
        is_text("#noted", "h2", "#changed-lines", ".parts td")
        redraw(page, "#to-columns")
        is_text(".uses td")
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
