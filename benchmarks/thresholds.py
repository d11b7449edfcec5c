"""Is a threshold that is misplaced at random recommended first, and does accepting restore it?

The truth is what the right rules give. One threshold at a time takes a random one of its column's
values, short of the next threshold, so that 2% to 30% of the labels change and none is emptied.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import polars as pl

import lumpsplit as ls
from benchmarks.faults.tables import SHARED
from benchmarks.measuring import print_table
from lumpsplit.demo.shearer import simulate_shift
from lumpsplit.rules.engine.evaluation import values_of
from lumpsplit.rules.syntax.numbers import written_thresholds

# Model-written from each column's histogram. The first rule that holds gives the state.
_REAL = {
    "battery.csv.gz": ["amps > 1", "amps < -2"],
    "dishwasher.csv.gz": ["watts > 1000", "watts > 70"],
    "air_handler.csv.gz": ["`SF Spd Cmd (%)` < 5", "`Clg Vlv Cmd (%)` > 50"],
    "steel.csv": ["Usage_kWh > 15"],
    "occupancy.txt": ["Light > 375"],
    "fd002.txt.gz": ["x8 < 1085", "x8 < 1190", "x8 < 1282", "x8 < 1360"],
    "genesis.csv": ["MotorData.ActSpeed > 40000", "MotorData.ActSpeed < -40000"],
    "drilling.csv.gz": ["SPPA > 1.2", "SPPA > 0.3", "HKLD > 0.7"],
}
_TRUTHS = ["truth", "Label", "Load_Type", "Occupancy", "row"]


def _rules(conditions: list[str]) -> ls.Rulebook:
    lines = [f'state = "s{number}" if {each}' for number, each in enumerate(conditions)]
    return ls.Rulebook.parse("\n".join([*lines, 'state = "other"']))


def _simulated(rng: np.random.Generator) -> tuple[pl.DataFrame, ls.Rulebook]:
    """Two to four levels of current, with noise that is skewed, lasting and unequal."""
    count, rows = rng.integers(2, 5), 4_000
    states = np.repeat(rng.integers(count, size=rows), rng.integers(20, 150, rows))[:rows]
    spreads = rng.uniform(0.5, 2, count)
    cuts = np.cumsum(np.repeat(spreads, 2) * rng.uniform(3.5, 6, 2 * count))
    noise = np.convolve(rng.gamma(8, 8**-0.5, rows + 3) - 8**0.5, np.full(4, 0.5), "valid")
    amps = (cuts[::2][states] + spreads[states] * noise).round(rng.integers(1, 3))
    frame = pl.DataFrame({"amps": amps, "heat": states + rng.normal(size=rows)})
    return frame.with_row_index("time"), _rules([f"amps < {cut:.1f}" for cut in cuts[1:-1:2]])


def _logs(rng: np.random.Generator) -> Iterator[tuple[str, pl.DataFrame, ls.Rulebook]]:
    for name, conditions in _REAL.items():
        frame = ls.read_table(SHARED / "logs" / name).drop(_TRUTHS, strict=False)
        yield name.split(".")[0], frame, _rules(conditions)
    shift = simulate_shift(int(rng.integers(1_000))).readings
    yield (
        "simulated",
        shift,
        _rules(["drum_current < 100 and speed < 7", "drum_current < 100", "speed < 6.5"]),
    )
    for _ in range(8):
        yield "simulated", *_simulated(rng)


def misplaced(frame: pl.DataFrame, book: ls.Rulebook, rng: np.random.Generator) -> ls.Rulebook:
    truth, thresholds = book.label(frame), written_thresholds(book.text)
    while True:
        chosen = thresholds[rng.integers(len(thresholds))]
        values = values_of(chosen.subject, frame).drop_nulls().unique().sort().to_numpy()
        value = float(f"{rng.choice(values):.4g}")
        low, high = sorted([chosen.value, value])
        if any(each.subject == chosen.subject and low < each.value < high for each in thresholds):
            continue
        wrong = ls.Rulebook.parse(chosen.moved(book.text, value))
        labels = wrong.label(frame)
        sizes = labels.value_counts()["count"]
        is_whole = len(sizes) == truth.n_unique() and sizes.min() > 0.01 * frame.height
        if is_whole and 0.02 < labels.ne_missing(truth).mean() < 0.3:
            return wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=10)
    arguments = parser.parse_args()
    rng, results = np.random.default_rng(arguments.seed), []
    for name, frame, book in _logs(rng):
        found = ls.review(frame, rules=book).recommendations
        disturbed = any(hasattr(each, "threshold") for each in found)
        for _ in range(arguments.runs):
            review = ls.review(frame, rules=misplaced(frame, book, rng))
            first = [each for each in review.recommendations[:1] if each.kind == "move"]
            after = review.accept(first[0]) if first else review
            restored = after.labels.ne_missing(book.label(frame)).mean() <= 0.01
            results.append((name, bool(first), restored, disturbed))
    columns = ["Log", "A move is first", "Restored within 1%", "Right rules get a move"]
    table = pl.DataFrame(results, columns, orient="row")
    real = table.filter(pl.col("Log") != "simulated").with_columns(Log=pl.lit("All real logs"))
    print_table(
        columns, pl.concat([table, real]).group_by("Log", maintain_order=True).mean().rows()
    )


if __name__ == "__main__":
    main()
