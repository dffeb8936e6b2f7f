"""A person's answer is for one exact call, once."""

import asyncio
import base64
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from gate_support import DROP, database, fake_token, recorded, stored_bytes
from postgres_support import both_stores, embedded_only

from gatepost import Action, Authority, Gate, OversightError
from gatepost.record import scrub

pytestmark = both_stores


@pytest.fixture
def gate():
    with Gate() as gate:
        yield gate


def approved(gate, *call, **options):
    request = gate.check(*call, **options).review
    gate.desk.approve(request, by="ann")
    return request


def test_an_approval_runs_the_call_once_in_any_process_and_is_on_record(gate, state_home):
    request = gate.check(*DROP, agent="a").review
    assert request in gate.check(*DROP, agent="a").reason and [each.id for each in gate.desk.reviews()] == [request]
    answered = Gate().desk.approve(request.upper(), by="ann", why="planned clean-up")
    assert gate.desk.values_of(answered.answers[0]) == {"why": "planned clean-up"}
    ran, again = Gate().check(*DROP, agent="a"), gate.check(*DROP, agent="a")
    assert ran.allowed and ran.review == request and again.action is Action.REVIEW and again.review != request
    change, decision = (line.entry for line in recorded(state_home)[2:4])
    assert (change.what, change.subject, change.by) == ("approved", request, "ann")
    assert (decision.action, decision.review, decision.decided_by) == ("allow", request, "review")


def test_an_approval_is_for_those_arguments_that_agent_and_that_folder(gate):
    approved(gate, *DROP, agent="a")
    assert not gate.check("sql", {"query": "DROP TABLE  users"}, agent="a").allowed
    assert not gate.check(*DROP, agent="b").allowed and not gate.check(*DROP, agent="a", cwd="/").allowed
    assert gate.check(*DROP, agent="a").allowed


@pytest.mark.parametrize("call_id", [None, "1"])
def test_an_approval_is_for_the_policy_that_asked(gate, call_id):
    strict, options = Gate(policy={"reviews": {"two_people": True}}), {"session": "s", "call_id": call_id}
    request = approved(gate, *DROP, **options)
    assert strict.check(*DROP, **options).action is Action.REVIEW
    ran = gate.check(*DROP, **options)
    assert ran.allowed and ran.review == request and strict.check(*DROP, **options).action is Action.REVIEW


def test_an_approval_does_not_cover_a_script_that_has_changed(gate):
    run = ("shell", {"command": "bash job.sh"})
    assert gate.check("file_write", {"path": "job.sh", "content": "git reset --hard\n"}).allowed
    approved(gate, *run)
    assert gate.check("file_write", {"path": "job.sh", "content": "git reset --hard\nmake deploy\n"}).allowed
    assert not gate.check(*run).allowed


def test_racing_callers_use_an_approval_once(gate):
    approved(gate, *DROP)
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: Gate().check(*DROP).allowed, range(16))) == 1
    assert len(gate.desk.reviews()) == 1


def test_a_hook_fired_again_keeps_its_approval_until_the_call_completes(gate):
    approved(gate, *DROP, call_id="1")
    assert gate.check(*DROP, call_id="1").allowed and gate.check(*DROP, call_id="1").allowed
    gate.complete("1", "ok")
    assert not gate.check(*DROP, call_id="1").allowed


def test_requests_and_approvals_expire(clock):
    gate = Gate(policy={"reviews": {"request_ttl": "1h", "approval_ttl": "5 min"}})
    unanswered = gate.check(*DROP).review
    clock(3601)
    with pytest.raises(OversightError, match="it is expired"):
        gate.desk.approve(unanswered)
    approved(gate, *DROP)
    clock(301)
    assert not gate.check(*DROP).allowed
    assert [each.state for each in gate.desk.reviews(all=True)] == ["expired", "expired", "pending"]


def test_an_approval_never_releases_a_denial(gate):
    assert gate.check("shell", {"command": "rm -rf ~"}).review is None
    grant = gate.grant("a", Authority(tools=["*"], max_calls=1))
    request = approved(gate, *DROP, agent="a")
    assert grant.check("t", {}).allowed and grant.check(*DROP).action is Action.DENY
    assert gate.desk.review(request).state == "approved"


def test_a_rejection_reaches_the_agent_and_can_withdraw_an_approval(gate):
    request = approved(gate, *DROP)
    gate.desk.reject(request, by="bo", why="wrong database")
    refused = gate.check(*DROP)
    assert refused.action is Action.DENY and "bo rejected this call: wrong database" in refused.reason
    assert not gate.desk.reviews()
    with pytest.raises(OversightError, match="it is rejected"):
        gate.desk.approve(request)


