import json
from fnmatch import fnmatchcase
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from gatepost.authority.intersection import intersection
from gatepost.model.call import Call
from gatepost.oversight.envelope import Envelope, EnvelopeRule, EnvelopeTable
from gatepost.whatif.envelopes import faults_of

OVERSIGHT = {None: 0, "envelope_review": 1, "outside_envelope": 1, "envelope_block": 2}
TOOLS = ["".join(letters) for length in range(1, 5) for letters in product("abx", repeat=length)]


def rule(then, **conditions):
    return EnvelopeRule(then, **conditions)


def envelope(*rules, exempt=()):
    return Envelope(EnvelopeTable(list(rules), list(exempt)))


def verdict(of, tool, stakes, confidence, novel):
    """The reason code that the enforcing code gives."""
    claim = of.add_to(None, Call(tool, {"amount": stakes or 0, "confidence": confidence or 0}, "/", "/"))
    found = [*claim.findings, *(each.finding for each in claim.conditions if bool(each.absent) == bool(novel))]
    return found[0] if found else None


def oversight(of, *call):
    return OVERSIGHT[getattr(verdict(of, *call), "rule", None)]


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ([rule("auto", tool="pay*"), rule("block", tool="pay_out")], "taken by rule 1. For example, pay_out gets auto"),
        (
            [rule("auto", max_stakes=10), rule("review", min_stakes=10), rule("block", min_stakes=5)],
            "Rule 3 (block) never decides: all its calls are taken by rule 1 and rule 2",
        ),
        ([rule("review", novel=True), rule("auto", novel=False), rule("block")], "rule 1 and rule 2"),
        ([rule("review", tool="lookup")], "exempt_tools. For example, lookup is exempt"),
        ([rule("auto", tool=[])], "names no tool"),
        ([rule("auto", max_stakes=100), rule("auto", min_stakes=101)], "100.5 gets review, as no rule covers that"),
        ([rule("block", min_stakes=5, max_stakes=9)], "but stakes of 10 get review"),
        (
            [rule("review", tool="pay_*", max_stakes=5), rule("auto", tool="*_eu"), rule("review")],
            "pay_x_eu with stakes 0 gets review by rule 1, but stakes of 6 get auto by rule 2",
        ),
    ],
)
def test_faults_come_with_an_example(rules, words):
    (fault,) = faults_of(envelope(*rules, exempt=["lookup"]))
    assert words in fault.message.replace("pay__eu", "pay_x_eu")


def test_a_usual_envelope_has_none():
    rules = rule("block", min_stakes=10**6), rule("auto", max_stakes=5000, min_confidence=0.8), rule("review")
    assert faults_of(envelope(rule("review", novel=True, max_stakes=999_999.99), *rules)) == []


@given(st.text("ab*", max_size=5), st.text("ab*", max_size=5))
def test_an_intersection_fits_what_both_fit(one, other):
    both = intersection(one, other)
    for tool in TOOLS:
        assert any(fnmatchcase(tool, each) for each in both) == (fnmatchcase(tool, one) and fnmatchcase(tool, other))


@pytest.mark.parametrize(("one", "other"), [("Pay_*", "pAY_eu"), ("pAY_*", "Pay_eu")])
def test_letter_case_counts_in_an_intersection_unless_it_is_told_not_to(one, other):
    assert intersection(one, other) == [] and intersection(one, other, any_case=True) == [one.replace("*", "eu")]


PATTERNS = st.sampled_from(["*", "*", "a*", "*b", "ab", "a", "b*"])
RULES = st.builds(
    EnvelopeRule,
    st.sampled_from(["auto", "review", "block"]),
    st.lists(PATTERNS, min_size=1, max_size=2),
    min_stakes=st.sampled_from([None, 1, 2]),
    max_stakes=st.sampled_from([None, 2, 3]),
    min_confidence=st.sampled_from([None, 0.5]),
    novel=st.sampled_from([None, None, True, False]),
)


@settings(max_examples=60)
@given(st.lists(RULES, max_size=4), st.lists(st.sampled_from(["a", "*b"]), max_size=1))
def test_it_agrees_with_trying_every_call(rules, exempt):
    linted = envelope(*rules, exempt=exempt)
    numbered = envelope(*(replace(each, then="block") for each in rules))
    deciding, inverted = set(), False
    tools = [tool for tool in TOOLS if len(tool) < 4 and not linted.is_exempt(tool)]
    for tool, *rest in product(tools, (0.2, 0.7), (False, True)):
        calls = [(tool, stakes / 2, *rest) for stakes in range(8)]
        levels = [oversight(linted, *call) for call in calls]
        inverted |= levels != sorted(levels)
        deciding |= {verdict(numbered, *call).message.split()[1] for call in calls}
    faults = faults_of(linted)
    dead = {number for number in range(1, len(rules) + 1) if str(number) not in deciding}
    assert {fault.rule for fault in faults if fault.kind == "dead_rule"} == dead
    pairs = [fault.examples for fault in faults if fault.kind == "less_oversight"]
    assert bool(pairs) == inverted
    for pair in pairs:
        lower, higher = (oversight(linted, each.tool, each.stakes, each.confidence, each.novel) for each in pair)
        assert pair[0].stakes < pair[1].stakes and lower > higher


def test_policy_check_reports_faults_and_notes_without_a_store(gatepost, project, state_home):
    policy = project / "gatepost.toml"
    policy.write_text(
        '[authority.idle]\n[authority.lead]\nhand_on = ["crm_*", "mail"]\n[authority.reader]\ntools = "crm_read"\n'
        '[reviews.webhook]\nurl_env = "UNSET_URL"\nsecret_env = "UNSET_SECRET"\n[[envelope.a.rule]]\nthen = "auto"\n'
    )
    status, out, _ = gatepost("policy", "check")
    assert status == 0 and out.count("note ") == 3 and "authority.idle: it permits nothing" in out
    assert "may use mail, which" in out and "$UNSET_URL is not set" in out
    policy.write_text(policy.read_text() + '[[envelope.a.rule]]\nthen = "block"\nmin_stakes = 5\n')
    status, out, _ = gatepost("policy", "check", "--json")
    (fault,) = json.loads(out)["faults"]
    assert (status, fault["where"], fault["rule"], fault["examples"][0]["stakes"]) == (1, "envelope.a", 2, 5)
    assert "FAIL envelope.a: Rule 2" in gatepost("policy", "check").out and not state_home.exists()
