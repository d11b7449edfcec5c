"""The server without a browser: who is let in, and what a request can reach."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from threading import Event
from urllib.parse import urlsplit

import pytest
from werkzeug.test import Client

import lumpsplit as ls
from benchmarks.workbench import serving
from lumpsplit.app.bench import Bench
from lumpsplit.app.server import application, opened
from lumpsplit.app.session.downloads import Download
from lumpsplit.app.session.jobs import Cancelled, Dropped
from lumpsplit.app.session.store import ReviewStore
from lumpsplit.app.uploads import MOST_UPLOAD_BYTES

HOME = "http://127.0.0.1:8123"


@pytest.fixture
def bench(tmp_path):
    with closing(ReviewStore(str(tmp_path))) as store:
        yield Bench(store, {"key": Download("pumps.rules", b"label state")})


@pytest.fixture
def ask(bench):
    client = Client(application(bench, "secret", 8123))
    return lambda path, method="GET", **headers: client.open(
        path, base_url=HOME, method=method, headers=list(headers.items())
    )


def test_every_path_needs_the_token(ask):
    scripts = re.findall(r'(?:src|href)="/secret(/[^"]+)', ask("/secret/").text)
    assert len(scripts) > 8
    for path in ["/", "/_dash-layout", "/_dash-dependencies", "/download/key", *scripts]:
        for prefix in ("", "/secre", "/secrets", "/é", "/x/secret"):
            refusal = ask(prefix + path)
            assert (refusal.status_code, "secret" in refusal.text) == (403, False)
        assert ask(f"/secret{path}").status_code == 200
    assert ask("/secret/download/key").status_code == 404


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.invalid:8123"},
        {"Host": "127.0.0.1:8124"},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://127.0.0.1:8124"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(ask, headers):
    for path, method in [("", "GET"), ("download/key", "GET"), ("cancel?tab=a", "POST")]:
        assert ask(f"/secret/{path}", method, **headers).status_code == 403
        assert ask(f"/secret/{path}", method, Origin=HOME).status_code == 200


def test_the_page_runs_only_its_own_scripts_and_names_its_address_to_no_one(ask):
    headers = ask("/secret/").headers
    assert headers["Referrer-Policy"] == "no-referrer"
    scripts = re.search("script-src([^;]*)", headers["Content-Security-Policy"])[1]
    assert "unsafe" not in scripts
    assert "Set-Cookie" not in headers


def test_a_second_look_replaces_the_first_and_a_second_click_is_ignored(bench):
    with (
        bench.job("tab", "zoom", changes=False, leaves=False) as look,
        bench.job("tab", "accept", changes=True, leaves=False) as change,
    ):
        with pytest.raises(Dropped), bench.job("tab", "accept", changes=True, leaves=False):
            pass
        with bench.job("tab", "navigate", changes=False, leaves=True), pytest.raises(Dropped):
            look.run(lambda: 1)
        assert change.run(lambda: 1) == 1


def test_cancel_reaches_only_the_work_of_its_own_tab(bench, ask):
    release = Event()
    with (
        ThreadPoolExecutor() as pool,
        bench.job("mine", "map", changes=False, leaves=True) as mine,
        bench.job("other", "map", changes=False, leaves=True) as other,
    ):
        results = [pool.submit(job.run, release.wait) for job in (mine, other)]
        ask("/secret/cancel?tab=mine", "POST")
        release.set()
        assert isinstance(results[0].exception(), Cancelled)
        assert results[1].result() is True


def test_the_server_is_on_loopback_and_refuses_a_large_upload_unread(tmp_path):
    with serving(cwd=tmp_path) as server:
        address = urlsplit(server.address)
        assert address.hostname == "127.0.0.1"
        with closing(HTTPConnection(address.netloc)) as connection:
            too_long = {"Content-Length": str(MOST_UPLOAD_BYTES + 1)}
            connection.request("POST", f"{address.path}upload?name=a.csv", headers=too_long)
            assert connection.getresponse().status == 413
    assert not list(tmp_path.iterdir())


def test_a_port_in_use_or_a_missing_file_is_one_clear_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(ls.LumpsplitError, match=f"port {port}"), opened(None, port):
            pass
    with pytest.raises(ls.LumpsplitError, match="no such file"), opened(f"{tmp_path}/a.csv", 0):
        pass
