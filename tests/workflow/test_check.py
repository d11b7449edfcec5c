from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.demo.folder import engineers_rulebook
from lumpsplit.demo.shearer import simulate_shift
from lumpsplit.workflow.check import period

ROW = pl.int_range(pl.len())
VISIT, AFTERNOON = ROW.is_between(2000, 2114), ROW > 3500  # the first is 2% of a shift


@pytest.fixture(scope="module")
def review():
    return ls.review(simulate_shift(0).readings, rules=engineers_rulebook())


@pytest.fixture(scope="module")
def day():
    return simulate_shift(1).readings


def found(check):
    return {(each.kind, each.column or each.label) for each in check.findings}


def during(rows, **levels):
    noise = 1 + 0.03 * pl.Series(np.random.default_rng(0).normal(size=5760))
    return [
        pl.when(rows).then(to * noise).otherwise(name).alias(name) for name, to in levels.items()
    ]


@pytest.mark.parametrize("seed", range(1, 7))
def test_other_days_and_parts_of_days_pass(review, seed):
    log = simulate_shift(seed).readings
    assert review.check(log).ok and review.check(log[: 120 * seed]).ok


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (pl.col("oil_temperature") * 1.8 + 32, ("scale", "oil_temperature")),
        (pl.col("vibration") / 25.4, ("scale", "vibration")),
        (pl.when(~AFTERNOON).then("vibration").forward_fill(), ("frozen", "vibration")),
        (pl.when(~AFTERNOON).then("haulage_current"), ("dead", "haulage_current")),
        (pl.when(ROW % 2 == 0).then("haulage_current"), ("dead", "haulage_current")),
        (pl.lit(None, pl.String).alias("oil_temperature"), ("dead", "oil_temperature")),
        (pl.when(ROW % 12 > 0).then("drum_current"), ("unlabelled", None)),
    ],
)
def test_a_faulty_sensor_is_the_only_finding(review, day, change, expected):
    assert found(review.check(day.with_columns(change))) == {expected}


@pytest.mark.parametrize(
    "change",
    [
        during(VISIT, haulage_current=160),
        [
            *during(VISIT, speed=0.1, drum_current=185, haulage_current=8, vibration=6.5),
            pl.col("sprays_on") | VISIT,
        ],
        [pl.when(VISIT).then(pl.lit("parked")).otherwise("direction").alias("direction")],
    ],
    ids=["beyond a range", "a new combination", "a new category"],
)
def test_a_new_state_comes_with_a_rule_that_picks_it(review, day, change):
    log = day.with_columns(change)
    [finding] = review.check(log).findings
    picked = ls.Rulebook.parse(f's = "new" if {finding.rule}').label(log).is_not_null()
    assert finding.kind == "new group" and finding.now == pytest.approx(0.02, abs=0.003)
    assert (picked != log.select(VISIT).to_series()).sum() <= 5


def test_a_state_that_vanishes_or_swells(review, day):
    def joined(*logs):
        times = day["timestamp"][0] + timedelta(seconds=5) * ROW
        return pl.concat(logs).with_columns(timestamp=times)

    cutting = pl.col("drum_current") > 75
    assert ("vanished", "stopped") in found(review.check(joined(day.filter(pl.col("speed") >= 1))))
    stops = [
        simulate_shift(seed).readings.filter(~cutting, pl.col("speed") < 1) for seed in (2, 3, 4)
    ]
    assert found(review.check(joined(day, *stops))) == {("swelled", "stopped")}


def test_absent_columns_are_findings_and_others_are_still_checked(review, day):
    log = day.drop("speed").with_columns(pl.col("vibration") * 10).rename({"position": "POSITION"})
    check = review.check(log)
    assert found(check) == {("absent", "speed"), ("scale", "vibration")}
    assert "need the column speed" in str(check)
    with pytest.raises(ls.LumpsplitError, match="no rows"):
        review.check(day.clear())