@pytest.mark.parametrize("two_people", [True, ["s*"]])
def test_two_different_people(two_people):
    gate = Gate(policy={"reviews": {"two_people": two_people}})
    request = approved(gate, *DROP)
    assert gate.check(*DROP).review == request and not gate.check(*DROP).allowed
    with pytest.raises(OversightError, match="different person"):
        Gate().desk.approve(request, by=" ANN ")
    gate.desk.approve(request, by="bo")
    assert gate.check(*DROP).allowed


def test_large_or_unreadable_stakes_need_two_people():
    gate = Gate(policy={"reviews": {"two_people_from_stakes": 100}})
    for amount in (99, 100, "a lot"):
        gate.check("pay", {"amount": amount}, agent="a", enforce=True)
    assert [each.approvals_needed for each in gate.desk.reviews()] == [1, 2, 2]


@pytest.mark.parametrize(("answer", "action"), [("approve", "allow"), ("reject", "deny"), (None, "review")])
@pytest.mark.parametrize("asynchronous", [False, True])
def test_waiting_for_an_answer(gate, state_home, answer, action, asynchronous):
    def reviewer():
        desk = Gate().desk
        while not (waiting := desk.reviews()):
            time.sleep(0.01)
        if answer:
            getattr(desk, answer)(waiting[0].id)

    thread, wait = threading.Thread(target=reviewer), 30 if answer else 0.2
    thread.start()
    decision = asyncio.run(gate.acheck(*DROP, wait=wait)) if asynchronous else gate.check(*DROP, wait=wait)
    thread.join()
    assert decision.action == action and len(recorded(state_home)) == (3 if answer else 1)


def test_a_call_that_the_hosts_own_prompt_let_run_closes_its_request(gate):
    for outcome, waiting in (("cancelled", 1), ("ok", 0)):
        gate.check(*DROP, call_id="1")
        gate.complete("1", outcome)
        assert len(gate.desk.reviews()) == waiting


def test_the_reviewer_sees_the_call_without_its_secrets_until_the_values_expire(state_home, clock):
    gate, token = Gate(policy={"record": {"keep_for": "2 days"}}), fake_token()
    request = gate.desk.review(
        gate.check("shell", {"command": f"git push -f https://{token}@a.example/payroll"}).review
    )
    assert "a.example/payroll" in gate.desk.values_of(request)["input"]["command"]
    assert token.encode() not in stored_bytes(state_home)
    clock(3 * 86400)
    gate.check(*DROP)
    gate.close()
    assert gate.desk.values_of(request) == {} and b"payroll" not in stored_bytes(state_home)


@pytest.mark.parametrize(
    ("record", "kept"),
    [
        ({}, []),
        ({"keep": "stopped"}, ["ledger"]),
        ({"keep": "all"}, ["ledger", "memo", "4471"]),
        ({"keep_fields": "n"}, ["4471"]),
    ],
)
def test_policy_says_which_other_values_are_kept(record, kept, state_home):
    gate = Gate(policy={"record": record})
    gate.check("shell", {"command": "rm -rf ~ ledger"})
    gate.check("t", {"text": "memo", "n": "no-4471"})
    assert [
        word for word in ("ledger", "memo", "4471") if word.replace("44", "no-44").encode() in stored_bytes(state_home)
    ] == kept


@embedded_only
@pytest.mark.parametrize("record", [{}, {"keep": "all"}, {"keep": "stopped"}, {"keep_fields": ["query"]}])
def test_values_are_scrubbed_while_other_processes_can_write(record, state_home, monkeypatch):
    def probing(text):
        if "users" in text:
            with database(state_home) as other:
                other.execute("PRAGMA busy_timeout = 0")
                other.execute("BEGIN IMMEDIATE")
            probes.append(text)
        return text

    probes, gate = [], Gate(policy={"record": record})
    monkeypatch.setattr(scrub, "mask_secrets", probing)
    request = gate.check(*DROP).review
    gate.desk.approve(request, by="dana")
    assert [gate.check(*DROP).allowed for _ in range(2)] == [True, False]
    assert probes and gate.desk.values_of(gate.desk.review(request))["input"] == DROP[1]
    assert b"[unreadable" not in stored_bytes(state_home)


def test_a_command_after_a_private_key_is_not_masked_with_it(gate):
    body = base64.b64encode(random.Random(0).randbytes(96)).decode()
    command = f"echo '-----BEGIN PRIVATE KEY-----\n{body}'\nreboot\n"
    shown = gate.desk.values_of(gate.desk.review(gate.check("shell", {"command": command}).review))["input"]["command"]
    assert "reboot" in shown and body[:20] not in shown
