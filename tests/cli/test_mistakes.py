from pathlib import Path

import polars as pl
import pytest

from lumpsplit.cli import files
from lumpsplit.data.io import outputs
from lumpsplit.workflow.storage import atomic_write, folder


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("review table.csv --labels knd --out r", "Did you mean 'kind'?"),
        ("review absent.csv --labels kind --out r", "no such file"),
        ("review ~$absent.csv --labels kind --out r", "no such file"),
        ("review empty.csv --labels kind --out r", "empty"),
        ("review one_row.csv --labels kind --out r", "one row"),
        ("review only_labels.csv --labels kind --out r", "No column is left"),
        ("review table.csv --rules broken.rules --out r", "^"),
        ("review table.csv --labels kind --method magic --out r", "no method"),
        ("review absent.csv --labels kind --out .", "is not a review"),
        ("review table.csv --labels kind", "--out"),
        ("show .", "not a review folder"),
        ("label table.csv --rules broken.rules --out o.csv", "line 1"),
        ("label table.csv --rules . --out o.csv", "rulebook.rules"),
        ("export broken.rules --to html", "Name its folder"),
        ("export . --to html --standalone", "--to rules"),
        ("explain table.csv --labels kind --style words", "--text"),
        ("explain table.csv --labels kind --style boxes --max-conditions 2", "--max-conditions"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(refused, table, command, message):
    Path("empty.csv").touch()
    Path("broken.rules").write_text('kind = "a" if x >\n')
    table.head(1).write_csv("one_row.csv")
    table.select("kind").write_csv("only_labels.csv")
    before = set(Path().iterdir())
    assert message in refused(*command.split())
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("column", "says"),
    [
        (pl.lit("same").alias("kind"), "Split “same”"),
        (pl.lit(None).alias("blank"), "'blank': it is empty"),
        (pl.lit(None).alias("kind"), "uncovered"),
        (pl.int_range(pl.len()).alias("kind") // 4, "too few rows"),
    ],
)
def test_odd_tables_get_a_result(run, table, column, says):
    table.with_columns(column).write_csv("odd.csv")
    assert says in run("review", "odd.csv", "--labels", "kind", "--out", "r").out


def test_a_stale_id_is_refused(run, refused, ids):
    run("accept", "r", ids["merge"])
    assert "no open recommendation" in refused("accept", "r", ids["merge"])


@pytest.mark.parametrize(
    "command",
    [
        "label table.csv --rules r --out table.csv",
        "label table.csv --rules r --out link.csv",
        "label t*.csv --rules r --out r/../table.csv",
        "label table.csv --rules a.rules --out r/data.parquet",
        "export a.rules --to rules --out a.rules",
        "export r --to rules --out r/review.json",
        "export r --to html --out r/report.html",
        "rows r abcdef --out r/data.parquet",
        "explain table.csv --labels kind --out table.csv",
    ],
)
def test_an_output_never_replaces_an_input(refused, ids, command):
    Path("a.rules").write_text('side = "any"\n')
    Path("link.csv").symlink_to("table.csv")
    assert "would be lost" in refused(*command.split())


def test_every_file_of_a_review_is_guarded():
    names = folder.RECORD, folder.RULEBOOK, folder.REPORT, *atomic_write.TABLES
    assert names == outputs.REVIEW_FILES
    assert files.RULEBOOK == folder.RULEBOOK


@pytest.mark.usefixtures("ids")
def test_an_output_never_replaces_the_table_that_a_large_review_reads(run, refused, monkeypatch):
    monkeypatch.setattr("lumpsplit.workflow.out_of_core.open_table.FEWEST_ROWS", 0)
    monkeypatch.setattr("lumpsplit.workflow.out_of_core.open_table.MOST_CELLS", 0)
    pl.read_csv("table.csv").write_parquet("large.parquet")
    run("review", "large.parquet", "--labels", "kind", "--out", "big")
    for command in ("label table.csv --rules big", "export big --to rules", "rows big abcdef"):
        assert "would be lost" in refused(*command.split(), "--out", "large.parquet")
