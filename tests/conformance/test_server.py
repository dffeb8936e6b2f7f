"""What only a server can show. Every scene on a server also proves that no request holds up an event loop."""

import pytest
from conformance.driver import Ask, Use
from conformance.stage import LIST, assert_refused, pay

from gatepost import Authority, Gate
from gatepost.gate.remote import courier

pytestmark = pytest.mark.server_only
feature = pytest.mark.feature

DEFERRED = "could not finish checking", "store_unavailable"
BUDGET = '[authority.lead]\ntools = ["*"]\nmax_total = { "pay.amount" = 100 }\n'
ENVELOPE = '[envelope.lead]\nexempt_tools = ["meanwhile"]\n[[envelope.lead.rule]]\nmax_stakes = 70\nthen = "auto"\n'
HELPER = '[authority.helper]\ntools = ["read_crm"]\n'
READ, MEANWHILE = Use("read_crm", {"query": "leads"}), Use("meanwhile", {"note": "x"})


def governed(stage, how):
    """The guard's options. Under each, 60 and 30 can be paid, and 80 cannot after that."""
    stage.server.declare({"server's budget": BUDGET, "server's envelope": ENVELOPE}.get(how, ""))
    own = {"exempt_tools": ["meanwhile"], "rule": [{"max_stakes": 70, "then": "auto"}]}
    stage.gate = Gate(policy={"envelope": {"lead": own}} if how == "own envelope" else {})
    budget = Authority(tools=["*"], max_total={"pay.amount": 100})
    return {"own budget": {"authority": budget}, "own envelope": {"enforce": True}}.get(how, {})


def doing(action):
    def meanwhile(note: str) -> str:
        """Something happens elsewhere while this runs."""
        action()
        return "done"

    return meanwhile


@feature("allow")
@pytest.mark.parametrize("how", ["server's budget", "server's envelope", "own budget", "own envelope"])
def test_a_governed_call_is_one_request(stage, how):
    script = MEANWHILE, pay(60), pay(30), pay(80), pay(1)
    heard = stage.play(*script, tools=[doing(lambda: stage.server.awaited.clear())], **governed(stage, how))
    assert stage.ran == [60, 30, 1] and stage.server.awaited == ["Ask"] * 4
    assert_refused(heard[3])


@feature("stop")
@pytest.mark.parametrize("how", ["server's budget", "own budget", "server's envelope"])
def test_a_run_waits_out_a_restart(stage, how):
    def come_back(results):
        if len(results) == 3 and not stage.server.is_running:
            stage.server.start()

    plan = stage.plan("lead", pay(60), MEANWHILE, pay(30), pay(30), pay(80), tools=[doing(stage.server.stop)])
    plan.before_turn = come_back
    assert stage.build(plan, **governed(stage, how)).run()
    assert stage.ran == [60, 30], plan.heard
    assert_refused(plan.heard[2], *DEFERRED)
    assert [line[2] for line in stage.record].count("defer") == 1


@feature("stop")
def test_a_slow_server_defers(stage, monkeypatch):
    options = governed(stage, "server's budget")

    def hold_the_store(results):
        if len(results) == 1:
            monkeypatch.setattr(courier, "INSISTENCE_SECONDS", 0.1)
            held.__enter__()
        elif len(results) == 2:
            held.__exit__(None, None, None)
            monkeypatch.setattr(courier, "INSISTENCE_SECONDS", 30)
            monkeypatch.setattr(courier, "PATIENCE_SECONDS", 30)

    held = stage.server.locked()
    plan = stage.plan("lead", pay(10), pay(60), pay(60), pay(31))
    plan.before_turn = hold_the_store
    assert stage.build(plan, **options).run()
    assert stage.ran == [10, 60]
    assert_refused(plan.heard[1], *DEFERRED)


@feature("stop")
@pytest.mark.parametrize("how", ["server's budget", "own budget"])
def test_a_run_can_start_while_the_server_is_away(stage, how):
    options = governed(stage, how)
    stage.server.stop()
    stage.gate = Gate()
    plan = stage.plan("lead", pay(60), pay(60), pay(60))
    plan.before_turn = lambda results: results and not stage.server.is_running and stage.server.start()
    assert stage.build(plan, **options).run()
    assert stage.ran == [60]
    assert_refused(plan.heard[0], *DEFERRED)
    assert_refused(plan.heard[2], "budget_exhausted")


@feature("delegation")
def test_a_guard_that_was_built_before_it_ever_met_its_server_is_bound(stage, tmp_path):
    stage.server.declare(BUDGET + HELPER)
    stage.server.stop()
    stage.gate = Gate(state_dir=tmp_path / "new")
    helper = stage.plan("helper", READ, pay(5))
    agent = stage.build(stage.plan("lead", pay(101), Ask(helper)), delegates={helper: "helper"})
    stage.server.start()
    assert agent.run() and stage.ran == ["leads"]
    assert_refused(helper.heard[1], "scope_not_granted")


@feature("stop")
def test_a_new_policy_binds_the_next_call_of_a_run(stage):
    heard = stage.play(pay(500), MEANWHILE, pay(101), LIST, tools=[doing(lambda: stage.server.declare(BUDGET))])
    assert stage.ran == [500, "ls"]
    assert_refused(heard[2], "budget_exhausted")


@feature("delegation")
def test_a_new_policy_binds_a_child_at_work(stage):
    helper = stage.plan("helper", pay(1), MEANWHILE, pay(2), READ, tools=[doing(lambda: stage.server.declare(HELPER))])
    stage.play(Ask(helper), pay(3))
    assert stage.ran == [1, "leads", 3]
    assert_refused(helper.heard[2], "scope_not_granted")


@feature("delegation")
@pytest.mark.parametrize("how", ["server's budget", "own budget"])
def test_delegation_goes_on_after_an_admin_renews_the_root(stage, how):
    helper, worker = (stage.plan(name, pay(60), pay(60)) for name in ("helper", "worker"))
    renew = doing(lambda: stage.desk.renew("lead", by="admin"))
    delegates = dict.fromkeys((helper, worker), Authority(tools=["pay"]))
    stage.play(Ask(helper), MEANWHILE, Ask(worker), pay(40), tools=[renew], delegates=delegates, **governed(stage, how))
    assert stage.ran == [60, 60, 40]
    assert_refused(worker.heard[1], "budget_exhausted")


@feature("delegation")
def test_a_revoked_delegate_stays_revoked_under_a_renewed_root(stage):
    def ask_helper():
        helper = stage.plan("helper", pay(5))
        stage.play(Ask(helper), delegates={helper: Authority(tools=["pay"])}, **governed(stage, "own budget"))
        return helper.heard[0]

    ask_helper()
    stage.desk.revoke("lead/helper", by="admin")
    stage.desk.renew("lead", by="admin")
    assert_refused(ask_helper(), "revoked")
    assert stage.ran == [5]
