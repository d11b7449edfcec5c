"""The lists in which a user says how to read a table, where its content leaves room for doubt."""

from dataclasses import replace
from typing import Any

from dash import Input, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action
from lumpsplit.app.bench import Redraw, Visit, link
from lumpsplit.app.parts import Updates
from lumpsplit.app.session.given_file import GivenFile
from lumpsplit.app.wording import LISTS
from lumpsplit.data.io.options import ReadOptions

_UNSAID = "As the file shows"
_SCRIPTS = {
    "utf-8": "Unicode",
    "utf-16": "Unicode",
    "cp1252": "Western",
    "cp850": "Western, DOS",
    "mac-roman": "Western, Mac",
    "cp1250": "Central European",
    "iso8859-2": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "koi8-r": "Cyrillic",
    "cp866": "Cyrillic, DOS",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp1258": "Vietnamese",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp932": "Japanese",
    "euc-jp": "Japanese",
    "cp949": "Korean",
}
# For each option, its values under the words that the list and the address have for them.
_CHOICES: dict[str, dict[str, Any]] = {
    "header": {"Yes": True, "No": False} | {f"On line {line}": line for line in range(1, 51)},
    "date_order": {"Day first": "dmy", "Month first": "mdy", "Year first": "ymd"},
    "decimal": {"Point (1.5)": ".", "Comma (1,5)": ","},
    "encoding": {f"{script} ({name})": name for name, script in _SCRIPTS.items()},
    "long": {"Keep the rows as they are": False},
}


def table_of(visit: Visit) -> GivenFile:
    """The table that the address names, to be read as that says."""
    said = {option: each.get(visit.query.get(option, "")) for option, each in _CHOICES.items()}
    options = ReadOptions(sheet=visit.query.get("sheet"), **said)
    return replace(visit.bench.store.file(visit.query["table"]), options=options)


def lists(visit: Visit, table: GivenFile, *, is_doubtful: bool) -> Any:
    """None if the table's format leaves nothing to say, and folded away unless they are needed."""
    fields = []
    for option in table.open_options:
        names, said = _names(table, option), visit.query.get(option)
        position = 1 + names.index(said) if said in names else 0
        fields.append(parts.field(LISTS[option], parts.choice(option, [_UNSAID, *names], position)))
    is_needed = is_doubtful or "sheet" in table.open_options or table.options != ReadOptions()
    content = [html.Summary("How to read the file"), html.Div(fields, className="thirds reading")]
    return html.Details(content, open=is_needed) if fields else None


def _names(table: GivenFile, option: str) -> list[str]:
    return table.sheets if option == "sheet" else [*_CHOICES[option]]


def _wire(option: str) -> None:
    @action(Input(option, "value"))
    def choose(visit: Visit, position: int) -> Updates | Redraw:
        query = {name: said for name, said in visit.query.items() if name != option}
        if position:
            query[option] = _names(table_of(visit), option)[position - 1]
        return {} if query == visit.query else Redraw(address=link(**query))


for _option in LISTS:
    _wire(_option)
