"""Each decision with what it did to the rulebook, and who made it when."""

from dataclasses import dataclass
from datetime import UTC
from difflib import SequenceMatcher

from lumpsplit.compare.advice.decision import Decision
from lumpsplit.views.overview import Overview


@dataclass(frozen=True)
class Decided:
    decision: Decision
    removed: list[str]  # lines of the rulebook
    added: list[str]

    @property
    def outcome(self) -> str:
        """Who decided what, in a few words."""
        verb = {"accept": "accepted", "reject": "rejected"}.get(self.decision.action, "made")
        return f"{verb} {'automatically' if self.decision.automatic else 'by hand'}"

    @property
    def when(self) -> str:
        """Empty for a decision from a folder that kept no times."""
        time = self.decision.time
        return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if time else ""


def decided(overview: Overview) -> list[Decided]:
    """The earliest first."""
    found, before = [], _lines(overview.first_rulebook)
    for decision in overview.history:
        after = _lines(decision.rulebook)
        edits = SequenceMatcher(None, before, after).get_opcodes() if after != before else []
        spans = [span for tag, *span in edits if tag != "equal"]
        removed = [line for start, stop, _, _ in spans for line in before[start:stop]]
        added = [line for _, _, start, stop in spans for line in after[start:stop]]
        # A decision writes its summary above its lines, as a comment.
        added = [line for line in added if line != f"# {decision.summary}"]
        found.append(Decided(decision, removed, added))
        before = after
    return found


def _lines(text: str) -> list[str]:
    return [line.rstrip().expandtabs() for line in text.split("\n") if line.strip()]
