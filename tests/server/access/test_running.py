import datetime
import ipaddress
import socket
import ssl
import subprocess
import sys
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from server_support import PASSWORD, Server, ServerProcess, wait_until

from gatepost.cli import serve
from gatepost.cli.commands.server import ServeOptions
from gatepost.record.moving import move
from gatepost.server.access import keys
from gatepost.server.settings import Oidc, Settings


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.settings.port)) == 0


def test_sigterm_lets_a_request_finish_and_seals_the_record(server_dir, database):
    with ServerProcess(server_dir, database) as server:
        body = b'{"name": "coder", "role": "agent"}'
        head = f"POST /v1/keys HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.key('ann', 'admin')}\r\n"
        with socket.create_connection(("127.0.0.1", server.settings.port), timeout=30) as connection:
            connection.sendall(f"{head}Content-Length: {len(body)}\r\nExpect: 100-continue\r\n\r\n".encode())
            assert b"100 Continue" in connection.recv(1000)
            server.process.terminate()
            wait_until(lambda: not is_listening(server))
            connection.sendall(body)
            assert connection.recv(1000).startswith(b"HTTP/1.1 201")
        assert server.process.wait(30) == 0
        assert server.events()[-1]["event"] == "stopped"
        with server.recorder().reading() as store:
            assert store.seals.latest().size == store.entries.last() >= 2


def test_stopping_does_not_wait_for_a_store_that_hangs(server_dir, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import time\n"
        "from gatepost.server import running, service\n"
        "running.LAST_SECONDS, service.Service.close = 0.5, lambda _: time.sleep(3600)\n"
    )
    with ServerProcess(server_dir, env={"PYTHONPATH": str(tmp_path)}) as server:
        assert server.stop() == 1
        assert server.events("stopped_unfinished")


def test_the_log_is_json_and_holds_no_secret_query_or_value(server_dir):
    with ServerProcess(server_dir) as server:
        wait_until(lambda: server.events("no_key"))
        assert "gatepost users add" in server.events("no_account")[0]["message"]
        key, ann = server.key("coder"), server.signed_in("ann", "admin")
        server.http(key).get("/v1/me")
        server.http(key).get("/v1/keys?private")
        ann.delete("/v1/users/private")
        server.http().get("/private")
        server.http().post("/sign-in", data={"name": "private", "password": "private"})
    requests = [(event["user"], event["route"], event["status"]) for event in server.events("request")]
    assert requests == [
        ("coder", "/v1/keys", 403),
        ("ann", "/v1/users/{name}", 404),
        (None, "none", 404),
        (None, "/sign-in", 401),
    ]
    assert not any(secret in server.log() for secret in (key, PASSWORD, ann.cookies["gatepost_session"], "private"))


def test_a_server_starts_without_postgresql_and_becomes_ready(server_dir, postgres, postgres_url):
    postgres.stop()
    with Server(server_dir, postgres_url) as server:
        client = server.http(f"gatepost_{'0' * 12}_{'0' * 48}")
        assert client.get("/healthz").status_code == 200
        for answer in (client.get("/readyz"), client.get("/v1/me")):
            assert answer.status_code == 503
            assert answer.json() == {"error": "store_unavailable", "message": "the store cannot be reached; try again"}
        postgres.start()
        wait_until(lambda: client.get("/readyz").status_code == 200)
        assert server.http("agent").get("/v1/me").status_code == 200
        postgres.stop()
        wait_until(lambda: client.get("/readyz").status_code == 503)


def test_a_fault_of_our_own_shows_nothing_of_itself(sqlite_server, monkeypatch):
    monkeypatch.setattr(keys, "listed", lambda recorder: {}["private"])
    answer = sqlite_server.http("admin").get("/v1/keys")
    assert (answer.status_code, answer.json()["error"]) == (500, "internal_error")
    assert "private" not in answer.text


def test_metrics_count_requests_by_route_and_not_by_path(sqlite_server):
    def counts():
        families = text_string_to_metric_families(sqlite_server.http("auditor").get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name.endswith("seconds_count")]
        return {(sample.labels["route"], sample.labels["status"]): sample.value for sample in samples}

    before = counts()
    for number in range(3):
        sqlite_server.http().get(f"/nothing/{number}"), sqlite_server.http().delete(f"/v1/keys/{number}")
    grown = {labels: count - before.get(labels, 0) for labels, count in counts().items() if count != before.get(labels)}
    assert grown == {("none", "404"): 3, ("/v1/keys/{key_id}", "401"): 3, ("/metrics", "200"): 1}


