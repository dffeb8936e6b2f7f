"""The pages about a server."""

import json
import os
from pathlib import Path

import postgres_support
from docs.scenes import Scenes
from server_support import PASSWORD, Server

from gatepost import Gate
from gatepost.record.evidence import Record

SCENES = scene = Scenes()


@scene
def start_server(reader):
    reader.read(up_to="Verify it offline")
    with reader.monkeypatch.context() as elsewhere:
        elsewhere.setenv("GATEPOST_HOME", str(reader.folder / "auditor"))
        for name in ("GATEPOST_URL", "GATEPOST_API_KEY"):
            elsewhere.delenv(name)
        reader.step()


@scene
def server(reader):
    Path("password.txt").write_text(PASSWORD)
    reader.means["…"] = "made-up"
    reader.means["https://id.example.com"] = reader.fixture("dead_proxy")  # It is asked only at sign-in.


@scene
def fleet(reader):
    running = reader.fixture("sqlite_server")
    reader.means |= {"https://gate.internal": running.url, "gatepost_…": running.key("coder")}
    reader.read()
    with reader.names["gate"] as gate:
        assert (
            gate.check("shell", {"command": "git reset --hard"}).review
            in running.http("auditor").get("/v1/reviews").text
        )


@scene
def http_api(reader):
    running = reader.fixture("sqlite_server")
    key = running.key("loans")
    with Gate(url=running.url, api_key=key) as gate:
        reader.means["3f2a9c1d07"] = gate.check("sql", {"query": "DROP TABLE drafts"}).review
    reader.monkeypatch.setenv("GATEPOST_URL", running.url)
    reader.monkeypatch.setenv("GATEPOST_API_KEY", running.key("ann", "reviewer"))
    reader.read(up_to="Checking a call")
    reader.monkeypatch.setenv("GATEPOST_API_KEY", key)
    reader.printed = ""
    reader.step()
    assert json.loads(reader.printed)["action"] == "review"


@scene
def deploying(reader):
    postgres, use = reader.fixture("postgres"), reader.monkeypatch.setenv
    reader.cleanup(lambda: postgres.drop_database(postgres.url("gatepost")))
    reader.means["postgresql://gatepost@db.internal/gatepost"] = postgres.url("gatepost")
    for name, value in {
        "HOST": "127.0.0.1",
        "PORT": postgres.port,
        "USER": "gatepost",
        "PASSWORD": postgres_support.PASSWORD,
    }.items():
        use(f"PG{name}", str(value))
    reader.read(up_to="Moving an embedded store")
    reader.terminal.stop_server()

    reader.monkeypatch.delenv("GATEPOST_DATABASE_URL")
    with Gate() as gate:
        gate.check("shell", {"command": "ls"}, agent="embedded")
    reader.means["postgresql://gatepost@db.internal/gatepost"] = moved = reader.fixture("postgres_url")
    reader.step()
    assert "embedded" in reader.type(f"GATEPOST_DATABASE_URL={moved} gatepost log")

    use("GATEPOST_HOME", str(reader.folder / "server"))
    reader.type("openssl req -x509 -newkey ed25519 -nodes -subj /CN=gate -keyout key.pem -out chain.pem")
    reader.read(up_to="Back up SQLite")
    reader.terminal.stop_server()
    back_up_and_restore(reader, None, None)
    back_up_and_restore(reader, moved, postgres.create_database())


def back_up_and_restore(reader, database, empty):
    """The next block backs up a running server, and the one after it restores that elsewhere."""
    reader.monkeypatch.setenv("GATEPOST_DATABASE_URL", database or "")
    with Server(os.environ["GATEPOST_HOME"], database) as running:
        running.user("ann")
        key = running.key("coder")
        assert running.http("admin").post("/v1/halts", json={"agent": "coder", "why": "a test"}).is_success
        checkpoint = Record(running.recorder()).checkpoint()
        reader.step()
    reader.monkeypatch.setenv("GATEPOST_HOME", f"{os.environ['GATEPOST_HOME']}-restored")
    reader.monkeypatch.setenv("GATEPOST_DATABASE_URL", empty or "")
    reader.step()
    with Server(os.environ["GATEPOST_HOME"], empty) as restored:
        assert restored.http(key).get("/v1/me").json()["name"] == "coder"
        assert restored.http().post("/sign-in", data={"name": "ann", "password": PASSWORD}).status_code == 303
        assert "a test" in restored.http("auditor").get("/v1/halts").text
        record = Record(restored.recorder())
        record.verify(checkpoint=checkpoint)
        assert record.checkpoint().split()[0] == checkpoint.split()[0]
