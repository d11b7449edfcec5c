"""Time exported queries against hand-written ones, which ignore gaps, NaN, types and Unicode.

python -m benchmarks.sql [POSTGRES_CONNECTION_STRING]
"""

import sqlite3
import sys
from time import perf_counter
from typing import Any

import duckdb
import numpy as np
import polars as pl
import psycopg

from benchmarks.measuring import print_table
from lumpsplit import Rulebook

TESTS = [
    f"x{i % 5} > {0.9 - i / 50:.2f} and x{(i + 1) % 5} <= {0.3 + i / 50:.2f}" for i in range(20)
]
CASES = {
    "20 rules": (
        "\n".join(f's = "s{i}" if {test}' for i, test in enumerate(TESTS)),
        " ".join(f"WHEN {test} THEN 's{i}'" for i, test in enumerate(TESTS)),
    ),
    "An amendment": (
        'kind: "a" -> "b" if x0 > 0.5',
        "WHEN kind = 'a' AND x0 > 0.5 THEN 'b' ELSE kind",
    ),
    "`has`": ('s = "a" if note has "fox"', "WHEN lower(note) LIKE '%fox%' THEN 'a'"),
    "A mean of 100 rows": (
        'time t\ns = "a" if rolling_mean(x0, 100) > 0.5',
        "WHEN avg(x0) OVER (ORDER BY t ROWS 99 PRECEDING) > 0.5 THEN 'a'",
    ),
}


def table(rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    notes = ["A red fox, asleep in the sun.", "Two owls - and no foxes - in a barn"]
    numbers = {f"x{i}": rng.random(rows) for i in range(5)}
    texts = {"kind": rng.choice(["a", "b", "c"], rows), "note": rng.choice(notes, rows)}
    return pl.DataFrame({"t": np.arange(rows), **numbers, **texts})


def loaded(dialect: str, frame: pl.DataFrame) -> Any:
    columns = "t int8, x0 float8, x1 float8, x2 float8, x3 float8, x4 float8, kind text, note text"
    create = f"CREATE TEMPORARY TABLE log ({columns})"
    if dialect == "duckdb":
        return duckdb.connect(config={"threads": 1}).execute(
            f"{create}; INSERT INTO log FROM frame"
        )
    if dialect == "sqlite":
        cursor = sqlite3.connect(":memory:").execute(create)
        return cursor.executemany(f"INSERT INTO log VALUES ({', '.join('?' * 8)})", frame.rows())
    cursor = psycopg.connect(sys.argv[1], autocommit=True).execute(create)
    with cursor.copy("COPY log FROM STDIN") as copy:
        copy.write(frame.write_csv(separator="\t", include_header=False))
    return cursor


def seconds(cursor: Any, query: str) -> float:
    """The best of three runs that store the result."""
    times = []
    for _ in range(3):
        start = perf_counter()
        cursor.execute(f"CREATE TEMPORARY TABLE labelled AS {query}")
        times.append(perf_counter() - start)
        cursor.execute("DROP TABLE labelled")
    return min(times)


def main() -> None:
    rows = []
    for dialect in ["duckdb", "sqlite", *(["postgres"] if sys.argv[1:] else [])]:
        frame = table(500_000 if dialect == "duckdb" else 50_000)
        cursor = loaded(dialect, frame)
        for name, (rules, by_hand) in CASES.items():
            queries = [Rulebook.parse(rules).to_sql("log", dialect, like=x) for x in (None, frame)]
            hand = seconds(cursor, f"SELECT *, CASE {by_hand} END AS s FROM log")
            ratios = [f"{seconds(cursor, query) / hand:.1f}" for query in queries]
            rows.append([dialect, name, f"{hand / frame.height * 1e6:.2f}", *ratios])
    print_table(["Engine", "Rulebook", "By hand, µs a row", "Export, ratio", "With `like`"], rows)


if __name__ == "__main__":
    main()
