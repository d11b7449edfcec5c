import polars as pl
import pytest

from lumpsplit import LumpsplitError, Rulebook

APART, JOINED = "e\u0301", "\u00e9"
FRAME = pl.DataFrame({"x": ["a", " a", "", None, APART, JOINED]})


@pytest.mark.parametrize(
    ("head", "condition", "expected"),
    [
        ("", 'x == "a"', "ynn-nn"),
        ("", 'x != ""', "yyn-yy"),
        ("", r'x in (" a", "e\u0301")', "nyn-yn"),
        ("", "x is missing", "nnnynn"),
        ("", r'x has "e\u0301"', "nnn-yn"),
        ("", "length(x) == 2", "nyn-yn"),
        ("", 'previous(x) == ""', "-nny-n"),
        ("fill x", 'x == ""', "nnyynn"),
        ("group x", "previous(x) is missing", "yyyyyy"),
    ],
)
def test_lines_above_read_text_as_stored(head, condition, expected):
    book = Rulebook.parse(f'{head}\nz = "y" if {condition}\nz = "n"\ncompare verbatim')
    assert "".join(book.label(FRAME).fill_null("-")) == expected


def test_input_labels_keep_their_accents():
    book = Rulebook.parse(f'x: "{JOINED}" -> "b"\ncompare verbatim')
    assert book.label(FRAME).to_list() == ["a", "a", None, None, APART, "b"]


def test_it_is_not_exported_with_another_meaning():
    book = Rulebook.parse('z = "y" if x == "a"\ncompare verbatim')
    for export in (lambda: book.to_sql("t"), book.to_hmr):
        with pytest.raises(LumpsplitError, match=r"Line 2.*Delete the line"):
            export()
