"""The proxy with `GATEPOST_URL`."""

from mcp_support import eventually, text_of, tool

from gatepost.record.entry import Decided
from gatepost.record.history import history
from gatepost.server.access import keys
from gatepost.server.fleet import policies

BEFORE = [tool("echo"), tool("note", "Saves a note.")]
AFTER = [tool("echo"), tool("note", "Publishes a note."), tool("fresh")]


def calls_in(served_store):
    lines = history(served_store, oldest_first=True)
    return [(line.entry.tool, line.entry.action, line.outcome) for line in lines if isinstance(line.entry, Decided)]


def test_a_pin_is_held_and_approved_on_the_server(proxy, server, served_store, sqlite_server, gatepost, monkeypatch):
    server.offer(*BEFORE)
    client = proxy()
    assert client.tools() == BEFORE
    server.offer(*AFTER)
    assert client.tools() == [*BEFORE, AFTER[2]]
    pin = text_of(client.call("note")).partition("gatepost pins ")[2][:12]
    assert gatepost("pins", "approve", pin).status == 2
    monkeypatch.setenv("GATEPOST_API_KEY", sqlite_server.key("grace", "admin"))
    assert gatepost("pins", "approve", pin).status == 0
    assert text_of(client.call("note")) == "ran note" and server.ran == ["note"]
    eventually(lambda: calls_in(served_store) == [("note", "deny", "cancelled"), ("note", "allow", "ok")])


def test_while_the_server_is_away_only_what_it_has_pinned_goes_on(proxy, server, served_store, sqlite_server):
    server.offer(*BEFORE)
    assert proxy().tools() == BEFORE
    sqlite_server.stop()
    server.offer(*AFTER)
    client = proxy()
    assert client.tools() == BEFORE and text_of(client.call("echo")) == "ran echo"
    for name in ("note", "fresh"):
        assert "definitions_unavailable" in (text := text_of(client.call(name))) and "could not finish" in text
    sqlite_server.start()
    assert text_of(client.call("fresh")) == "ran fresh" and "definition_changed" in text_of(client.call("note"))
    assert server.ran == ["echo", "fresh"]
    eventually(lambda: len(calls_in(served_store)) == 5)


def test_the_servers_authority_binds_and_a_revoked_key_stops_everything(proxy, server, served_store, sqlite_server):
    policies.change(served_store, '[authority.ada]\ntools = ["echo"]', "admin", "")
    client = proxy()
    assert "scope_not_granted" in text_of(client.call("note")) and text_of(client.call("echo")) == "ran echo"
    sqlite_server.stop()
    assert "store_unavailable" in text_of(client.call("echo"))
    sqlite_server.start()
    keys.revoke(served_store, "ada", by="admin")
    assert "does not accept this key" in client.ask("tools/list")["error"]["message"]
    assert client.call("echo")["result"]["isError"] and server.ran == ["echo"]


def test_the_mcp_server_gets_neither_the_address_nor_the_key(start, server, served_store, tmp_path):
    client = start("--name", "notes", "--", "sh", "-c", 'env > "$0"; exec "$@"', tmp_path / "env", *server.command)
    assert text_of(client.call("echo")) == "ran echo"
    names = {line.partition("=")[0] for line in (tmp_path / "env").read_text().splitlines()}
    assert "GATEPOST_HOME" in names and names.isdisjoint(("GATEPOST_URL", "GATEPOST_API_KEY"))
