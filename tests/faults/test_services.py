"""Services that are slow or lie. Each is on loopback."""

import json
import re
import shutil
import socket
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest
from gate_support import DROP, LS
from server_support import Server, wait_until

from gatepost import Action, Authority, Gate, Issuer, SigningKey
from gatepost.gate.remote import courier
from gatepost.model.errors import StoreError
from gatepost.oversight import webhook
from gatepost.record import backlog
from gatepost.record.entry import Step
from gatepost.server.access import provider
from gatepost.server.errors import Refusal
from gatepost.server.settings import Oidc

from vet_support import Services, fill_index

WIPE = "shell", {"command": "rm -rf ~"}
GOVERNING = '[authority.lead]\ntools = ["shell"]\nmax_calls = 100'


def reply(body, status=200, headers=b""):
    return b"HTTP/1.1 %d X\r\nConnection: close\r\n%sContent-Length: %d\r\n\r\n%s" % (status, headers, len(body), body)


LIES = {
    "html": reply(b"<html>Sign in to the network</html>"),
    "empty object": reply(b"{}"),
    "nothing": reply(b""),
    "not text": reply(b'{"issuer": "\xff", "action": "\xff"}'),
    "deep": reply(b'{"a":' + b"[" * 100_000),
    "cut short": reply(b'{"action": "allow", "halts": []}')[:-3],
    "not http": b"SSH-2.0\r\n",
    "trickling head": [b"HTTP/1.1 200 X\r\nX-Slow: "],
    "trickling body": [reply(b" " * 60_000)[:-60_000]],
    "trickling error": [reply(b" " * 60_000, 502)[:-60_000]],
}
"""One in a list is followed by a space now and then, for as long as anybody listens."""


class Front(ThreadingTCPServer):
    """Passes requests on to the port `behind`, until it is given a `lie`: a reply, or a function of the request."""

    daemon_threads = True

    def __init__(self, behind=None):
        self.behind, self.lie, self.last, self.ended = behind, None, {}, threading.Event()
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *error):
        self.ended.set()
        self.shutdown()
        super().__exit__(*error)


class Handler(StreamRequestHandler):
    def handle(self):
        front, start, *lines = self.server, *iter(lambda: self.rfile.readline().strip(), b"")
        headers = {name.lower(): value for name, _, value in (line.partition(b": ") for line in lines)}
        body, path = self.rfile.read(int(headers.get(b"content-length", 0))), start.split()[1].decode()
        if (lie := front.lie) is None:
            with socket.create_connection(("127.0.0.1", front.behind)) as real, real.makefile("rb") as answer:
                real.sendall(b"\r\n".join((start, *lines, b"Connection: close", b"", body)))
                lie = front.last[path] = answer.read()
        lie = lie(path, headers) if callable(lie) else lie
        with suppress(OSError):
            self.wfile.write(lie[0] if isinstance(lie, list) else lie)
            while isinstance(lie, list) and not front.ended.wait(0.01):
                self.wfile.write(b" ")


def in_the_servers_name(body):
    return lambda _, headers: reply(body, headers=b"gatepost-nonce: %s\r\n" % headers[b"gatepost-nonce"])


def test_a_false_server_allows_nothing_and_takes_no_entry(scene, monkeypatch):
    scene.declare(GOVERNING)
    front = scene.enter(Front(scene.serve().settings.port))
    lead, bot = (scene.enter(Gate(url=front.url, api_key=scene.server.key(name))) for name in ("lead", "bot"))
    grant = lead.grant("lead")
    with bot.witness("bot"):
        assert lead.check(*LS).allowed
    wait_until(lambda: not bot.recorder.waiting)
    lies = {**LIES, "another call's answer": lambda path, _: front.last[path], "{} behind": in_the_servers_name(b"{}")}
    with monkeypatch.context() as impatient:
        for name in ("PATIENCE_SECONDS", "INSISTENCE_SECONDS"):
            impatient.setattr(courier, name, 0.05)
        for name, front.lie in lies.items():
            stopped = lead.check(*LS)
            assert stopped.action is Action.DEFER and front.url in stopped.reason, name
            assert lead.check(*WIPE).action is Action.DENY and bot.check(*DROP).action is Action.REVIEW, name
            assert bot.check(*LS).allowed, name
            if name != "{} behind":
                with pytest.raises(StoreError):
                    grant.finish()
    front.lie = None
    wait_until(lambda: scene.accounted_for() == 1 + 4 * len(lies))
    assert sum(type(each) is Step for each in scene.entries()) == 2
    assert grant.check(*LS).allowed
    front.lie = in_the_servers_name(b'{"action": "allow"}')
    assert lead.check(*WIPE).action is lead.check("pay", {}).action is Action.DENY
    front.lie = None


