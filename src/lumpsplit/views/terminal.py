"""A review as a few lines of text."""

from lumpsplit.views.overview import Overview


def summary_text(overview: Overview) -> str:
    found = [f"{each.id}  {each.title}" for each in overview.recommendations]
    return "\n".join([overview.title, *found, *overview.warnings])
