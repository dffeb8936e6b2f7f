"""What keeps another site from using a person's browser."""

import pytest
from server_support import PASSWORD, Server

NEW_KEY = {"name": "coder", "role": "agent"}


def test_a_cookie_changes_nothing_without_its_own_token(sqlite_server):
    ann, bob = sqlite_server.signed_in("ann", "admin"), sqlite_server.signed_in("bob", "admin")
    del ann.headers["X-CSRF-Token"]
    for headers in ({}, {"X-CSRF-Token": bob.csrf}, {"X-CSRF-Token": b"\xff"}, {"Authorization": "Basic YTpi"}):
        assert ann.post("/v1/keys", json=NEW_KEY, headers=headers).json()["error"] == "csrf"
    assert ann.post("/keys", data=NEW_KEY, params={"_csrf_token": ann.csrf}).status_code == 403
    assert ann.get("/v1/keys").json() == []
    assert f'name="_csrf_token" value="{ann.csrf}"' in ann.get("/keys").text
    assert ann.post("/keys", data={**NEW_KEY, "_csrf_token": ann.csrf}).is_success
    assert ann.post("/v1/keys", json=NEW_KEY, headers={"X-CSRF-Token": ann.csrf}).status_code == 201
    assert len(ann.get("/v1/keys").json()) == 2


def test_another_site_can_neither_act_nor_sign_someone_in(sqlite_server):
    ann, form = sqlite_server.signed_in("ann", "admin"), {"name": "ann", "password": PASSWORD}
    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert ann.post("/v1/keys", json=NEW_KEY, headers=headers).status_code == 403
        assert sqlite_server.http().post("/sign-in", data=form, headers=headers).status_code == 403
    for headers in ({"Sec-Fetch-Site": "same-origin"}, {"Origin": sqlite_server.url}):
        assert ann.post("/v1/keys", json=NEW_KEY, headers=headers).status_code == 201


def test_pages_files_and_errors_carry_the_content_policy(sqlite_server):
    client = sqlite_server.signed_in("ann")
    for path in ("/", "/sign-in", "/static/console.js", "/nothing", "/v1/keys"):
        headers = client.get(path).headers
        policy = dict(rule.split(" ", 1) for rule in headers["Content-Security-Policy"].split("; "))
        assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'"}
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert (headers["Cache-Control"] == "no-store") != path.startswith("/static")
        assert "Access-Control-Allow-Origin" not in headers


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:80", 200),
        ("[::1]:80", 200),
        ("Gate.Example", 200),
        ("rebound.invalid", 421),
        ("localhost.rebound.invalid", 421),
        ("127.0.0.1.rebound.invalid:80", 421),
        ("[", 421),
    ],
)
def test_on_loopback_only_our_own_names_are_served(named_server, host, status):
    assert named_server.http().get("/healthz", headers={"Host": host}).status_code == status


@pytest.fixture(scope="module")
def named_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), public_url="https://gate.example") as server:
        yield server
