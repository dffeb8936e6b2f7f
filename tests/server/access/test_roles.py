"""Every route, for every role and for nobody. A new route fails here until the table says who may use it."""

import re

import pytest
from litestar import get
from server_support import ROLES, Server

from gatepost.server.api import health

ANYONE = {None, *ROLES}
READERS = {"reviewer", "auditor", "admin"}

TABLE = [
    (
        ANYONE,
        """
        GET /healthz, HEAD /healthz, GET /readyz, HEAD /readyz
        GET /openapi.json, GET /static/{file_path}, HEAD /static/{file_path}
        GET /sign-in, POST /sign-in, GET /oidc/start, GET /oidc/callback
        """,
    ),
    (set(ROLES), "GET /v1/me"),
    (
        {"agent"},
        """
        POST /v1/check, GET /v1/check/{review}, POST /v1/complete
        GET /v1/agent/welcome, POST /v1/agent/decide, POST /v1/agent/entries, POST /v1/agent/operate
        """,
    ),
    (
        READERS,
        """
        GET /v1/reviews, GET /v1/reviews/waiting, GET /v1/reviews/values, GET /v1/reviews/{request_id}
        GET /v1/grants, GET /v1/halts, GET /v1/pins, GET /v1/pins/{pin_id}, GET /v1/overview
        GET /v1/policy, GET /v1/policy/versions
        GET /v1/record, GET /v1/record/entries/{seq}, GET /v1/record/cases, GET /v1/record/cases/{case_id}
        GET /v1/record/checkpoint, GET /v1/record/keys, GET /v1/record/verification
        GET /, GET /news, GET /history, GET /requests/{request_id}, GET /tools, GET /tools/{pin_id}
        GET /overview, GET /delegation, GET /halts
        GET /record, GET /record/{seq}, GET /cases, GET /cases/{case}, GET /integrity
        GET /policy, GET /policy/{number}, GET /account, POST /account, POST /sign-out
        """,
    ),
    (
        {"reviewer", "admin"},
        """
        POST /v1/reviews/{request_id}/approve, POST /v1/reviews/{request_id}/reject
        POST /v1/pins/{pin_id}/approve, POST /v1/pins/{pin_id}/reject
        POST /v1/halts, POST /v1/halts/resume, POST /v1/grants/revoke
        POST /requests/{request_id}, POST /tools/{pin_id}, POST /halts, POST /halts/resume, POST /delegation/revoke
        """,
    ),
    (
        {"auditor", "admin"},
        """
        GET /metrics, GET /v1/record/export, POST /v1/record/verification
        GET /export, GET /export/file, POST /integrity
        """,
    ),
    (
        {"admin"},
        """
        GET /v1/keys, POST /v1/keys, DELETE /v1/keys/{key_id}
        GET /v1/users, POST /v1/users, DELETE /v1/users/{name}, PUT /v1/users/{name}/role, PUT /v1/users/{name}/password
        PUT /v1/policy, POST /v1/grants/renew, POST /v1/record/erase
        GET /keys, POST /keys, POST /keys/{key_id}/revoke
        GET /people, POST /people, POST /people/password, POST /people/remove, POST /people/role
        POST /policy, POST /delegation/renew
        """,
    ),
]
EXPECTED = {tuple(route.split()): who for who, routes in TABLE for route in re.split("[,\n]", routes) if route.strip()}


def registered(server):
    return {(method, route.path_format or "/") for route in server.app.routes for method in route.methods}


def ask(client, method, path):
    return client.request(method, re.sub(r"{\w+}", "1", path))


def outcome(answer):
    if answer.status_code == 403:
        return answer.json()["error"]
    if answer.headers.get("WWW-Authenticate"):
        return "key wanted"
    if answer.headers.get("Location", "").startswith("/sign-in?"):
        return "sign in"
    return "let in" if answer.status_code < 500 else f"failed with {answer.status_code}"


def due(role, method, path):
    # Litestar adds OPTIONS to each path. It is for nobody, except on the static files.
    if role in EXPECTED.get((method, path), ()) or path.startswith("/static/"):
        return "let in"
    if role:
        return "forbidden"
    return "key wanted" if path.startswith(("/v1/", "/metrics", "/healthz", "/readyz")) else "sign in"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


def test_the_table_has_every_route(shared):
    assert {(method, path) for method, path in registered(shared) if method != "OPTIONS"} == set(EXPECTED)


@pytest.mark.parametrize(
    ("role", "way"),
    [(None, "key"), *((role, "key") for role in ROLES), *((role, "cookie") for role in sorted(READERS))],
)
def test_each_route_lets_in_its_roles_and_no_other(shared, role, way):
    client = shared.http(role) if way == "key" else shared.signed_in(f"signed-in-{role}", role)
    routes = sorted(registered(shared), key=lambda route: (route == ("POST", "/sign-out"), route))
    assert {route: outcome(ask(client, *route)) for route in routes} == {route: due(role, *route) for route in routes}


def test_every_change_that_a_cookie_permits_needs_the_csrf_token(shared):
    client = shared.signed_in("careless", "admin")
    del client.headers["X-CSRF-Token"]
    changes = [route for route, who in EXPECTED.items() if route[0] != "GET" and "admin" in who and None not in who]
    assert {route: outcome(ask(client, *route)) for route in changes} == dict.fromkeys(changes, "csrf")


def test_a_route_that_names_no_roles_is_closed(server_dir, monkeypatch):
    ran = []

    @get("/v1/forgotten")
    async def forgotten() -> None:
        ran.append(True)

    monkeypatch.setattr(health, "ROUTES", [*health.ROUTES, forgotten])
    with Server(server_dir) as server:
        assert [server.http(role).get("/v1/forgotten").status_code for role in (None, *ROLES)] == [401] + [403] * 4
    assert not ran
