"""What the server holds binds an agent, whatever that agent's own settings say."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gatepost import Action, Authority, AuthorityError, Gate, GatepostError, PolicyError
from gatepost.gate.remote.client import Client
from gatepost.oversight.kept_call import kept_call

LS = "shell", {"command": "ls"}
LARGE = "approve_loan", {"amount": 900_000, "applicant": "case 12"}


@pytest.fixture
def requests_sent(monkeypatch):
    """The path and body of each request that the test's own thread makes."""
    sent, ask, me = [], Client.ask, threading.current_thread()

    def noting(client, method, path, body, *more):
        if threading.current_thread() is me:
            sent.append((path, body))
        return ask(client, method, path, body, *more)

    monkeypatch.setattr(Client, "ask", noting)
    return sent


def test_a_call_is_judged_here_and_recorded_there(fleet, state_home):
    gate = fleet.gate("bot")
    assert gate.check(*LS, call_id="1").allowed
    gate.complete("1", "ok")
    stopped = gate.check("shell", {"command": "rm -rf ~"}, agent="helper")
    assert stopped.action is Action.DENY and stopped.findings[0].span.end and stopped.effects
    gate.close()
    record = [(line.entry.agent, line.entry.action, line.outcome, line.authentic) for line in fleet.decisions()]
    assert record == [("bot", "allow", "ok", True), ("bot/helper", "deny", None, True)]
    assert not (state_home / "gatepost.db").exists()


def test_the_variables_choose_the_server(fleet, monkeypatch):
    monkeypatch.setenv("GATEPOST_URL", f" {fleet.server.url}/ ")
    with pytest.raises(PolicyError, match="GATEPOST_API_KEY"):
        Gate()
    monkeypatch.setenv("GATEPOST_API_KEY", fleet.key("lender") + "\n")
    with Gate() as gate:
        assert gate.check(*LARGE).action is Action.REVIEW
    assert Gate(url="").server is None


@pytest.mark.parametrize(
    ("own", "options"),
    [
        ({}, {}),
        ({}, {"enforce": True, "exempt_tools": ["approve_loan"]}),
        ({}, {"enforce": True, "stakes_fields": ["fee"]}),
        ({"mode": "audit", "envelope": {"lender": {"rule": [{"then": "auto"}]}}}, {"enforce": True}),
    ],
)
def test_a_client_cannot_loosen_an_envelope(fleet, own, options):
    gate = fleet.gate("lender", policy=own)
    assert gate.check("approve_loan", {"amount": 900_000, "fee": 1}, agent="lender", **options).action is Action.REVIEW
    assert gate.check("approve_loan", {"amount": 900, "fee": 1}, agent="lender", **options).allowed
    assert gate.check("check_credit", {"amount": 900_000}, agent="lender", **options).allowed


def test_a_client_can_tighten_an_envelope_and_its_reviews(fleet):
    own = {"envelope": {"lender": {"rule": [{"max_stakes": 10, "then": "auto"}]}}, "reviews": {"two_people": True}}
    held = fleet.gate("lender", policy=own).check("approve_loan", {"amount": 900}, agent="lender", enforce=True)
    assert held.reason_codes == ("outside_envelope",)
    request = fleet.desk.review(held.review)
    assert request.approvals_needed == 2
    assert [finding.message for finding in kept_call(fleet.desk.values_of(request)).findings] == [
        held.findings[0].message
    ]


def test_an_approval_releases_that_call_once(fleet):
    gate = fleet.gate("lender")
    held = gate.check(*LARGE)
    shown = kept_call(fleet.desk.values_of(fleet.desk.review(held.review)))
    assert (shown.input, shown.stakes, len(shown.findings)) == (LARGE[1], "900000", 1)
    with pytest.raises(GatepostError, match="has the role agent"):
        gate.desk.approve(held.review, by="itself")
    fleet.desk.approve(held.review, by="officer")
    assert not gate.check("approve_loan", {**LARGE[1], "applicant": "case 13"}).allowed
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: gate.check(*LARGE).allowed, range(8))) == 1


