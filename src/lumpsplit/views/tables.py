"""Audits and explanations as plain text. Nothing heavy is imported, so an audit starts quickly."""

from collections.abc import Mapping, Sequence
from typing import Any

from lumpsplit.rules.audit import Audit
from lumpsplit.views.wording import counted, percent, printable


def audit_text(audit: Audit) -> str:
    def share(count: int, what: str) -> str:
        return f"{count:>12,}  {percent(count / max(audit.rows, 1)):>5}  {what}"

    lines = [
        share(audit.rows, "rows"),
        share(audit.uncovered, "uncovered: no rule holds"),
        share(audit.undecidable, "undecidable: a value that a rule reads is missing"),
        share(audit.overlapping, "overlapping: two or more rules hold"),
    ]
    if audit.statements:
        lines += ["", f"{'line':>5} {'holds':>12} {'wins':>12}"]
    for each in audit.statements:
        remark = "" if each.wins else "  <- never wins"
        lines.append(f"{each.line:>5} {each.holds:>12,} {each.wins:>12,}  {each.text}{remark}")
    return "\n".join(map(printable, lines))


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
