import subprocess
import sys
from datetime import date, datetime, timedelta
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score, precision_score, recall_score

from lumpsplit.data.kinds import Kind, kind_of
from lumpsplit.explain.measures import count_conditions
from lumpsplit.explain.scoring import covered_rows, score
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.rules.model import Rule
from lumpsplit.rules.printing import show
from lumpsplit.rules.syntax.parsing import parse_condition
from lumpsplit.rules.tree import columns_in


def best(frame, inside, **options):
    kinds = {column.name: kind_of(column) for column in frame}
    return RuleSearch(frame, kinds).best(np.asarray(inside), **options)


def length(condition):
    return count_conditions([Rule("label", "a", condition)])


def mixed_table(seed, rows=1500):
    rng = np.random.default_rng(seed)
    words = ["kite", "train", "puzzle", "wooden", "red", "large", "soft", "metal", "game", "doll"]
    return pl.DataFrame(
        {
            **{name: rng.uniform(0, 10, rows) for name in "abc"},
            "count": rng.integers(0, 8, rows),
            "gappy": np.where(rng.random(rows) < 0.2, np.nan, rng.uniform(0, 10, rows)),
            "on": rng.random(rows) < 0.5,
            "site": rng.choice(list("pqrstuvw"), rows),
            "note": [" ".join(rng.choice(words, 5)).title() for _ in range(rows)],
            "day": [date(2024, 1, 1) + timedelta(int(n)) for n in rng.integers(0, 90, rows)],
            "at": [datetime(2024, 1, 1) + timedelta(n) for n in rng.uniform(0, 90, rows)],
        }
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "truth",
    [
        "a > 6",
        "a > 3 and a <= 5",
        "a > 6 and b <= 4 or c > 9",
        "a > 5 and b > 5 or a <= 5 and b <= 5",
        "a > 4 and (b > 8 or c > 8)",
        "count <= 3 and on == true",
        'site in ("p", "r", "u") and a > 3',
        'site not in ("p", "r") and b > 2',
        "gappy is missing",
        "gappy > 7 or gappy is missing",
        "gappy <= 5",
        'note has "kite" and not note has "red"',
        'day > date("2024-02-10")',
        'at <= date("2024-02-10")',
    ],
)
def test_recovers_a_planted_rule(truth, seed):
    frame, truth = mixed_table(seed), parse_condition(truth)
    inside = covered_rows(truth, frame)
    found = best(frame, inside)
    assert length(found) == length(truth), show(found)
    assert (covered_rows(parse_condition(show(found)), frame) == inside).all(), show(found)


@pytest.mark.parametrize("seed", range(8))
def test_two_conditions_come_near_brute_force(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 10, (600, 4))
    inside = X @ rng.normal(size=4) + rng.normal(size=600) > 0
    inside = inside if 100 < inside.sum() < 400 else X[:, 0] + X[:, 1] - X[:, 2] > 7
    halves = [X[:, column] <= cut for column in range(4) for cut in range(9)]
    halves += [~half for half in halves]
    every = np.array([m for p, q in combinations(halves, 2) for m in (p & q, p | q)])
    optimum = (2 * (every & inside).sum(1) / (every.sum(1) + inside.sum())).max()
    frame = pl.DataFrame(X)
    assert score(best(frame, inside, max_conditions=2), frame, inside).f1 >= optimum - 0.015


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("share", [0.005, 0.1, 0.5, 0.9])
def test_random_labels_get_no_rule(seed, share):
    frame = mixed_table(seed)
    rng = np.random.default_rng(100 + seed)
    frame = frame.with_columns(code=pl.Series(rng.integers(0, 700, frame.height)).cast(pl.String))
    assert best(frame, rng.random(frame.height) < share, max_conditions=8) is None


@pytest.mark.parametrize("seed", range(5))
def test_wrong_labels_add_no_conditions(seed):
    frame = mixed_table(seed)
    inside = (frame["a"] > 6).to_numpy() ^ (np.random.default_rng(9).random(frame.height) < 0.03)
    found = best(frame, inside, max_conditions=12)
    assert (length(found), columns_in(found)) == (1, ("a",))


