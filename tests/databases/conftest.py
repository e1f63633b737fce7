import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import duckdb
import psycopg
import pytest

PASSWORD = "hunter2-s3cret"
ODD_NAME = 'odd "name"; DROP TABLE visits; -- 100% :x'
SCRIPT = f"""
CREATE TABLE visits (id INTEGER, fever TEXT, cough TEXT, ward TEXT, flu TEXT);
INSERT INTO visits VALUES {
    ", ".join(
        f"({i}, '{'ny'[i % 2]}', '{'ny'[i // 2 % 2]}', '{'abc'[i % 3]}', '{'ny'[i % 4 == 3]}')"
        for i in range(60)
    )
};
CREATE TABLE "{ODD_NAME.replace('"', '""')}" (a TEXT, b TEXT);
INSERT INTO "{ODD_NAME.replace('"', '""')}" VALUES ('x', 'u'), ('y', 'v'), ('z', 'u');
CREATE TABLE unused (a INTEGER);
CREATE VIEW feverish AS SELECT cough, ward, flu FROM visits WHERE fever = 'y';
"""


@pytest.fixture(scope="session")
def postgresql():
    """The URL of a server of our own, on the loopback address."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        is_required = os.environ.get("CI") or os.environ.get("REQUIRE_POSTGRESQL")
        (pytest.fail if is_required else pytest.skip)("PostgreSQL is not installed")
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # It will not run as root.
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # That user may not enter root's own temporary folder.
    with tempfile.TemporaryDirectory(dir="/tmp" if user else None) as folder:

        def call(program, *arguments):
            command = [Path(found).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            for path in folder, Path(folder, "password"):
                shutil.chown(path, user)
        call(
            "initdb", "-U", "owner", "--pwfile=password", "-A", "scram-sha-256", "-EUTF8", "--no-locale", "-N"
        )
        with Path(folder, "data", "postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {port}\nunix_socket_directories = ''\nfsync = off\n"
            )
        call("pg_ctl", "-l", "log", "start")
        try:
            url = f"postgresql://owner:{PASSWORD}@127.0.0.1:{port}/postgres"
            with psycopg.connect(url) as connection:
                connection.execute(SCRIPT)
            yield url
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def sqlite_file(tmp_path):
    path = tmp_path / "clinic #1?.db" if os.name == "posix" else tmp_path / "clinic #1.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(SCRIPT)
    return str(path)


@pytest.fixture
def duckdb_file(tmp_path):
    with duckdb.connect(path := tmp_path / "clinic.duckdb") as connection:
        connection.execute(SCRIPT)
    return str(path)


@pytest.fixture(params=["sqlite_file", "duckdb_file", "postgresql"])
def database(request):
    """The same tables in each kind of database."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def known():
    return SimpleNamespace(password=PASSWORD, odd_name=ODD_NAME)
