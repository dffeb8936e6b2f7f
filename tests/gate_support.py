"""What the tests of the gate, its record and its command line share."""

import random
import sqlite3
import string
from contextlib import closing, contextmanager
from typing import NamedTuple

import pytest
from postgres_support import run_sql, url_in_place_of

from gatepost.cli import main
from gatepost.cli.output import console
from gatepost.record.history import history
from gatepost.record.recorder import Recorder

LS = ("shell", {"command": "ls"})
DROP = ("sql", {"query": "DROP TABLE users"})


def fake_token(seed=0):
    return "ghp_" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=36))


def recorded(state):
    """The lines of the record, oldest first, once all that waits has been appended."""
    with closing(Recorder(str(state))) as recorder:
        assert recorder.flush() == 0
        return list(history(recorder))[::-1]


def stored_bytes(state):
    found = [file.read_bytes() for file in state.rglob("*") if file.is_file()]
    if url := url_in_place_of(state):
        tables = run_sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema")
        values = [value for (table,) in tables for row in run_sql(url, f"SELECT * FROM {table}") for value in row]
        found += [value if isinstance(value, bytes) else str(value).encode() for value in values]
    return b"".join(found)


@contextmanager
def database(state):
    assert not url_in_place_of(state), "this test is embedded_only"
    with closing(sqlite3.connect(state / "gatepost.db", isolation_level=None)) as connection:
        yield connection


@contextmanager
def locked(state):
    with database(state) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty working folder, with no policy named from outside."""
    folder = tmp_path / "app"
    folder.mkdir()
    monkeypatch.chdir(folder)
    for name in ("GATEPOST_POLICY", "GATEPOST_DEBUG", "FORCE_COLOR", "TTY_COMPATIBLE", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return folder


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def gatepost(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        console.cache_clear()
        ran = Ran(main([str(argument) for argument in arguments]), *capsys.readouterr())
        assert "GATEPOST_DEBUG" not in ran.err, ran.err
        return ran

    return run
