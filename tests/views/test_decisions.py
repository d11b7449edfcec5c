import re
from html import unescape

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.compare.advice.decision import Decision, Roles
from lumpsplit.views.overview import Searched
from lumpsplit.views.report.html import notebook_html, report_html
from lumpsplit.views.text.history import decided
from lumpsplit.views.text.suspects import with_cells
from lumpsplit.views.text.terminal import summary_text
from lumpsplit.views.text.verdict import verdict
from tests.views.made_up import overview, table

NOTE = "Asked <Ann> & Bo.\nThey agree."


def cards(html):
    """The header, and then each decision's or recommendation's card."""
    return [unescape(text) for _, text in re.findall(r"<(header|article)(.*?)</\1>", html, re.S)]


@pytest.fixture(scope="module")
def folded():
    """Each of three labels hides two groups."""
    rng, group = np.random.default_rng(0), np.arange(1200) % 6
    size = 12 * group + rng.normal(size=1200)
    return ls.review(pl.DataFrame({"size": size, "kind": np.array([*"aabbcc"])[group]}), "kind")


def split_of(review, label):
    return next(each for each in review.recommendations if each.labels == (label,))


def test_the_report_opens_with_the_decisions_and_keeps_why(folded, tmp_path):
    accepted = split_of(folded, "a")
    review = folded.accept(accepted, ["tiny", "small"], note=NOTE)
    rejected = split_of(review, "b")
    review.reject(rejected, note="One bin").auto().save(tmp_path, report=False)
    review = ls.load(tmp_path)
    header, *decisions = cards(report_html(review.overview()))

    assert "2 changes made, and nothing is left to decide" in header
    outcomes = "accepted by hand", "rejected by hand", "accepted automatically"
    for card, decision, outcome in zip(decisions, review.decisions, outcomes, strict=True):
        assert decision.summary in header
        assert outcome in card
        assert f"{decision.time:%Y-%m-%d %H:%M} UTC" in card
        assert decision.advice.sentence in card
        assert 'class="chart"' in card
    assert NOTE in decisions[0]
    assert '"name":"tiny"' in decisions[0]
    written = re.findall("<ins>(.*?)</ins>", decisions[0])
    assert written == [str(line) for line in accepted.amendments(["tiny", "small"])]
    assert f"<code>{rejected.parts[0].condition}</code>" in decisions[1]
    assert "<ins>" not in decisions[1]
    assert NOTE in unescape(notebook_html(review.overview()))


def test_a_decision_of_an_old_folder_has_its_lines_but_no_time():
    before, line = "label kind\n", 'kind: "a" -> "b"'
    old = Decision(action="accept", summary="Merged", rulebook=f"{before}\n# Merged\n{line}\n")
    shown = overview(table(), history=(old,), first_rulebook=before)
    assert [(each.removed, each.added, each.when) for each in decided(shown)] == [([], [line], "")]
    assert "The evidence was not kept" in report_html(shown)


@pytest.mark.parametrize("locked", [("a",), ("a", "b")])
def test_locked_labels_are_not_said_to_fit(locked):
    shown = overview(table(), locked=locked)
    assert not verdict(shown).fits
    for view in (summary_text, notebook_html, report_html):
        assert "fit the data" not in view(shown)
        assert "Locked, so that no advice touches them: “a”" in view(shown)


@pytest.mark.parametrize("view", [summary_text, notebook_html, report_html])
def test_the_roles_of_columns_are_told(view):
    text = view(overview(table(), roles=Roles(despite=("on",), judge_by=("x", "y"))))
    assert "The effects of “on” were taken out" in text
    assert "judged only by “x”, “y”" in text
    assert "checked against 2 columns" in text


def test_the_summary_points_to_overlaps_and_suspects_without_computing_them():
    text = summary_text(overview(table(), overlaps=pytest.fail, suspects=pytest.fail))
    assert "`review.overlaps`" in text
    assert "`review.suspects`" in text


def test_a_suspect_shows_the_cells_that_mark_the_other_label_and_reads_only_the_sample():
    frame = table().drop("about")
    labels = pl.Series(["a", "b"] * 300).scatter(7, "a")
    suspects = pl.DataFrame({"row": [70], "label": ["a"], "likely": ["b"], "score": [0.9]})
    sample = Searched(frame, labels, 10 * np.arange(600))
    shown = overview(frame, searched=lambda: sample, suspects=lambda: suspects)
    vars(shown)["frame"] = pytest.fail
    (suspect,) = with_cells(shown, suspects)
    cells = {each.column: each for each in suspect.cells}
    assert cells.keys() == {"x", "y", "on"}
    assert cells["on"][1:] == ("true", "false", "true")
    figures = [float(each) for each in cells["x"][1:]]
    assert figures == pytest.approx([frame["x"][7], 0, 10], abs=0.2)


def test_the_report_lists_overlaps_and_a_planted_wrong_label():
    rng, kind = np.random.default_rng(0), np.arange(600) % 3
    x = np.array([0, 2, 20])[kind] + rng.normal(size=600)
    labels = pl.Series(np.array([*"abc"])[kind]).scatter(200, "a")
    review = ls.review(pl.DataFrame({"x": x, "y": rng.normal(size=600), "kind": labels}), "kind")
    html = unescape(report_html(review.overview()))
    sections = dict(re.findall(r'<section id="(\w+)"(.*?)</section>', html, re.S))
    assert re.findall("“(.)” and “(.)”", sections["overlaps"]) == [("a", "b")]
    assert re.search(
        rf"“a” <b>→</b> “c”</td>\s*<td[^>]*>200<.*?{x[200]:.7g}", sections["suspects"], re.S
    )


def test_rules_that_cover_no_row_still_get_a_report():
    review = ls.review(table().select("x"), rules=ls.Rulebook.parse('state = "on" if x > 99'))
    assert 'id="suspects"' not in report_html(review.overview())
