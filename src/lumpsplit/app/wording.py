"""The library's messages, with the page's controls where they name options."""

import re

from lumpsplit.data.io.options import REMEDY

LISTS = {
    "sheet": "Sheet",
    "header": "Header",
    "date_order": "Date order",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "long": "A row for each tag",
}
_REWORDED = {
    r"review again `despite` the column that holds it": (
        "choose the column that holds it under “Despite”, on the screen “Columns”"
    ),
    r" For data with no labels, a review can export --standalone rules\.": "",
    r"(, or)? as `\w+` \(--[a-z-]+\)": "",
    r"\bshortest_stay\b": "“Shortest stay”",
}


def on_screen(message: str) -> str:
    for pattern, words in _REWORDED.items():
        message = re.sub(pattern, words, message)
    return REMEDY.sub(lambda found: f"the list “{LISTS[found[1]]}”", message)
