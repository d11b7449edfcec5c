"""A real cluster of worker processes on this machine."""

import logging
import os
import signal
import socket
from random import Random

import dask.dataframe as dd
import polars as pl
import pytest
from distributed import Client, LocalCluster

from lumpsplit import LumpsplitError, Rulebook
from lumpsplit.cli import main
from lumpsplit.data.partitions import cluster
from tests.rules.time_interpreter import random_log

BOOK = Rulebook.parse(
    'time t\ngroup m\ns = "rising" if change(n) > 0\ns = "held" if held_for(on) > 3\n'
    's = "low" if rolling_mean(x, 4) < 0\ns = previous(s)'
)
LOG = random_log(Random(1), 160, in_order=True)


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


# One test, so that one cluster is started however the tests are shared out.
def test_workers_give_what_one_process_gives_even_if_killed(client, tmp_path, monkeypatch):
    (tmp_path / "log").mkdir()
    for at, part in enumerate(LOG.iter_slices(20)):
        part.write_parquet(tmp_path / "log" / f"{at}.parquet")
    (tmp_path / "a.rules").write_text(str(BOOK))
    monkeypatch.chdir(tmp_path)
    address = client.scheduler.address
    with pytest.raises(SystemExit, match="0"):
        main(["label", "log", "--rules", "a.rules", "--out", "a.parquet", "--scheduler", address])
    assert pl.read_parquet("a.parquet").equals(BOOK.apply(LOG))

    shuffled = LOG.drop("on").sample(fraction=1, shuffle=True, seed=0).with_columns(on=True)
    frame = dd.from_pandas(shuffled.to_pandas(), npartitions=3)
    assert BOOK.label(frame, scheduler=client).equals(BOOK.label(shuffled))
    with pytest.raises(LumpsplitError, match="no column 'y'"):
        Rulebook.parse('s = "a" if y > 0').label(frame, scheduler=client)

    victims = list(client.run(os.getpid).values())
    batches = BOOK.stream("log", scheduler=client)
    first = next(batches)
    os.kill(victims.pop(), signal.SIGKILL)
    assert pl.concat([first, *batches]).equals(BOOK.apply(LOG))

    def kill_midway(doing):
        if doing == "Audited 40 rows":
            os.kill(victims.pop(), signal.SIGKILL)

    monkeypatch.setattr("lumpsplit.rules.audit.auditing.stage", kill_midway)
    audit, expected = BOOK.audit("log", scheduler=client), BOOK.audit(LOG)
    assert (audit, repr(audit.details)) == (expected, repr(expected.details))
    assert not victims


def test_an_address_where_nothing_listens_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(LumpsplitError, match=f"reach a Dask scheduler at {address}"):
            BOOK.label(LOG, scheduler=address)