@pytest.mark.parametrize(
    ("low", "high", "printed"),
    [
        (4.93, 5.47, "5.2"),
        (3.1, 16.4, "10"),
        (-0.31, 0.42, "0"),
        (3, 4, "3"),
        (71e-8, 78e-8, 75e-8),
    ],
)
def test_thresholds_are_round_and_amid_the_gap(low, high, printed):
    frame = pl.DataFrame({"x": [low - 2.0, low - 1, low, high, high + 1, high + 2]})
    assert best(frame, frame["x"] > low) == parse_condition(f"x > {printed}")


def test_neighbouring_floats_are_parted():
    frame = pl.DataFrame({"x": [0.0, 1.0, np.nextafter(1, 2), 2.0] * 5})
    assert score(best(frame, frame["x"] > 1), frame, (frame["x"] > 1).to_numpy()).f1 == 1


def test_the_widest_gap_wins_among_equal_columns():
    rng = np.random.default_rng(0)
    inside = np.arange(200) < 100
    frame = pl.DataFrame({"a": rng.random(200) + 1.01 * inside, "b": rng.random(200) + 9 * inside})
    assert columns_in(best(frame, inside)) == ("b",)


@pytest.mark.parametrize("seed", range(4))
def test_units_and_order_change_only_the_numbers(seed):
    frame = mixed_table(seed).with_columns(pl.col("b").round(1))
    rng = np.random.default_rng(seed)
    inside = (frame["a"] + frame["b"] + frame["count"]).to_numpy() + rng.normal(size=1500) > 15
    found = best(frame, inside, max_conditions=6)
    other_units = frame.with_columns(pl.col("a") * 0.0254, pl.col("b") * 1.8 + 32)
    converted = best(other_units, inside, max_conditions=6)
    assert columns_in(converted) == columns_in(found)
    assert (covered_rows(converted, other_units) == covered_rows(found, frame)).all()
    order = rng.permutation(frame.height)
    assert best(frame[order][frame.columns[::-1]], inside[order], max_conditions=6) == found


def test_only_the_rows_among_count():
    frame = mixed_table(0)
    among = (frame["b"] > 5).to_numpy()
    inside = np.where(among, frame["a"] > 5, frame["c"] > 5)
    assert columns_in(best(frame, inside, among=among)) == ("a",)


def test_a_thousand_categories():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 1000, 5000)
    frame = pl.DataFrame({"code": codes.astype(str), "noise": rng.random(5000)})
    found = best(frame, codes % 3 == 0)
    assert length(found) == 1
    assert score(found, frame, codes % 3 == 0).f1 == 1


def test_many_words_and_no_stop_words():
    rng = np.random.default_rng(0)
    inside = np.arange(900) < 300
    texts = [
        f"{f'The toy{row % 20}' if yes else 'A'} thing{rng.integers(50)} from shop{rng.integers(9)}"
        for row, yes in enumerate(inside)
    ]
    frame = pl.DataFrame({"text": texts})
    found = RuleSearch(frame, {"text": Kind.TEXT}).best(inside, max_conditions=40)
    assert {part.words for part in found.operands} == {f"toy{number}" for number in range(20)}


def test_nothing_to_tell_apart():
    frame = pl.DataFrame({"x": [1.0, 1.0, 1.0, 1.0], "empty": [None] * 4, "list": [[1]] * 4})
    kinds = dict.fromkeys(frame.columns, Kind.NUMERIC)
    for inside in ([True, False] * 2, [True] * 4, [False] * 4):
        assert RuleSearch(frame, kinds).best(np.array(inside)) is None
        assert RuleSearch(frame, {}).best(np.array(inside)) is None


def test_scores_agree_with_scikit_learn():
    frame = mixed_table(0)
    inside, covered = (frame["a"] + frame["gappy"] > 9).to_numpy(), frame["gappy"].to_numpy() > 4
    counted = score(parse_condition("gappy > 4"), frame, inside)
    assert counted.rows == covered.sum()
    assert [counted.precision, counted.coverage, counted.f1] == pytest.approx(
        [peer(inside, covered) for peer in (precision_score, recall_score, f1_score)]
    )


def test_reviews_do_not_wait_for_scikit_learn():
    modules = ", ".join(f"lumpsplit.explain.{name}" for name in ("search", "standalone", "words"))
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert 'sklearn' not in sys.modules"],
        check=True,
    )
