import json
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st
from server_support import Server

from gatepost.server.access import bodies, rates


def first_line(server, head):
    """Send a request's head, and none of its body."""
    with socket.create_connection(("127.0.0.1", server.settings.port), timeout=30) as connection:
        connection.sendall(f"{head}\r\nHost: localhost\r\n\r\n".encode())
        return connection.makefile().readline()


def test_a_refusal_does_not_wait_for_the_body(sqlite_server):
    agent, admin = sqlite_server.key("coder"), sqlite_server.key("ann", "admin")
    for path, key, size, status in [
        ("/v1/keys", "", 100, 401),
        ("/v1/keys", agent, 100, 403),
        ("/v1/keys", admin, bodies.PERSON_BYTES + 1, 413),
        ("/v1/check", agent, bodies.AGENT_BYTES + 1, 413),
        ("/sign-in", agent, bodies.STRANGER_BYTES + 1, 413),
    ]:
        head = f"POST {path} HTTP/1.1\r\nAuthorization: Bearer {key}\r\nContent-Length: {size}"
        assert first_line(sqlite_server, head).startswith(f"HTTP/1.1 {status}")


def test_a_chunked_body_has_the_same_limit(sqlite_server):
    for size, status in ((bodies.STRANGER_BYTES, 401), (bodies.STRANGER_BYTES + 1, 413)):
        assert sqlite_server.http().post("/sign-in", content=iter([b"a" * (size - 1), b"a"])).status_code == status


def test_a_stranger_cannot_keep_a_request_open(sqlite_server, monkeypatch):
    monkeypatch.setattr(bodies, "STRANGER_SECONDS", 0.01)
    assert first_line(sqlite_server, "POST /sign-in HTTP/1.1\r\nContent-Length: 9").startswith("HTTP/1.1 408")


def test_an_agent_may_send_a_large_command_full_of_brackets(sqlite_server):
    call = {"tool": "shell", "input": {"command": f"echo '{'[{' * bodies.PERSON_BYTES}'"}}
    assert sqlite_server.http("agent").post("/v1/check", json=call).status_code == 200


def test_bad_bodies_and_addresses_get_a_cause(sqlite_server):
    admin = sqlite_server.http("admin")
    for body, cause in [
        (b'{"name":' + b"[" * 500_000, "128 deep"),
        (b"{", "truncated"),
        (b'{"name": "\xff", "role": "agent"}', "UTF-8"),
        (b'{"name": 1, "role": "agent"}', "name"),
        (b"", "body"),
    ]:
        answer = admin.post("/v1/keys", content=body, headers={"Content-Type": "application/json"})
        assert answer.status_code == 400
        assert cause in answer.json()["message"]
    assert admin.delete("/v1/keys/a%00").status_code == 400
    assert admin.patch("/v1/keys").json()["error"] == "method_not_allowed"


TEXT = st.text('[]{}"\\n,é', max_size=6)
VALUES = st.recursive(TEXT, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3))


def depth(value):
    if isinstance(value, str):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@given(VALUES, st.integers(1, 40))
def test_nesting_is_that_of_the_parsed_value(value, piece):
    assert max(bodies.nesting(json.dumps(value).encode(), piece), default=0) == depth(value)


@pytest.fixture
def moments(monkeypatch):
    """The limits' clock stands still, until the test adds seconds."""
    passed = []
    monkeypatch.setattr(rates, "monotonic", lambda: sum(passed))
    return passed


def test_each_name_has_its_own_rate(server_dir, moments):
    with Server(server_dir, agent_rate=0.5, person_rate=0.25) as server:
        first, rotated, other = (server.http(server.key(name)) for name in ("coder", "coder", "other"))
        assert [first.get("/v1/me").status_code for _ in range(6)] == [200] * 5 + [429]
        assert [server.http("admin").get("/v1/me").status_code for _ in range(3)] == [200, 200, 429]
        assert other.get("/v1/me").status_code == 200
        moments.append(int(rotated.get("/v1/me").headers["Retry-After"]))
        assert first.get("/v1/me").status_code == 200


@pytest.mark.parametrize(("proxies", "elsewhere"), [((), 429), (("127.0.0.0/8",), 401)])
def test_failures_are_limited_by_address_and_spare_a_working_key(server_dir, moments, proxies, elsewhere):
    def wrong(forwarded):
        return server.http("wrong").get("/v1/me", headers={"X-Forwarded-For": forwarded}).status_code

    with Server(server_dir, failure_rate=0.2, trusted_proxies=proxies) as server:
        assert server.http("agent").get("/v1/me").status_code == 200
        assert [wrong(f"192.0.2.{n}, 2001:db8::{n}") for n in range(3)] == [401, 401, 429]
        assert wrong("192.0.2.9") == elsewhere
        assert server.http("agent").get("/v1/me", headers={"X-Forwarded-For": "2001:db8::1"}).status_code == 200
