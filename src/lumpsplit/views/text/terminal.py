"""A review as a few lines of text. Styles are set on plain text, so nothing is read as markup."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from rich.text import Text

from lumpsplit.compare.advice.recommendation import Recommendation, listing
from lumpsplit.rules.printing import show
from lumpsplit.views.overview import Overview
from lumpsplit.views.text import verdict as say
from lumpsplit.views.text.state_table import states_text
from lumpsplit.views.wording import clipped, counted, printable, shortened

_IN_DETAIL, _LISTED, _PARTS = 3, 10, 6
_LONGEST_NAME, _LONGEST_RULE, _LONGEST_LINE = 36, 110, 300
_INDENT = " " * 8


def summary_text(overview: Overview) -> str:
    return summary(overview).plain


def summary(
    overview: Overview,
    folder: str | None = None,
    *,
    everything: bool = False,
    width: int | None = None,
) -> Text:
    """The verdict, the best recommendations, the warnings and the next step."""
    found, verdict = overview.recommendations, say.verdict(overview)
    decided = f"; {counted(len(overview.decisions), 'decision')}" if overview.decisions else ""
    lines = [_line(f"{overview.title}: {say.size_line(overview)}{decided}", "dim")]
    lines.append(_line(f"{verdict.headline}.", "bold green" if verdict.fits else "bold"))
    if verdict.detail and (not overview.advice or overview.changes):
        lines.append(_line(verdict.detail))
    lines += map(_line, say.given(overview))
    if overview.states:
        lines += _paragraph(map(_line, states_text(overview.states).split("\n")))
    detailed = found if everything else found[:_IN_DETAIL]
    for recommendation in detailed:
        lines += [Text(), _heading(recommendation), *_details(recommendation, everything)]
    rest = [_heading(each) for each in found[len(detailed) : _LISTED]]
    if not everything and len(found) > _LISTED:
        where = "`recommendations`" if folder is None else say.command("show", folder, "--all")
        rest.append(_line(f"{_INDENT}and {len(found) - _LISTED:,} more; see {where}", "dim"))
    lines += _paragraph(rest)
    notes = [*overview.warnings, *map(str, overview.withheld)]
    if not everything and len(notes) > _LISTED:
        notes[_LISTED:] = [f"There are {len(notes) - _LISTED:,} more."]
    lines += _paragraph(Text.assemble(("Note: ", "yellow"), _line(note)) for note in notes)
    if overview.label_count > 1:
        lines += _paragraph([_line(_lists(folder), "dim")])
    if width is not None:  # the lines after these are for copying, so they stay whole
        lines = [_wrapped(line, width) for line in lines]
    lines += _paragraph(_next_steps(overview, folder))
    return Text("\n").join(lines)


def _heading(recommendation: Recommendation) -> Text:
    confidence = say.confidence_phrase(recommendation.confidence) + ", safe" * recommendation.safe
    title = _line(recommendation.title, "bold")
    return Text.assemble((recommendation.id, "cyan"), "  ", title, (f"  ({confidence})", "dim"))


def _details(recommendation: Recommendation, everything: bool) -> Iterator[Text]:
    yield _line(_INDENT + recommendation.evidence.sentence)
    if shift := recommendation.shift:
        for old, new in zip(shift.replaced, recommendation.lines(), strict=True):
            for sign, text, colour in (("-", old, "red"), ("+", new, "green")):
                yield _line(f"{_INDENT}{sign} {text.expandtabs()}", colour)
    elif recommendation.kind != "merge":
        parts = recommendation.parts if everything else recommendation.parts[:_PARTS]
        names = [shortened(printable(part.name), _LONGEST_NAME) for part in parts]
        sizes = [counted(part.rows, "row") for part in parts]
        for part, name, size in zip(parts, names, sizes, strict=True):
            rule = f"if {printable(show(part.condition))}" if part.condition else ""
            start = f"{_INDENT}{name:<{max(map(len, names))}}  {size:>{max(map(len, sizes))}}  "
            yield Text.assemble(
                start, (rule if everything else clipped(rule, _LONGEST_RULE), "green")
            )
        if hidden := len(recommendation.parts) - len(parts):
            yield _line(f"{_INDENT}and {counted(hidden, 'more part')}", "dim")
    if recommendation.kept:
        rows, label = counted(recommendation.kept, "row"), recommendation.labels[0]
        stay = "uncovered" if label is None else f"in {listing([label])}"
        yield _line(f"{_INDENT}No rule covers {rows}, which will stay {stay}.", "dim")
    if exact := recommendation.exact:
        shares = (
            f"{exact.fidelity:.1%} of a part's rows to it, against {recommendation.fidelity:.1%}"
        )
        yield _line(f"{_INDENT}Longer rules (--exact, or id {exact.id}) send {shares}.", "dim")
        for line in exact.rules if everything else ():
            yield Text(_INDENT + printable(str(line)), "dim")
    if caution := say.fidelity_caution(recommendation):
        yield _line(_INDENT + caution, "yellow")


def _lists(folder: str | None) -> str:
    prefix = "review." if folder is None else "lumpsplit "
    return f"`{prefix}overlaps` lists labels that are alike, and `{prefix}suspects` doubtful rows."


def _next_steps(overview: Overview, folder: str | None) -> Iterator[Text]:
    if folder is not None:
        yield Text(f"Report: {printable(str(Path(folder, 'report.html')))}")
    if overview.advice:
        step = say.decision_command("accept", overview.advice[0], folder)
    elif folder is not None:
        step = say.command("export", folder, "--to", "rules")
    else:
        return
    yield Text.assemble("Next:   ", (printable(step), "bold cyan"))


def _line(text: str, style: str = "") -> Text:
    return Text(shortened(printable(text), _LONGEST_LINE), style)


def _wrapped(line: Text, width: int) -> Text:
    if len(line) <= width:
        return line
    room = max(width - len(_INDENT) - 1, 20)
    starts = [piece.start() for piece in re.finditer(f".{{1,{room}}}( |$)|.{{{room}}}", line.plain)]
    return Text(f"\n{_INDENT}").join(line.divide(starts[1:]))


def _paragraph(lines: Iterable[Text]) -> list[Text]:
    kept = list(lines)
    return [Text(), *kept] if kept else []