def test_waiting_for_a_person_leaves_the_loop_free(fleet):
    gate = fleet.gate("bot")

    async def approve():
        while not (waiting := await asyncio.to_thread(fleet.desk.reviews)):
            await asyncio.sleep(0.01)
        fleet.desk.approve(waiting[0].id, by="officer")
        return kept_call(fleet.desk.values_of(waiting[0])).findings[0].span

    async def both():
        return await asyncio.gather(gate.acheck("shell", {"command": "ls; git reset --hard"}, wait=60), approve())

    decision, span = asyncio.run(both())
    assert decision.allowed and decision.findings[0].span == span and span.start == 4


def test_a_budget_is_shared_by_every_gate_of_an_agent(fleet):
    gates = [fleet.gate("payer"), fleet.gate("payer")]
    grant = gates[1].grant("payer", Authority(tools=["*"], max_total={"pay.amount": 10**6}))
    ways = [gates[0].check, grant.check, grant.delegate("clerk", Authority(tools=["pay"])).check]
    with ThreadPoolExecutor(6) as pool:
        decisions = list(pool.map(lambda n: ways[n % 3]("pay", {"amount": "12.5"}), range(120)))
    assert sum(each.allowed for each in decisions) == 80
    assert {each.reason_codes for each in decisions} == {(), ("budget_exhausted",)}
    assert not grant.permits("refund") and grant.check("refund", {}).reason_codes == ("scope_not_granted",)
    assert grant.check("pay", {"amount": 0, "currency": "USD"}).reason_codes == ("value_not_granted",)


def test_only_a_person_gives_an_agent_a_new_budget(fleet, clock):
    gate = fleet.gate("payer")
    with gate.grant("payer", Authority(tools=["pay"], ttl=5)) as grant:
        assert grant.check("pay", {"amount": 1000}).allowed
    clock(10)
    with pytest.raises(AuthorityError, match="only an admin"):
        gate.grant("payer", renew=True)
    assert gate.grant("payer", Authority(tools=["pay"], ttl=5)).check("pay", {"amount": 1}).reason_codes == (
        "budget_exhausted",
    )
    assert gate.grant("other", Authority(tools=["pay"])).check("pay", {"amount": 1}).reason_codes == (
        "budget_exhausted",
    )
    unnamed, named = fleet.gate("payer"), fleet.gate("payer")
    assert (
        not unnamed.check("pay", {"amount": 1}).allowed and not named.check("pay", {"amount": 1}, agent="payer").allowed
    )
    fleet.desk.renew("payer", by="admin")
    assert unnamed.check("pay", {"amount": 1}).allowed and named.check("pay", {"amount": 999}, agent="payer").allowed


def test_the_servers_paths_start_in_the_agents_project(fleet, project):
    gate = fleet.gate("writer")
    assert gate.check("shell", {"command": "echo hi > docs/a.md"}).allowed
    assert gate.check("shell", {"command": "echo hi > notes.md"}).reason_codes == ("effect_not_granted",)


def test_a_key_acts_only_as_its_agent(fleet):
    gate, theirs = fleet.gate("bot"), fleet.gate("payer").grant("payer")
    assert gate.check("approve_loan", {"amount": 1}, agent="lender", enforce=True).reason_codes == ("wrong_agent",)
    with pytest.raises(AuthorityError, match="cannot act as payer"):
        gate.grant("payer")
    assert not gate.check("pay", {"amount": 1000}, grant=theirs).allowed
    with pytest.raises(AuthorityError):
        gate.desk.revoke(theirs.id)
    with pytest.raises(GatepostError, match="no request"):
        gate.desk.review(fleet.gate("lender").check(*LARGE).review)
    assert theirs.check("pay", {"amount": 1000}).allowed
    assert [line.entry.agent for line in fleet.decisions()][:2] == ["bot/lender", "bot/payer"]


