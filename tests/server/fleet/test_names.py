"""Which agent a call counts for."""

from gatepost import Authority, Gate, Issuer, SigningKey


def test_a_declared_delegate_follows_its_parents_revocation_and_renewal(fleet):
    fleet.set_policy('[authority.lead]\ntools = ["t"]\n[authority.child]\ntools = ["t"]')
    gate = fleet.gate("lead")
    assert gate.check("t", {}, agent="lead/child").allowed
    fleet.desk.revoke("lead", by="admin")
    assert gate.check("t", {}, agent="lead/child").reason_codes == ("revoked",)
    fleet.desk.renew("lead", by="admin")
    assert gate.check("t", {}, agent="lead/child").allowed


def test_a_name_that_is_not_unicode_gets_a_verdict(fleet):
    gate = fleet.gate("payer")
    for dry_run in (True, False):
        assert gate.check("refund", {}, agent="payer/\ud800", dry_run=dry_run).reason_codes == ("scope_not_granted",)


def test_a_foreign_token_may_have_the_name_of_the_key(fleet, tmp_path):
    elsewhere, holder = Gate(state_dir=tmp_path / "other"), SigningKey.generate()
    shown = elsewhere.grant("payer", Authority(tools=["*"])).token(holder.public).present(holder, audience="us")
    trust = Issuer(elsewhere.public_key, status=elsewhere.token_status)
    guest = fleet.gate("payer").accept(shown, audience="us", trust=trust)
    assert [guest.check("pay", {"amount": 600}).reason_codes for _ in range(2)] == [(), ("budget_exhausted",)]


def test_a_breaker_halts_no_namesake_under_another_key(fleet):
    own = {"breakers": {"calls": {"calls": 1, "per": "1m"}}}
    helper, lead = fleet.gate("helper", policy=own), fleet.gate("lead")
    assert [helper.check("search", {}).allowed for _ in range(2)] == [True, False]
    assert all(lead.check("search", {}, agent="helper").allowed for _ in range(2))
    assert fleet.desk.halt("helper", by="operator")
    assert lead.check("search", {}, agent="helper").reason_codes == ("halted",)


def test_an_agents_own_breaker_knows_it_by_its_own_name(fleet):
    gate = fleet.gate("bot", policy={"breakers": {"agents": "helper", "calls": {"calls": 1, "per": "1m"}}})
    assert [gate.check("search", {}, agent=name).allowed for name in ("helper", "helper", "other")] == [1, 0, 1]


def test_a_name_that_only_labels_a_call_adds_no_grant(fleet):
    fleet.set_policy('[authority.lead]\ntools = ["t"]\nmax_depth = 1\n[authority.child]\ntools = ["t"]')
    assert fleet.gate("lead").check("t", {}, agent="lead/step/child").allowed


def test_a_dry_run_looks_at_a_delegate_that_has_no_grant_yet(fleet):
    fleet.set_policy('[authority.child]\ntools = ["t"]')
    gate = fleet.gate("bot")
    parent = gate.grant("bot", Authority(tools=["t"], max_calls=1))
    assert gate.check("t", {}, agent="bot/child", dry_run=True).allowed and parent.check("t", {}).allowed
    assert gate.check("t", {}, agent="bot/child", dry_run=True).reason_codes == ("calls_exhausted",)


def test_a_dry_run_goes_by_the_policy_of_today(fleet, project):
    writing = "shell", {"command": "echo hi > docs/a.md"}
    assert fleet.gate("writer").check(*writing, agent="writer").allowed
    assert fleet.gate("writer").check(*writing, agent="writer", dry_run=True).allowed
    fleet.set_policy('[authority.writer]\ntools = ["search"]')
    assert fleet.gate("writer").check("search", {}, agent="writer", dry_run=True).allowed
