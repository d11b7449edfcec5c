import shlex
from pathlib import Path

import polars as pl
import pytest

import lumpsplit as ls


def test_json_lists_both_faults_with_their_rules(run, ids):
    found = {each["kind"]: each for each in run("show", "r", "--json").json["recommendations"]}
    assert found["merge"]["labels"] == ["twin a", "twin b"]
    assert found["split"]["labels"] == ["wide"]
    assert all(0.9 < each["confidence"] <= 1 for each in found.values())
    assert [part["condition"][:3] for part in found["split"]["parts"]] == ["x <", "x >"]


@pytest.mark.parametrize("folder", ["it's a $folder", "-r"])
def test_the_summary_ends_with_a_command_that_runs(run, table, folder):
    summary = run("review", "table.csv", "--labels", "kind", f"--out={folder}").out
    for expected in ("accept", "accept", "export"):
        _, program, *arguments = shlex.split(summary.splitlines()[-1])
        assert (program, arguments[0]) == ("lumpsplit", expected)
        summary = run(*arguments).out
    assert summary == Path(folder, "rulebook.rules").read_text()


def test_decisions_are_saved_and_can_be_undone(run, ids):
    assert "Split" in run("accept", "r", ids["split"], "--name", "west", "--name", "east").err
    assert "1 change made, and nothing is left" in run("reject", "r", ids["merge"]).out
    assert {"west", "east", "twin a"} <= set(ls.load("r").labels)
    assert "Undid: Rejected" in run("undo", "r").err
    after = run("undo", "r", "--json").json
    assert {each["id"] for each in after["recommendations"]} == set(ids.values())


def test_auto_settles_both_faults_and_then_does_nothing(run, table):
    done = run("review", "table.csv", "--labels", "kind", "--out", "r", "--auto", "--json").json
    assert (len(done["decisions"]), done["verdict"]) == (
        2,
        "2 changes made, and no other is called for",
    )
    assert "Nothing is safe enough" in run("auto", "r").err


def test_merge_joins_labels_of_ones_own_choice(run, ids):
    run("merge", "r", "twin a", "fine", "--name", "both")
    assert (ls.load("r").labels == "both").sum() == 200


def test_rows_exports_the_rows_with_their_parts(run, ids):
    assert run("rows", "r", ids["merge"], "--out", "rows.csv", "--json").json["rows"] == 200
    assert set(pl.read_csv("rows.csv")["part"]) == {"twin a", "twin b"}


def test_label_and_audit_count_the_rows_without_a_label(run, table):
    Path("a.rules").write_text('side = "west" if x < 6\nside = "far west" if x < -1\n')
    result = run("label", "table.csv", "--rules", "a.rules", "--out", "out.csv")
    assert (result.out, "200 got no label" in result.err) == ("", True)
    assert pl.read_csv("out.csv").columns == ["x", "y", "kind", "side"]
    audit = run("audit", "table.csv", "--rules", "a.rules", "--json").json
    assert (audit["uncovered"], audit["never_wins"]) == (200, [2])
    assert "never wins" in run("audit", "table.csv", "--rules", "a.rules").out


def test_a_standalone_rulebook_labels_a_table_without_labels(run, table, ids):
    run("auto", "r")
    result = run("export", "r", "--standalone", "--to", "rules", "--out", "own.rules", "--json")
    assert result.json["accuracy"] > 0.95
    labels = ls.Rulebook.load("own.rules").label(table.drop("kind"))
    assert (labels == ls.load("r").labels).mean() > 0.99


def test_export_prints_the_report(run, ids):
    assert run("export", "r", "--to", "html").out == Path("r/report.html").read_text()


def test_the_readers_notes_go_to_standard_error(run):
    Path("t.csv").write_text("Pump report\n\nx;y\n1,5;2\n2,5;3\n3,5;4\n")
    Path("a.rules").write_text('s = "a"\n')
    result = run("audit", "t.csv", "--rules", "a.rules", "--json")
    assert (result.json["rows"], "t.csv" in result.err) == (3, True)


@pytest.mark.parametrize("style", ["rules", "anchors", "boxes"])
def test_explain_leaves_out_ids_and_writes_a_rulebook(run, table, style):
    table = table.filter(pl.col("kind") != "twin b")
    table.with_row_index("n").write_csv("t.csv")
    result = run("explain", "t.csv", "--labels", "kind", "--style", style, "--out", "k.rules")
    assert "Left out 'n'" in result.err
    assert "fine  (100 rows)" in result.out
    book = ls.Rulebook.load("k.rules")
    assert set(book.inputs) <= {"x", "y"}
    assert book.label(table).eq_missing(table["kind"]).mean() > 0.9


def test_explain_gives_the_words_of_each_label(run):
    words = {"kites": "kite", "dolls": "doll"}
    rows = [(k, f"a fine {w} in colour number n{n}") for k, w in words.items() for n in range(30)]
    pl.DataFrame(rows, ["kind", "about"], orient="row").write_csv("t.csv")
    arguments = "--labels", "kind", "--style", "words", "--max-conditions", 1, "--json"
    for each in run("explain", "t.csv", *arguments).json["explanations"]:
        assert next(iter(each["words"])) == words[each["label"]]
        assert each["unseen"] == {"precision": 1, "coverage": 1}


def test_markup_and_escape_codes_stay_text(run, refused, table):
    hostile = "[red]\x1b[2J[/]"
    table.with_columns(pl.col("kind").replace("wide", hostile)).write_csv("t.csv")
    summary = run("review", "t.csv", "--labels", "kind", "--out", "r").out
    assert r"[red]\x1b[2J[/]" in summary
    told = run("auto", "r").err + refused("show", hostile)
    assert "\x1b" not in summary + told + run("explain", "t.csv", "--labels", "kind").out
