"""Time each console page and API read on a short record and on a long one.

Both records span 30 days of the same traffic: cases of about 25 entries, four at a time, with their outcomes, requests
and finished delegates. Each has the same few rare entries and pending requests, and 100 entries that are not indexed
yet. The two servers are asked in turns over loopback, and the best time counts, since the machine may be busy.
"""

import logging
import random
import tempfile
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from itertools import islice

from msgspec import json
from postgres_support import Cluster, programs, run_sql
from server_support import Server

from benchmarks.harness import Row, take_turns
from gatepost import Action, Authority, Gate
from gatepost.oversight.requests import Answer, Request
from gatepost.record.entry import Changed, Completed, Decided, Step, encode, now
from gatepost.record.kept import keep_as_they_are
from gatepost.record.proof.proving import seal_all
from gatepost.server.catalog import verification
from gatepost.server.catalog.indexing import index_all
from gatepost.server.catalog.tallies import DAY
from gatepost.store.grants import NEVER, GrantRow

UNINDEXED, PENDING, RARE = 100, 20, 5
AGENTS = [f"team-{team}{delegate}" for team in range(8) for delegate in ("", "/reader", "/writer")]
TOOLS = ["shell", "editor", "sql", *(f"crm_{verb}" for verb in "abcdefghijkl")]
RULES = [f"rule_{number}" for number in range(30)]
CALL = {"input": {"command": "git reset --hard"}, "cwd": "/app", "home": "/home/dev", "findings": [], "effects": []}
SEARCHES = (
    "",
    "agent=team-3",
    "agent=team-3/reader&action=allow",
    "action=deny",
    "agent=rare",
    "tool=rare_tool&reason=rare_rule",
    "agent=nobody",
    "reason=no_such_rule",
    "agent=team-1&tool=rare_tool",
    "action=allow&reason=rule_3",
    "case={case}",
    "case=APP-7",
    "case=no-such-case",
    "session={session}",
    "session={session}&tool=rare_tool",
    "since=20d&until=10d",
    "since=20d&until=10d&agent=rare",
    "until=40d",
    "before=5000",
)
PATHS = (
    *(f"/v1/record?{query}" for query in SEARCHES),
    *"/v1/record/entries/{seq} /v1/record/cases /v1/record/cases/{case} /v1/record/verification".split(),
    *"/v1/reviews /v1/reviews?state=past /v1/reviews/waiting /v1/reviews/{request}".split(),
    *"/v1/grants /v1/halts /v1/pins /v1/overview /v1/overview?by=day&periods=30".split(),
    *"/ /history /requests/{request} /record /record?agent=rare /record/{seq} /cases /cases/{case}".split(),
    *"/delegation /halts /tools /integrity /overview".split(),
)


