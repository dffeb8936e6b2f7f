"""Recorded checks under an authority and under an envelope, beside attenu-guard and sakshi-sdk.

Times are means, so sealing and checkpoints count. attenu-guard writes its file log. sakshi-sdk's client talks to a
mock that decides and records nothing: over loopback, and again with the mock in place of its transport.
"""

import multiprocessing
import os
import random
import sqlite3
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from benchmarks.harness import Row, installed, take_turns
from gatepost import Authority, Gate

attenu, sakshi_sdk = installed("attenu_guard"), installed("sakshi")

AUTO = b'{"outcome": "auto", "halted": false}'
ENVELOPE = [
    {"min_stakes": 1_000_000, "then": "block"},
    {"tool": "approve_loan", "max_stakes": 5000, "min_confidence": 0.8, "then": "auto"},
]


def our_chain(gate, name, **budgets):
    grant = gate.grant(name, Authority(tools=["crm_*"], arguments={"rows": {"max": 100_000}}, ttl=3600, **budgets))
    for child in "abc":
        grant = grant.delegate(child, Authority(tools=["crm_read"], arguments={"rows": {"max": 5000}}, ttl=900))
    return grant


def their_chain(log, *budgets, **options):
    def terms(scope, rows, ttl):
        return attenu.Authority(scopes={scope}, ceilings=[attenu.RowLimit(rows), *budgets], ttl=ttl)

    guard = attenu.Guard.issue("lead", terms("crm.*", 100_000, 3600), audit_path=log, **options)
    for child in "abc":
        guard = guard.delegate(child, terms("crm.read", 5000, 900), task="summarise")
    return guard


def authority(gate, name, **budgets):
    grant = our_chain(gate, name, **budgets)
    return lambda number: grant.check("crm_read", {"rows": number}).allowed


def attenu_guard(log, *most_calls):
    guard = their_chain(log, *map(attenu.CallLimit, most_calls))
    return lambda number: guard.check("crm.read", context={"rows": number}, tool="crm_read").allowed


def authority_with_outcome(gate):
    grant = our_chain(gate, "adapter")

    def call(number):
        call_id = f"tooluse_{os.urandom(11).hex()}"
        decision = grant.check("crm_read", {"rows": number}, call_id=call_id)
        gate.complete(call_id, "ok")
        return decision.allowed

    return call


def attenu_guard_with_outcome(log):
    guard = their_chain(log, schema_version=2)

    def call(number):
        arguments = {"rows": number}
        decision = guard.check("crm.read", context=arguments, tool="crm_read", authorized_params=arguments)
        guard.record_outcome(decision.call_id, "returned", duration_ms=0)
        return decision.allowed

    return call


def envelope(gate):
    def check(number):
        return gate.check("approve_loan", {"amount": number, "confidence": 0.9}, agent="loans", enforce=True).allowed

    return check


class Mock(BaseHTTPRequestHandler):
    """Answers every request at once, in one write, on a connection that stays open."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(AUTO), AUTO))

    do_GET = do_POST  # noqa: N815


def loopback():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mock)
    multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
    return httpx.Client(base_url=f"http://127.0.0.1:{server.server_port}", trust_env=False)


def no_socket():
    transport = httpx.MockTransport(lambda request: httpx.Response(200, content=AUTO))
    return httpx.Client(base_url="http://mock.invalid", transport=transport)


def sakshi(http):
    client = sakshi_sdk.SakshiClient(str(http.base_url), http_client=http)
    return lambda number: client.enforce("loans", "approve_loan", stakes=number, confidence=0.9).outcome == "auto"


def bare_insert(path):
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; CREATE TABLE entries (body)")
    return lambda number: database.execute("INSERT INTO entries VALUES (?)", (bytes(400),))


def allowing(check):
    def run(number):
        assert check(number), "a call that should pass was refused"

    return check and run


def rows(options):
    over_loopback, rng = loopback(), random.Random(options.seed)
    gate, floor = Gate(policy={"envelope": {"loans": {"rule": ENVELOPE}}}), bare_insert("floor.db")
    contests = {
        "Authority check, three delegations deep, recorded": (
            authority(gate, "plain"),
            ("attenu-guard", attenu and attenu_guard("a.jsonl"), 2),
        ),
        "The same, with a shared call budget": (
            authority(gate, "budgeted", max_calls=10**9),
            ("attenu-guard", attenu and attenu_guard("b.jsonl", 10**9), 2),
        ),
        "The same, with a call id and its outcome": (
            authority_with_outcome(gate),
            ("attenu-guard", attenu and attenu_guard_with_outcome("c.jsonl"), None),
        ),
        "Envelope decision": (envelope(gate), ("sakshi-sdk", sakshi_sdk and sakshi(over_loopback), 5)),
        "The same, the peer without a socket": (
            envelope(gate),
            ("sakshi-sdk", sakshi_sdk and sakshi(no_socket()), None),
        ),
    }
    for work, (ours, (peer_name, peer, target)) in contests.items():
        numbers = [rng.randrange(5000) for _ in range(options.sized(10_000, 200))]
        times = take_turns({"ours": allowing(ours), "peer": allowing(peer), "floor": floor}, numbers, turn=100)
        against = {"peer_name": peer_name, "peer": times.mean("peer"), "target": target}
        yield Row(work, times.mean("ours"), **against, floor_name="one SQLite insert", floor=times.mean("floor"))
    gate.close()
