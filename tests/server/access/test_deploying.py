"""The steps in docs/deploying.md, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

from postgres_support import programs
from server_support import PASSWORD, Server

from gatepost.record.evidence import Record
from gatepost.server import probe

PAGE = Path(__file__).parents[3] / "docs" / "deploying.md"


def run_steps(heading, folder, **variables):
    steps = re.search(rf"^### {heading}\n.*?```sh\n(.*?)```", PAGE.read_text(), re.DOTALL | re.MULTILINE)[1]
    path = os.pathsep.join([os.path.dirname(sys.executable), programs() or "", os.environ["PATH"]])
    env = {**os.environ, "PATH": path, **variables}
    ran = subprocess.run(["sh", "-ec", steps], cwd=folder, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def fill(server):
    server.user("ann")
    key = server.key("coder")
    assert server.http("admin").post("/v1/halts", json={"agent": "coder", "why": "a test"}).is_success
    return key, Record(server.recorder()).checkpoint()


def assert_restored(server, key, checkpoint):
    assert server.http(key).get("/v1/me").json()["name"] == "coder"
    assert server.http().post("/sign-in", data={"name": "ann", "password": PASSWORD}).status_code == 303
    assert "a test" in server.http("auditor").get("/v1/halts").text
    record = Record(server.recorder())
    record.verify(checkpoint=checkpoint)
    assert record.checkpoint().split()[0] == checkpoint.split()[0]


def test_an_embedded_store_is_backed_up_while_it_runs_and_restored(tmp_path, server_dir):
    with Server(server_dir) as server:
        kept = fill(server)
        run_steps("Back up SQLite", tmp_path, GATEPOST_HOME=server_dir)
    run_steps("Restore SQLite", tmp_path, GATEPOST_HOME=str(tmp_path / "restored"))
    with Server(tmp_path / "restored") as restored:
        assert_restored(restored, *kept)


def test_postgresql_is_backed_up_while_it_runs_and_restored(tmp_path, server_dir, postgres, postgres_url, monkeypatch):
    monkeypatch.setenv("GATEPOST_SERVER_SECRET", "kept apart from the backup")
    with Server(server_dir, postgres_url) as server:
        kept = fill(server)
        run_steps("Back up PostgreSQL", tmp_path, GATEPOST_DATABASE_URL=postgres_url)
    empty = postgres.create_database()
    run_steps("Restore PostgreSQL", tmp_path, GATEPOST_DATABASE_URL=empty)
    with Server(tmp_path / "elsewhere", empty) as restored:
        assert_restored(restored, *kept)


def test_the_containers_health_check_follows_the_server(sqlite_server, monkeypatch):
    monkeypatch.setenv("GATEPOST_LISTEN_PORT", str(sqlite_server.settings.port))
    assert probe.is_ready()
    sqlite_server.stop()
    assert not probe.is_ready()
