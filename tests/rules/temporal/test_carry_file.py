from random import Random

import polars as pl
import pytest

from lumpsplit import LumpsplitError, Rulebook
from tests.rules.time_interpreter import header_text, random_book, random_log, run_log

TIMER = Rulebook.parse('time t\ns = "long" if held_for(x > 0) >= 2\ns = "short"')


@pytest.mark.parametrize("seed", range(40))
def test_file_by_file_gives_the_labels_that_the_definitions_give_the_whole(seed, tmp_path):
    random = Random(seed)
    headers, statements = random_book(random)
    book = Rulebook.parse(header_text(headers) + str(Rulebook.from_statements(statements)))
    frame, cuts = random_log(random, 40, in_order=True), sorted(random.choices(range(41), k=4))
    labels = []
    for start, end in zip([0, *cuts], [*cuts, 40], strict=True):
        labels += book.label(frame[start:end], carry=tmp_path / "carry").to_list()
    ends = run_log(headers, statements, frame)[book.target]
    assert labels == [end if isinstance(end, str) else None for end in ends]


def test_a_day_on_which_a_sensor_is_dead_changes_no_type(tmp_path):
    book = Rulebook.parse('time t\ns = "up" if previous(x, 2) > 5 or last_known(x) > 5\ns = "down"')
    labels = []
    for day, cells in enumerate(["", "10", "", "1", "1", "1"]):
        (tmp_path / "day.csv").write_text(f"t,x\n{day},{cells}\n")
        labels += book.label(tmp_path / "day.csv", carry=tmp_path / "carry").to_list()
    assert labels == [None, "up", "up", "up", None, "down"]


def test_a_failure_leaves_the_file_as_it_was(tmp_path):
    carry, first = tmp_path / "carry", pl.DataFrame({"t": [0, 1], "x": [1, 1]})
    TIMER.write(first, tmp_path / "first.csv", carry=carry)
    before, second = carry.read_bytes(), pl.DataFrame({"t": [2], "x": [1]})
    with pytest.raises(LumpsplitError, match="each file once"):
        TIMER.write(first, tmp_path / "first.parquet", carry=carry)
    with pytest.raises(LumpsplitError, match="format"):
        TIMER.write(second, tmp_path / "second.doc", carry=carry)
    with pytest.raises(LumpsplitError, match="other rules"):
        Rulebook.parse(TIMER.text.replace("2", "3")).label(second, carry=carry)
    assert carry.read_bytes() == before
    assert Rulebook.parse(f"# A note\n{TIMER}").apply(second, carry=carry)["s"][0] == "long"


def test_no_other_file_is_replaced(tmp_path):
    log, other = pl.DataFrame({"t": [0], "x": [1]}), tmp_path / "other.parquet"
    with pytest.raises(LumpsplitError, match="two files"):
        TIMER.write(log, other, carry=other)
    log.write_parquet(other)
    with pytest.raises(LumpsplitError, match="is not a file that"):
        TIMER.label(log, carry=other)
    assert pl.read_parquet(other).equals(log)
