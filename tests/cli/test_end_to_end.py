"""The whole job, on the demo and on real tables."""

import time

import polars as pl

import lumpsplit as ls
from lumpsplit.demo.shearer import simulate_shift


def relabelled(run, data, folder):
    run("label", data, "--rules", f"{folder}/rulebook.rules", "--out", "out.parquet")
    return pl.read_parquet("out.parquet")[:, -1]


def test_the_demo_from_review_to_a_fresh_shift(run):
    first = run("demo", "--json")
    assert "simulated" in first.err
    found = {each["kind"]: each["id"] for each in first.json["recommendations"]}
    folder = "lumpsplit-demo"
    run("accept", folder, found["split"], "--name", "slow cutting", "--name", "fast cutting")
    run("accept", folder, found["merge"], "--name", "moving")

    assert relabelled(run, f"{folder}/data.parquet", folder).equals(ls.load(folder).labels)
    fresh = relabelled(run, f"{folder}/next_shift.csv", folder)
    assert (fresh == simulate_shift(1).truth).mean() > 0.98

    again = run("demo", "--json").json
    assert (len(again["decisions"]), again["recommendations"]) == (2, [])


def reviewed(run, data, *options):
    start = time.process_time()  # not the clock, which a busy machine would stretch
    found = run("review", data, *options, "--out", "r", "--json").json
    assert time.process_time() - start < 30
    run("accept", "r", found["recommendations"][0]["id"])
    assert relabelled(run, data, "r").equals(ls.load("r").labels)
    return found


def test_the_catalogue(run, shared):
    options = "--labels", "amazon_category_and_sub_category", "--text", "description"
    first = reviewed(run, shared / "catalogue/amazon.csv", *options)["recommendations"][0]
    assert first["kind"] == "merge"
    names = [label.rpartition(" > ")[2] for label in first["labels"]]
    assert names == ["Teddybears", "Fluffy", "Hand Puppets"]


def test_the_rig(run, shared):
    options = "--rules", shared / "logs/genesis_rough.rules", "--time", "Timestamp"
    found = reviewed(run, shared / "logs/genesis.csv", *options, "--ignore", "Label")
    warnings = " ".join(found["warnings"])
    assert "2,132 of 16,220 rows" in warnings
    assert "Line 5 never wins" in warnings
    splits = [each for each in found["recommendations"] if each["kind"] == "split"]
    assert splits
    assert all(part["condition"] for each in splits for part in each["parts"])
