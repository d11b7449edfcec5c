import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import lumpsplit as ls
from benchmarks.logs import PLANTED, splits_by_speed
from benchmarks.wide_log import wide_shift
from lumpsplit.demo.folder import engineers_rulebook
from lumpsplit.workflow.logs.filling import guessed_rows
from lumpsplit.workflow.source import Options, Source

PUMP = """time t
state = "on"  if speed > 8
state = "off" if speed < 2"""


@pytest.fixture(scope="module")
def wide():
    return ls.review(wide_shift(0).readings, rules=engineers_rulebook())


def pump_log(spell):
    """On and off by turns, with these readings in the middle of each stay."""
    rng = np.random.default_rng(0)
    stays = [np.r_[[level] * 30, spell, [level] * 30] for level in [10, 0] * 12]
    speed = np.concatenate(stays)
    speed = speed + rng.normal(0, 0.2, len(speed))
    return pl.DataFrame({"speed": speed, "heat": rng.normal(size=len(speed))}).with_row_index("t")


def test_a_wide_gappy_log_shows_its_planted_faults_and_no_others(wide):
    assert {(each.kind, each.labels) for each in wide.recommendations} == PLANTED
    assert splits_by_speed(wide.recommendations[0])
    assert wide.rulebook == engineers_rulebook()
    assert wide.labels.null_count() > 0.5 * wide.data.height


def test_accepting_writes_the_fills_that_the_recommendation_counted_on(wide, tmp_path):
    split = wide.recommendations[0]
    after = wide.accept(split, ["slow", "fast"])
    assert set(after.rulebook.fills) == {"speed", "drum_current", "position"}
    assert after.labels.is_in(["slow", "fast"]).sum() == pytest.approx(
        sum(part.rows for part in split.parts), rel=0.005
    )
    assert split.rows()["speed"].null_count() > 0.4 * split.rows().height
    fresh, truth = wide_shift(1)
    labels = ls.Rulebook.parse(str(after.rulebook)).label(fresh)
    assert labels.is_not_null().mean() > 0.95
    assert (labels.filter(truth == "slow cutting") == "slow").mean() > 0.9
    after.save(tmp_path / "saved", report=False)
    assert ls.load(tmp_path / "saved").undo().rulebook == wide.rulebook


def test_an_important_column_is_never_left_out():
    frame = wide_shift(0).readings.select(pl.nth(range(30)), "dead_7")
    plain, marked = (
        ls.review(frame, rules=engineers_rulebook(), important=names).overview().kinds
        for names in ((), ["speed_b", "dead_7"])
    )
    assert set(marked) - set(plain) == {"speed_b", "dead_7"}
    edited = ls.review(frame, rules=engineers_rulebook()).edit(
        f'{engineers_rulebook()}\nstate: "stopped" -> "odd" if dead_7 > 1'
    )
    assert "dead_7" in edited.overview().kinds


def test_brief_spells_between_two_thresholds_keep_the_state():
    review = ls.review(pump_log([5] * 3), rules=ls.Rulebook.parse(PUMP))
    assert any("lapses" in warning for warning in review.warnings)
    for mended in (review.mend(), review.auto()):
        assert mended.labels.to_list() == (["on"] * 63 + ["off"] * 63) * 12
        assert not mended.recommendations
        assert mended.undo().rulebook == review.rulebook


@pytest.mark.parametrize("spell", [[5] * 40, [5, 5, 5]], ids=["long", "with a new reading"])
def test_other_uncovered_spells_are_no_lapses(spell):
    log = pump_log(spell)
    log = log.with_columns(
        pl.col("heat") + 20 * pl.col("speed").is_between(3, 7) * (len(spell) == 3)
    )
    review = ls.review(log, rules=ls.Rulebook.parse(PUMP))
    with pytest.raises(ls.LumpsplitError, match="nothing to mend"):
        review.mend()
    assert review.auto().labels.n_unique() == 3


