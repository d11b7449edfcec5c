"""What a review comes to, in words, and the commands that act on it."""

import shlex
from collections import Counter
from typing import NamedTuple

from lumpsplit.cluster.states.pipeline import rare_states
from lumpsplit.cluster.states.summary import NO_LABEL
from lumpsplit.compare.advice.decision import Roles
from lumpsplit.compare.advice.recommendation import Recommendation, listing
from lumpsplit.compare.scoring import LIKELY, SURE
from lumpsplit.data.notes import listed
from lumpsplit.data.vectors import is_summary
from lumpsplit.views.overview import Overview
from lumpsplit.views.wording import counted, percent

_FIDELITY_WORTH_A_WORD = 0.95
_CHANGES_NAMED = 4

_ONE_STATE = "No gap parts the rows. To cut them all the same, ask for a number of states."


class Verdict(NamedTuple):
    headline: str
    detail: str
    fits: bool = False


def verdict(overview: Overview, *, name_changes: bool = True) -> Verdict:
    """A view that lists the decisions needs no `name_changes` in the detail."""
    found, small = overview.recommendations, overview.too_small
    changed = _changes(overview) if name_changes else ""
    if any(caution.guard == "no signal" for each in found for caution in each.evidence.cautions):
        detail = "Either they are one group, or what they mean is not in this table."
        return Verdict("These columns can't tell your labels apart", detail)
    if overview.advice:
        kinds = Counter(each.kind for each in found)
        *most, last = (counted(count, kind) for kind, count in kinds.items())
        changes = f"{', '.join(most)} and {last}" if most else last
        sure = sum(each.confidence >= SURE for each in found)
        how_sure = f", {sure or 'none'} with high confidence" if sure < len(found) else ""
        detail = f"So far: {changed}" if changed else "Nothing changes until you accept."
        if overview.changes and not name_changes:
            detail = f"So far, {counted(len(overview.changes), 'change')} made."
        return Verdict(f"The data suggests {changes}{how_sure}", detail)
    what = "is left" if overview.history else "follows"
    hints = f" What {what} is only {counted(len(found), 'faint hint')}." if found else ""
    few = listed(listing([label]) for label in small)
    untested = f" There are too few rows to tell for {few}." if small else ""
    aside = f" Your decisions set aside {counted(overview.settled, 'recommendation')}."
    detail = (changed + aside * bool(overview.settled) + hints + untested).strip()
    if overview.changes:
        is_hidden = overview.settled or overview.locked
        rest = "nothing is left to decide" if is_hidden else "no other is called for"
        return Verdict(f"{counted(len(overview.changes), 'change')} made, and {rest}", detail)
    if overview.settled or (overview.locked and overview.sizes.keys() <= {*overview.locked, None}):
        return Verdict("Nothing is left to decide", detail or "Every label is locked.")
    if overview.locked:
        return Verdict("No likely fault was found in the labels that are not locked", detail)
    if found:
        return Verdict("No likely fault was found", detail)
    if len(small) >= overview.label_count + (None in small):
        return Verdict("Too few rows to tell", "No label has enough rows to look for groups in it.")
    if overview.states:
        named = [name != NO_LABEL for name in overview.states.names]
        rare = int(rare_states(overview.states.states)[named].sum())
        found_states = counted(sum(named) - rare, "state")
        found_states += f" and {counted(rare, 'rare episode')}" if rare else ""
        detail = _ONE_STATE if sum(named) == 1 else "No split or merge is called for."
        return Verdict(f"Found {found_states}", detail + untested, True)
    if small:
        detail = f"No split or merge was found.{untested}"
        return Verdict("Your categories fit the data, where there is enough of it", detail)
    detail = "No label was found to hide separate groups, and no two to be the same."
    return Verdict("Your categories fit the data", detail, fits=True)


def _changes(overview: Overview) -> str:
    named, more = overview.changes[:_CHANGES_NAMED], len(overview.changes) - _CHANGES_NAMED
    return " ".join(f"{change}." for change in named) + f" And {more} more." * (more > 0)


def size_line(overview: Overview) -> str:
    labels = counted(overview.label_count, "label")
    judges = overview.judges
    columns = next(filter(is_summary, judges), counted(len(judges), "column"))
    searched = f" ({overview.extent.searched:,} searched, all counted)" if overview.extent else ""
    return f"{counted(overview.rows, 'row')}{searched}, {labels}, checked against {columns}"


def given(overview: Overview) -> list[str]:
    """What the user has told the review, on which its verdict rests."""
    roles = overview.roles
    if any(map(is_summary, roles.judge_by)):  # which the review chose for a wide table
        roles = Roles(despite=roles.despite)
    sentences = {
        "The effects of {} were taken out first, as no reason to split.": roles.despite,
        "The labels were judged only by {}.": roles.judge_by,
        "New rules read only {}.": roles.explain_by,
        "Locked, so that no advice touches them: {}.": overview.locked,
    }
    return [
        sentence.format(listed(listing([name]) for name in names))
        for sentence, names in sentences.items()
        if names
    ]


def confidence_level(confidence: float) -> str:
    return "high" if confidence >= SURE else "moderate" if confidence >= LIKELY else "low"


def confidence_phrase(confidence: float) -> str:
    # Rounded down, so that the figure never contradicts the word or claims certainty.
    return f"{confidence_level(confidence)} confidence, {min(int(confidence * 100), 99)}%"


def safety(recommendation: Recommendation) -> str:
    """Whether `auto` would accept it, and why."""
    if recommendation.shift:
        return "Yours to decide: the old number may be a convention that you want."
    if reason := recommendation.why_unsafe:
        return f"Yours to decide: {reason}."
    if recommendation.kind == "merge":
        return "Safe to accept automatically: it is sure, and nothing tells these labels apart."
    return "Safe to accept automatically: it is sure, and its rules give its parts."


def fidelity_caution(recommendation: Recommendation) -> str | None:
    if recommendation.fidelity >= _FIDELITY_WORTH_A_WORD:
        return None
    if not recommendation.steps:
        return "No rule was found that tells these parts apart, so this split can't be accepted."
    return (
        f"The rules send only {percent(recommendation.fidelity)} of a part's rows to it, on "
        "average. Accepting applies the rules, so the other rows would get the wrong part."
    )


def command(verb: str, path: str, *arguments: str) -> str:
    """A line that a POSIX shell passes on unchanged."""
    path = f"./{path}" if path.startswith("-") else path
    return shlex.join(["lumpsplit", verb, path, *arguments])


def label_command(data: str, folder: str) -> str:
    return command("label", data, "--rules", folder, "--out", "labelled.csv")


def listing_command(name: str, folder: str | None) -> str:
    return f"review.{name}" if folder is None else command(name, folder)


def decision_command(verb: str, recommendation: Recommendation, folder: str | None) -> str:
    """For the shell if the review has a folder, and otherwise for Python."""
    if folder is None:
        return f'review = review.{verb}("{recommendation.id}")'
    return command(verb, folder, recommendation.id)
