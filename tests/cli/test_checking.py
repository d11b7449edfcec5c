import polars as pl


def test_the_exit_status_says_whether_the_rules_still_fit(run, refused, table):
    run("review", "table.csv", "--labels", "kind", "--out", "r")
    assert run("check", "table.csv", "--review", "r").out.startswith("The rules still fit")
    table.with_columns(pl.col("y") * 1000).write_csv("new.csv")
    assert "y reaches" in run("check", "new.csv", "--review", "r", exits=(3,)).out
    found = run("check", "new.csv", "--review", "r", "--json", exits=(3,)).json
    assert (found["ok"], found["rows"]) == (False, 500)
    assert [(each["kind"], each["column"]) for each in found["findings"]] == [("scale", "y")]
    assert "not a review folder" in refused("check", "new.csv", "--review", ".")