@pytest.mark.parametrize("had_answered", [True, False])
def test_entries_follow_a_server_to_its_new_address_and_to_no_other(scene, had_answered):
    front, key = scene.enter(Front(scene.serve().settings.port)), scene.server.key("bot")
    front.lie = None if had_answered else LIES["html"]
    with Gate(url=front.url, api_key=key) as gate:
        front.lie = LIES["html"]
        assert all(gate.check(*LS).allowed for _ in range(3))
    with Server(f"{scene.state}-other") as other:
        Gate(url=other.url, api_key=other.key("bot")).close()
    Gate(url=scene.server.url, api_key=scene.server.key("bot") if had_answered else key).close()
    wait_until(lambda: scene.accounted_for() == 3)


@pytest.mark.parametrize("damage", ["full", "corrupt", "deleted"])
def test_a_spool_that_fails_changes_no_verdict(scene, monkeypatch, damage):
    def full(*_):
        raise OSError(28, "No space left on device")

    scene.declare(GOVERNING)
    front = scene.enter(Front(scene.serve().settings.port))
    lead, bot = (scene.enter(Gate(url=front.url, api_key=scene.server.key(name))) for name in ("lead", "bot"))
    front.lie = LIES["html"]
    if damage == "full":
        monkeypatch.setattr(backlog, "create_once", full)
    for _ in range(1 if damage == "deleted" else 2):
        assert [lead.check(*LS).action, bot.check(*LS).action, bot.check(*WIPE).action] == ["defer", "allow", "deny"]
        for folder in scene.state.glob("servers/*/*/waiting"):
            for file in folder.iterdir() if damage == "corrupt" else ():
                file.write_bytes(b"x")
            if damage == "deleted":
                shutil.rmtree(folder)
    front.lie = None
    wait_until(lambda: scene.accounted_for() == (3 if damage == "deleted" else 6))


@pytest.mark.parametrize("service", ["osv_api", "pypi_index", "npm_registry"])
def test_a_false_advisory_service_or_registry_clears_nothing(scene, service):
    front, services = scene.enter(Front()), Services()
    scene.callback(services.close)
    if service != "osv_api":
        fill_index(scene.state)
    gate = scene.enter(Gate(policy={"vet": {**services.settings, service: front.url, "timeout": 0.1}}))
    command = {"osv_api": "pip install flask==3.0.0", "pypi_index": "pip install zq-rare"}.get(service, "npm i zq-rare")
    for name, front.lie in LIES.items():
        decision = gate.check("shell", {"command": command})
        assert decision.action is Action.DEFER and re.search(r"127.0.0.1|registry .* in time", decision.reason), name


def test_a_false_provider_signs_nobody_in(scene, monkeypatch):
    monkeypatch.setattr(provider, "_PATIENCE_SECONDS", 0.1)
    front = scene.enter(Front())
    for front.lie in LIES.values():
        with pytest.raises(Refusal, match="through the provider failed"):
            provider.claims_for(
                Oidc(issuer=front.url, client_id="gatepost", roles=()), provider.Flow.of("seed"), front.url, "code"
            )


def test_a_false_issuer_vouches_for_nothing(scene):
    issuer, service, key = (
        scene.enter(Gate()),
        scene.enter(Gate(state_dir=scene.folder / "other")),
        SigningKey.generate(),
    )
    token, other = (issuer.grant(name, Authority(tools=["*"])).token(key.public) for name in ("lead", "other"))
    lies = []
    trust = Issuer(issuer.public_key, status=lambda text: lies.pop() if lies else issuer.token_status(text))
    grant = service.accept(token.present(key, "billing"), audience="billing", trust=trust)
    for lie in ("<html>", "{}", "", None, b"\xff", json.dumps({"ended": ""}), issuer.token_status(str(other))):
        trust._statuses.clear()
        lies.append(lie)
        assert grant.check(*LS).reason_codes == ("revocation_unknown",), lie


def test_a_false_webhook_changes_no_verdict(scene, monkeypatch):
    front = scene.enter(Front())
    monkeypatch.setattr(webhook, "TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(webhook, "PAUSES_SECONDS", (0.001,))
    monkeypatch.setenv("HOOK_URL", front.url)
    monkeypatch.setenv("HOOK_SECRET", "a" * 44)
    gate = scene.enter(Gate(policy={"reviews": {"webhook": {"url_env": "HOOK_URL", "secret_env": "HOOK_SECRET"}}}))
    for number, front.lie in enumerate([*LIES.values(), reply(b'{"approved": true}')]):
        call = "sql", {"query": f"DROP TABLE users{number}"}
        assert gate.check(*call).action is Action.REVIEW
        wait_until(lambda: not any(each.name == webhook._SENDER for each in threading.enumerate()))
        assert gate.check(*call).action is Action.REVIEW
