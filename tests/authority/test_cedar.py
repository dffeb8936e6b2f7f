"""Cedar policies, through a gate."""

import subprocess
import sys
from pathlib import Path

import pytest
from gate_support import project  # noqa: F401

from gatepost import Authority, Gate, PolicyError

pytest.importorskip("cedarpy")

PERMIT = "permit(principal, action, resource);\n"


def gate_with(policies, **options):
    Path("policy.cedar").write_bytes(policies if isinstance(policies, bytes) else policies.encode())
    Path("gatepost.toml").write_text('cedar = "policy.cedar"\n')
    return Gate(**options)


def forbidding(condition, **options):
    forbid = f'@id("cap") forbid(principal, action == Action::"pay", resource) when {{ {condition} }};'
    return gate_with(PERMIT + forbid, **options)


def test_the_request_has_the_shape_that_strands_gives_it():
    gate = gate_with(
        'permit(principal == User::"anonymous", action == Action::"search", resource == Resource::"agent")'
        ' when { context.input.query like "a*" && context.session.hour_utc < 24 };'
    )
    assert gate.check("search", {"query": "ab"}).allowed
    assert gate.check("search", {"query": "b"}).reason_codes == ("cedar_not_permitted",)
    assert not gate.check("search", {"query": "ab"}, agent="lead").allowed
    assert not gate.check("other", {"query": "ab"}).allowed


def test_it_can_only_refuse_and_does_so_in_audit_mode_too():
    gate = gate_with(PERMIT)
    assert not gate.check("sql", {"query": "DROP TABLE users"}).allowed
    assert gate.grant("lead", Authority(tools="a")).check("b", {}).reason_codes == ("scope_not_granted",)
    assert forbidding("true", mode="audit").check("pay", {}).reason_codes == ("cedar_forbidden",)


def test_a_delegate_is_in_those_above_it_and_a_refusal_spends_nothing():
    gate = gate_with(PERMIT + 'forbid(principal in User::"lead", action == Action::"pay", resource);')
    child = gate.grant("lead", Authority(tools="*", max_calls=1)).delegate("child", Authority(tools="*"))
    assert "at line 2 of policy.cedar" in child.check("pay", {}).reason
    assert child.check("search", {}).allowed
    assert gate.check("pay", {}, agent="leader").allowed


SPELLINGS = [5000, "5000", 5000.0, "5e3", " 5000 ", "5000.00", "5_000"]
AMOUNT = "context.input.amount"


@pytest.mark.parametrize(
    "condition, refused, allowed",
    [
        (f"{AMOUNT} > 4999", [*SPELLINGS, 5000.5, 4999.00001, 2**70, "NaN", "lots", None, [5000]], [5, "5", 5.0]),
        (f"{AMOUNT} == 5000", SPELLINGS, [5, "5", "lots"]),
        (f"{AMOUNT} == 1", [1, True, "1"], [2]),
        (f"[1, 5000].contains({AMOUNT})", SPELLINGS, [5]),
        (f"{AMOUNT}.contains(5000)", [[1, each] for each in SPELLINGS], [[5, None, 0.5]]),
        ('context.input == {amount: 5000, zip: "123"}', SPELLINGS, [5]),
        (f"(if true then {AMOUNT} else 0) == 5000", SPELLINGS, [5]),
        (f'{AMOUNT} == 5000 && context.input.zip == "123"', SPELLINGS, [5]),
        (f"{AMOUNT} == context.input.zip", [123, "123", 123.0], [5, "a"]),
        (f'{AMOUNT} == 5000 || {AMOUNT} == "all"', [*SPELLINGS, "all"], [5, "some"]),
        (f'{AMOUNT} == "5000"', [5000, "5000"], ["05000", 5]),
        (f'{AMOUNT}.greaterThan(decimal("4999.5"))', [*SPELLINGS, 5000.5, 4999.50001, 1e30], [19.99, "19.99", 5]),
        (f"{AMOUNT} == true", [True, "true", "Yes", 1, 1.0], [False, "false", 0]),
        (AMOUNT, [True, "true", "perhaps"], [False, "no"]),
    ],
)
def test_no_spelling_slips_past_a_forbid(condition, refused, allowed):
    gate = forbidding(condition)
    passed = [value for value in refused + allowed if gate.check("pay", {"amount": value, "zip": "123"}).allowed]
    assert repr(passed) == repr(allowed)


