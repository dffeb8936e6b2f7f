"""While the server is away nothing governed runs, all else goes on, and every entry arrives once."""

import os
import signal
import socket
import subprocess
import sys
from collections import Counter

import pytest
from server_support import wait_until

from gatepost import Action, Gate
from gatepost.gate.remote import courier
from gatepost.gate.remote.client import Client, Interrupted
from gatepost.server.access import keys

LS = "shell", {"command": "ls"}


@pytest.fixture
def lose_answers(monkeypatch):
    """The server gets the next so many requests, and its answers never come."""
    left, ask = [], Client.ask

    def losing(client, method, path, *more):
        answer = ask(client, method, path, *more)
        if left and path == left[-1]:
            raise Interrupted(left.pop())
        return answer

    monkeypatch.setattr(Client, "ask", losing)
    return lambda path, count: left.extend([f"/v1/agent/{path}"] * count)


def agent_process(fleet, code):
    env = {**os.environ, "GATEPOST_URL": fleet.server.url, "GATEPOST_API_KEY": fleet.key("bot")}
    script = f"import os, signal\nfrom gatepost import Gate\ngate = Gate()\n{code}"
    return subprocess.run([sys.executable, "-c", script], env=env, timeout=60).returncode


def test_governed_calls_are_deferred_and_the_others_arrive_later(fleet):
    payer, bot, halted = fleet.gate("payer"), fleet.gate("bot"), fleet.gate("rogue")
    fleet.desk.halt("rogue", by="operator")
    halted.check(*LS)
    fleet.server.stop()
    deferred = payer.check("pay", {"amount": 5}, call_id="1")
    assert deferred.action is Action.DEFER and fleet.server.url in deferred.reason
    payer.complete("1", "cancelled")
    assert payer.check("refund", {}).action is Action.DENY
    assert fleet.gate("rogue").check(*LS).reason_codes == ("halted",)
    assert bot.check(*LS, call_id="2").allowed
    bot.complete("2", "ok")
    assert bot.check("shell", {"command": "git reset --hard"}).action is Action.REVIEW
    fleet.server.start()
    wait_until(lambda: len(lines := fleet.decisions()) == 6 and sum(bool(line.outcome) for line in lines) == 2)
    assert payer.check("pay", {"amount": 1000}).allowed


def test_a_gate_that_never_reached_its_server_defers_what_it_is_told_to_enforce(fleet):
    fleet.key("lender")
    fleet.server.stop()
    gate = fleet.gate("lender", fail_open=True)
    assert gate.check("approve_loan", {"amount": 5}, agent="lender", enforce=True).action is Action.DEFER
    assert gate.check(*LS).allowed
    fleet.server.start()
    wait_until(lambda: not gate.recorder.problem)
    assert len(fleet.decisions()) == 2
    assert gate.check("approve_loan", {"amount": 5000}).action is Action.REVIEW


@pytest.mark.parametrize("ids", [(None, None), ("1", "1"), ("1", "2")])
@pytest.mark.parametrize("lost", [1, 3])
def test_a_lost_answer_is_not_paid_for_twice(fleet, lose_answers, ids, lost):
    gate = fleet.gate("payer")
    lose_answers("decide", lost)
    decision = gate.check("pay", {"amount": 600}, call_id=ids[0])
    if lost == 3:
        assert decision.action is Action.DEFER
        if ids[0]:
            gate.complete(ids[0], "cancelled")
        decision = gate.check("pay", {"amount": 600}, call_id=ids[1])
    assert decision.allowed
    assert [gate.check("pay", {"amount": amount}).allowed for amount in (600, 400, 1)] == [False, True, False]


def test_a_lost_answer_does_not_cost_an_approval(fleet, lose_answers):
    gate, call = fleet.gate("lender"), ("approve_loan", {"amount": 5000})
    fleet.desk.approve(gate.check(*call).review, by="officer")
    lose_answers("decide", 3)
    assert [gate.check(*call).action for _ in range(3)] == [Action.DEFER, Action.ALLOW, Action.REVIEW]


