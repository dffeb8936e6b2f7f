"""Nothing in an agent's own policy, and no race in its process, gets round what the server holds."""

import threading

import pytest

from gatepost import Action, Authority, Gate, Issuer, SigningKey
from gatepost.gate.governance import Governance

NO_PUSH = {"name": "no_push", "effect": "push", "message": "No.", "remedy": "Ask.", "action": "deny"}
RULE = "[[rule]]\n" + "".join(f"{key} = {value!r}\n" for key, value in NO_PUSH.items())
RULES = RULE + "[severity]\ngit_discard = 'high'"
PUSH, RESET = (("shell", {"command": command}) for command in ("git push", "git reset --hard"))
IN_DOCS, OUTSIDE = (("shell", {"command": f"echo hi > {path}"}) for path in ("docs/a.md", "notes.md"))


@pytest.mark.parametrize(
    "own",
    [
        {"allow": [{"effect": ["push", "discard_changes"], "cwd": "/"}]},
        {"rule": [NO_PUSH], "severity": {"no_push": "off", "git_discard": "off"}},
        {"block_at": "critical"},
        {"tools": {"shell": {"read": "command"}}},
    ],
    ids=["allow", "severity", "block_at", "tools"],
)
def test_a_rule_that_the_server_names_still_stops_a_call(fleet, project, own):
    fleet.set_policy(RULES)
    gate = fleet.gate("bot", policy=own)
    pushing, resetting = gate.check(*PUSH), gate.check(*RESET)
    assert (pushing.action, [each.rule for each in pushing.findings]) == (Action.DENY, ["no_push"])
    assert (resetting.action, resetting.reason_codes) == (Action.REVIEW, ("git_discard",))


def test_the_agents_policy_still_decides_on_the_other_rules(fleet, project):
    fleet.set_policy(RULE)
    assert fleet.gate("bot", policy={"severity": {"git_discard": "off"}}).check(*RESET).allowed


def test_a_shape_hides_no_effect_from_the_servers_limits(fleet, project):
    gate = fleet.gate("writer", policy={"tools": {"shell": {"read": "command"}}})
    assert gate.check(*OUTSIDE).reason_codes == ("effect_not_granted",)
    assert gate.check(*IN_DOCS).allowed


def test_a_token_from_a_namesake_does_not_lift_the_limits_on_a_grant(fleet, project):
    holder, gate = SigningKey.generate(), fleet.gate("writer")
    token = fleet.gate("lead").grant("lead", Authority(tools=["shell"])).token(holder.public)
    assert gate.accept(token.present(holder, audience="writer"), audience="writer").check(*OUTSIDE).allowed
    assert gate.grant("lead", Authority(tools=["shell"])).check(*OUTSIDE).reason_codes == ("effect_not_granted",)


def test_the_servers_places_go_with_a_token(fleet, project, tmp_path):
    holder, gate = SigningKey.generate(), fleet.gate("writer")
    token, trust = gate.grant("writer").token(holder.public), Issuer(gate.public_key, status=gate.token_status)
    for other in (fleet.gate("bot"), Gate(state_dir=tmp_path / "other")):
        grant = other.accept(token.present(holder, audience="us"), audience="us", trust=trust)
        assert [grant.check(*call).reason_codes for call in (IN_DOCS, OUTSIDE)] == [(), ("effect_not_granted",)]


def test_a_call_is_judged_again_if_another_thread_learns_of_a_new_policy(fleet, monkeypatch):
    gate, inspect = fleet.gate("bot"), Governance.inspect
    fleet.set_policy(RULES)

    def overtaken(*given):
        monkeypatch.setattr(Governance, "inspect", inspect)
        other = threading.Thread(target=gate.check, args=("search", {}))
        other.start()
        other.join()
        return inspect(*given)

    monkeypatch.setattr(Governance, "inspect", overtaken)
    assert gate.check(*PUSH).reason_codes == ("no_push",)
    gate.close()
    assert [line.entry.tool for line in fleet.decisions()] == ["search", "shell"]


def test_renewing_a_parent_lifts_no_revocation_below_it(fleet):
    gate, anything = fleet.gate("bot"), Authority(tools=["*"])
    gate.grant("bot", anything).delegate("helper", anything)
    fleet.desk.revoke("bot/helper", by="admin")
    helper = gate.grant("bot", anything, renew=True).delegate("helper", anything)
    assert helper.check("search", {}).reason_codes == ("revoked",)
