import threading

import pytest
from conformance.stage import LIST, RESET, WIPE, assert_refused, pay

from gatepost import Gate

feature = pytest.mark.feature
RULES = [{"min_stakes": 1_000_000, "then": "block"}, {"tool": "pay", "max_stakes": 1000, "then": "auto"}]


@feature("envelope")
def test_the_envelope_decides_by_the_stakes(stage):
    stage.gate = Gate(policy={"envelope": {"lead": {"rule": RULES}}})
    heard = stage.play(pay(900), pay(5000), pay(2_000_000), LIST, enforce=True, exempt_tools=("shell",))
    assert stage.ran == [900, "ls"]
    assert_refused(heard[1], "outside_envelope")
    assert_refused(heard[2], "envelope_block")


@feature("retry")
def test_an_approved_call_runs_once_when_it_is_sent_again(stage):
    assert_refused(stage.play(RESET)[0], stage.request())
    assert stage.ran == []
    stage.desk.approve(stage.request(), by="dana")
    assert_refused(stage.play(RESET, RESET)[1])
    assert stage.ran == [RESET.input["command"]]


@feature("wait")
def test_a_call_waits_for_its_approval(stage):
    over = threading.Event()

    def reviewer():
        while not over.wait(0.02):
            for request in stage.desk.reviews():
                stage.desk.approve(request.id, by="dana")

    agent = stage.build(stage.plan("lead", RESET), wait=30)
    thread = threading.Thread(target=reviewer)
    thread.start()
    try:
        assert agent.run()
    finally:
        over.set()
        thread.join()
    assert stage.ran == [RESET.input["command"]]


@feature("pause")
def test_a_paused_call_runs_once_after_approval(stage):
    plan = stage.plan("lead", RESET, RESET)
    agent = stage.build(plan, interrupt=True)
    assert not agent.run() and stage.ran == []
    stage.desk.approve(stage.request(), by="dana")
    assert not agent.resume(), "the same call, sent again, needs its own approval"
    assert stage.ran == [RESET.input["command"]]


@feature("pause")
def test_a_paused_call_is_refused_after_rejection(stage):
    plan = stage.plan("lead", RESET, LIST)
    agent = stage.build(plan, interrupt=True)
    assert not agent.run()
    stage.desk.reject(stage.request(), by="dana", why="not today")
    assert agent.resume()
    assert stage.ran == ["ls"]
    assert_refused(plan.heard[0], "review_rejected")


@feature("pause")
def test_an_approval_never_releases_changed_arguments(stage):
    changes = {}
    agent = stage.build(stage.plan("lead", RESET, rewrite=lambda given: {**given, **changes}), interrupt=True)
    assert not agent.run()
    stage.desk.approve(stage.request(), by="dana")
    changes["command"] = "git reset --hard HEAD~9"
    agent.resume()
    assert stage.ran == []


@feature("pause")
def test_a_denial_does_not_pause(stage):
    assert_refused(stage.play(WIPE, interrupt=True)[0])
    assert stage.ran == []


@feature("halt")
def test_a_halt_stops_the_next_call(stage):
    def pay_and_halt(amount: int) -> str:
        """A person halts the caller while this runs."""
        stage.desk.halt("lead", by="dana")
        return "paid"

    pay_and_halt.__name__ = "pay"
    assert_refused(stage.play(pay(1), LIST, tools=[pay_and_halt])[1], "halted")
    assert stage.ran == []
    stage.desk.resume("lead", by="dana")
    stage.play(LIST)
    assert stage.ran == ["ls"]