def test_a_reused_call_id_buys_nothing(fleet):
    gate = fleet.gate("payer")
    for expected in (True, False):
        assert gate.check("pay", {"amount": 600}, call_id="1").allowed is expected
        assert gate.check("pay", {"amount": 600}, call_id="1").allowed is expected
        gate.complete("1", "ok")


def test_entries_whose_receipt_is_lost_are_not_recorded_twice(fleet, lose_answers):
    gate = fleet.gate("bot")
    lose_answers("entries", 3)
    with gate.witness("bot") as case:
        for number in range(300):
            case.step("read", number=number)
    wait_until(lambda: not gate.recorder._backlog)
    assert Counter(getattr(line.entry, "step", "") for line in fleet.lines())["custom"] == 300


def test_entries_outlive_a_crash_a_fork_and_a_new_key(fleet):
    fleet.gate("bot").close()
    fleet.server.stop()
    code = (
        "check = lambda name: [gate.check(name, {'n': n}) for n in range(150)]\n"
        "check('before')\n"
        "if not os.fork():\n    check('child'); os._exit(0)\n"
        "os.wait(); check('after'); os.kill(os.getpid(), signal.SIGKILL)"
    )
    assert agent_process(fleet, code) == -signal.SIGKILL
    fleet.server.start()
    new_key = fleet.server.key("bot")
    for gate in [Gate(url=fleet.server.url, api_key=new_key) for _ in range(3)]:
        gate.close()
    wait_until(lambda: len(fleet.decisions()) >= 450)
    assert Counter(line.entry.tool for line in fleet.decisions()) == {"before": 150, "child": 150, "after": 150}


def test_a_process_delivers_its_entries_as_it_exits(fleet):
    assert agent_process(fleet, "for n in range(400): gate.check('search', {'n': n})") == 0
    assert len(fleet.decisions()) == 400


def test_a_server_that_never_answers_holds_up_neither_calls_nor_exit(monkeypatch):
    monkeypatch.setattr(courier, "PATIENCE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        gate = Gate(url=url, api_key="key")
        assert gate.check(*LS).allowed
        assert "did not answer" in gate.check("pay", {}, agent="a", enforce=True).reason
        script = f"import gatepost; assert gatepost.Gate(url='{url}', api_key='key').check('search', {{}}).allowed"
        assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0


def test_a_revoked_key_stops_every_call_also_once_the_server_is_away(fleet):
    gate = fleet.gate("bot")
    assert gate.check(*LS).allowed
    keys.revoke(fleet.recorder, "bot", by="admin")
    assert "does not accept this key" in gate.check(*LS).reason
    fleet.server.stop()
    assert fleet.gate("bot").check(*LS).action is Action.DEFER


def test_a_gate_goes_on_after_the_store_is_restored_from_a_backup(fleet):
    gate = fleet.gate("payer")
    assert gate.check("pay", {"amount": 1}, agent="payer").allowed
    fleet.server.stop()
    with fleet.recorder.changing() as store:
        store.database.execute("DELETE FROM grants")
    fleet.server.start()
    assert gate.check("pay", {"amount": 1}, agent="payer").allowed


def test_an_address_with_a_path_too_many_is_named(fleet, gatepost, monkeypatch):
    url, advice = f"{fleet.server.url}/v1", f"leave /v1 out of GATEPOST_URL, as in {fleet.server.url}"
    deferred = fleet.gate("lender", url).check("lend", {"amount": 5}, agent="lender", enforce=True)
    assert deferred.action is Action.DEFER and advice in deferred.reason
    monkeypatch.setenv("GATEPOST_URL", url)
    monkeypatch.setenv("GATEPOST_API_KEY", fleet.server.key("dana", "reviewer"))
    assert advice in " ".join(gatepost("reviews").err.split())
