import pytest

from lumpsplit.data.parsing.categories import rare_spellings


def test_spellings_of_a_word_go_to_the_commonest():
    counts = {"idle": 3, "Idle": 9, "IDLE.": 1, "on": 5, "ON": 1, "running": 4}
    assert rare_spellings(counts) == {"idle": "Idle", "IDLE.": "Idle", "ON": "on"}


@pytest.mark.parametrize(
    "values", [["Aa", "AA", "aa"], ["AABB", "aabb"], ["Mbps", "MBps"], ["mW", "MW"]]
)
def test_values_that_case_tells_apart_stay_apart(values):
    assert not rare_spellings(dict.fromkeys(values, 10))


def test_names_that_hardly_repeat_are_no_categories():
    assert not rare_spellings(dict.fromkeys(["Rose", "rose", "iris", "lily"], 1))
