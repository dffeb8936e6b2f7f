"""A policy gives the same verdicts whether a gate holds it or a server does. `FLEET_SEEDS=200` runs it for longer."""

import os
import random
import tomllib
from contextlib import ExitStack
from itertools import count

import pytest
from conformance.served import short_leases
from server_support import Server

from gatepost import Authority, AuthorityError, Gate
from gatepost.gate.remote import wire
from gatepost.gate.remote.client import Client, Interrupted
from gatepost.model.errors import OversightError
from gatepost.oversight.desk import Desk
from gatepost.record.entry import now
from gatepost.server.fleet import policies

POLICY = """
[authority.lead]
tools = ["pay", "shell", "read_*", "send", "verify", "ship"]
max_calls = 25
max_total = { "pay.amount" = 900 }
rates = { send = { calls = 2, per = "90s" } }
max_children = 3
ttl = "890s"

[authority.clerk]
tools = ["pay", "shell", "verify"]
max_calls = 4
arguments = { "pay.amount" = { max = 300 } }
ttl = "290s"

[envelope.lead]
exempt_tools = ["shell", "read_*", "send", "verify", "ship"]
rule = [{ max_stakes = 100, novel = false, then = "auto" }, { max_stakes = 400, then = "review" }, { then = "block" }]

[labels]
private = "read_mail"
untrusted = "read_web"
outbound = "send"

[requires]
ship = "verify"

[reviews]
request_ttl = "190s"
approval_ttl = "90s"
"""
BREAKERS = '[breakers]\nrefusals = { calls = 6, per = "50s" }'
CALLS = [
    *(("pay", {"amount": amount}) for amount in (50, "99.5", 250, 350, 500, "much")),
    *(("shell", {"command": command}) for command in ("ls", "git reset --hard", "rm -rf ~")),
    *((tool, {}) for tool in ("pay", "read_mail", "read_web", "send", "verify", "ship", "refund")),
]
AGENTS = ["lead", "lead", "lead/clerk", "lead/helper", "lead/helper/clerk", "free", "free/helper", "free/clerk"]
IN_CODE = [
    Authority(tools=["*"]),
    Authority(tools=["pay", "verify"], max_calls=2),
    Authority(tools=["*"], max_total={"pay.amount": 200}, max_children=1),
]
OFTEN = {"check": 30, "repeat": 12, "complete": 6, "answer": 8, "grant": 5, "delegate": 7}
WEIGHTS = OFTEN | {"finish": 2, "revoke": 1, "renew": 3, "halt": 1, "resume": 3}


