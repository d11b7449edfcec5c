import os
import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.rules.sql.databases import DuckDB, PostgreSQL, SQLite


def postgres_programs():
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = shutil.which(
        "initdb", path=os.pathsep.join([*os.get_exec_path(), *map(str, installed)])
    )
    if found is None:
        stop = pytest.fail if "CI_REQUIRE_ALL" in os.environ else pytest.skip
        stop("PostgreSQL's initdb is neither on the PATH nor in /usr/lib/postgresql")
    return Path(found).resolve().parent


@pytest.fixture(scope="session")
def postgres_socket():
    """The socket's folder of a throwaway server, which has no network port."""
    programs, user = postgres_programs(), "postgres" if os.geteuid() == 0 else None
    # Not pytest's folder: that is closed to other users, and too long for a socket's name.
    with tempfile.TemporaryDirectory(prefix="pg") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        settings = f"-k {folder} -p 5432 -c listen_addresses='' -c fsync=off -c jit=off"
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", f"{settings} -c timezone=UTC", "start")
        try:
            yield folder
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(scope="session", params=["duckdb", "sqlite", "postgres"])
def database(request):
    if request.param == "postgres":
        opened = PostgreSQL(request.getfixturevalue("postgres_socket"))
    else:
        opened = DuckDB() if request.param == "duckdb" else SQLite()
    with closing(opened.connection):
        yield opened
