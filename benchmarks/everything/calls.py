"""python -m benchmarks.everything.calls FEATURE: the seconds of a first and a second call."""

import sys
from tempfile import TemporaryDirectory
from time import perf_counter

import lumpsplit as ls


def _table():
    frame = ls.read_table("table.parquet")
    return frame.drop("label"), frame["label"]


def _review_and_save():
    with TemporaryDirectory() as folder:
        ls.review("log.parquet", rules="plain.rules").save(folder)


def _pairs():
    import numpy as np

    return ls.COPKMeans(10).fit(_table()[0], cannot_link=np.load("apart.npy"))


def _book(name="plain"):
    return ls.Rulebook.load(f"{name}.rules")


# Each feature's call, and its command if it has one.
FEATURES = {
    "Read a CSV file": (lambda: ls.read_table("log.csv"), None),
    "Review a table": (
        lambda: ls.review("table.parquet", "label"),
        "review table.parquet --labels label --out new",
    ),
    "Review a log, and save": (
        _review_and_save,
        "review log.parquet --rules plain.rules --out new",
    ),
    "Review texts (a tenth as many)": (
        lambda: ls.review("texts.parquet", "category"),
        "review texts.parquet --labels category --out new",
    ),
    "Find a log's states": (lambda: ls.review("log.parquet"), "review log.parquet --out new"),
    "Open a review": (lambda: ls.load("saved").recommendations, "show saved"),
    "`auto`": (lambda: ls.load("saved").auto(), "auto copy"),
    "Label": (
        lambda: _book().label("log.parquet"),
        "label log.parquet --rules plain.rules --out new.parquet",
    ),
    "Label by rules about time": (
        lambda: _book("time").label("log.parquet"),
        "label log.parquet --rules time.rules --out new.parquet",
    ),
    "Audit": (lambda: _book().audit("log.parquet"), "audit log.parquet --rules plain.rules"),
    "SQL": (lambda: _book("time").to_sql("log"), "export saved --to sql --table log"),
    "HMR": (lambda: _book().to_hmr(), "export plain.rules --to hmr"),
    "Prepare a log": (lambda: ls.prepare_log("log.parquet"), None),
    "Timeline": (lambda: ls.timeline("log.parquet", "direction").figure(), None),
    "Rules for labels": (
        lambda: ls.RuleExplainer().fit(*_table()),
        "explain table.parquet --labels label",
    ),
    "Anchors": (
        lambda: ls.AnchorExplainer().fit(*_table()),
        "explain table.parquet --labels label --style anchors",
    ),
    "Boxes": (
        lambda: ls.MHR().fit(*_table()),
        "explain table.parquet --labels label --style boxes",
    ),
    "Profiles": (
        lambda: ls.profile("table.parquet", "label"),
        "explain table.parquet --labels label --style profile",
    ),
    "KnAC": (lambda: ls.KnAC().fit(*_table()), None),
    "SPRADA": (
        lambda: ls.SPRADA().fit(_table()[0]),
        "cluster table.parquet --ignore label --out new.parquet",
    ),
    "SOM": (lambda: ls.SOM().fit(_table()[0]), None),
    "COP-KMeans": (_pairs, None),
    "ExClus": (
        lambda: ls.ExClus().fit(_table()[0]),
        "cluster table.parquet --ignore label --method exclus --out new.parquet",
    ),
    "DTC": (
        lambda: ls.DTC(4).fit(ls.read_table("log.parquet")),
        "cluster log.parquet --method dtc --states 4 --out new.parquet",
    ),
    "Lanes": (
        lambda: ls.find_lanes("road.parquet", along="along", offset="offset", trace="trace"),
        "lanes road.parquet --along along --offset offset --trace trace --out new.parquet",
    ),
}

if __name__ == "__main__":
    for _ in range(2):
        start = perf_counter()
        FEATURES[sys.argv[1]][0]()
        print(perf_counter() - start)
