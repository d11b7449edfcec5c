import shutil

import polars as pl
import pytest

from lumpsplit.compare.advice.decision import AdviceRecord, Decision
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.spelling import quote, spell_name
from lumpsplit.views.report.html import notebook_html, report_html
from lumpsplit.views.text.terminal import summary, summary_text
from lumpsplit.views.wording import percent, shortened
from tests.views.made_up import overview, recommendation, table

SCRIPT = "</script><script>ran=1</script>"
TAGS = "<b>$x$ %{y}</b><img src=x onerror=ran=1>"
VIEWS = [summary_text, notebook_html, report_html]


def hostile_overview():
    frame = table().rename({"x": TAGS}).with_columns(pl.col("about") + SCRIPT, cell=pl.lit(TAGS))
    column, names = spell_name(TAGS), [SCRIPT, TAGS]
    found = [
        recommendation(frame, [f"{column} <= 5", f"{column} > 5"], names=names),
        recommendation(frame, [f"cell == {quote(TAGS)} and y > 0", None], names=names),
        recommendation(frame, ['about has "toy0"', 'about has "toy1"'], names=names),
        recommendation(frame, [None, None], "merge", "alike", names=names),
    ]
    kept = AdviceRecord.of(found[0])
    merged = Decision(action="accept", summary=SCRIPT, note=SCRIPT, advice=kept, rulebook=SCRIPT)
    texts = {"warnings": (SCRIPT,), "history": (merged,), "left_out": {SCRIPT: "it is empty"}}
    book = Rulebook.parse(f"# {SCRIPT}\x1b[2J\nlabel = {quote(SCRIPT)}")
    return overview(frame, found, names, title=SCRIPT + "\x1b[2J", rulebook=book, **texts)


def test_in_a_browser_figures_render_offline_and_users_text_stays_text(tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    report = tmp_path / "report.html"
    report.write_text(report_html(hostile_overview(), folder=SCRIPT), "utf-8")
    errors, requests = [], []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        page.wait_for_selector("body.drawn")
        assert page.locator(".chart:has(.trace, .hm)").count() == 6
        assert page.evaluate("window.ran") is None
        assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
        assert page.locator(".legendtext").all_text_contents()[:2] == [SCRIPT, TAGS]
        assert page.locator(".xtitle").first.text_content() == TAGS
        assert SCRIPT in page.locator("article h2").nth(3).text_content()
        assert page.locator("blockquote").text_content() == f"Note: {SCRIPT}"
        assert page.locator("mark").first.text_content() == "toy0"
    assert not errors
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]


def test_the_notebook_view_has_no_tag_of_the_users():
    html = notebook_html(hostile_overview())
    assert "&lt;script&gt;" in html
    assert not any(text in html for text in ("<script", "<img", "\x1b"))


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({}, "Your categories fit the data"),
        ({"too_small": ("a",)}, "too few rows to tell for “a”"),
        ({"too_small": ("a", "b")}, "Too few rows to tell"),
        ({"settled": 2}, "set aside 2 recommendations"),
    ],
)
def test_no_recommendation_is_a_result(view, changes, verdict):
    assert verdict in view(overview(table(), **changes))


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("fidelity", [0.7, 1.0])
def test_fidelity_is_raised_only_when_it_is_low(view, fidelity):
    split = recommendation(table(), ["x <= 5", "x > 5"], fidelity=fidelity)
    assert ("The rules send only" in view(overview(table(), [split]))) == (fidelity < 1)


def test_commands_are_quoted_for_the_shell_or_written_in_python():
    split = recommendation(table(), ["x <= 5", "x > 5"])
    shown = overview(table(), [split])
    assert f"lumpsplit reject &#39;my review&#39; {split.id}" in report_html(shown, "my review")
    assert f"review.reject(&#34;{split.id}&#34;)" in report_html(shown)


def test_a_summary_fits_the_terminal_but_its_command_stays_whole():
    merge = recommendation(table(), [None, None], "merge", names=["long name " * 9, "x" * 99])
    *lines, _, command = summary(overview(table(), [merge]), "f" * 70, width=60).plain.splitlines()
    assert max(map(len, lines)) <= 60
    assert "".join(lines).count("x") == 99
    assert command.endswith(f"accept {'f' * 70} {merge.id}")


def test_a_large_review_stays_small():
    frame = table(rows=300_000, parts=12)
    split = recommendation(frame, [f"x > {n} and y < {-n}" for n in range(12)])
    labels = [f"a long name for label number {n}" for n in range(1000)]
    merge = recommendation(frame, [None] * 1000, "merge", "alike", names=labels)
    large = overview(frame, [merge] + [split] * 299, labels, warnings=tuple(labels))
    assert len(report_html(large)) - len(report_html(overview(table()))) < 3_000_000
    assert len(summary_text(large).splitlines()) < 55
    assert len(notebook_html(large)) < 50_000


def test_a_share_is_never_rounded_to_all_or_nothing():
    shares = 0, 0.001, 0.5, 0.9999, 1
    assert list(map(percent, shares)) == ["0%", "<1%", "50%", "99.9%", "100%"]


def test_a_long_name_keeps_its_end():
    name = "Hobbies > Trading Cards & Accessories > Packs & Sets (2)"
    assert shortened(name, 36) == "Hobbies > … > Packs & Sets (2)"
