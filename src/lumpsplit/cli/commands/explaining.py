"""The command that describes each label of a table by rules, or by a profile."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import lumpsplit as ls
from lumpsplit.cli.files import check_output, file_option, write_text
from lumpsplit.cli.options import Data, Group, Ignored, Json, TextColumns, Time
from lumpsplit.cli.output import print_json, print_text, tell
from lumpsplit.progress import stage

if TYPE_CHECKING:
    import polars as pl

    from lumpsplit.explain.temporal.lag_features import Log


class Style(StrEnum):
    rules = "rules"
    anchors = "anchors"
    boxes = "boxes"
    profile = "profile"
    words = "words"


def explain(
    data: Data,
    labels: Annotated[str, Option(metavar="COL", help="The column that holds the categories.")],
    style: Annotated[Style, Option(help="The kind of rule, or a profile.")] = Style.rules,
    text: TextColumns = None,
    time: Time = None,
    group: Group = None,
    ignore: Ignored = None,
    max_conditions: Annotated[
        int | None, Option(metavar="N", min=1, help="The most conditions for one label.")
    ] = None,
    out: Annotated[str | None, file_option("Also write the rules there, as a rulebook.")] = None,
    json: Json = False,
) -> None:
    """Describe each label of a table by short rules."""
    from lumpsplit.views.text.records import explanation_records
    from lumpsplit.views.text.tables import explanation_text

    for option, value in (("--out", out), ("--max-conditions", max_conditions)):
        if style is Style.profile and value is not None:
            raise ls.LumpsplitError(f"--style profile makes no rules. Drop {option}.")
    if out is not None:
        check_output(out, data)
    stage("Reading the table")
    explainer = None if style is Style.profile else _explainer(style, max_conditions)
    features, given, wordy, log = _read(data, labels, style, text or [], ignore or [], time, group)
    if explainer is None:
        _print_profiles(features, given, wordy, json)
        return
    if style is not Style.boxes:  # boxes span only numbers
        explainer.set_params(text=wordy)
    stage("Searching for rules")
    explainer.fit(features, given)
    stage("Testing on unseen rows")
    if style is Style.rules and log is not None:
        from lumpsplit.explain.temporal.rules import explain_log

        explainer, unseen = explain_log(explainer, log, given)
    else:
        unseen = explainer.held_out_scores(features, given)
    texts = features if style is Style.words else None
    records = explanation_records(explainer, given, unseen, texts)
    if out is not None:
        write_text(str(explainer.rulebook_), out)
    if json:
        print_json({"style": style, "explanations": records})
    else:
        print_text(explanation_text(records))


def _print_profiles(features: pl.DataFrame, labels: pl.Series, text: list[str], json: bool) -> None:
    from lumpsplit.views.figures.profiles import profile_records, profile_text

    stage("Profiling the labels")
    profiles = list(ls.profile(features, labels, text=text).values())
    if json:
        print_json({"style": "profile", "explanations": profile_records(profiles)})
    else:
        print_text(profile_text(profiles))


def _explainer(style: Style, max_conditions: int | None) -> Any:
    from lumpsplit.explain.anchors.estimator import AnchorExplainer
    from lumpsplit.explain.boxes.estimator import MHR
    from lumpsplit.explain.rule_explainer import RuleExplainer

    explainer = {Style.anchors: AnchorExplainer, Style.boxes: MHR}.get(style, RuleExplainer)()
    if max_conditions is None:
        return explainer
    if "max_conditions" not in explainer.get_params():
        raise ls.LumpsplitError(f"--style {style} sets its own length. Drop --max-conditions.")
    return explainer.set_params(max_conditions=max_conditions)


def _read(
    data: str,
    labels: str,
    style: Style,
    text: list[str],
    ignore: list[str],
    time: str | None,
    group: str | None,
) -> tuple[pl.DataFrame, pl.Series, list[str], Log | None]:
    """The columns that the style reads, the labels, which columns are texts, and their order."""
    from lumpsplit.data.kinds import Kind, choose_columns, clock_among
    from lumpsplit.data.names import find_column
    from lumpsplit.data.partitions.table import partitioned
    from lumpsplit.data.time_index import Clock
    from lumpsplit.data.uses import uses_of
    from lumpsplit.explain.temporal.lag_features import Log
    from lumpsplit.rules.temporal.past import Ordering
    from lumpsplit.workflow.out_of_core.full_labels import MAX_LABELS
    from lumpsplit.workflow.spellings import rulebook_of_labels

    uses = uses_of(codes=[labels, group, *text], time=time, ignore=ignore)
    frame = partitioned(data, uses=uses).collect()
    target, *ignored = (find_column(name, frame.columns) for name in [labels, *ignore])
    time, group = (name and find_column(name, frame.columns) for name in (time, group))
    given = rulebook_of_labels(partitioned(frame), target).label(frame)
    if not 1 <= (count := given.drop_nulls().n_unique()) <= MAX_LABELS:
        raise ls.LumpsplitError(
            f"{target!r} has {count:,} different labels. "
            f"Name a column with 1 to {MAX_LABELS:,} categories."
        )
    chosen = choose_columns(
        frame,
        text=[find_column(name, frame.columns) for name in text],
        skip=dict.fromkeys([target, *ignored, *filter(None, (time, group))], ""),
    )
    for name, reason in chosen.left_out.items():
        if reason:
            tell(f"Left out {name!r}: {reason}.")
    usable = [
        name for name, kind in chosen.kinds.items() if style is not Style.words or kind is Kind.TEXT
    ]
    if not usable:
        remedy = "Name one with --text" if style is Style.words else "Add one that varies"
        raise ls.LumpsplitError(f"No column is left for --style {style} to read. {remedy}.")
    time = time or clock_among(chosen.left_out)
    clock = Clock.of(frame, time, group)
    log = Log.of(frame, chosen.kinds, clock, Ordering(time, group, clock.hole if clock else None))
    return frame[usable], given, [name for name in usable if chosen.kinds[name] is Kind.TEXT], log
