"""Moves, exact rules, roles, locks, notes, overlaps, times, checks and cells, on the screen."""

import re

import numpy as np
import polars as pl
from playwright.sync_api import expect

import lumpsplit as ls
from benchmarks.workbench import serving
from tests.app.driving import choose, download, drag, redraw, saved_as_counted, unanswered


def test_a_threshold_is_moved_in_a_log_with_missing_readings(browser, tmp_path):
    rng, rows = np.random.default_rng(0), np.arange(900)
    speed = rng.normal(np.where(rows // 75 % 2, 40, 10), 3).round(2)
    log = pl.DataFrame(
        {
            "time": pl.Series(rows * 180_000).cast(pl.Datetime("ms")),
            "belt speed": pl.Series(np.where(rows % 7 == 3, np.nan, speed)).fill_nan(None),
            "heat": rng.normal(size=900),
        }
    )
    rules = 'state = "run" if `belt speed` > 10\nstate = "idle"\n'
    ls.review(log, rules=ls.Rulebook.parse(rules)).save(folder := tmp_path / "log", report=False)
    log.with_columns(pl.lit(12.5).alias("belt speed")).write_csv(tmp_path / "frozen.csv")
    with serving(folder, cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(server.address)
        page.fill("#note", "It was a guess")
        cut = page.locator(".thresholds input")
        cut.fill("8")
        expect(page.locator("#lines")).to_have_text('state = "run" if `belt speed` > 8')
        expect(page.locator("#preview")).to_contain_text("idle→run")
        expect(page.locator("#case .annotation-text").first).to_have_text("new 8")
        x, y, _, height = page.locator("#case .shapelayer path").first.bounding_box().values()
        drag(page, (x, y + height / 2), (x + 300, y + height / 2))
        expect(page.locator("#preview")).to_contain_text("run→idle")
        value = float(cut.input_value())
        expect(page.locator("#lines")).to_contain_text(f"speed` > {value:g}")
        listed = pl.read_csv(download(page, "#get-rows", tmp_path))

        # Progress waits for no word from the server.
        page.route("**/pulse?*", lambda route: route.fulfill(json={}))
        with unanswered(page, "address"):
            page.click("#to-history")
            expect(page.locator("#progress")).to_have_css("opacity", "1")
            expect(page.locator("#cancel")).to_be_visible()
        expect(page.locator(".halt")).to_contain_text("Nothing has been decided")
        expect(page.locator("#progress")).to_be_hidden()
        redraw(page, "#to-recommendations")

        before = ls.load(folder).labels
        review = saved_as_counted(page, folder, "#accept", "run→idle")
        assert str(review.rulebook).startswith(rules.replace("> 10", f"> {value:g}"))
        assert listed["row"].to_list() == review.labels.ne_missing(before).arg_true().to_list()
        redraw(page, "#to-history")
        expect(page.locator("#noted")).to_have_text("It was a guess")
        expect(page.locator("#changed-lines")).to_contain_text(
            '-state = "run" if `belt speed` > 10'
        )
        expect(page.locator("#evidence .bars").first).to_be_attached()

        redraw(page, "#to-timeline")
        choose(page, "#every", "Day")
        expect(page.locator("#grid th").first).to_have_text("Period")
        times = pl.read_csv(download(page, "#get-rows", tmp_path), try_parse_dates=True)
        first_day = times.filter(pl.col("period").dt.day() == 1, label="idle")["duration"].item()
        assert first_day == 180 * (review.labels.head(480) == "idle").sum()

        redraw(page, "#to-rulebook")
        page.set_input_files("#file", tmp_path / "frozen.csv")
        expect(page.locator("#check h2")).to_have_text("The rules may no longer fit")
        expect(page.locator("#check tbody tr").first).to_contain_text("speed")

        redraw(page, "#undo", "Undid")
        redraw(page, "#to-recommendations")
        expect(page.locator("#note")).to_have_value("It was a guess")
        page.fill("#note", "On second thoughts")
        expect(cut).to_have_value(f"{value:g}")
        page.wait_for_function("() => sessionStorage.drafts.includes('second thoughts')")
        with page.expect_event("dialog") as question:
            page.close(run_before_unload=True)
        question.value.accept()


def test_exact_rules_overlaps_suspects_locks_and_roles(browser, tmp_path):
    """One label hides two groups that lie aslant, two others overlap, and row 0 is wrong."""
    rng, kind = np.random.default_rng(0), np.arange(800) % 4
    values = rng.normal(size=(800, 12)) + np.array([0, 2, 12, 12])[kind, None]
    values[kind == 3, 0] += 2.2
    values[4:100:4, 1:] = np.where(rng.random((24, 11)) < 0.4, np.nan, values[4:100:4, 1:])
    labels = np.array(["mixed", "mixed", "a", "b"])[kind]
    labels[0] = "a"
    table = pl.DataFrame(values).fill_nan(None).with_columns(kind=pl.Series(labels))
    (first := ls.review(table, "kind")).save(folder := tmp_path / "table", report=False)
    with serving(folder, cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(server.address)
        page.get_by_label("Name of part 2").fill("high")
        page.fill("#note", "Two lots")
        kept = int(re.search(r"No rule covers (\d+)", page.inner_text("#remarks"))[1])
        expect(page.locator("#grid-count")).to_contain_text(f"of {kept}.")
        assert (saved_as_counted(page, folder, "#accept", "→high").labels == "mixed").sum() == kept
        redraw(page, "#undo", "Undid")
        redraw(page, "#exact")
        exact = first.recommendations[0].exact
        expect(page.locator("#rule-0")).to_have_text(str(exact.parts[0].condition))
        assert saved_as_counted(page, folder, "#accept", "→high").decisions[0].id == exact.id
        redraw(page, "#undo", "Undid")
        redraw(page, "#auto")
        (decision,) = saved_as_counted(page, folder, "#take", "→high").decisions
        assert (decision.automatic, decision.note) == (True, "Two lots")

        redraw(page, "#to-labels")
        redraw(page, "#show-overlaps")
        page.click("#overlaps tr:has([title=a]):has([title=b]) button")
        expect(page.locator("#grid-count")).to_contain_text("of 401.")
        redraw(page, "#show-suspects")
        suspects = pl.read_csv(download(page, "#get-rows", tmp_path))
        assert suspects.filter(row=0)["column_5"].item() == values[0, 5]
        choose(page, "#renamed", re.compile("^a$"))
        page.fill("#note", "Checked twice")
        redraw(page, "#lock", "Locked “a”")
        expect(page.locator("#sizes li:has(.badge) .named")).to_have_text("a")
        expect(page.locator("#note")).to_have_value("")
        expect(page.locator("#grid td", has_text=re.compile("^a$"))).to_have_count(0)
        choose(page, "#renamed", re.compile("^a$"))
        redraw(page, "#unlock", "Unlocked")

        redraw(page, "#to-columns")
        choose(page, "#ignore-columns", "column_0")
        redraw(page, "#set-roles", "column_0")
        expect(page.locator(".entry").first).to_contain_text("Merge “a” and “b”")
        redraw(page, "#to-columns")
        expect(page.locator(".uses td").nth(1)).to_contain_text("you asked to ignore it")
        expect(page.locator(".uses td").nth(3)).to_have_text("Numeric: decides and explains")
    review = ls.load(folder)
    assert review.roles.ignore == ("column_0",)
    assert [each.note for each in review.decisions[1:]] == ["Checked twice", None, None]


def test_cells_come_back_labelled_and_groups_can_be_counted_out(browser, pumps, tmp_path):
    from tests.workflow.test_cells import anndata, as_cells

    rng, kind, batch = np.random.default_rng(0), np.arange(300) % 3, np.arange(300) // 150
    rates = rng.gamma(1, 1, 200) * np.ones((300, 1))
    rates[:, :30] = np.where(np.arange(30) // 10 == kind[:, None], 12, 0.05)
    obs = {"type": np.array(["T", "B", "B"])[kind], "batch": batch.astype(str)}
    as_cells(rng.poisson(rates), **obs).write_h5ad(tmp_path / "blood.h5ad")
    pumps.drop("state", "time").write_csv(tmp_path / "pumps.csv")
    with serving("blood.h5ad", cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(server.address)
        expect(page.locator("#source")).to_have_text("type")
        expect(page.locator("#states")).to_be_hidden()
        choose(page, "#despite-columns", "batch")
        redraw(page, "#begin")
        expect(page.locator("#case-caption")).to_contain_text("markers")
        page.get_by_label("Name of part 2").fill("plasma")
        review = saved_as_counted(page, tmp_path / "lumpsplit-reviews/blood", "#accept", "plasma")
        assert review.roles.despite == ("batch",)
        redraw(page, "#to-rulebook")
        labelled = anndata.read_h5ad(download(page, "#get-cells", tmp_path))
        assert list(labelled.obs["type"]) == review.labels.to_list()
        assert pl.read_csv(download(page, "#get-rows", tmp_path)).height == 300

        redraw(page, "#to-start")
        page.set_input_files("#file", tmp_path / "pumps.csv")
        page.fill("#states", "2")
        page.fill("#shortest-stay", "soon")
        page.click("#begin")
        expect(page.locator("#notice")).to_contain_text("soon")
        page.fill("#shortest-stay", "")
        redraw(page, "#begin")
        expect(page.locator("aside")).to_contain_text("2 labels")
