from xml.etree import ElementTree

import lumpsplit as ls
from lumpsplit.views.xtt2 import Link, decision_tables
from lumpsplit.views.xtt2_drawing import xtt2_svg

BOOK = ls.Rulebook.parse("""\
load  = "heavy" if amps > 12 and amps <= 90 or amps / volts > 3
state = "on"
state = "rinse" if mode in ("a", "b") and (speed < 1 or speed is missing) certainty 0.8
state = "stuck" if Load == "heavy" and abs(speed) < 5 and (amps > 1 or volts > 2)
state: "on", uncovered -> "idle" if not valve
""")


def svg_texts(book):
    root = ElementTree.fromstring(xtt2_svg(book))
    assert {each.tag.partition("}")[2] for each in root.iter()} <= {
        *("svg", "rect", "g", "path", "text", "title")
    }
    return [each.text for each in root.iter() if each.tag.endswith("text")]


def test_a_column_for_each_attribute_and_a_row_for_each_rule_in_the_order_tried():
    load, state, amended = decision_tables(BOOK).tables
    assert load.columns == ("amps", "other tests")
    assert [row.cells for row in load.rows] == [("> 12 and ≤ 90", ""), ("", "amps / volts > 3")]
    assert state.columns == ("Load", "speed", "mode", "other tests")
    assert [(row.line, *row.cells, row.value, row.certainty) for row in state.rows] == [
        (4, '= "heavy"', "abs(speed) < 5", "", "amps > 1 or volts > 2", "stuck", 1),
        (3, "", "< 1 or is missing", 'in ("a", "b")', "", "rinse", 0.8),
        (2, "", "", "", "", "on", 1),
    ]
    assert amended.columns == ("state so far", "valve")
    assert amended.rows[0].cells == ('"on", uncovered', "= false")


def test_links_lead_to_readers_from_a_targets_last_table():
    book = ls.Rulebook.parse(f'{BOOK}alarm = "yes" if state == "stuck" and load is missing')
    assert decision_tables(book).links == (Link(0, 1), Link(1, 2), Link(0, 3), Link(2, 3))


def test_users_text_stays_text():
    book = ls.Rulebook.parse('`</svg><b>` = "<script>$x$" if `a&b` == "\\u0000"')
    assert {"</svg><b>", "<script>$x$", "a&b"} <= set(svg_texts(book))
    assert "&lt;script&gt;&#36;x&#36;" in ls.plot(book).data[0].text


def test_every_rulebook_can_be_drawn_and_a_long_one_says_what_is_left_out():
    assert "the input column, as it is" in svg_texts(ls.Rulebook.of_column("kind"))
    assert "(as the row before)" in svg_texts(ls.Rulebook.parse("s = previous(s)"))
    rules = [f's = "a" if x{i} > 1' for i in range(60)] + [f"t{i} = 1 if s" for i in range(30)]
    texts = svg_texts(ls.Rulebook.parse("\n".join(rules)))
    assert {"and 10 more rows", "and 7 more tables", "x49 > 1"} <= set(texts)
