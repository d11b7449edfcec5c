"""python -m benchmarks.checks: how often `check` flags planted changes, and unchanged periods."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import lumpsplit as ls
from benchmarks.faults.tables import SHARED
from benchmarks.measuring import print_table, run_suites
from benchmarks.simulated import machine_log
from benchmarks.wide_log import wide_shift
from lumpsplit.demo.folder import engineers_rulebook
from lumpsplit.demo.shearer import simulate_shift

LOGS = SHARED / "logs"
POSITIONS = 6  # of each pair of lengths in a log
NEW_STATE, SPREADS_APART = 0.02, 5
# Factor and offset: a metric prefix, feet, pounds, km/h, psi and Fahrenheit. Each goes either way.
UNITS = [(1000, 0), (10, 0), (3.281, 0), (2.205, 0), (3.6, 0), (14.5, 0), (1.8, 32)]
DAY = 96  # rows of a quarter of an hour


class Case(NamedTuple):
    log: str
    old: pl.DataFrame
    new: pl.DataFrame
    options: dict[str, Any]  # of the review


def successive(
    name: str, log: pl.DataFrame, lengths: list[tuple[int, int]], **options: Any
) -> Iterator[Case]:
    """A stretch is reviewed, and the one after it is checked; then likewise the one before it."""
    for old, new in lengths:
        count = min(POSITIONS, 1 + (log.height - old - new) // new)
        for start in np.linspace(0, log.height - old - new, count).astype(int):
            yield Case(name, log.slice(start, old), log.slice(start + old, new), options)
            yield Case(name, log.slice(start + new, old), log.slice(start, new), options)


def halved(name: str, log: pl.DataFrame, time: str) -> Iterator[Case]:
    """For a log that passes through its states once: each half of every visit against the other."""
    early = (pl.int_range(pl.len()) < pl.len() / 2).over(pl.col("truth").rle_id())
    halves, options = (log.filter(early), log.filter(~early)), {"labels": "truth", "time": time}
    yield from (Case(name, *halves, options), Case(name, *halves[::-1], options))


def real_cases() -> Iterator[Case]:
    def read(name: str) -> pl.DataFrame:
        return ls.read_table(next(LOGS.glob(f"{name}.[ct]*")))

    calendar = [(28 * DAY, DAY), (28 * DAY, 7 * DAY), (60 * DAY, 30 * DAY)]
    rules = ls.Rulebook.load(LOGS / "air_handler.rules")
    yield from successive("air_handler", read("air_handler"), calendar, rules=rules)
    yield from successive("steel", read("steel"), calendar, labels="Load_Type")
    yield from successive("occupancy", read("occupancy"), [(4320, 1440)], labels="Occupancy")
    yield from successive("battery", read("battery"), [(5800, 1450), (2900, 2900)], labels="truth")
    rules = ls.Rulebook.parse(
        'state = "off" if watts < 5\nstate = "heat" if watts > 1000\nstate = "wash"'
    )
    yield from successive(
        "dishwasher", read("dishwasher"), [(19_000, 19_000), (29_000, 9000)], rules=rules
    )
    rules = ls.Rulebook.load(LOGS / "genesis_rough.rules")
    yield from successive(
        "genesis", read("genesis").drop("Label"), [(8000, 2000), (4000, 4000)], rules=rules
    )
    engines = read("fd002").with_columns(pl.col("x2").round()).drop("x3", "x4")
    yield from successive("fd002", engines, [(10_000, 2500)], labels="x2", time="x1", group="x0")
    pump = read("skab").filter(pl.col("anomaly").cum_sum() == 0).drop("changepoint")
    yield from successive("skab", pump, [(380, 190)], labels="anomaly")
    yield from halved("drilling", read("drilling"), "time")
    yield from halved("mill", read("mill"), "t")
    for take in read("motion").partition_by("take"):
        yield from halved("motion", take, "frame")


def simulated_cases(seeds: range) -> Iterator[Case]:
    for seed in seeds:
        days, rules = (simulate_shift(2 * seed + day) for day in (0, 1)), engineers_rulebook()
        yield Case("shearer", *(day.readings for day in days), {"rules": rules})
        log = wide_shift(seed).readings
        yield Case("wide shearer", log[:3840], log[3840:], {"rules": rules})
        log, truth = machine_log(seed, rows=8000)
        log = log.with_columns(pl.col("a", "b", "c", "d", "e") + 20, truth=truth)
        yield Case("four states", log[:4000], log[4000:], {"labels": "truth", "time": "time"})


def table_cases(seeds: range) -> Iterator[Case]:
    for file in sorted((SHARED / "tables").iterdir()):
        table = ls.read_table(file).sample(fraction=1, shuffle=True, seed=seeds[0])
        half = table.height // 2
        yield Case("tables", table[:half], table[half:], {"labels": "class"})


def sensors(case: Case) -> list[str]:
    """The columns that measure something, and that move in the last half of the new period."""
    roles = [case.options.get(role) for role in ("labels", "time", "group")]
    return [
        column.name
        for column in case.new.tail(case.new.height // 2)
        if column.dtype.is_numeric()
        and column.name not in (*roles, "Timestamp", "row")
        and column.n_unique() > 10
        and not column.drop_nulls().is_sorted()
    ]


def new_state(case: Case, names: list[str], rng: np.random.Generator) -> pl.DataFrame:
    """In one visit or in four, one or two sensors read five standard deviations off their mean."""
    visits = rng.choice([1, 4]) if case.new.height >= 1000 else 1
    length, rows = round(NEW_STATE * case.new.height / visits), np.zeros(case.new.height, bool)
    for part in np.array_split(np.arange(case.new.height), visits):
        rows[(start := rng.choice(part[:-length])) : start + length] = True
    changed = []
    for name in rng.permutation(names)[: rng.integers(1, 3)]:
        both = pl.concat([case.old[name], case.new[name]])
        level = both.mean() + both.std() * rng.normal(
            rng.choice([-1, 1]) * SPREADS_APART, 0.2, len(rows)
        )
        changed.append(pl.when(pl.Series(rows)).then(pl.Series(level)).otherwise(name).alias(name))
    return case.new.with_columns(changed)


def changed_unit(case: Case, names: list[str], rng: np.random.Generator) -> pl.DataFrame:
    column, (factor, offset) = pl.col(rng.choice(names)), UNITS[rng.integers(len(UNITS))]
    return case.new.with_columns(
        column * factor + offset if rng.random() < 0.5 else (column - offset) / factor
    )


def frozen(case: Case, names: list[str], rng: np.random.Generator) -> pl.DataFrame:
    """From a moment in the first half, a sensor repeats its last reading."""
    column, is_live = case.new[str(rng.choice(names))], _until_a_moment(case, rng)
    last = column.filter(is_live).drop_nulls().tail(1).append(column.drop_nulls())[0]
    return case.new.with_columns(pl.when(is_live).then(column).otherwise(last))


def dead(case: Case, names: list[str], rng: np.random.Generator) -> pl.DataFrame:
    return case.new.with_columns(pl.when(_until_a_moment(case, rng)).then(str(rng.choice(names))))


def _until_a_moment(case: Case, rng: np.random.Generator) -> pl.Series:
    return pl.Series(np.arange(case.new.height) < rng.integers(case.new.height // 2))


CHANGES: dict[str, Callable[..., pl.DataFrame]] = {
    "New state": new_state,
    "Changed unit": changed_unit,
    "Frozen": frozen,
    "Dead": dead,
}


def measure(cases: Iterator[Case], seed: int) -> None:
    """A planted change counts only if it brings a finding that the unchanged period lacks.

    If that is a new group, its rule must read a changed column.
    """
    rng, flagged = np.random.default_rng(seed), defaultdict(lambda: defaultdict(list))
    for case in cases:
        review, names = ls.review(case.old, **case.options), sensors(case)
        usual = _found(review.check(case.new))
        results = {"Unchanged": bool(usual)}
        for change, plant in CHANGES.items() if names else ():
            planted = plant(case, names, rng)
            changed = [name for name in names if not planted[name].equals(case.new[name])]
            results[change] = any(
                rule is None or any(name in rule for name in changed)
                for *_, rule in _found(review.check(planted)) - usual
            )
        for column, result in results.items():
            flagged[case.log][column].append(result)
            flagged["All"][column].append(result)
    flagged["All"] = flagged.pop("All")
    header = ["Unchanged", *CHANGES]
    print_table(
        ["Flagged", *header],
        (
            [log, *(f"{sum(each[name])} / {len(each[name])}" for name in header)]
            for log, each in flagged.items()
        ),
    )


def _found(check: ls.Check) -> set[tuple]:
    return {(each.kind, each.column, each.label, each.rule) for each in check.findings}


def real(seeds: range) -> None:
    measure(real_cases(), seeds[0])


def simulated(seeds: range) -> None:
    measure(simulated_cases(seeds), seeds[0])


def tables(seeds: range) -> None:
    measure(table_cases(seeds), seeds[0])


if __name__ == "__main__":
    run_suites([real, simulated, tables], __doc__, first_seed=92_000, runs=20)
