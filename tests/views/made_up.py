"""Results made by hand, so that tests of views don't depend on what a review would find."""

import numpy as np
import polars as pl

from lumpsplit.compare.advice.recommendation import Evidence, Part, Recommendation
from lumpsplit.data.kinds import kind_of
from lumpsplit.explain.partition import PartStep
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.syntax.parsing import parse_condition
from lumpsplit.views.overview import Overview


def table(rows=600, parts=2):
    """Row `n` is in part `n % parts`."""
    rng = np.random.default_rng(0)
    part = np.arange(rows) % parts
    sentences = pl.Series([f"a fine toy{n} for all ages" for n in range(parts)])
    return pl.DataFrame(
        {
            "x": rng.normal(10 * part, 1),
            "y": rng.normal(-5 * part, 1),
            "z": rng.normal(size=rows),
            "on": part % 2 == 1,
            "about": sentences.gather(part),
        }
    )


def recommendation(frame, conditions, kind="split", basis="gap", names=None, fidelity=1.0):
    count = len(conditions)
    names = names or [f"part {n}" for n in range(count)]
    row_parts = np.arange(frame.height) % count
    parsed = [condition and parse_condition(condition) for condition in conditions]
    parts = tuple(
        Part(name, frame.height // count, condition, 0.9, 0.8, False, (n,), (n + count,))
        for n, (name, condition) in enumerate(zip(names, parsed, strict=True))
    )
    tested = np.arange(min(frame.height, 500))
    scores = np.random.default_rng(0).normal(row_parts[tested] * (kind == "split") - 0.5, 0.2)
    evidence = Evidence(basis, "A sentence.", 0.1, 0.9, 5.0, 0.5, tested, row_parts[tested], scores)
    steps = [PartStep(n, each) for n, each in enumerate(parsed) if each]
    labels, given = (("whole",), names) if kind == "split" else (names, ["joined"])
    return Recommendation(
        kind=kind,
        labels=tuple(labels),
        confidence=0.95,
        fidelity=fidelity,
        parts=parts,
        evidence=evidence,
        target="label",
        names=tuple(given),
        steps=tuple(steps) if kind == "split" else (PartStep(0, None),),
        frame=frame,
        raw=frame,
        row_parts=row_parts,
    )


def overview(frame, recommendations=(), labels=("a", "b"), **changes):
    positions = np.arange(frame.height) % len(labels)
    fields = {
        "title": "table.csv",
        "frame": frame,
        "kinds": {column.name: kind_of(column) for column in frame.head(100)},
        "left_out": {},
        "rulebook": Rulebook.of_column("label"),
        "labels": pl.Series("label", labels).gather(positions),
        "clusters": lambda: pl.Series("cluster", positions).cast(pl.String),
        "recommendations": tuple(recommendations),
        "settled": 0,
        "too_small": (),
        "warnings": (),
    }
    return Overview(**fields | changes)
