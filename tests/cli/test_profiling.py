import pytest

PROFILE = ("explain", "table.csv", "--labels", "kind", "--style", "profile")


def test_profile_gives_each_labels_columns(run, table):
    found = {each["label"]: each for each in run(*PROFILE, "--json").json["explanations"]}
    first = found["wide"]["attributes"][0]
    assert (found["wide"]["rows"], first["column"]) == (200, "y")
    assert first["mean"] == pytest.approx(table["y"][:200].mean())
    assert "wide  (200 rows, 40%)" in run(*PROFILE).out
    assert " y: " not in run(*PROFILE, "--ignore", "y").out


@pytest.mark.parametrize("option", [("--out", "p.rules"), ("--max-conditions", "2")])
def test_profile_refuses_options_for_rules(refused, table, option):
    assert f"Drop {option[0]}" in refused(*PROFILE, *option)
