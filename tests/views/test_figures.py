import json
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from lumpsplit.compare.knac.estimator import KnAC
from lumpsplit.data.kinds import Kind
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.anchors.estimator import AnchorExplainer
from lumpsplit.explain.boxes.estimator import MHR
from lumpsplit.explain.rule_explainer import RuleExplainer
from lumpsplit.views.figures.case import Case
from lumpsplit.views.figures.texts import highlighted
from lumpsplit.views.plot import plot
from tests.views.made_up import overview, recommendation, table

SCORES = "score that best tells"
NUMBERS = dict.fromkeys("xyz", Kind.NUMERIC)


@pytest.mark.parametrize(
    ("conditions", "trace", "across", "thresholds"),
    [
        (["x <= 5", "x > 5"], "bar", "x", [5]),
        (["x <= 5 and y > -2", "x > 5"], "scatter", "x", [5, -2]),
        (["x <= 5 and on == false", "x > 5"], "scatter", "x", [5]),
        (["x - 2 * y <= 10", "x - 2 * y > 10"], "bar", "x - 2 * y", [10]),
        (["x <= 5 and y > -2 and z < 9", "x > 5"], "bar", SCORES, []),
        (["x <= 5", "y > -7 and z < 9", "x > 15"], "scatter", "x", [5, 15, -7, 9]),
        ([None, None], "bar", SCORES, []),
    ],
)
def test_a_split_is_drawn_on_what_its_rules_read(conditions, trace, across, thresholds):
    figure = plot(recommendation(table(parts=len(conditions)), conditions))
    assert {each.type for each in figure.data} == {trace}
    assert figure.layout.xaxis.title.text.startswith(across)
    assert [s.y0 if s.xref == "paper" else s.x0 for s in figure.layout.shapes] == thresholds


def test_a_histogram_has_each_part_on_its_side_of_the_threshold():
    low, high = plot(recommendation(table(), ["x <= 5", "x > 5"])).data
    assert np.array(low.y)[np.array(low.x) < 5].sum() == pytest.approx(300, abs=3)
    assert np.array(high.y)[np.array(high.x) < 5].sum() == 0


@pytest.mark.parametrize(("kind", "basis"), [("split", "gap"), ("merge", "alike")])
def test_a_switch_is_never_the_whole_case(kind, basis):
    switched = recommendation(table(), ["on == false", "on == true"], kind, basis)
    assert Case(switched, NUMBERS).figure()["layout"]["xaxis"]["title"]["text"] == "x"
    assert plot(switched).layout.xaxis.title.text.startswith(SCORES)


def test_a_split_on_a_switch_shows_only_what_follows_it():
    frame = table().with_columns(twin=pl.col("on").cast(pl.Int8))
    split = recommendation(frame, ["on == false", "on == true"])
    kinds = {"on": Kind.BOOLEAN, "z": Kind.NUMERIC}
    alone = Case(split, kinds).figure()["layout"]["xaxis"]
    followed = Case(split, kinds | {"twin": Kind.BOOLEAN}).figure()["layout"]["xaxis"]
    assert alone["title"]["text"].startswith(SCORES)
    assert (followed["title"]["text"], followed["ticktext"]) == ("twin", ["0", "1"])


def test_texts_are_drawn_by_their_telling_words():
    figure = plot(recommendation(table(), ['about has "toy0"', 'not about has "toy0"']))
    shares = dict(zip(figure.layout.xaxis.ticktext, figure.data[1].y, strict=True))
    assert (shares["toy0"], shares["toy1"]) == (0, 1)


def test_an_excerpt_finds_the_weightiest_word_in_a_long_text():
    spans = highlighted("filler " * 200 + "Red Kite" + " filler" * 200, {"kite": 2, "red": 1})
    assert [span for span in spans if span.strength] == [("Red", 0.5), ("Kite", 1)]
    assert len("".join(span.text for span in spans)) < 300


@pytest.mark.parametrize("values", [[1.0], [None], [float("inf"), 2.0, None], [1e-300, 1e300]])
def test_odd_values_still_give_valid_json(values):
    frame = table().with_columns(x=pl.Series(values * (600 // len(values)), dtype=pl.Float64))
    for conditions in (["x <= 1", "x > 1"], ["x <= 1 and y > 0", "x is missing"]):
        json.dumps(Case(recommendation(frame, conditions), NUMBERS).figure(), allow_nan=False)


def test_a_heat_map_puts_agreement_on_the_diagonal():
    counts = np.array([[0, 1, 9], [8, 0, 0], [0, 5, 0]])
    figure = plot(SimpleNamespace(contingency_=counts, classes_=[1, 2, 3], clusters_=list("pqr")))
    assert figure.layout.xaxis.ticktext == ("r", "p", "q")
    assert np.diag(figure.data[0].z).tolist() == [0.9, 1, 1]


def test_knac_is_drawn_as_its_contingency():
    knac = KnAC().fit(table()[["x", "y"]], ["a", "b"] * 300, clusters=[7, 9] * 300)
    assert plot(knac).data[0].text == (["300", ""], ["", "300"])


def test_a_reviews_heat_map_shows_the_rows_without_a_label():
    review = SimpleNamespace(overview=lambda: overview(table(), labels=["a", None]))
    assert plot(review).layout.yaxis.ticktext == ("a", "(no label)")


@pytest.mark.parametrize("explainer", [RuleExplainer(2), AnchorExplainer(), MHR()])
def test_an_explainer_has_a_figure_once_it_is_fitted(explainer):
    with pytest.raises(LumpsplitError, match="fitted"):
        plot(explainer)
    assert plot(explainer.fit(table(100)[["x", "y"]], np.arange(100) % 2)).data


def test_growth_is_a_line_for_each_class_and_measure():
    growth = RuleExplainer(2).growth(table(100)[["x"]], np.arange(100) % 2, folds=2)
    assert [line.x for line in plot(growth).data] == [(1, 2)] * 4
