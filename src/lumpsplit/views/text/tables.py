"""Explanations as plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

from lumpsplit.views.wording import counted, percent, printable


def explanation_text(explanations: Sequence[Mapping[str, Any]]) -> str:
    """For each of `records.explanation_records`: the label, its rules, and how well they do."""
    lines = []
    for each in explanations:
        lines.append(f"{each['label']}  ({counted(each['rows'], 'row')})")
        rules = [f"{'or' if at else 'if'} {rule}" for at, rule in enumerate(each["conditions"])]
        lines += [f"    {rule}" for rule in rules or ["No rule sets it apart."]]
        if rules:
            lines.append(f"    {_scores(each)}; on unseen rows, {_scores(each['unseen'])}")
        if each["words"]:
            lines.append(f"    telling words: {', '.join(each['words'])}")
        lines.append("")
    lines.append("Precision: of the rows that the rules pick, the share with that label.")
    lines.append("Coverage: of the label's rows, the share that the rules pick.")
    return "\n".join(map(printable, lines))


def _scores(record: Mapping[str, Any]) -> str:
    return f"precision {percent(record['precision'])}, coverage {percent(record['coverage'])}"
