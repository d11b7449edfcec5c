"""`explain --style profile`: each label by the columns that say most about it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import lumpsplit as ls
from lumpsplit.cli.output import print_json, print_text
from lumpsplit.progress import stage

if TYPE_CHECKING:
    import polars as pl


def refuse_rule_options(out: str | None, max_conditions: int | None) -> None:
    for option, value in (("--out", out), ("--max-conditions", max_conditions)):
        if value is not None:
            raise ls.LumpsplitError(f"--style profile makes no rules. Drop {option}.")


def print_profiles(features: pl.DataFrame, labels: pl.Series, text: list[str], json: bool) -> None:
    from lumpsplit.views.figures.profiles import profile_records, profile_text

    stage("Profiling the labels")
    profiles = list(ls.profile(features, labels, text=text).values())
    if json:
        print_json({"style": "profile", "explanations": profile_records(profiles)})
    else:
        print_text(profile_text(profiles))
