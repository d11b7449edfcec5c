"""Events and times in state, against a loop over the rows."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from lumpsplit import LumpsplitError, Rulebook
from lumpsplit.data.partitions.table import partitioned

RULES = 'state = "low" if x < 1\nstate = "high" if x > 1\n'
HOLE = timedelta(hours=3)
BOOK = Rulebook.parse(f"time t\ngroup m\nhole {HOLE.seconds}\n{RULES}")
MINUTE = timedelta(minutes=1)
# The clocks go forward, go back, and skip midnight.
CHANGES = [
    ("Europe/Berlin", datetime(2024, 3, 30, tzinfo=UTC)),
    ("Europe/Berlin", datetime(2024, 10, 26, tzinfo=UTC)),
    ("America/Santiago", datetime(2024, 9, 7, tzinfo=UTC)),
]


def uneven_log(random, zone, start):
    rows = []
    for machine in ("p", "q", None):
        time, x = start, 0
        for _ in range(80):
            time += random.choices([0, 1, 17, 50, 180, 181], [1, 5, 9, 9, 1, 1])[0] * MINUTE
            x = random.choice([0, 1, 2, None]) if random.random() < 0.3 else x
            rows.append((machine, None if random.random() < 0.03 else time, x))
    frame = pl.DataFrame(rows, ["m", "t", "x"], orient="row")
    return frame.with_columns(pl.col("t").dt.convert_time_zone(zone))


def rows_with_ends(frame):
    """Each row's machine, label, start and end in UTC, and whether the next row follows it."""
    machines = defaultdict(list)
    for machine, time, x in frame.drop_nulls("t").rows():
        machines[machine].append((time.astimezone(UTC), {0: "low", 2: "high"}.get(x)))
    for machine, rows in machines.items():
        rows.sort(key=lambda row: row[0])
        for (time, label), (later, _) in zip(rows, [*rows[1:], (None, None)], strict=True):
            followed = later is not None and later - time <= HOLE
            yield machine, label, time, later if followed else time, followed


def arrangements(frame, random):
    """The table as it is, then in small partitions: by machine, in time, and shuffled."""
    shuffled = frame.sample(fraction=1, shuffle=True, seed=random.randrange(99))
    yield frame, frame
    for each in (frame, frame.sort("t", maintain_order=True), shuffled):
        yield each, partitioned(each, rows=random.choice([17, 60]))


@pytest.mark.parametrize(("zone", "start"), CHANGES)
def test_events_equal_a_loop(zone, start):
    random = Random(start.month)
    for frame, table in arrangements(uneven_log(random, zone, start), random):
        expected, goes_on = [], False
        for machine, label, begin, end, followed in rows_with_ends(frame):
            if not goes_on or expected[-1][1] != label:
                expected.append([machine, label, begin, end, None, 0])
            event, goes_on = expected[-1], followed
            event[3:] = end, end - event[2], event[5] + 1
        found = BOOK.events(table).with_columns(pl.col("start", "end").dt.convert_time_zone("UTC"))
        assert found.columns == ["group", "label", "start", "end", "duration", "rows"]
        assert found.rows() == sorted(map(tuple, expected), key=lambda event: event[0] or "")