def test_one_machine_of_several_and_a_counter():
    def plant(seeds):
        logs = (
            simulate_shift(seed).readings.with_columns(m=seed % 3, hours=ROW / 720 + 8 * seed)
            for seed in seeds
        )
        return pl.concat(logs).sort(pl.col("timestamp").dt.time())

    review, log = (
        ls.review(plant(range(3)), rules=engineers_rulebook(), group="m"),
        plant(range(30, 33)),
    )
    assert review.check(log).ok
    stuck = (
        pl.when(pl.col("m") == 1).then(60.0).otherwise("oil_temperature").alias("oil_temperature")
    )
    assert found(review.check(log.with_columns(stuck))) == {("frozen", "oil_temperature")}


def test_a_table_of_labels_with_and_without_its_label_column():
    def table(seed, kinds):
        rng = np.random.default_rng(seed)
        kind = rng.choice(list(kinds), 600)
        return pl.DataFrame(
            {"x": rng.normal(10 + 8 * (kind == "b")), "y": rng.normal(size=600), "kind": kind}
        )

    review = ls.review(table(0, "ab"), labels="kind")
    assert review.check(table(1, "ab")).ok
    assert found(review.check(table(1, "aaaabbbbc"))) == {("swelled", "c")}
    unlabelled = review.check(table(1, "ab").drop("kind"))
    assert unlabelled.ok and unlabelled.notes


def test_a_column_that_drifts_may_leave_its_range_but_not_jump():
    def log(seed):
        walk = 50 + np.random.default_rng(seed).normal(size=4000).cumsum()
        return pl.DataFrame({"t": range(4000), "level": walk, "kind": ["a"] * 4000})

    review = ls.review(log(0), labels="kind", time="t")
    assert sum(not review.check(log(seed)).ok for seed in range(1, 21)) <= 1
    jumped = log(1).with_columns(pl.col("level") + 300 * VISIT)
    assert found(review.check(jumped)) == {("new group", None)}


def test_the_next_file_is_read_as_the_reviewed_one_was(tmp_path):
    """The second is dated the 8th, which could be either month, and its codes are all digits."""
    for day, codes in ((13, ["01", "02", "x"]), (8, ["01", "02", "01"])):
        rows = [f"{day:02}/03/2024 10:{at:02},{codes[at % 3]},{at % 7},a" for at in range(60)]
        (tmp_path / f"{day}.csv").write_text("\n".join(["time,code,x,kind", *rows]))
    assert ls.review(tmp_path / "13.csv", labels="kind").check(tmp_path / "8.csv").ok


def test_a_large_table_is_checked_on_excerpts(review, day, monkeypatch):
    monkeypatch.setattr(period, "MOST_ROWS", 3000)
    assert review.check(day).ok
    stuck = pl.when(~AFTERNOON).then("vibration").forward_fill()
    assert found(review.check(day.with_columns(stuck))) == {("frozen", "vibration")}


@pytest.mark.parametrize("rows", [2, 5, 20])
def test_a_few_rows_are_no_evidence(review, day, rows):
    assert review.check(day[:rows]).ok
    assert ls.review(day[:rows], rules=engineers_rulebook()).check(day[:rows]).ok


def lamp(seed, days=6):
    """Dark at night, and lit by day, when the room is mostly in use."""
    rng, hour = np.random.default_rng(seed), np.arange(days * 240) % 240
    used = (hour > 90) & (hour < 150)
    light = np.where((hour > 70) & (hour < 170), rng.normal(100 + 300 * used, 10), 0)
    room = {"light": light, "air": rng.normal(size=len(hour)), "state": np.where(used, "in", "out")}
    return pl.DataFrame(room).with_row_index("t")


def test_a_resting_value_is_frozen_under_a_label_that_never_had_it():
    review, day = ls.review(lamp(0), labels="state", time="t"), lamp(1, days=1)
    assert review.check(day).ok
    assert found(review.check(day.with_columns(light=0.0))) == {("frozen", "light")}


def test_a_hold_that_one_run_of_a_label_spans_is_no_fault():
    review, log = ls.review(lamp(0), labels="state", time="t"), lamp(1, days=2)
    for last, expected in ((300, set()), (400, {("frozen", "air")})):
        held = log.with_columns(pl.when(~ROW.is_between(160, last)).then("air").forward_fill())
        assert found(review.check(held)) == expected