def test_tools_may_give_one_name_different_types():
    gate = gate_with(
        'permit(principal, action == Action::"a", resource) when { context.input.id == 7 };'
        'permit(principal, action in [Action::"b"], resource) when { context.input.id like "7*" };'
    )
    assert all(gate.check(tool, {"id": value}).allowed for tool in "ab" for value in (7, "7"))


def test_what_cedar_cannot_hold_is_no_reason_to_refuse_where_no_policy_looks():
    odd = {"rate": 0.123456, "note": None, "big": 2**70, "list": [None, 1.5], "deep": {"__expr": "1"}}
    assert forbidding(f"context.input has amount && {AMOUNT} > 5").check("pay", {"amount": None, **odd}).allowed


def test_names_and_arguments_stay_data():
    gate = gate_with(
        'permit(principal, action, resource) when { context.input.owner == User::"admin" };'
        'permit(principal, action, resource) when { context.input.owner == ip("10.0.0.1") };'
        'permit(principal == User::"a\\"b", action == Action::"c\\"d", resource);'
    )
    for owner in ({"__entity": {"type": "User", "id": "admin"}}, {"__extn": {"fn": "ip", "arg": "10.0.0.1"}}):
        assert gate.check("pay", {"owner": owner}).reason_codes == ("cedar_not_permitted",)
    assert gate.check('c"d', {"owner": ""}, agent='a"b').allowed
    assert not gate.check('c\\"d', {"owner": ""}, agent='a"b').allowed


@pytest.mark.parametrize(
    "condition, code",
    [(f'{AMOUNT} like "hunter*"', "cedar_forbidden"), (f"ip({AMOUNT}).isLoopback()", "cedar_error")],
)
def test_a_message_names_the_policy_and_never_the_value(condition, code):
    decision = forbidding(condition).check("pay", {"amount": "hunter2"})
    assert decision.reason_codes == (code,)
    assert "'cap'" in decision.reason and "hunter2" not in repr(decision.findings)


def test_a_file_as_people_save_it():
    text = f'// a; "b\n{PERMIT}\nforbid(principal, action, resource) // c;\nwhen {{ {AMOUNT} == "é;//\\"" }};\n// end'
    clean, saved = gate_with(text), gate_with(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert "line 4" in saved.check("pay", {"amount": 'é;//"'}).reason
    assert clean.policy.version == saved.policy.version != gate_with(PERMIT).policy.version


@pytest.mark.parametrize(
    "policies, problem",
    [
        (PERMIT + "\n// a;\nforbid(principal action, resource);", "line 4: unexpected token `action`"),
        (PERMIT + "forbid(principal, action, resource)", "line 2: unexpected end"),
        (PERMIT + 'forbid(principal, action == Action::"a, resource);', "line 2"),
        (PERMIT + ";", "line 2"),
        (PERMIT + "forbid(principal == ?principal, action, resource);", "line 2: a template"),
        ("permit(principal, action, resource) when { context.session.call_count < 3 };", "no call_count"),
        ("// nothing\n", "permits nothing"),
        ("// caf\xe9".encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_bad_file_fails_at_set_up(policies, problem):
    with pytest.raises(PolicyError, match=rf"policy\.cedar.*{problem}"):
        gate_with(policies)


def test_a_missing_file_or_extra_is_named():
    with pytest.raises(PolicyError, match=r"absent\.cedar cannot be read"):
        Gate(policy={"cedar": "absent.cedar"})
    gate_with(PERMIT)
    without = "import sys, gatepost; sys.modules['cedarpy'] = None; gatepost.Gate()"
    last = subprocess.run([sys.executable, "-c", without], capture_output=True, text=True).stderr.splitlines()[-1]
    assert "PolicyError" in last and "`cedar` extra" in last