def test_grants_made_in_code_work_as_they_do_embedded(fleet):
    lead = fleet.gate("bot").grant("lead", Authority(tools=["crm_*"], max_calls=3, max_children=1))
    child = lead.delegate("summarizer", Authority(tools=["crm_read"]), separate=True)
    assert (child.agent, child.check("crm_export", {}).reason_codes) == ("lead/summarizer", ("scope_not_granted",))
    with pytest.raises(AuthorityError, match="too_many_children"):
        lead.delegate("second", Authority(tools=["crm_read"]))
    assert child.check("crm_read", {}, dry_run=True).allowed
    assert [child.check("crm_read", {}).allowed for _ in range(4)] == [True, True, True, False]
    assert not lead.gate.check("crm_read", {}, agent="lead/helper", dry_run=True).allowed
    child.revoke()
    assert "revoked" in child.check("crm_read", {}).reason_codes


def test_a_halt_a_revocation_and_a_new_policy_bind_the_very_next_call(fleet):
    gate = fleet.gate("bot")
    gate.grant("lead", Authority(tools=["*"]))
    assert gate.check(*LS).allowed
    fleet.desk.halt("bot", by="operator", why="Incident")
    assert "Incident" in gate.check(*LS).reason
    fleet.desk.resume("bot", by="operator")
    other = fleet.gate("bot")
    assert gate.check(*LS).allowed and other.check(*LS, agent="lead").allowed
    fleet.desk.revoke("lead", by="operator")
    assert other.check(*LS, agent="lead").reason_codes == ("revoked",) and gate.check(*LS).allowed
    fleet.set_policy('[authority.bot]\ntools = ["search"]')
    assert gate.check(*LS).reason_codes == ("scope_not_granted",)
    fleet.set_policy('[[rule]]\nname = "no_push"\neffect = "push"\nmessage = "No."\nremedy = "Ask."\naction = "deny"')
    assert gate.check(*LS).allowed and gate.check("shell", {"command": "git push"}).reason_codes == ("no_push",)


def test_session_rules_and_breakers_count_on_the_server(fleet):
    fleet.set_policy('[requires]\npay = "verify"\n[breakers]\nrefusals = { calls = 2, per = "1m" }')
    gate = fleet.gate("bot")
    assert gate.check("pay", {}).reason_codes == ("required_tool_missing",)
    assert gate.check("verify", {}, call_id="1").allowed
    gate.complete("1", "ok")
    assert gate.check("pay", {}).allowed
    assert not gate.check("pay", {}, session="other").allowed
    assert gate.check(*LS).reason_codes == ("halted",)


def test_a_governed_call_is_one_request_and_holds_only_the_named_fields(fleet, requests_sent):
    payer, lender = fleet.gate("payer"), fleet.gate("lender")
    payer.check("crm_read", {}, agent="payer")
    requests_sent.clear()
    assert payer.check("pay", {"amount": 77, "memo": "the-memo"}, agent="payer").allowed
    assert not payer.check("shell", {"command": "rm -rf ~ /the-memo"}, agent="payer").allowed
    assert lender.check("approve_loan", {"amount": 5, "memo": "the-memo"}).allowed
    assert "the-memo" not in repr(requests_sent) and "77" in repr(requests_sent[0][1].fields)
    assert lender.check("approve_loan", {"amount": 5000, "memo": "the-memo"}).review
    assert [path for path, _ in requests_sent] == ["/v1/agent/decide"] * 4


def test_text_in_place_of_a_number_stays_with_the_agent(fleet, requests_sent):
    held = fleet.gate("lender").check("approve_loan", {"amount": "ask jane.doe@example.com"})
    assert "signal_unreadable" in held.reason_codes and "jane.doe" not in repr(requests_sent)


