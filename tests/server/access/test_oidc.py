import json
import threading
import time
from base64 import b64encode, urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, OctKey, RSAKey
from server_support import Server

from gatepost.server.settings import Oidc

SECRET = "a secret of the client, long enough"
KEY = RSAKey.generate_key(2048, {"kid": "one"})
ROLES = (("auditor", "audit"), ("reviewer", "risk"), ("admin", "ops"))


class Provider(ThreadingHTTPServer):
    """It checks the client's secret, the redirect address and the PKCE verifier, and takes each code once."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.discovery = {
            name: f"{self.url}/{name}" for name in ("authorization_endpoint", "token_endpoint", "jwks_uri")
        }
        self.discovery["issuer"] = self.url
        self.codes = {}

    def authorise(self, url, sign=None, **claims):
        """What the person's visit to the provider comes to: the query of the callback."""
        asked = dict(parse_qsl(urlsplit(url).query))
        assert url.startswith(self.discovery["authorization_endpoint"])
        assert (asked["response_type"], asked["code_challenge_method"]) == ("code", "S256")
        now = int(time.time())
        usual = {"iss": self.url, "aud": asked["client_id"], "sub": "1", "iat": now, "exp": now + 300}
        usual |= {"nonce": asked["nonce"], "email": "Ann@example.com", "email_verified": True, "groups": ["risk"]}
        claims = {name: value for name, value in (usual | claims).items() if value is not None}
        token = sign(claims) if sign else jwt.encode({"alg": "RS256", "kid": "one"}, claims, KEY)
        self.codes[asked["nonce"][::-1]] = asked, token
        return {"code": asked["nonce"][::-1], "state": asked["state"]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        keys = {"keys": [KEY.as_dict(private=False)]}
        self.answer(200, {"/.well-known/openid-configuration": self.server.discovery, "/jwks_uri": keys}[self.path])

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked, token = self.server.codes.pop(form["code"], ({}, ""))
        challenge = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        if "token_endpoint_auth_methods_supported" in self.server.discovery:
            is_client = (form["client_id"], form["client_secret"]) == ("gate", SECRET)
        else:
            login = b64encode(b"gate:a%20secret%20of%20the%20client%2C%20long%20enough").decode()
            is_client = self.headers["Authorization"] == f"Basic {login}"
        if is_client and (challenge, form["redirect_uri"]) == (asked.get("code_challenge"), asked.get("redirect_uri")):
            self.answer(200, {"id_token": token})
        else:
            self.answer(400, {"error": "invalid_grant"})

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider():
    with Provider() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def server_for(provider, folder, database=None, **oidc):
    oidc = {"issuer": provider.url, "client_id": "gate", "client_secret": SECRET, "roles": ROLES, **oidc}
    return Server(folder, database, oidc=Oidc(**oidc))


@pytest.fixture
def gate(provider, server_dir):
    with server_for(provider, server_dir) as running:
        yield running


def sign_in(server, provider, client=None, **claims):
    """The status of the callback, and who the server then takes the client for."""
    client = client or server.http()
    query = provider.authorise(client.get("/oidc/start").headers["Location"], **claims)
    status, me = client.get("/oidc/callback", params=query).status_code, client.get("/v1/me").json()
    return status, me.get("name"), me.get("role")


def test_a_person_signs_in_and_returns_to_their_page(provider, server_dir, database):
    with server_for(provider, server_dir, database) as server:
        client = server.http()
        assert "/oidc/start" in client.get("/sign-in").text
        query = provider.authorise(client.get("/oidc/start", params={"next": "/record?a=1;b"}).headers["Location"])
        assert client.get("/oidc/callback", params=query).headers["Location"] == "/record?a=1;b"
        assert client.get("/v1/me").json() == {"name": "oidc:ann@example.com", "role": "reviewer", "agents": []}
        assert "gatepost_oidc" not in client.cookies


def test_the_secret_goes_in_the_form_if_the_provider_asks(gate, provider):
    provider.discovery["token_endpoint_auth_methods_supported"] = ["client_secret_post"]
    assert sign_in(gate, provider)[0] == 303


def unsigned(claims):
    parts = (urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in ({"alg": "none"}, claims))
    return ".".join(parts) + "."


def test_a_token_that_is_wrong_in_any_way_is_refused(gate, provider):
    for wrong in [
        {"iss": "https://other.invalid"},
        {"aud": "other"},
        {"aud": ["gate", "other"]},
        {"azp": "other"},
        {"nonce": "other"},
        {"exp": 1},
        *({name: None} for name in ("nonce", "exp", "sub", "aud", "iss")),
        {"sign": unsigned},
        {"sign": lambda claims: jwt.encode({"alg": "HS256", "kid": "one"}, claims, OctKey.import_key(SECRET))},
        {"sign": lambda claims: jwt.encode({"alg": "ES256", "kid": "one"}, claims, ECKey.generate_key())},
        {"sign": lambda claims: jwt.encode({"alg": "RS256", "kid": "one"}, claims, RSAKey.generate_key(2048))},
        {"sign": lambda claims: "nonsense"},
    ]:
        assert sign_in(gate, provider, **wrong) == (401, None, None), wrong
    assert sign_in(gate, provider, aud=["gate", "other"], azp="gate")[0] == 303


def test_a_callback_works_once_and_only_in_the_browser_that_began(gate, provider):
    own, other = gate.http(), gate.http()
    query = provider.authorise(own.get("/oidc/start").headers["Location"])
    copy = gate.http(cookies=dict(own.cookies))
    assert other.get("/oidc/callback", params=query).status_code == 401
    other.get("/oidc/start")
    assert other.get("/oidc/callback", params=query).status_code == 401
    assert own.get("/oidc/callback", params=query).status_code == 303
    assert copy.get("/oidc/callback", params=query).status_code == 401


def test_the_role_follows_the_provider_and_none_means_no_entry(gate, provider):
    earlier = gate.http()
    assert sign_in(gate, provider, groups=None) == sign_in(gate, provider, groups="risky") == (403, None, None)
    assert sign_in(gate, provider, earlier, groups=["audit", "ops"])[2] == "admin"
    assert sign_in(gate, provider, groups="audit")[2] == earlier.get("/v1/me").json()["role"] == "auditor"
    assert sign_in(gate, provider, groups=[]) == (403, None, None)
    assert earlier.get("/v1/me").status_code == 401


def test_a_name_sticks_to_its_person_and_is_never_a_local_one(gate, provider):
    gate.user("root", "admin")
    assert sign_in(gate, provider, email_verified=False, preferred_username="Root")[1:] == ("oidc:root", "reviewer")
    assert sign_in(gate, provider, email="renamed@example.com")[1] == "oidc:root"
    assert sign_in(gate, provider, sub="2", email=None, preferred_username="root")[1].startswith("oidc:root-")
    assert gate.http("admin").put("/v1/users/oidc:root/password", json={"password": "x" * 12}).status_code == 409


def test_roles_come_from_a_list_of_verified_addresses(provider, server_dir):
    with server_for(provider, server_dir, role_claim="email", roles=(("admin", "ANN@example.com"),)) as server:
        assert sign_in(server, provider, email_verified=False)[0] == 403
        assert sign_in(server, provider)[2] == "admin"


def test_roles_come_from_a_nested_claim(provider, server_dir):
    with server_for(provider, server_dir, role_claim="realm_access.roles") as server:
        assert sign_in(server, provider)[0] == 403
        assert sign_in(server, provider, realm_access={"roles": ["ops"]})[2] == "admin"


@pytest.mark.parametrize(
    "change", [{"issuer": "https://other.invalid"}, {"jwks_uri": "ftp://127.0.0.1"}, {"issuer": 1}]
)
def test_an_unsound_provider_is_not_used(gate, provider, change):
    provider.discovery |= change
    answer = gate.http().get("/oidc/start")
    assert answer.status_code == 503
    assert "through the provider failed" in answer.text
