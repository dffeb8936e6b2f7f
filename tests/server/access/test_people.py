import io

import pytest
from server_support import PASSWORD, Server

from gatepost.oversight.people import may_be_one_person
from gatepost.record.history import history
from gatepost.server.access import attempts, sessions


def sign_in(client, name="ann", password=PASSWORD, at=None, **fields):
    headers = {"X-Forwarded-For": at} if at else {}
    return client.post("/sign-in", data={"name": name, "password": password, **fields}, headers=headers)


def is_in(client):
    return client.get("/v1/me").status_code == 200


def test_the_commands_manage_an_account(gatepost, state_home, monkeypatch):
    def users(*arguments, stdin=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        return gatepost("users", *arguments)

    assert "gatepost users add" in users("list").err
    assert "12 to 1,024" in users("add", "ann", "--role", "admin", stdin="short\n").err
    assert "an agent has a key" in users("add", "ann", "--role", "agent").err
    assert "ASCII" in users("add", "oidc:ann", "--role", "admin").err
    assert users("add", "Ann", "--role", "admin", stdin=f"\ufeff{PASSWORD}\r\n").out == "Added ann as admin.\n"
    assert "already" in users("add", "ANN", "--role", "reviewer", stdin=PASSWORD).err
    with Server(state_home) as server:
        client = server.http()
        assert sign_in(client, " ANN ").status_code == 303
        users("role", "ann", "auditor")
        assert client.get("/v1/me").json() == {"name": "ann", "role": "auditor", "agents": []}
        assert users("list").out == "auditor   ann\n"
        users("password", "ann", stdin="another long password")
        assert not is_in(client)
        assert sign_in(client).status_code == 401
        assert sign_in(client, password="another long password").status_code == 303
        users("remove", "ann")
        assert not is_in(client)
        changes = [(line.entry.what, line.entry.subject) for line in history(server.recorder(), oldest_first=True)]
    assert changes == [
        ("user_added", "admin ann"),
        ("role_changed", "auditor ann"),
        ("password_changed", "auditor ann"),
        ("user_removed", "auditor ann"),
    ]


def test_a_persons_keys_follow_their_account(server):
    admin = server.http("admin")
    assert admin.post("/v1/users", json={"name": "ann", "role": "admin", "password": PASSWORD}).status_code == 201
    strong, weak, agent = (server.http(server.key("ann", role)) for role in ("admin", "reviewer", "agent"))
    assert is_in(strong)
    admin.put("/v1/users/ann/role", json={"role": "reviewer"})
    assert (is_in(strong), is_in(weak)) == (False, True)
    admin.delete("/v1/users/ANN")
    assert (is_in(weak), is_in(agent)) == (False, True)
    assert admin.delete("/v1/users/ann").status_code == 404


def test_one_person_has_one_name(sqlite_server):
    by_key = sqlite_server.http(sqlite_server.key("ANN@Example.com", "reviewer"))
    by_account = sqlite_server.signed_in("Ann@example.COM")
    assert by_key.get("/v1/me").json() == by_account.get("/v1/me").json()
    assert may_be_one_person("ann@example.com", "oidc:ann@example.com")
    assert not may_be_one_person("ann@example.com", "oidc:bob@example.com")


def test_a_session_works_on_every_replica_until_signing_out(server):
    client = server.signed_in("ann")
    session = client.cookies["gatepost_session"]
    with server.recorder().reading() as store:
        assert session not in str(store.database.query("SELECT * FROM web_sessions"))
    with Server(server.settings.state_dir, server.settings.database) as other:
        copy = other.http(cookies={"gatepost_session": session})
        assert is_in(copy)
        assert client.post("/sign-out").headers["Location"] == "/sign-in"
        assert not is_in(copy)
    assert "gatepost_session" not in client.cookies


def test_a_session_ends_when_idle_though_a_page_refreshes_itself(sqlite_server, clock):
    client = sqlite_server.signed_in("ann")
    clock(sessions.IDLE_SECONDS - 100)
    assert client.get("/v1/me", headers={"Sec-Fetch-Mode": "cors"}).status_code == 200
    clock(200)
    assert not is_in(client)


def test_a_busy_session_ends_too(server, clock):
    session = server.signed_in("ann").cookies["gatepost_session"]
    client = server.http(cookies={"gatepost_session": session})
    for _ in range(sessions.LONGEST_SECONDS // 3600):
        assert is_in(client)
        clock(3601)
    assert not is_in(client)


@pytest.mark.parametrize("public_url", [None, "https://gate.example"])
def test_cookies_are_hidden_from_scripts_and_other_sites(server_dir, public_url):
    with Server(server_dir, public_url=public_url) as server:
        server.user("ann")
        answer = sign_in(server.http())
    assert ("Strict-Transport-Security" in answer.headers) == bool(public_url)
    cookies = answer.headers.get_list("Set-Cookie")
    assert len(cookies) == 2
    for cookie in cookies:
        assert {"HttpOnly", "SameSite=lax", "Path=/"} <= set(cookie.split("; "))
        assert ("Secure" in cookie.split("; ")) == cookie.startswith("__Host-") == bool(public_url)


def test_signing_in_leads_back_to_the_page_and_never_to_another_site(sqlite_server):
    sqlite_server.user("ann")
    client = sqlite_server.http()
    assert client.get("/record?agent=a%20b").headers["Location"] == "/sign-in?next=%2Frecord%3Fagent%3Da%2520b"
    assert 'value="/record?agent=a%20b"' in client.get("/record?agent=a%20b", follow_redirects=True).text
    assert sign_in(client, next="/record?agent=a%20b").headers["Location"] == "/record?agent=a%20b"
    for wanted in ("//a.invalid", "/\\a.invalid", "/\t/a.invalid", "https://a.invalid", "/a\r\nX: y", "/a\n", "/é"):
        assert sign_in(client, next=wanted).headers["Location"] == "/"


def test_a_person_changes_their_password_and_their_other_sessions_end(server):
    own, other, new = server.signed_in("ann"), server.http(), "another long password"
    sign_in(other)
    for current, given, again, status in [
        ("wrong", new, new, 401),
        (PASSWORD, new, "", 400),
        (PASSWORD, "a", "a", 400),
    ]:
        assert own.post("/account", data={"current": current, "new": given, "again": again}).status_code == status
    assert is_in(other)
    assert own.post("/account", data={"current": PASSWORD, "new": new, "again": new}).status_code == 303
    assert (is_in(own), is_in(other)) == (True, False)
    assert [sign_in(other, password=each).status_code for each in (PASSWORD, new)] == [401, 303]


def test_a_wrong_name_and_a_wrong_password_look_alike(sqlite_server):
    sqlite_server.user("ann")
    client = sqlite_server.http()
    answers = [sign_in(client, name, "wrong") for name in ("ann", "nobody", "", "\0", "é" * 2000)]
    answers += [client.post("/sign-in", json={"name": 1}), client.post("/sign-in", files={"name": b"ann"})]
    assert {(answer.status_code, answer.text) for answer in answers} == {(401, answers[0].text)}
    assert "The name or the password is wrong." in answers[0].text


def test_guessing_is_limited_across_replicas_and_only_for_a_while(server, clock):
    server.user("ann")
    with Server(server.settings.state_dir, server.settings.database) as other:
        for number in range(attempts.FOR_NAME_AT_ADDRESS):
            assert sign_in((server, other)[number % 2].http(), ("ann", "ANN")[number % 2], "wrong").status_code == 401
    refused = sign_in(server.http())
    assert refused.status_code == 429
    clock(int(refused.headers["Retry-After"]))
    assert sign_in(server.http()).status_code == 303


def test_strangers_do_not_lock_out_a_browser_that_has_signed_in(server_dir, monkeypatch):
    monkeypatch.setattr(attempts, "FOR_NAME", 3)
    with Server(server_dir, trusted_proxies=("127.0.0.1",)) as server:
        server.user("ann"), server.user("bob")
        own, bobs = server.http(), server.http()
        assert {sign_in(own).status_code for _ in range(4)} == {sign_in(bobs, "bob").status_code} == {303}
        guesses = [sign_in(server.http(), password="wrong", at=f"192.0.2.{n}").status_code for n in range(4)]
        assert guesses == [401, 401, 401, 429]
        assert sign_in(bobs).status_code == 429
        assert sign_in(own).status_code == 303


def test_signing_in_where_the_cookie_would_be_dropped_says_where_to_go(server_dir):
    with Server(server_dir, public_url="https://gate.example.com") as server:
        form = {"name": "ann", "password": server.user("ann")}
        plain = {"Host": "192.0.2.1:8470", "Origin": "http://192.0.2.1:8470"}
        assert "sign in at https://gate.example.com" in server.http().post("/sign-in", data=form, headers=plain).text
        assert server.http().post("/sign-in", data=form, headers={"Origin": server.url}).status_code == 303
