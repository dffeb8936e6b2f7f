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
