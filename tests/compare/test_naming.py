import pytest

from lumpsplit.compare.advice.naming import merged_name, part_names
from lumpsplit.rules.syntax.parsing import parse_condition


@pytest.mark.parametrize(
    ("label", "conditions", "names"),
    [
        ("on", ["x <= 3", "x > 3 and x <= 7", "x > 7"], ["low x", "middle x", "high x"]),
        ("on", ["x + 2 * y <= 3", "x + 2 * y > 3"], ["low x", "high x"]),
        ("on", ["x > 3 and y <= 1", "x > 3 and y > 1"], ["high x, low y", "high x, high y"]),
        ("on", ["x > 1 and x <= 3", "x > 3 and x <= 7"], ["x 1 to 3", "x 3 to 7"]),
        ("on", ["x is missing", "x is not missing"], ["no x", "with x"]),
        ("on", ['k in ("a", "b")', 'k not in ("a", "b")'], ["k a or b", "k not a or b"]),
        ("on", ["`x (%)` <= 3 or `x (%)` is missing", "`x (%)` > 3"], ["low x", "high x"]),
        ("on (low x)", ["y <= 3", "y > 3"], ["low x, low y", "low x, high y"]),
        ("on (low x)", ["x <= 3", "x > 3"], ["very low x", "fairly low x"]),
        ("on (low x, low y)", ["z <= 3", "z > 3"], ["low x, low z", "low x, high z"]),
        ("on (old, spare)", ["z <= 3", "z > 3"], ["old, spare, low z", "old, spare, high z"]),
    ],
)
def test_parts_are_named_by_what_marks_them(label, conditions, names):
    count = len(conditions)
    marks = list(map(parse_condition, conditions))
    found = part_names(label, marks, [1] * count, [None] * count, [label])
    assert found == [f"on ({name})" for name in names]


@pytest.mark.parametrize(
    ("labels", "others", "name"),
    [
        (["Toys > Puppets > Hand", "Toys > Puppets > Sock"], ["Toys > Cars"], "Toys > Puppets"),
        (["Toys > Puppets", "Toys > Puppets > Sock"], ["Toys > Puppets > Hand"], "Toys > Puppets"),
        (["Toys > Puppets", "Toys > Dolls"], ["Toys > Cars"], "Toys > Puppets + Dolls"),
        (["pump/off", "pump/parked"], ["fan/off"], "pump"),
        (["Toys > Kites", "Sport > Kites"], [], "Toys > Kites + Sport > Kites"),
        (["1/2", "1/3"], [], "1/2 + 1/3"),
    ],
)
def test_a_merge_of_paths_is_named_from_what_they_share(labels, others, name):
    assert merged_name(labels, [1, 2], labels + others) == name


def test_a_found_state_is_refined_and_not_contradicted():
    marks = list(map(parse_condition, ["x <= 7", "x > 7"]))
    found = part_names("high x", marks, [1, 1], [None, None], ["high x"])
    assert found == ["fairly high x", "very high x"]