@pytest.mark.parametrize(("zone", "start"), CHANGES)
@pytest.mark.parametrize(("hours", "offset"), [(24, 0), (8, 6), (1, 0)])
def test_times_equal_a_count_of_minutes(zone, start, hours, offset):
    random = Random(hours)

    def period(moment):
        wall = moment.astimezone(ZoneInfo(zone)).replace(tzinfo=None) - timedelta(hours=offset)
        return wall.date(), wall.hour // hours, wall.fold, hours == 1 and moment.hour

    for frame, table in arrangements(uneven_log(random, zone, start), random):
        expected, totals = Counter(), Counter()
        for machine, label, begin, end, _ in rows_with_ends(frame):
            for minute in range((end - begin) // MINUTE):
                expected[machine, period(begin + minute * MINUTE), label] += 1
                totals[machine, period(begin + minute * MINUTE)] += 1
        found = BOOK.time_in_states(
            table, "1d" if hours == 24 else f"{hours}h", offset=f"{offset}h"
        )
        assert found.height == len(expected)
        for machine, begin, label, duration, share in found.rows():
            key = machine, period(begin.astimezone(UTC))
            assert duration == expected[*key, label] * MINUTE
            assert share == pytest.approx(expected[*key, label] / totals[key])


def test_a_share_is_of_time_and_each_machine_has_its_own_holes():
    """One logs each second and pauses for an hour, and the other logs each minute."""
    seconds = [*range(100), *range(3700, 3751), *range(0, 601, 60)]
    log = pl.DataFrame(
        {
            "when": [datetime(2024, 1, 1) + timedelta(seconds=each) for each in seconds],
            "m": ["1"] * 150 + [" 1"] + ["2"] * 11,
            "x": [0] * 100 + [2] * 51 + [0] * 11,
        }
    )
    assert Rulebook.parse(RULES).time_in_states(log, group="m").rows() == [
        ("1", "high", timedelta(seconds=50), 50 / 149),
        ("1", "low", timedelta(seconds=99), 99 / 149),
        ("2", "low", timedelta(seconds=600), 1.0),
    ]


@pytest.mark.parametrize("by", ["crew", "shift"])
def test_times_by_a_column_or_a_target(by):
    log = pl.DataFrame({"t": [0, 2, 5, 9, 10], "x": [0, 0, 0, 2, 2], "crew": list("aabbb")})
    book = Rulebook.parse(f'time t\nshift = "a" if t < 5\nshift = "b"\n{RULES}')
    found = book.time_in_states(log, by=by).select("by", "label", "duration")
    assert found.rows() == [("a", "low", 5), ("b", "high", 1), ("b", "low", 4)]


def test_numbers_days_and_no_time_at_all():
    book, x = Rulebook.parse(RULES), [0, 0, 2]
    found = book.time_in_states({"t": [0.5, 1.0, 2.5], "x": x}, 2, time="t")
    assert found.select("period", "duration").rows() == [(0, 1.5), (2, 0.5)]
    days = [date(2024, 1, 30), date(2024, 2, 1), date(2024, 2, 3)]
    assert book.time_in_states({"t": days, "x": x}, "1mo")["duration"].to_list() == 2 * [
        timedelta(days=2)
    ]
    assert book.events({"x": x}).drop("group").rows() == [("low", 0, 2, 2, 2), ("high", 2, 3, 1, 1)]


def test_a_log_with_no_rows_has_no_events():
    log = uneven_log(Random(0), *CHANGES[0]).clear()
    assert BOOK.events(log).is_empty() and BOOK.time_in_states(log, "1d").is_empty()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "t", "every": "daily"}, "no period"),
        ({"time": "t", "every": "-1d"}, "no period"),
        ({"time": "t", "every": 0}, "no period"),
        ({"time": "t", "every": "1d", "offset": "noon"}, "no period"),
        ({"time": "t", "every": "1us"}, "longer one"),
        ({"time": "t", "offset": "6h"}, "every"),
        ({"time": "t", "hole": 0}, "longer than 0"),
        ({"time": "x", "every": "1d"}, "plain numbers"),
        ({"time": "note"}, "neither dates nor numbers"),
        ({}, "both hold times"),
    ],
)
def test_mistakes_are_named(options, message):
    times = [datetime(2024, 1, 1, hour) for hour in range(3)]
    log = {"t": times, "u": times, "x": [0, 2, 0], "note": list("abc")}
    with pytest.raises(LumpsplitError, match=message):
        Rulebook.parse(RULES).time_in_states(log, **options)


def test_hundreds_of_machines_and_batches_equal_a_loop():
    random = Random(0)
    rows = [(random.randrange(300), t, random.randrange(3), t % 41) for t in range(6_000)]
    frame, expected, latest = pl.DataFrame(rows, ["m", "t", "x", "b"], orient="row"), Counter(), {}
    for machine, time, x, batch in rows:
        if machine in latest:
            start, *keys = latest[machine]
            expected[str(machine), *keys] += time - start
        latest[machine] = time, str(batch), {0: "low", 2: "high"}.get(x)
    found = BOOK.time_in_states(partitioned(frame, rows=4_000), by="b")
    assert {row[:3]: row[3] for row in found.rows()} == expected
