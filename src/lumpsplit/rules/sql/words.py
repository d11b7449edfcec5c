"""`has` and `shared_words`: each text is made plain once, and then searched for plain phrases."""

from collections.abc import Iterable
from unicodedata import combining, normalize

from lumpsplit.rules import model
from lumpsplit.rules.functions import SHARED_WORDS, listed_words
from lumpsplit.rules.literals import phrase_pattern, spaced_phrase, words_in
from lumpsplit.rules.sql.alphabet import cases_of
from lumpsplit.rules.sql.engines.standard import Engine
from lumpsplit.rules.sql.syntax import chain

# The dotted capital I has no other case, yet `lower` makes it an i. A sign takes its place.
_DOTTED_I, _SIGN = "\u0130", "!"
_VOICING_MARKS = "\u3099\u309a"


class SqlWords:
    """`nodes` are all those of the rulebook, whose phrases say which letters matter."""

    def __init__(self, engine: Engine, nodes: Iterable[model.Expression]) -> None:
        self._engine = engine
        self._nodes = nodes
        self._plain_texts: dict[str, str] = {}

    def has(self, text: str, phrase: str) -> str:
        phrase_pattern(phrase)  # refuses one that is empty or too long
        return self._engine.contains(self._plain(text), _plain_phrase(phrase))

    def shared(self, text: str, words: Iterable[str]) -> str:
        tests = dict.fromkeys(self.has(text, word) for word in words)
        return chain("+", [self._engine.count(test) for test in tests])

    def _plain(self, text: str) -> str:
        if text not in self._plain_texts:
            steps, quote = self._engine.steps, self._engine.quote
            joined = text if self._engine.normaliser else self._with_accents_joined(text)
            spaced = steps.name(self._engine.spaced(joined), "words")
            # Some engines know only ASCII's cases, so every other that matters is spelt out.
            plain = f"lower(replace({spaced}, '{_DOTTED_I}', '{_SIGN}'))"
            for small, *others in sorted(set(map(cases_of, self._letters()))):
                for other in (each for each in others if not each.isascii()):
                    plain = steps.shallow(f"replace({plain}, {quote(other)}, {quote(small)})")
            self._plain_texts[text] = steps.name(plain, "words")
        return self._plain_texts[text]

    def _with_accents_joined(self, text: str) -> str:
        """For the letters that matter."""
        engine = self._engine
        letters = {each for letter in self._letters() for each in cases_of(letter)}
        # A phrase may end at any kana, and must not match one whose voicing mark is stored apart.
        voiced = {normalize("NFC", letter + mark) for letter in letters for mark in _VOICING_MARKS}
        letters |= {letter for letter in voiced if len(letter) == 1}
        forms = {normalize("NFD", letter): normalize("NFC", letter) for letter in letters}
        for apart in sorted((form for form in forms if combining(form[-1])), reverse=True):
            pair = f"{engine.quote(apart)}, {engine.quote(forms[apart])}"
            text = engine.steps.shallow(f"replace({text}, {pair})")
        return text

    def _letters(self) -> set[str]:
        words: list[str] = []
        for node in self._nodes:
            if isinstance(node, model.Has):
                words += words_in(node.words)
            elif isinstance(node, model.Call) and node.function == SHARED_WORDS:
                words += listed_words(node.arguments)
        return set("".join(words))


def _plain_phrase(phrase: str) -> str:
    small = "".join(cases_of(letter)[0] for letter in spaced_phrase(phrase))
    return small.replace(_DOTTED_I, _SIGN)
