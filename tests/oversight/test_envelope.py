"""What an agent may decide alone."""

import asyncio
from decimal import Decimal

import pytest
from gate_support import locked, recorded
from postgres_support import both_stores, embedded_only

from gatepost import Action, Gate, PolicyError
from gatepost.model.call import Call
from gatepost.model.claim import Claim
from gatepost.oversight.envelope import Envelope, EnvelopeTable

pytestmark = both_stores

RULES = [
    {"tool": "wire", "then": "block"},
    {"min_stakes": 1_000_000, "then": "block"},
    {"tool": "approve_*", "max_stakes": 5000, "min_confidence": 0.8, "then": "auto"},
    {"tool": "approve_*", "min_stakes": 5000, "then": "review"},
]


def gate_with(rules=RULES, mode=None, **table):
    return Gate(mode=mode, policy={"envelope": {"loans": {"rule": rules, **table}}})


def code(gate, tool, arguments, agent="loans", **options):
    decision = gate.check(tool, arguments, agent=agent, enforce=True, **options)
    return "" if decision.allowed else decision.reason_codes[0]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"amount": 5000, "confidence": 0.8}, ""),
        ({"amount": "900", "score": "0.9"}, ""),
        ({"amount": 5000.01, "confidence": 0.9}, "envelope_review"),
        ({"amount": 900_000}, "envelope_review"),
        ({"amount": 1e6}, "envelope_block"),
        ({"amount": 1e6, "stakes": "none"}, "envelope_block"),
        ({"stakes": 1, "amount": 900_000, "confidence": 1}, "envelope_review"),
        ({"amount": [3000, 3000], "confidence": 1}, "envelope_review"),
        ({"amount": 1, "confidence": 1, "score": 0.2}, "outside_envelope"),
        ({"amount": 1, "confidence": 0}, "outside_envelope"),
        ({"amount": 1}, "signal_missing"),
        ({"confidence": 1}, "signal_missing"),
        *[({"stakes": 1, "amount": bad, "score": 1}, "signal_unreadable") for bad in ("9,000", -1, None, True, {})],
        *[({"amount": 1, "confidence": bad, "score": 1}, "signal_unreadable") for bad in (1.5, "high", float("nan"))],
    ],
    ids=str,
)
def test_the_first_matching_rule_decides(arguments, expected):
    assert code(gate_with(), "approve_loan", arguments) == expected


def test_a_block_needs_no_signal_and_no_match_is_a_review():
    gate = gate_with()
    assert gate.check("WIRE", {}, agent="loans", enforce=True).action is Action.DENY
    assert gate.check("other", {"amount": 1}, agent="loans", enforce=True).action is Action.REVIEW
    assert code(gate, "other", {}, agent="nobody") == "outside_envelope"
    assert gate.check("wire", {}, agent="loans").allowed


def test_only_the_exact_name_of_a_tool_gets_auto():
    assert code(gate_with(), "APPROVE_loan", {"amount": 1, "confidence": 1}) == "outside_envelope"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"confidence": 1}, "Rule 2 of the envelope needs the call's stakes, from amount or stakes."),
        ({"amount": 1}, "Rule 3 of the envelope needs the call's confidence, from confidence or score."),
        ({"amount": 9000}, "Rule 4 of the envelope sends this call (stakes 9,000) to a person."),
        ({"amount": 1, "score": 0}, "No rule of the envelope covers this call (stakes 1, confidence 0)."),
    ],
)
def test_a_reviewer_is_told_why(arguments, words):
    assert words in gate_with().check("approve_loan", arguments, agent="loans", enforce=True).reason


def test_a_band_may_be_one_number():
    gate = gate_with([{"min_stakes": 0, "max_stakes": 0, "min_confidence": 1, "then": "auto"}], sample=1.0)
    assert [code(gate, "t", {"amount": amount, "score": 1}) for amount in (0, 1)] == ["", "outside_envelope"]


@pytest.mark.parametrize(
    ("earlier", "arguments", "stakes"),
    [
        (None, {"amount": 5}, 5),
        (9, {"amount": 5}, 9),
        (1, {"amount": 5}, 5),
        (9, {}, 9),
        (9, {"amount": "many", "score": "high"}, Decimal("Infinity")),
        (None, {"amount": 5, "score": "high"}, 5),
    ],
)
def test_the_highest_stakes_that_any_envelope_may_have_seen_count(earlier, arguments, stakes):
    call = Call("t", arguments, "/", "/")
    assert Envelope(EnvelopeTable()).add_to(Claim(stakes=earlier), call).stakes == stakes


