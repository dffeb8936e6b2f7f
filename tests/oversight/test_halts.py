"""Halts, and the breakers that make them."""

import pytest
from gate_support import DROP, LS, locked, recorded
from postgres_support import both_stores, embedded_only

from gatepost import Action, Gate, OversightError

pytestmark = both_stores

WIPE = ("shell", {"command": "rm -rf ~"})


def running(gate, *agents):
    return [agent for agent in agents if gate.check(*LS, agent=agent).allowed]


def test_a_halt_binds_an_agent_and_its_delegates_in_every_mode(state_home):
    gate, agents = Gate(mode="audit"), ("Lead", "lead/child", "boss/lead", "leader", "")
    assert running(gate, *agents) == list(agents)
    Gate().desk.halt("lead", by="ann", why="looping")
    assert running(gate, *agents) == ["leader", ""]
    assert "halted by ann: looping" in gate.check(*LS, agent="lead").reason
    Gate().desk.resume("LEAD", by="bo")
    assert running(gate, *agents) == list(agents)
    changes = [(line.entry.what, line.entry.by) for line in recorded(state_home) if hasattr(line.entry, "what")]
    assert changes == [("halted", "ann"), ("resumed", "bo")]


def test_halting_everyone():
    gate = Gate()
    request = gate.check(*DROP).review
    gate.desk.approve(request)
    gate.desk.halt()
    assert not running(gate, "a", "") and gate.check(*DROP).action is Action.DENY
    with pytest.raises(OversightError, match="Every agent was halted"):
        gate.desk.resume("a")
    gate.desk.resume()
    assert gate.check(*DROP).allowed


@embedded_only
def test_the_last_known_halt_holds_while_the_store_is_away(state_home):
    Gate().desk.halt("a")
    with locked(state_home):
        assert running(Gate(), "a", "b") == ["b"]


def test_a_burst_of_refusals_halts_until_a_person_resumes(clock):
    gate = Gate(policy={"breakers": {"refusals": {"calls": 3, "per": "1m"}}})
    for _ in range(4):
        gate.check(*WIPE, agent="a")
        clock(31)
    for _ in range(5):
        gate.check(*DROP, agent="b")
    assert running(gate, "a", "b") == ["a", "b"]
    for _ in range(3):
        gate.check(*WIPE, agent="a")
    clock(3600)
    assert "3 refusals within 1 min" in gate.check(*LS, agent="a").reason and running(gate, "b")
    gate.desk.resume("a")
    gate.check(*WIPE, agent="a")
    assert running(gate, "a")


def test_call_volume_halts():
    gate = Gate(policy={"breakers": {"agents": "a", "calls": {"calls": 3, "per": 60}}})
    assert running(gate, *"aaaabbbb") == [*"aaabbbb"]


def test_rejections_halt_whatever_policy_the_reviewer_has():
    gate = Gate(policy={"breakers": {"rejections": {"calls": 2, "per": "1h"}}})
    for table in "xy":
        assert running(gate, "a")
        Gate().desk.reject(gate.check("sql", {"query": f"DROP TABLE {table}"}, agent="a").review)
    assert not running(gate, "a")


def test_a_changed_model_halts_and_resuming_accepts_it():
    gate = Gate(policy={"breakers": {"model_change": True}})
    for model in ("one", "one", "two"):
        assert running(gate, "a")
        gate.notice_model("a", model)
    assert "model changed to two" in gate.check(*LS, agent="a").reason
    gate.desk.resume("a")
    gate.notice_model("a", "two")
    assert running(gate, "a")
