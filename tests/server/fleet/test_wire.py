"""Whatever an agent's key sends, it speaks only for itself, and the record stays whole."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import json
from msgspec.structs import replace

from gatepost import Authority, SigningKey
from gatepost.gate.remote import wire
from gatepost.gate.remote.client import Client
from gatepost.model.claim import Charge, Claim
from gatepost.model.decision import objection
from gatepost.record.entry import Changed, Gap, stamp
from gatepost.record.evidence import Record
from gatepost.record.settle import Settlement

ODD = [None, -1, 2**70, 1.5, "", "NaN", "-5", "\0", "x" * 5000, "lender", [], [[]], {}, {"a": 1}, True]


@pytest.fixture
def sent(monkeypatch):
    bodies, ask = [], Client.ask

    def noting(client, method, path, body, *more):
        bodies.append((path, body))
        return ask(client, method, path, body, *more)

    monkeypatch.setattr(Client, "ask", noting)
    return bodies


def post(http, path, body):
    return http.post(path, content=json.encode(body))


def test_the_server_works_out_its_own_limits(fleet, sent):
    fleet.gate("payer").check("pay", {"amount": 600})
    http, ask = fleet.server.http(fleet.key("payer")), sent[-1][1]
    again = replace(ask, claim=None, entry=replace(ask.entry, id="0" * 24))
    assert [each["rule"] for each in post(http, wire.DECIDE, again).json()["findings"]] == ["budget_exhausted"]
    bare = replace(again, fields={})
    assert [each["rule"] for each in post(http, wire.DECIDE, bare).json()["findings"]] == ["argument_missing"]


def test_a_claim_neither_refunds_nor_draws_on_anothers_meter(fleet, sent):
    theirs, mine = fleet.gate("payer").grant("payer"), fleet.gate("bot").grant("bot", Authority(tools=["*"]))
    mine.check("search", {})
    http, ask = fleet.server.http(fleet.key("bot")), sent[-1][1]
    for grant, amount in ((theirs, 1000), (mine, -1)):
        charge = Charge(f"{grant.id}:total:pay.amount", amount, 1000, objection("over", "0", ""))
        assert post(http, wire.DECIDE, replace(ask, claim=Claim((), mine.id, (charge,)))).status_code == 400
    assert theirs.check("pay", {"amount": 1000}).allowed


def test_a_token_gives_no_name_above_its_own(fleet, sent):
    holder, worker = SigningKey.generate(), fleet.gate("worker")
    token = fleet.gate("payer").grant("payer").delegate("clerk", Authority(tools=["pay"])).token(holder.public)
    worker.accept(token.present(holder, audience="worker"), audience="worker").check("pay", {"amount": 1})
    posing = replace(sent[-1][1], agent="payer", by_name=True)
    answer = post(fleet.server.http(fleet.key("worker")), wire.DECIDE, posing).json()
    assert [each["rule"] for each in answer["findings"]] == ["wrong_agent"]


def test_an_entry_cannot_pose_as_a_persons_or_another_agents(fleet, sent):
    fleet.gate("bot").check("search", {})
    decided = replace(sent[-1][1].entry, id="1" * 24, agent="lender", decided_by="review", review="0123456789")
    entries = [decided, Changed(*stamp(), "approved", "0123456789", "lender", "officer"), Gap(*stamp(), 5, "archived")]
    assert post(fleet.server.http(fleet.key("bot")), wire.ENTRIES, list(map(Settlement, entries))).status_code == 200
    call, *gaps = [line.entry for line in fleet.lines()[-3:]]
    assert (call.agent, call.decided_by, call.review) == ("bot/lender", "agent", "")
    assert [(gap.lost, gap.cause) for gap in gaps] == [(1, "refused_by_server")] * 2


def places_in(document):
    members = document.items() if isinstance(document, dict) else enumerate(document)
    for key, value in members:
        yield document, key
        if isinstance(value, dict | list):
            yield from places_in(value)


def test_no_change_to_an_honest_request_is_a_server_error(fleet, sent):
    own = {"requires": {"pay": "verify"}, "breakers": {"calls": {"calls": 10**6, "per": 1}}, "record": {"keep": "all"}}
    gate = fleet.gate("payer", policy=own)
    terms = Authority(tools=["*"], max_calls=10**6, max_children=10**6, rates={"*": {"calls": 10**6, "per": 1}})
    with (
        gate.witness("payer", client_ref="A"),
        gate.grant("payer", terms).delegate("clerk", terms, separate=True) as clerk,
    ):
        clerk.check("pay", {"amount": 1}, call_id="1")
        gate.complete("1", "ok")
        gate.desk.review(clerk.check("shell", {"command": "git reset --hard"}).review)
        gate.grant("payer", terms).check("pay", {"amount": 1})
    gate.close()
    http, honest = fleet.server.http(fleet.key("payer")), [(path, json.encode(body)) for path, body in sent if body]

    @settings(max_examples=400)
    @given(st.randoms(use_true_random=False))
    def change_one_value(random):
        path, body = random.choice(honest)
        document = json.decode(body)
        holder, key = random.choice(list(places_in(document)))
        holder[key] = random.choice(ODD)
        assert post(http, path, document).status_code in (200, 400)

    change_one_value()
    Record(fleet.recorder).verify()
    reader = fleet.server.http("auditor")
    assert {reader.get(path).status_code for path in ("/v1/grants", "/v1/reviews", "/v1/record")} == {200}


def test_no_folder_of_a_token_is_a_server_error(fleet, sent):
    fleet.gate("writer").grant("writer").token(SigningKey.generate().public)
    http, issue = fleet.server.http(fleet.key("writer")), sent[-1][1]
    for folder in ("", "a", "~", "/\0", "/[*", "/a" * 2000, "/a" * 50_000):
        assert post(http, wire.OPERATE, replace(issue, folder=folder)).status_code == 200