def test_gaps_that_the_rules_deal_with_are_not_filled():
    log = pump_log([])
    log = log.with_columns(pl.when(pl.col("t") % 3 > 0).then("speed"))
    plain = ls.review(log, rules=ls.Rulebook.parse(PUMP)).auto()
    aware = ls.Rulebook.parse(f'state = "unknown" if speed is missing\n{PUMP}')
    assert plain.rulebook.fills == {"speed": 1}
    assert ls.review(log, rules=aware).auto().rulebook.fills == {}


def test_a_difference_that_every_state_has_is_a_factor_and_no_split():
    rng = np.random.default_rng(0)
    station, working = np.repeat(rng.integers(2, size=30), 80), np.tile(np.arange(80) >= 40, 30)
    noise = rng.normal(size=(3, 2400))
    log = pl.DataFrame(
        {"power": 20 * working + noise[0], "state": np.where(working, "work", "wait")}
    )

    def review(height):
        table = log.with_columns(height=height + noise[1]).with_row_index("t")
        return ls.review(table, "state", time="t")

    assert [r.labels for r in review(12 * station * working).recommendations if r.safe] == [
        ("work",)
    ]
    assert not review(12 * station).recommendations
    assert "One factor, marked best by 'height'" in review(12 * station).warnings[0]


def test_auto_writes_a_rule_about_time_for_the_rig(shared):
    frame = ls.read_table(shared / "logs" / "genesis.csv")
    rules = shared / "logs" / "genesis_rough.rules"
    book = ls.review(frame[:9732].drop("Label"), rules=rules, time="Timestamp").auto().rulebook
    assert book.looks_back
    assert adjusted_rand_score(frame["Label"][9732:], book.label(frame[9732:]).fill_null("")) > 0.6


def test_a_wide_logs_states_are_found_among_its_drifting_columns():
    frame, truth = wide_shift(2)
    review = ls.review(frame)
    assert adjusted_rand_score(truth, review.clusters) > 0.9
    assert adjusted_rand_score(truth, review.labels.fill_null("")) > 0.8


def test_one_record_of_a_day_never_stands_in_for_another():
    log = pump_log([5] * 3).with_columns(pl.when(pl.col("t") % 3 > 0).then("speed"))
    sales = log.with_columns(t=(19_000 + pl.col("t") // 8).cast(pl.Date))
    book = ls.Rulebook.parse(PUMP)
    assert ls.review(log, rules=book).can_mend
    assert not ls.review(sales, rules=book).can_mend
    assert not ls.review(sales.drop_nulls(), rules=book).can_mend


def test_the_states_before_it_in_a_fixed_cycle_make_a_split_no_less_sure():
    rng = np.random.default_rng(0)
    speed = np.repeat(np.tile([0, 4, 14, 8], 12), 50)
    state = np.select([speed == 0, speed == 14], ["idle", "moving"], "cutting")
    log = pl.DataFrame({"speed": rng.normal(speed, 0.4), "state": state}).with_row_index("t")
    (split,) = ls.review(log, "state", time="t").recommendations
    assert (split.labels, split.confidence > 0.9) == (("cutting",), True)


def test_a_warning_tells_of_machines_and_of_times_that_are_text():
    log, book = pump_log([]), ls.Rulebook.parse(PUMP)
    both = pl.concat(log.with_columns(pump=pl.lit(name)) for name in "ab")

    def warnings(frame, **options):
        return " ".join(ls.review(frame, rules=book, **options).warnings)

    assert "repeat for each value of 'pump'" in warnings(both)
    assert "repeat for each" not in warnings(both, group="pump")
    assert "'t' holds text" not in warnings(log.cast({"t": pl.String}))
    assert "'t' holds text" in warnings(log.with_columns(t="at " + pl.col("t").cast(pl.String)))


def test_rows_with_no_reading_are_not_tested():
    log, book = pump_log([]), ls.Rulebook.parse(PUMP)
    step = pl.col("t") % 6
    log = log.with_columns(pl.when(step % 2 > 0).then("speed"), pl.when(step % 3 > 0).then("heat"))
    dataset = Source(log, book, Options(title="log")).prepared(book)[0]
    assert np.array_equal(guessed_rows(book, dataset), log["t"] % 6 == 0)
