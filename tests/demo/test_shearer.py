import pytest

import lumpsplit as ls
from lumpsplit.demo.folder import engineers_rulebook, save_demo
from lumpsplit.demo.shearer import simulate_shift

TRUE_NAMES = {"split": ["slow cutting", "fast cutting"], "merge": ["moving"]}


def test_a_seed_gives_one_shift_of_long_episodes():
    readings, truth = simulate_shift(3)
    assert readings.equals(simulate_shift(3).readings)
    assert not readings.equals(simulate_shift(4).readings)
    assert readings["timestamp"].is_sorted()
    assert truth.n_unique() == 4
    assert truth.rle().len() < truth.len() / 20


@pytest.mark.parametrize("seed", range(4))
def test_the_review_finds_exactly_the_planted_faults(seed):
    review = ls.review(simulate_shift(seed).readings, rules=engineers_rulebook())
    assert sorted(
        (each.kind, len(each.parts), each.labels[0]) for each in review.recommendations
    ) == [
        ("merge", 2, "moving east"),
        ("split", 2, "cutting"),
    ]
    for each in review.recommendations:
        review = review.accept(each.id, TRUE_NAMES[each.kind])
    assert not review.recommendations
    fresh = simulate_shift(seed + 100)
    assert (review.rulebook.label(fresh.readings) == fresh.truth).mean() > 0.98


def test_the_demo_leaves_another_review_alone(tmp_path):
    ls.review(simulate_shift(5).readings.head(200), "direction").save(tmp_path)
    with pytest.raises(ls.LumpsplitError, match="another review"):
        save_demo(str(tmp_path))
    assert not (tmp_path / "next_shift.csv").exists()
