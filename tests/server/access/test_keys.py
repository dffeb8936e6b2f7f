import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from server_support import Server

from gatepost.read.secrets import mask_secrets
from gatepost.record.history import history
from gatepost.server.access import keys
from gatepost.store.api_keys import has_keys


def status(server, key):
    return server.http(key).get("/v1/me").status_code


def test_the_command_makes_keys_before_and_while_a_server_runs(gatepost, state_home, database):
    chosen = ("--database", database) if database else ()
    before = gatepost("keys", "create", "lead", "--role", "agent", "--agent", "a", "--agent", "b", *chosen)
    assert (before.status, before.err, before.out.count("\n")) == (0, "", 1)
    with Server(state_home, database) as server:
        me = server.http(before.out.strip()).get("/v1/me").json()
        assert me == {"name": "lead", "role": "agent", "agents": ["lead", "a", "b"]}
        later = json.loads(gatepost("keys", "create", "Ann", "--role", "Admin", "--json", *chosen).out)
        assert server.http(later["key"]).get("/v1/me").json()["name"] == "ann"
        assert gatepost("keys", "revoke", "lead", *chosen).out == "Revoked 1 key of lead.\n"
        assert status(server, before.out.strip()) == 401
    assert [json.loads(line)["id"] for line in gatepost("keys", "list", "--json", *chosen).out.splitlines()] == [
        later["id"]
    ]
    assert "lead (also a, b)" in gatepost("keys", "list", "--all", *chosen).out


def test_no_key_is_made_here_for_a_server_that_is_elsewhere(gatepost, state_home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GATEPOST_URL", "https://gate.invalid")
        for words in (["keys", "create", "coder", "--role", "agent"], ["users", "list"]):
            refused = gatepost(*words)
            assert (refused.status, refused.out) == (2, "")
            assert "GATEPOST_URL names a server" in refused.err
    assert not state_home.exists()
    monkeypatch.setenv("GATEPOST_URL", "http://127.0.0.1:8470")
    assert gatepost("keys", "create", "first", "--role", "agent").status == 0
    monkeypatch.setenv("GATEPOST_URL", "https://gate.invalid")
    assert gatepost("keys", "create", "second", "--role", "agent").status == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["create", "a/b", "--role", "agent"], "no slash"),
        (["create", "a", "--role", "agent", "--agent", "*"], "no star"),
        (["create", "a", "--role", "admn"], "did you mean 'admin'"),
        (["create", "a", "--role", "admin", "--agent", "b"], "only a key with the role agent"),
        (["create", "\N{CYRILLIC SMALL LETTER A}nn", "--role", "reviewer"], "ASCII"),
        (["create", "a"], "--role"),
        (["revoke", "nobody"], "no key has"),
    ],
)
def test_misuse_is_explained(gatepost, arguments, cause):
    ran = gatepost("keys", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err


def test_a_revoked_key_fails_on_the_next_call_to_any_replica_and_its_successor_works(server):
    admin = server.http("admin")
    old, new = (admin.post("/v1/keys", json={"name": "coder", "role": "agent"}).json() for _ in range(2))
    with Server(server.settings.state_dir, server.settings.database) as other:
        client = other.http(old["key"])
        assert client.get("/v1/me").status_code == 200
        assert admin.delete(f"/v1/keys/{old['id']}").json()[0]["revoked"]
        assert client.get("/v1/me").status_code == 401
        assert status(other, new["key"]) == 200
    assert not any("key" in listed for listed in admin.get("/v1/keys").json())
    changes = [(line.entry.what, line.entry.subject, line.entry.by) for line in history(server.recorder())]
    assert changes[:2] == [
        ("key_revoked", f"agent key {old['id']}", "admin"),
        ("key_created", f"agent key {new['id']}", "admin"),
    ]


def test_a_revoked_key_does_not_count_as_having_one(server):
    recorder = server.recorder()
    server.key("gone")
    with recorder.reading() as store:
        assert has_keys(store)
    keys.revoke(recorder, "gone", by="tester")
    with recorder.reading() as store:
        assert not has_keys(store)


def test_a_key_is_not_stored_and_is_masked(sqlite_server):
    key = sqlite_server.key("coder")
    secret = key.rpartition("_")[2]
    assert not any(secret.encode() in file.read_bytes() for file in Path(sqlite_server.settings.state_dir).glob("*.*"))
    assert secret not in mask_secrets(f"echo {key}")


def test_only_the_whole_key_in_the_header_counts(sqlite_server):
    key, stranger = sqlite_server.key("coder"), sqlite_server.http()
    altered = key[:-1] + ("0" if key[-1] != "0" else "1")
    for header in (f"Bearer {altered}", f"Bearer {key[:-1]}", f"Basic {key}", key, "Bearer", b"Bearer \xff"):
        answer = stranger.get("/v1/me", headers={"Authorization": header}, params={"key": key})
        assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert stranger.get("/v1/me", headers={"Authorization": f"bearer  {key}"}).status_code == 200


def test_requests_within_a_lease_share_one_look_up(server_dir, monkeypatch):
    asked, real = [], keys.holder
    monkeypatch.setattr(keys, "holder", lambda recorder, secret: asked.append(secret) or real(recorder, secret))
    monkeypatch.setattr("gatepost.server.leases.LEASE_SECONDS", 3600)
    with Server(server_dir) as server, ThreadPoolExecutor(16) as pool:
        key = server.key("coder")
        assert set(pool.map(lambda _: status(server, key), range(48))) == {200}
    assert asked == [key]