class Traffic:
    """Makes entries, and gathers the rows that go with them."""

    def __init__(self, key, size, terms):
        self.key, self.size, self.terms, self.random = key, size, terms, random.Random(1)
        self.start, self.count, self.cases = now() - 30 * DAY, 0, 0
        self.kept, self.reviews, self.grants, self.samples = [], [], [], {}

    def stamp(self):
        self.count += 1
        return 1, self.start + self.count * 30 * DAY // self.size, self.random.randbytes(12).hex()

    def keep(self, entry_id, values):
        kept = keep_as_they_are(values, 365 * DAY)
        self.kept.append((entry_id, kept.body, kept.expires))
        return kept.digest

    def entries(self):
        running = [self.case() for _ in range(4)]
        while True:
            if self.count % (self.size // RARE) == 500:
                yield self.decision("", "", "rare", "rare_tool", Action.DENY, ("rare_rule",))
            elif self.size // 2 <= self.count < self.size // 2 + PENDING:
                yield from self.held(self.samples["case"], self.samples["session"], "team-0", "shell", pending=True)
            elif entry := next(running[turn := self.random.randrange(4)], None):
                yield entry
            else:
                running[turn] = self.case()

    def case(self):
        self.cases += 1
        case, session = self.random.randbytes(12).hex(), f"session-{self.cases}"
        agent, stamp, reference = self.random.choice(AGENTS), self.stamp(), f"APP-{self.cases}"
        if self.cases == 100:
            self.samples |= {"case": case, "session": session}
        if "/" in agent:
            self.grants.append(GrantRow(case[:12], agent[:6], agent, 0, stamp[1], NEVER, "finished", self.terms))
        labels = {"reference": self.key.digest_of("client_ref", reference).hex()}
        yield Step(*stamp, case, agent, "case_opened", labels, self.keep(stamp[2], {"client_ref": reference}))
        for _ in range(11):
            tool, luck = self.random.choice(TOOLS), self.random.random()
            if luck < 0.02:
                yield from self.held(case, session, agent, tool, pending=False)
            elif luck < 0.05:
                yield self.decision(case, session, agent, tool, Action.DENY, (self.random.choice(RULES),))
            else:
                yield (decision := self.decision(case, session, agent, tool, Action.ALLOW, ()))
                yield Completed(*self.stamp(), session, decision.call_id, "ok", case)
        yield Step(*self.stamp(), case, agent, "action", {"outcome": "approved"})
        yield Step(*self.stamp(), case, agent, "case_closed", {"status": "ok"})

    def decision(self, case, session, agent, tool, action, reasons, review=""):
        stamp, call = self.stamp(), (session, f"call-{self.count}", agent, tool, ("command",))
        kept = self.keep(stamp[2], CALL) if reasons else ""
        verdict = action, None, reasons, "3f2a9c1d", "rules"
        return Decided(*stamp, *call, self.random.randbytes(32).hex(), self.key.id, *verdict, case, "", review, kept)

    def held(self, case, session, agent, tool, *, pending):
        name, reasons = self.random.randbytes(5).hex(), (self.random.choice(RULES),)
        yield (entry := self.decision(case, session, agent, tool, Action.REVIEW, reasons, name))
        state, expires, answers = "pending", now() + DAY, ()
        if pending:
            self.samples |= {"request": name, "seq": self.count}
        else:
            yield (answer := Changed(*self.stamp(), "approved", name, agent, "reviewer", case))
            state, expires, answers = "used", answer.time, (Answer("reviewer", True, answer.time, answer.id, ""),)
        about = {"agent": agent, "tool": tool, "case": case, "reason_codes": reasons, "opened": entry.time}
        rules = {"expires": expires, "approvals_needed": 1, "approval_ttl": DAY, "answers": answers}
        request = Request(id=name, entry=entry.id, kept=entry.kept, **about, **rules)
        self.reviews.append((name, name.encode(), state, expires, json.encode(request)))


def fill(recorder, size, terms):
    traffic = Traffic(recorder.key, size, terms)
    traffic.grants += [GrantRow(name, "", name, 1, now(), NEVER, "", terms) for name in AGENTS[::3]]
    entries = traffic.entries()
    for first in (*range(0, size - UNINDEXED, 10_000), size - UNINDEXED):
        count = min(10_000, size - UNINDEXED - first) or UNINDEXED
        if first == size - UNINDEXED:
            index_all(recorder)
        bodies = [encode(entry) for entry in islice(entries, count)]
        with recorder.changing(durable=False) as store:
            store.entries.append_all([(body, recorder.key.mac(body)) for body in bodies])
            store.kept.put_all(traffic.kept)
            store.database.insert_all("reviews", "id, ticket, state, expires, body", traffic.reviews)
            for grant in traffic.grants:
                store.grants.add(grant)
        traffic.kept, traffic.reviews, traffic.grants = [], [], []
    seal_all(recorder)
    verification.claim_turn(recorder, now() + DAY)  # Or only the long record would still be verifying.
    return traffic.samples


def some_terms(folder):
    with Gate(state_dir=folder) as gate:
        gate.grant("lead", Authority(tools=["*"], max_calls=1000))
        with gate.recorder.reading() as store:
            return store.grants.children("")[0].terms


def asker(connection, key, samples):
    def ask(path):
        connection.request("GET", path.format(**samples), headers={"Authorization": f"Bearer {key}"})
        response = connection.getresponse()
        response.read()
        assert response.status == 200, path

    return ask


def rows(options, engine):
    if engine == "postgres" and not programs():
        yield Row(engine, note="not measured: PostgreSQL is not installed")
        return
    logging.disable(logging.WARNING)  # It warns that nobody can sign in.
    short, long = 10_000, options.sized(1_000_000, 20_000)
    with ExitStack() as stack:
        folder, cluster, sides = stack.enter_context(tempfile.TemporaryDirectory()), None, []
        if engine == "postgres":
            stack.callback((cluster := Cluster()).remove)
            cluster.start()
        for size in (short, long):
            server = Server(f"{folder}/{size}", cluster and cluster.create_database(), person_rate=1e6)
            sides.append((server, fill(server.recorder(), size, some_terms(f"{folder}/terms"))))
            if cluster:
                run_sql(server.settings.database, "VACUUM ANALYZE")  # As autovacuum would have in 30 days.
        askers = []
        for server, samples in sides:
            port = stack.enter_context(server).settings.port
            connection = stack.enter_context(closing(HTTPConnection("127.0.0.1", port)))
            askers.append(asker(connection, server.key("reader", "admin"), samples))
        for path in PATHS:
            times = take_turns(dict(zip(("short", "long"), askers, strict=True)), [path] * options.sized(31, 3))
            floors = {"floor_name": f"on {short:,}", "floor": min(times["short"]), "limit": 2}
            yield Row(f"{engine}, {long:,} entries: {path}", min(times["long"]), **floors)
        if cluster:
            ((size,),) = run_sql(server.settings.database, "SELECT pg_database_size(current_database())")
            yield Row(f"{engine}, {long:,} entries: on disk", note=f"{size / 1e6:,.0f} MB")
