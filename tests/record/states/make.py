"""Write small state folders with today's code, for `test_earlier_*.py` to open in every later release.

    PYTHONPATH=tests python tests/record/states/make.py

`state` is an embedded gate's, `server` a server's, and `agent` that of one of the server's agents.

It replaces the folder that is named after the current version, so never run it once that version is released.
The keys in the folder are made for it and protect nothing.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from server_support import PASSWORD, Server, wait_until

from gatepost import Authority, Gate
from gatepost.record.evidence import Record
from gatepost.server.access import accounts, passwords
from gatepost.server.catalog.indexing import index_all
from gatepost.server.fleet import policies

POLICY = {"envelope": {"loans": {"rule": [{"tool": "approve_loan", "max_stakes": 5000, "then": "auto"}]}}}
AUTHORITY = {"tools": ["crm_*", "pay"], "max_calls": 10, "max_total": {"pay.amount": 100}, "ttl": 3600}
PLACE = {"cwd": "/srv/app", "home": "/home/dev"}
SERVER_POLICY = '[authority.payer]\ntools = ["pay", "shell", "waited"]\nmax_total = {{ "pay.amount" = {} }}\n'
HELD = "shell", {"command": "git reset --hard"}


def delegate(gate):
    lead = gate.grant("lead", Authority(**AUTHORITY))
    assert lead.check("pay", {"amount": 60}, **PLACE).allowed
    child = lead.delegate("summarizer", Authority(tools=["crm_read"]))
    assert child.check("crm_read", {"rows": 1}, **PLACE).allowed
    child.revoke()


def lend(gate):
    def loan(amount, **options):
        arguments = {"amount": amount, "to": "jo@example.com"}
        return gate.check("approve_loan", arguments, agent="loans", enforce=True, **PLACE, **options)

    with gate.witness("loans", client_ref="APP-4471") as case:
        assert loan(900, call_id="1").allowed
        gate.complete("1", "ok")
        gate.desk.approve(loan(10_000).review, by="dana", why="Income verified")
        assert loan(10_000).allowed
        gate.desk.reject(loan(20_000).review, by="dana", why="No income")
        loan(30_000)
        case.action(outcome="approved", amount=10_000)


def leave_an_entry_waiting(state):
    """In a process of its own, since this one would deliver the entry at exit."""
    code = f"import sys, gatepost; gatepost.Gate(state_dir=sys.argv[1], policy={{}}).check('waited', {{}}, **{PLACE})"
    subprocess.run([sys.executable, "-c", code, state], check=True, capture_output=True)


def serve(folder):
    """Gives the facts of the server."""
    with Server(folder / "server") as server:
        recorder, api_key = server.recorder(), server.key("payer")
        accounts.add(recorder, "dana", "admin", passwords.hashed(PASSWORD), by="dana")
        for budget in (500, 100):
            policy = policies.change(recorder, SERVER_POLICY.format(budget), "dana", f"A budget of {budget}")
        with Gate(state_dir=folder / "agent", policy={}, url=server.url, api_key=api_key) as gate:
            assert gate.check("pay", {"amount": 60}, call_id="1", **PLACE).allowed
            gate.complete("1", "ok")
            request = gate.check(*HELD, **PLACE).review
            wait_until(lambda: not gate.recorder.waiting)
            server.stop()
            gate.check("waited", {}, call_id="2", **PLACE)
            gate.complete("2", "cancelled")
        record = Record(recorder)
        facts = {"checkpoint": record.checkpoint(), "key": record.public_keys()[0], "sealed": record.verify().sealed}
        index_all(recorder)
    with closing(sqlite3.connect(folder / "server" / "gatepost.db", isolation_level=None)) as database:
        database.execute("VACUUM")
    return facts | {
        "time": int(time.time()),
        # In parts, or a scanner would take it for a live secret.
        "api_key": textwrap.wrap(api_key, 8),
        "password": PASSWORD,
        "policy": policy.text,
        "request": request,
        "held": HELD,
        "place": PLACE,
    }


def make(folder):
    state = folder / "state"
    with Gate(state_dir=state, policy=POLICY) as gate, Record(state) as record:
        delegate(gate)
        record.archive(folder / "archive.bundle", before="now", by="dana")
        facts = {"checkpoint": record.checkpoint(), "key": record.public_keys()[0]}
        record.rotate(by="dana")
        lend(gate)
        gate.desk.halt("crawler", by="dana", why="looping")
        record.checkpoint()
        facts |= {"time": int(time.time()), "sealed": record.verify().sealed, "authority": AUTHORITY, "policy": POLICY}
    with closing(sqlite3.connect(state / "gatepost.db", isolation_level=None)) as other:
        other.execute("VACUUM")
        other.execute("BEGIN IMMEDIATE")
        leave_an_entry_waiting(state)
    facts["server"] = serve(folder)
    (folder / "facts.json").write_text(json.dumps(facts, indent=2) + "\n")


if __name__ == "__main__":
    target = Path(__file__).parent / version("gatepost")
    shutil.rmtree(target, ignore_errors=True)
    make(target)
    print(f"wrote {target}")
