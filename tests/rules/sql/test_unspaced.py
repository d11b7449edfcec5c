"""`has` in scripts without spaces, in every engine."""

import random
import re
from unicodedata import normalize

import polars as pl
import pytest

import lumpsplit as ls
from tests.rules.sql.test_one_meaning import N, Y, case, in_sql

UNSPACED = ["风", "筝", "𠮷", "カ", "ー", "ก", "น้ำ"]
SPACED = ["3D", "d", "É", "카드", "가"]
SEPARATORS = ["，", " ", "・", "<", "><"]  # noqa: RUF001


def has(text, phrase):
    """By comparing lists, in which an unspaced letter is an item and so is a pause between two."""

    def items(each):
        letters = "".join(UNSPACED)
        between = f"(?<=[{letters}])[{''.join(SEPARATORS)}]+(?=[{letters}])"
        return re.findall(rf"[{letters}|]|[^\W{letters}]+", re.sub(between, "|", each.lower()))

    text, phrase = items(text), items(phrase)
    return any(text[at : at + len(phrase)] == phrase for at in range(len(text)))


def everywhere(book, frame, database):
    return [book.label(frame).to_list(), *in_sql(book, frame, database)]


@pytest.mark.parametrize(
    ("phrase", "texts", "expected"),
    [
        ("风筝", ["大型儿童风筝", "大风，筝", "风车"], [Y, N, N]),  # noqa: RUF001
        ("iphone", ["新款iPhone手机", "新款iPhones手机", "iphone"], [Y, N, Y]),
        ("T恤", ["白色t恤衫", "白色 T 恤", "GT恤"], [Y, Y, N]),
        ("カード", ["クレジットカードの紛失", "カート"], [Y, N]),
        ("カート", ["カートに入れる", normalize("NFD", "カードの紛失")], [Y, N]),
        ("บัตร", ["ฉันทำบัตรหาย", "โอนเงิน"], [Y, N]),
        ("카드", ["카드 분실", "카드가 없어요"], [Y, N]),
    ],
)
def test_phrases_match_inside_unspaced_text_only(phrase, texts, expected, database):
    for found in everywhere(*case(f'x has "{phrase}"', texts), database):
        assert found == expected


@pytest.mark.parametrize("count", [1, 2, 3, 4, 12])
def test_mixed_scripts_mean_the_same_in_every_engine(count, database):
    rng, letters = random.Random(count), UNSPACED + SPACED
    texts = ["".join([*rng.choices(letters + SEPARATORS, k=12), "z"]) for _ in range(200)]
    phrases = [rng.choice(["", " "]).join(rng.choices(letters, k=1 + n % 2)) for n in range(count)]
    lines = [f'n = {n} if x has "{phrase}"' for n, phrase in enumerate(reversed(phrases))]
    expected = [
        next((str(n) for n, phrase in enumerate(reversed(phrases)) if has(text, phrase)), None)
        for text in texts
    ]
    assert len(set(expected)) > 1
    book = ls.Rulebook.parse("\n".join(lines))
    for found in everywhere(book, pl.DataFrame({"x": texts}), database):
        assert found == expected