def test_the_spec_names_the_key_and_the_failures(sqlite_server):
    spec = sqlite_server.http().get("/openapi.json").json()
    making = spec["paths"]["/v1/keys"]["post"]
    assert spec["components"]["securitySchemes"] == {"key": {"type": "http", "scheme": "bearer"}}
    assert making["security"] == [{"key": []}]
    assert {"201", "400", "401", "403", "413", "429", "503"} <= set(making["responses"])
    assert spec["components"]["schemas"]["Failure"]["required"] == ["error", "message"]
    assert {path for path in spec["paths"] if not path.startswith("/v1/")} == {"/healthz", "/readyz", "/metrics"}


def test_it_serves_https(server_dir, tmp_path):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).add_extension(address, False)
    pem, both = serialization.Encoding.PEM, tmp_path / "tls.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    both.write_bytes(draft.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    with Server(server_dir, tls_cert=str(both), tls_key=str(both)) as server:
        answer = server.http(verify=ssl.create_default_context(cafile=both)).get("/healthz")
    assert "Strict-Transport-Security" in answer.headers


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--port 70000", "0 to 65535"),
        ("--port 0 --tls-cert a.pem", "go together"),
        ("--port 0 --tls-cert a.pem --tls-key b.pem", "cannot use a.pem and b.pem"),
        ("--port 0 --public-url gate.example", "a scheme and a host"),
        ("--port 0 --public-url https://gate.example/console", "no path"),
        ("--port 0 --trusted-proxy *", "an address or a network"),
        ("--port 0 --agent-rate 0", "above 0"),
        ("--port 0 --database mysql://a", "expected postgresql://"),
        ("--port 0 --oidc-issuer https://id.invalid", "--oidc-client-id and --oidc-role"),
        ("--port 0 --oidc-issuer http://id.invalid --oidc-client-id a --oidc-role admin=b", "https://"),
        ("--port 0 --oidc-issuer https://id.invalid --oidc-client-id a --oidc-role admin", "ROLE=VALUE"),
        ("--port 0 --oidc-issuer https://id.invalid --oidc-client-id a --oidc-role agent=b", "an agent has a key"),
    ],
)
def test_bad_options_are_explained(gatepost, arguments, cause):
    ran = gatepost("serve", *arguments.split())
    assert ran.status == 2
    assert cause in ran.err


def test_a_port_in_use_is_explained(gatepost, sqlite_server):
    assert "already in use; choose another with --port" in gatepost("serve", "--port", sqlite_server.settings.port).err


@pytest.mark.parametrize("command", ["serve --port 0", "keys list"])
def test_a_missing_extra_is_explained(command):
    code = "import sys; sys.modules['litestar'] = sys.modules['argon2'] = None; from gatepost.cli import main; main()"
    ran = subprocess.run([sys.executable, "-c", code, *command.split()], capture_output=True, text=True, timeout=60)
    assert "needs Gatepost's `server` extra" in ran.stderr


def test_the_options_default_to_the_settings_own_defaults(state_home):
    assert serve.settings_from(ServeOptions()) == Settings(state_dir=str(state_home))


def test_the_environment_sets_a_server_up(gatepost, monkeypatch):
    served = []
    monkeypatch.setattr("gatepost.server.running.serve", served.append)
    for name, value in {
        "PUBLIC_URL": "HTTPS://Gate.Example:443/",
        "TRUSTED_PROXIES": "10.0.0.0/8, ::1",
        "OIDC_ISSUER": "https://id.invalid",
        "OIDC_CLIENT_ID": "gate",
        "OIDC_CLIENT_SECRET": "secret\n",
        "OIDC_ROLES": "admin=Gate Admins, reviewer=risk",
        "TLS_CERT": "",
    }.items():
        monkeypatch.setenv(f"GATEPOST_{name}", value)
    assert gatepost("serve", "--policy", Path("fleet.toml")).status == 0
    (settings,), roles = served, (("admin", "Gate Admins"), ("reviewer", "risk"))
    assert (settings.public_url, settings.trusted_proxies) == ("https://gate.example", ("10.0.0.0/8", "::1/128"))
    assert settings.oidc == Oidc(issuer="https://id.invalid", client_id="gate", client_secret="secret", roles=roles)
    assert settings.policy_file == "fleet.toml"


def test_a_server_on_a_store_that_has_moved_is_not_ready(sqlite_server, postgres_url):
    stranger = sqlite_server.http()
    sqlite_server.key("coder")
    assert [stranger.head(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    move(sqlite_server.settings.state_dir, postgres_url)
    wait_until(lambda: stranger.get("/readyz").status_code == 503)
    assert [stranger.head(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