def test_the_operator_names_the_fields_and_the_exempt_tools():
    gate = gate_with(stakes_fields=["loan.amount"], exempt_tools=["look"])
    large = {"amount": 1, "loan": {"amount": 900_000}, "confidence": 1}
    assert code(gate, "approve_loan", large) == "envelope_review"
    small = {"loan": {"amount": 1}, "fee": 9000, "confidence": 1}
    assert code(gate, "approve_loan", small) == ""
    assert code(gate, "approve_loan", small, stakes_fields=["fee"]) == "envelope_review"
    assert code(gate, "look", {}) == code(gate, "peek", {}, exempt_tools=("peek",)) == ""
    gate = gate_with(confidence_fields=["sure"])
    assert code(gate, "approve_loan", {"amount": 1, "sure": 0.1, "confidence": 1}) == "outside_envelope"


def test_delegates_stay_under_the_envelope_and_audit_mode_releases_nothing():
    assert code(gate_with(mode="audit"), "wire", {}, agent="loans/helper") == "envelope_block"


def test_a_delegates_own_envelope_does_not_replace_that_of_its_parent():
    loose, tight = {"rule": [{"then": "auto"}]}, {"rule": [{"then": "block"}]}
    gate = Gate(policy={"envelope": {"loans": tight, "helper": loose, "desk": loose}})
    assert code(gate, "t", {}, agent="loans/helper") == code(gate, "t", {}, agent="desk/loans") == "envelope_block"
    assert code(gate, "t", {}, agent="desk/helper") == ""
    gate = Gate(policy={"envelope": {"loan-*": tight, "*": tight, "helper": loose}})
    assert code(gate, "t", {}, agent="loan-a/helper") == code(gate, "t", {}, agent="any/helper") == "envelope_block"
    assert code(gate, "t", {}, agent="helper/other") == ""


def test_a_tool_is_novel_until_it_has_been_allowed_once():
    gate = gate_with([{"novel": True, "then": "review"}, {"then": "auto"}])
    assert code(gate, "t", {}) == code(gate, "t", {}) == "envelope_review"
    gate.desk.approve(gate.desk.reviews()[0].id)
    assert [code(gate, tool, {"n": n} if n else {}) for n, tool in enumerate("ttu")] == ["", "", "envelope_review"]


def test_a_tool_that_is_no_longer_novel_is_still_judged():
    gate = gate_with([{"novel": True, "then": "auto"}, {"novel": False, "then": "block"}])
    assert [code(gate, "t", {}) for _ in range(2)] == ["", "envelope_block"]
    gate = gate_with([{"novel": True, "then": "review"}, {"novel": False, "then": "block"}])
    assert code(gate, "t", {}) == "envelope_block"


def test_a_share_that_is_no_share():
    with pytest.raises(PolicyError, match="sample: expected a share"):
        gate_with(sample=1.5)


def test_a_share_of_auto_decisions_is_set_aside():
    gate = gate_with([{"then": "auto"}], sample=0.25)
    assert not any(code(gate, "t", {"n": n}) for n in range(400))
    samples = gate.desk.reviews()
    assert 50 < len(samples) < 150 and all(each.sampled for each in samples)
    assert "n" in gate.desk.values_of(samples[0])["input"]
    assert gate.desk.approve(samples[0].id).state == "closed"


def test_each_entry_names_the_policy_that_decided_it(state_home):
    gates = gate_with(), gate_with(RULES[1:])
    for gate in gates:
        code(gate, "wire", {})
    assert [line.entry.policy for line in recorded(state_home)] == [gate.policy.version for gate in gates]
    assert gates[0].policy.version != gates[1].policy.version


def test_enforcing_needs_an_agent():
    with pytest.raises(PolicyError, match="needs an agent"):
        gate_with().check("t", {}, enforce=True)


@embedded_only
def test_enforcing_does_not_block_the_event_loop(state_home):
    gate = gate_with([{"then": "auto"}])

    async def main():
        with locked(state_home):
            check = asyncio.create_task(gate.acheck("t", {}, agent="loans", enforce=True))
            await asyncio.sleep(0.05)
            assert not check.done()
        return await check

    assert asyncio.run(main()).allowed


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        ({"then": "allow"}, r"envelope\.loans: rule\[0\]: then: unknown outcome"),
        ({"then": "auto", "max_stake": 1}, "did you mean 'max_stakes'"),
        ({"then": "auto", "min_confidence": 80}, "from 0 to 1"),
        ({"then": "auto", "min_stakes": 2, "max_stakes": 1}, "above max_stakes"),
        ({"then": "auto", "max_stakes": float("nan")}, "expected a number"),
        ({"then": "auto", "min_stakes": -1}, "from 0 up"),
        ({"tool": "t"}, "then: this key is missing"),
    ],
)
def test_a_mistake_in_a_rule_names_the_key(rule, problem):
    with pytest.raises(PolicyError, match=problem):
        gate_with([rule])
