"""What a tab has typed and not yet saved. The page's script keeps it, and screens put it back.

A draft has its `text` and the `base` that it replaced. One that a decision used is `settled`: it
comes back if an undo restores its base, and closing the tab asks nothing about it.
"""

import json
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from dash import Patch, dcc, html

from lumpsplit.app import parts
from lumpsplit.app.parts import Updates

Name = tuple[Any, ...]  # of a box, the same whichever decisions are taken


@dataclass(frozen=True)
class Drafts:
    kept: Mapping[str, dict[str, Any]]  # of all the tab's reviews
    review: str
    saved_notes: Callable[[], Container[str | None]] = tuple

    def get(self, name: Name, base: str) -> dict[str, Any]:
        """The draft for a box that would otherwise hold `base`; empty if there is none."""
        draft = self.kept.get(self._key(name), {})
        is_spent = draft.get("settled") and draft["base"] != base
        return {} if is_spent or draft.get("text") == base else draft

    def text(self, name: Name, base: str = "") -> str:
        return self.get(name, base).get("text", base)

    def note(self, name: Name) -> str:
        """One that a decision holds is spent, until that decision is undone."""
        text = self.text(name)
        is_spent = self.get(name, "").get("settled") and text.strip() in self.saved_notes()
        return "" if is_spent else text

    def note_box(self, name: Name) -> Any:
        """A screen has at most one."""
        box = dcc.Input(id="note", value=self.note(name), placeholder="Why? An optional note")
        content = [html.Span("Note", className="unseen"), box]
        return html.Label(content, className="typed note", **self.marks(name, ""))

    def marks(self, name: Name, base: str) -> Any:
        """The attributes by which the script keeps what is typed inside an element."""
        return parts.data(draft=self._key(name), base=base)

    def box(self, id: Any, name: Name, base: str = "", **settings: Any) -> Any:
        box = dcc.Input(id=id, value=self.text(name, base), **settings)
        return html.Div(box, className="typed", **self.marks(name, base))

    def changed(self, texts: Mapping[Name, tuple[str, str]]) -> Updates:
        """As if each text had been typed in place of its base."""
        patch = Patch()
        for name, (text, base) in texts.items():
            patch[self._key(name)] = {"text": text, "base": base}
        return {"drafts": {"data": patch}}

    def remember(self, name: Name, choices: Any) -> Updates:
        """Keep what was chosen from lists. Nothing was typed, so closing asks no question."""
        patch = Patch()
        patch[self._key(name)] = {"text": choices, "base": "", "settled": True}
        return {"drafts": {"data": patch}}

    def remembered(self, name: Name) -> dict[str, Any]:
        return self.get(name, "").get("text", {})

    def after(self, settled: Iterable[Name], forgotten: Iterable[Name]) -> dict[str, Any]:
        used, gone = (set(map(self._key, names)) for names in (settled, forgotten))
        return {
            key: {**draft, "settled": True} if key in used else draft
            for key, draft in self.kept.items()
            if key not in gone
        }

    def _key(self, name: Name) -> str:
        return json.dumps([self.review, *name])