def test_a_sampled_call_is_shown_when_the_server_asks(fleet):
    fleet.set_policy('[envelope.bot]\nsample = 1.0\n[[envelope.bot.rule]]\nthen = "auto"')
    assert fleet.gate("bot").check("send", {"to": "team"}).allowed
    (request,) = fleet.desk.reviews()
    assert request.sampled and fleet.desk.values_of(request)["input"] == {"to": "team"}


def test_a_case_arrives_with_its_steps_and_is_found_by_its_reference(fleet):
    from gatepost.record.history import history
    from gatepost.record.selection import Selection

    gate = fleet.gate("lender")
    with gate.witness("lender", client_ref="APP-4471") as case:
        gate.check("approve_loan", {"amount": 5})
        case.action(outcome="approved")
    gate.close()
    lines = list(history(fleet.recorder, Selection(case="APP-4471"), oldest_first=True))
    assert [getattr(line.entry, "step", "call") for line in lines] == ["case_opened", "call", "action", "case_closed"]


def test_a_token_carries_a_grant_to_another_key(fleet, tmp_path):
    from gatepost import Issuer, SigningKey

    holder, worker = SigningKey.generate(), fleet.gate("worker")
    token = fleet.gate("payer").grant("payer").delegate("clerk", Authority(tools=["pay"])).token(holder.public)
    grant = worker.accept(token.present(holder, audience="worker"), audience="worker")
    assert [grant.check("pay", {"amount": 600}).allowed for _ in range(2)] == [True, False]
    assert fleet.decisions()[-1].entry.agent == "payer/clerk"

    elsewhere = Gate(state_dir=tmp_path / "other")
    token = elsewhere.grant("guest", Authority(tools=["*"])).token(holder.public)
    trust = Issuer(elsewhere.public_key, status=elsewhere.token_status)
    guest = fleet.gate("payer").accept(token.present(holder, audience="payer"), audience="payer", trust=trust)
    assert guest.check("pay", {"amount": 400}).allowed
    assert guest.check("pay", {"amount": 1}).reason_codes == ("budget_exhausted",)


def test_an_open_call_is_recorded_once_whoever_settles_it(fleet):
    gate = fleet.gate("bot")
    assert all(gate.check(*LS, call_id="1").allowed for _ in range(20))
    gate.close()
    assert fleet.gate("bot").check(*LS, call_id="1", session=gate.pipeline.session_of(None)).allowed
    assert len(fleet.decisions()) == 1


def test_nothing_is_looked_up_for_an_agent_that_is_known_to_be_halted(fleet, monkeypatch):
    vetted, gate, installing = [], fleet.gate("bot"), ("shell", {"command": "pip install requests"})
    monkeypatch.setattr("gatepost.gate.vetting._findings", lambda *given: vetted.append(given) or [])
    fleet.desk.halt("bot", by="operator")
    assert gate.check(*LS).reason_codes == gate.check(*installing).reason_codes == ("halted",)
    over_http = fleet.server.http(fleet.key("bot")).post("/v1/check", json={"tool": "shell", "input": installing[1]})
    assert over_http.json()["reason_codes"] == ["halted"] and not vetted
    fleet.desk.resume("bot", by="operator")
    assert gate.check(*installing).allowed and vetted


def test_an_answer_outlasts_a_new_budget_in_code(fleet):
    gate = fleet.gate("bot", policy={"envelope": {"bot": {"rule": [{"novel": False, "then": "auto"}]}}})
    held = gate.grant("bot", Authority(tools=["*"])).check("search", {}, enforce=True)
    fleet.desk.reject(held.review, by="officer")
    again = gate.grant("bot", Authority(tools=["*"], max_calls=5)).check("search", {}, enforce=True)
    assert (again.action, again.review) == (Action.DENY, held.review)


def test_a_key_does_not_escape_its_limits_by_letter_case(fleet):
    refused = fleet.gate("Payer").check("pay", {"amount": 10**6})
    assert refused.reason_codes == ("wrong_agent",) and "policy payer" in refused.reason