class Side:
    """Two gates on one store. Each step draws the same numbers on either side, and gives what a caller would see."""

    def __init__(self, gates, store, root, seed):
        self.gates, self.store, self.root, self.desk, self.dice = gates, store, root, Desk(store), random.Random(seed)
        self.grants, self.reviews, self.asked = [], [], []

    def step(self):
        (name,), self.note = self.dice.choices(list(WEIGHTS), list(WEIGHTS.values())), None
        try:
            seen = getattr(self, name)()
        except AuthorityError as error:
            seen = "ended" if error.code in ("revoked", "grant_expired", "grant_ended") else error.code
        except OversightError:
            seen = "refused"
        return name, self.note, seen

    def pick(self, items):
        index = self.dice.randrange(1000) % max(1, min(len(items), 6))
        return items[-1 - index] if items else None

    def check(self):
        dice, grant = self.dice, self.pick(self.grants)
        options = {"session": dice.choice("aab"), "call_id": dice.choice([None, None, "1", "2", "3"])}
        number = dice.randrange(2)
        if dice.random() < 0.5 and grant:
            agent, ask, how = grant.agent, grant.check, f"grant {self.grants.index(grant)}"
        else:
            agent = options["agent"] = dice.choice(AGENTS)
            ask, how = self.gates[number].check, f"gate {number}"
        self.asked.append((ask, how, dice.choice(CALLS), {**options, "enforce": agent.startswith("lead")}))
        return self.repeat(self.asked[-1])

    def repeat(self, asked=None):
        if not (asked := asked or self.pick(self.asked)):
            return None
        (ask, how, call, options), dry_run = asked, self.dice.random() < 0.15
        self.note = how, call, options, dry_run
        decision = ask(*call, dry_run=dry_run, **options)
        if decision.review and decision.review not in self.reviews:
            self.reviews.append(decision.review)
        assert "store_unavailable" not in decision.reason_codes, (self.note, decision.findings)
        # Once the agent has found a reason to deny, the server looks for no more.
        if decision.action != "review":
            return decision.action.value
        return sorted(decision.reason_codes), decision.review and self.reviews.index(decision.review)

    def complete(self):
        outcome, asked = self.dice.choice(["ok", "ok", "error"]), self.pick(self.asked)
        if asked and (options := asked[3])["call_id"]:
            self.note = options["call_id"], options["session"], outcome
            gate = getattr(asked[0].__self__, "gate", asked[0].__self__)
            gate.complete(options["call_id"], outcome, session=options["session"])
            for each in self.gates:
                each.close()

    def answer(self):
        self.note = self.dice.choice(["approve", "approve", "approve", "reject"])
        return (review := self.pick(self.reviews[-2:])) and getattr(self.desk, self.note)(review, by="officer").state

    def grant(self):
        name, terms, renew = self.dice.choice(["lead", "free"]), self.dice.choice(IN_CODE), self.dice.random() < 0.2
        self.note = number, *_ = self.dice.randrange(2), name, IN_CODE.index(terms), renew, len(self.grants)
        # Only an admin starts a new term for `lead`, or lifts a revocation.
        if self._standing(name) == "expired":
            self.desk.renew(name, by="admin")
        renew = renew and name == "free" and self._standing(name) != "revoked"
        self.grants.append(self.gates[number].grant(name, terms, renew=renew))

    def delegate(self):
        name, terms, separate = self.dice.choice(["clerk", "helper"]), self.dice.choice(IN_CODE), self.dice.random()
        if parent := self.pick(self.grants):
            self.note = self.grants.index(parent), name, IN_CODE.index(terms), separate < 0.4, len(self.grants)
            self.grants.append(parent.delegate(name, terms, separate=separate < 0.4))

    def finish(self):
        if (grant := self.pick(self.grants)) and grant.agent != "lead":
            self.note = self.grants.index(grant)
            grant.finish()

    def revoke(self):
        if grant := self.pick(self.grants):
            self.note = self.grants.index(grant)
            grant.revoke(by="admin")

    def renew(self):
        self.note = self.dice.choice(["lead", "free", "lead/clerk", "free/helper"])
        self.desk.renew(self.note, by="admin")

    def halt(self):
        self.note = self.dice.choice(["*", "lead", "clerk", "free/helper"])
        return self.desk.halt(self.note, by="admin")

    def resume(self):
        return {each.agent.removeprefix(self.root) for each in self.desk.resume(by="admin")}

    def _standing(self, name):
        with self.store.reading() as store:
            row = store.grants.revoked(self.root + name) or store.grants.newest_standing(self.root + name)
        return row and (row.ended or ("expired" if row.expires <= now() else "active"))


def lose_answers(monkeypatch):
    """Every seventh verdict is lost on its way back, and asked for again."""
    ask, verdicts = Client.ask, count()

    def losing(client, method, path, *more):
        answer = ask(client, method, path, *more)
        if path == wire.DECIDE and next(verdicts) % 7 == 0:
            raise Interrupted("lost")
        return answer

    monkeypatch.setattr(Client, "ask", losing)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FLEET_SEEDS", "3"))))
def test_any_steps_give_the_same_verdicts(seed, server_dir, tmp_path, clock, monkeypatch):
    """With an odd seed the agents keep the policy, under a key of another name, and the server is only their store."""
    text, dice = POLICY + BREAKERS * (seed % 3 == 2), random.Random(seed)
    settings, root = tomllib.loads(text), "app/" * (seed % 2)
    if BREAKERS not in text:  # A call that trips one is halted when it is asked about again.
        lose_answers(monkeypatch)
    with short_leases(), Server(server_dir) as server, Server(server_dir) as replica, ExitStack() as held:
        store, key = server.recorder(), server.key("app") if root else server.key("lead", agents=["free"])
        policies.change(store, "" if root else text, "admin", "")
        own = [held.enter_context(Gate(policy=settings, state_dir=tmp_path / "own")) for _ in range(2)]
        remote = [
            held.enter_context(Gate(policy=settings if root else {}, url=each.url, api_key=key))
            for each in (server, replica)
        ]
        embedded, served, steps = Side(own, own[0].recorder, "", seed), Side(remote, store, root, seed), []
        for _ in range(200):
            if dice.random() < 0.06:
                clock(100)
                steps.append("100 seconds pass")
            steps.append(embedded.step())
            seen = served.step()
            assert seen == steps[-1], "\n".join(map(str, (*steps, f"but served: {seen}")))
