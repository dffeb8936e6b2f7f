"""What a gate remembers between calls is bounded, however different they are."""

import gc
import sys

from gate_support import recorded

from gatepost import Authority, Gate
from gatepost.gate import grants, pipeline
from gatepost.record.entry import Decided
from gatepost.world import writes

TO_FILL_CACHES, MEASURED = 4500, 1500


def test_calls_that_are_all_different_leave_nothing_behind(monkeypatch):
    monkeypatch.setattr(writes, "MAX_REMEMBERED_BYTES", 10_000)
    monkeypatch.setattr(pipeline, "_MOST_RUNNING", 10)
    gate = Gate(policy={"envelope": {"loans": {"rule": [{"max_stakes": 5000, "then": "auto"}]}}})
    grant = gate.grant("lead", Authority(tools=["*"], max_calls=10**9))

    def blocks_after(numbers):
        for n in numbers:
            ids = {"session": f"s{n}", "call_id": f"c{n}"}
            command = f"cd d{n} && program{n} | grep x{n}" + f" > f{n}" * (n % 50 == 0)
            how = ({"agent": f"agent{n}", "new_id": True}, {"grant": grant})[n % 4 == 0]
            assert gate.check("shell", {"command": command}, **ids, **how).allowed
            assert gate.check(f"pay{n}", {"amount": 5, f"note{n}": ""}, agent="loans", enforce=True).allowed
            if n % 3 == 0:
                gate.complete(f"c{n}", "ok", session=f"s{n}")
        gc.collect()
        return sys.getallocatedblocks()

    with gate:
        full = blocks_after(range(TO_FILL_CACHES))
        assert blocks_after(range(TO_FILL_CACHES, TO_FILL_CACHES + MEASURED)) - full < MEASURED / 2


def test_only_the_oldest_call_that_never_completes_is_forgotten(monkeypatch, state_home):
    monkeypatch.setattr(pipeline, "_MOST_RUNNING", 2)
    with Gate() as gate:
        for call_id in "abc":
            gate.check("search", {}, call_id=call_id, new_id=True)
        assert len(gate.pipeline.running) == 2
        for call_id in "bc":
            gate.complete(call_id, "ok")
    assert [bool(line.outcome) for line in recorded(state_home) if isinstance(line.entry, Decided)] == [
        False,
        True,
        True,
    ]


def test_a_declared_budget_outlasts_the_memory_of_its_grant(monkeypatch):
    monkeypatch.setattr(grants, "_MOST_DECLARED", 4)
    with Gate(policy={"authority": {"reader": {"tools": ["read"], "max_calls": 1}}}) as gate:
        assert all(gate.check("read", {}, agent=f"team{n}/reader").allowed for n in range(10))
        assert len(gate.grants._declared) <= 4
        assert not gate.check("read", {}, agent="team0/reader").allowed
