from html import unescape

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.views.figures.case import Case
from lumpsplit.views.figures.histograms import advice_figure
from lumpsplit.views.report.html import notebook_html, report_html
from lumpsplit.views.text.terminal import summary_text

RULES = 'state = "on" if amps > 10  # from the data sheet\nstate = "idle"\n'
RNG = np.random.default_rng(0)
AMPS = np.append(RNG.normal(10, 2, 500), RNG.normal(30, 3, 500))


@pytest.fixture(scope="module")
def pump():
    return ls.review(pl.DataFrame({"amps": AMPS}), rules=ls.Rulebook.parse(RULES))


def test_the_chart_has_the_rows_on_both_sides_and_both_numbers(pump):
    move = pump.recommendations[0]
    figure, new = Case(move).figure(), move.value
    assert {trace["name"]: sum(trace["y"]) for trace in figure["data"]} == {
        "idle": np.sum(AMPS <= 10),
        "on → idle": np.sum((AMPS > 10) & (new >= AMPS)),
        "on": np.sum(new < AMPS),
    }
    assert sorted(line["x0"] for line in figure["layout"]["shapes"]) == [10, new]
    assert advice_figure(pump.reject(move).decisions[0].advice, "move", None) == figure


def test_a_decision_keeps_the_chart_of_the_number_that_was_typed(pump):
    advice = pump.accept(pump.recommendations[0], thresholds=[17]).decisions[0].advice
    marks = advice_figure(advice, "move", None)["layout"]["annotations"]
    assert [mark["text"] for mark in marks] == ["<b>new 17</b>", "old 10"]


def test_every_view_shows_the_line_before_and_after_and_asks_for_no_names(pump):
    move, shown = pump.recommendations[0], pump.overview()
    old = RULES.splitlines()[0]
    new = old.replace("10", f"{move.value:g}")
    assert f"- {old}\n        + {new}\n" in summary_text(shown)
    assert f"<del><code>{old}</code></del><br><code>{new}<" in unescape(notebook_html(shown))
    for review in (pump, pump.accept(move)):
        card = unescape(report_html(review.overview(), "r")).split("<article")[1]
        card = card.partition("</article>")[0]
        assert f"<del>{old}</del>" in card
        assert f"<ins>{new}</ins>" in card
        assert not any(word in card for word in ("--name", "KnAC", "Precision"))
