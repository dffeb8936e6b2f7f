"""Tokens as a holder and a service use them."""

import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from gate_support import project, recorded, stored_bytes  # noqa: F401
from postgres_support import both_stores, embedded_only

from gatepost import Action, Authority, AuthorityError, Effects, Gate, Issuer, Limit, PolicyError, SigningKey, Token

pytestmark = both_stores

CRM = Authority(tools=["crm_*"])
READ = ("crm_read", {})
HOLDER, NEXT, THIRD = (SigningKey.generate() for _ in range(3))


@pytest.fixture
def gate():
    with Gate() as gate:
        yield gate


@pytest.fixture
def service(tmp_path):
    with Gate(state_dir=tmp_path / "service") as service:
        yield service


@pytest.fixture
def later(monkeypatch):
    def move(seconds):
        clock = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: clock() + seconds * 10**9)

    return move


def accept(gate, token, key=HOLDER, trust=()):
    return gate.accept(token.present(key, "crm"), audience="crm", trust=trust)


def refusal(work, *arguments, **options):
    with pytest.raises(AuthorityError) as raised:
        work(*arguments, **options)
    return raised.value.code


def asking(gate):
    return Issuer(gate.public_key, status=gate.token_status)


def changes(gate):
    return [getattr(line.entry, "what", "") for line in recorded(gate.state_dir)]


def test_a_token_carries_every_limit(gate):
    authority = Authority(
        tools=["pay", "shell"],
        arguments={"pay.amount": Limit(max=Decimal("99.5"))},
        max_total={"pay.amount": 100.25},
        effects=Effects(write="docs", hosts=[], opaque="pay"),
    )
    grant = gate.grant("lead", authority).delegate("payer", Authority(tools="*"))
    accepted = accept(gate, Token(f"\ufeff{grant.token(HOLDER.public)}\r\n"))
    assert (accepted.id, accepted.agent) == (grant.id, "lead/payer")
    assert accepted.check("pay", {"amount": 99.6}).reason_codes == ("argument_out_of_range",)
    assert accepted.check("pay", {"amount": "99.5"}).allowed
    assert grant.check("pay", {"amount": 1}).reason_codes == ("budget_exhausted",)
    assert accepted.check("shell", {"command": "touch docs/a"}).allowed
    assert accepted.check("shell", {"command": "touch a"}).reason_codes == ("effect_not_granted",)
    assert accepted.check("shell", {"command": "curl https://a.example"}).reason_codes == ("effect_not_granted",)


def test_a_stolen_token_or_presentation_is_useless(gate, later):
    token = gate.grant("lead", CRM).token(HOLDER.public)
    assert refusal(gate.accept, str(token), audience="crm") == "token_malformed"
    assert refusal(token.present, NEXT, "crm") == "bad_key"
    assert refusal(token.narrow, "a", CRM, NEXT, to=THIRD.public) == "bad_key"
    shown, kept = token.present(HOLDER, "crm"), token.present(HOLDER, "crm")
    assert refusal(gate.accept, shown, audience="mail") == "wrong_audience"
    gate.accept(shown, audience="crm")
    assert refusal(Gate().accept, shown, audience="crm") == "proof_replayed"
    later(61)
    assert refusal(gate.accept, kept, audience="crm") == "proof_stale"
    from_the_future = token.present(HOLDER, "crm")
    later(-61)
    assert refusal(gate.accept, from_the_future, audience="crm") == "proof_stale"


def test_of_racing_replays_one_wins(gate):
    shown = gate.grant("lead", CRM).token(HOLDER.public).present(HOLDER, "crm")
    with ThreadPoolExecutor(8) as pool:
        attempts = [pool.submit(Gate().accept, shown, audience="crm") for _ in range(8)]
    assert [each.exception().code for each in attempts if each.exception()] == ["proof_replayed"] * 7


@pytest.mark.parametrize("authority, ttl", [(CRM, 10), (Authority(tools="crm_*", ttl=10), "1h")])
def test_an_expired_token_is_refused_by_default_though_it_was_seen_before(gate, later, authority, ttl):
    token = gate.grant("lead", authority).token(HOLDER.public, ttl=ttl)
    child = token.narrow("long", Authority(tools="crm_*", ttl="2h"), HOLDER, to=NEXT.public)
    grants = [accept(gate, token), accept(gate, child, NEXT)]
    shown = [token.present(HOLDER, "crm"), child.present(NEXT, "crm")]
    later(11)
    assert [refusal(gate.accept, each, audience="crm") for each in shown] == ["token_expired"] * 2
    assert [grant.check(*READ).reason_codes for grant in grants] == [("grant_expired",)] * 2


def test_a_revoked_token_is_refused_by_default_though_it_was_seen_before(gate):
    lead = gate.grant("lead", CRM)
    token = lead.delegate("worker", CRM).token(HOLDER.public)
    seen, unseen = (token.narrow(name, CRM, HOLDER, to=NEXT.public) for name in ("seen", "unseen"))
    grant = accept(gate, seen, NEXT)
    lead.revoke()
    assert grant.check(*READ).reason_codes == ("revoked",)
    assert {refusal(accept, gate, *each) for each in ((token, HOLDER), (seen, NEXT), (unseen, NEXT))} == {"revoked"}
    assert refusal(lead.token, HOLDER.public) == "revoked"
    gate.grant("lead", CRM, renew=True)
    assert refusal(accept, gate, token) == "grant_ended"


def test_an_offline_link_shares_budgets_and_keeps_its_own(gate):
    lead = gate.grant("lead", Authority(tools="crm_*", max_calls=3))
    child = lead.token(HOLDER.public).narrow("reader", Authority(tools="crm_read", max_calls=2), HOLDER, to=NEXT.public)
    assert accept(gate, child, NEXT).check("crm_export", {}).reason_codes == ("scope_not_granted",)
    assert [accept(gate, child, NEXT).check(*READ).allowed for _ in range(3)] == [True, True, False]
    assert [lead.check(*READ).allowed for _ in range(2)] == [True, False]


def test_an_offline_link_passes_for_no_other_grant(gate):
    lead = gate.grant("lead", CRM)
    real = lead.delegate("reader", Authority(tools="crm_*", max_calls=1))
    offline = accept(gate, lead.token(HOLDER.public).narrow("reader", CRM, HOLDER, to=NEXT.public), NEXT)
    assert offline.id != real.id and offline.agent != real.agent
    assert offline.check(*READ).allowed
    offline.revoke()
    assert offline.check(*READ).reason_codes == ("revoked",)
    assert real.check(*READ).allowed


def test_depth_and_handing_on_bind_offline(gate):
    def narrowed(name, **limits):
        token = gate.grant(name, Authority(tools="crm_*", **limits)).token(HOLDER.public)
        return token.narrow("a", Authority(tools="*"), HOLDER, to=NEXT.public)

    assert refusal(narrowed, "mute", hand_on=[]) == "delegation_not_granted"
    assert refusal(narrowed("shallow", max_depth=1).narrow, "b", CRM, NEXT, to=THIRD.public) == "depth_exceeded"
    grant = accept(gate, narrowed("picky", hand_on="crm_read"), NEXT)
    assert grant.permits("crm_read") and not grant.permits("crm_export")


def test_fan_out_counts_offline_and_local_delegates_together(gate):
    lead = gate.grant("lead", Authority(tools="crm_*", max_children=2))
    token, local = lead.token(HOLDER.public), lead.delegate("local", CRM)
    first, second = (token.narrow(name, CRM, HOLDER, to=NEXT.public) for name in "ab")
    assert accept(gate, first, NEXT).id == accept(gate, first, NEXT).id
    assert refusal(accept, gate, second, NEXT) == "too_many_children"
    local.finish()
    assert accept(gate, second, NEXT).check(*READ).allowed


def test_a_link_cannot_go_to_a_key_that_could_drop_it(gate):
    token = gate.grant("lead", CRM).token(HOLDER.public)
    assert refusal(token.narrow, "a", CRM, HOLDER, to=HOLDER.public) == "holder_repeated"


def test_terms_tightened_since_the_token_was_issued_bind(gate, service):
    token = gate.grant("lead", CRM).token(HOLDER.public)
    gate.grant("lead", Authority(tools="crm_read"))
    assert not accept(gate, token).permits("crm_export")
    assert refusal(accept, service, token, trust=asking(gate)) == "token_outdated"


def test_another_issuer_needs_trust_and_a_way_to_learn_of_revocation(gate, service):
    token = gate.grant("lead", CRM).token(HOLDER.public)
    assert refusal(accept, service, token) == "issuer_not_trusted"
    assert refusal(accept, service, token, trust=Issuer(gate.public_key)) == "revocation_unknown"
    assert accept(service, token, trust=[asking(gate)]).check(*READ).allowed
    assert refusal(accept, service, token) == "issuer_not_trusted"
    assert refusal(service.token_status, str(token)) == "issuer_not_trusted"


def test_revocation_at_the_issuer_binds_a_service_and_its_delegates(gate, service, later):
    lead, asked = gate.grant("lead", CRM), []
    token = lead.token(HOLDER.public).narrow("reader", CRM, HOLDER, to=NEXT.public)
    issuer = Issuer(gate.public_key, status=lambda text: asked.append(text) or gate.token_status(text))
    grant = accept(service, token, NEXT, issuer)
    delegate = grant.delegate("helper", CRM)
    assert grant.check(*READ).allowed and delegate.check(*READ).allowed and len(asked) == 1
    assert refusal(delegate.token, THIRD.public) == "foreign_grant"
    lead.revoke()
    assert refusal(accept, service, token, NEXT, asking(gate)) == "revoked"
    later(31)
    assert grant.check(*READ).reason_codes == delegate.check(*READ).reason_codes == ("revoked",)
    assert service.check(*READ, agent=delegate.agent).reason_codes == ("revoked",)


def test_a_halt_at_the_issuer_binds_a_service_until_it_is_lifted(gate, service, later):
    grant = accept(service, gate.grant("lead", CRM).token(HOLDER.public), trust=asking(gate))
    gate.desk.halt("lead")
    later(31)
    assert grant.check(*READ).reason_codes == ("halted",)
    gate.desk.resume("lead")
    later(31)
    assert grant.check(*READ).allowed


def test_an_old_wrong_or_missing_status_defers(gate, service, later):
    lead = gate.grant("lead", CRM)
    token, other = lead.token(HOLDER.public), lead.token(NEXT.public)
    answers = [gate.token_status(str(token))]
    grant = accept(service, token, trust=Issuer(gate.public_key, status=lambda text: answers[0]))
    later(31)
    for answer in (answers[0], gate.token_status(str(other)), "<html>", None, str(token)):
        answers[0] = answer
        assert grant.check(*READ).reason_codes == ("revocation_unknown",)
    answers.clear()
    assert grant.check(*READ).action is Action.DEFER
    answers.append(gate.token_status(str(token)) + "\n")
    assert grant.check(*READ).allowed


def test_ignoring_revocation_leaves_a_mark_and_still_checks_expiry(gate, service, later):
    lead = gate.grant("lead", CRM)
    token = lead.token(HOLDER.public, ttl=10)
    lead.revoke()
    grant = accept(service, token, trust=Issuer(gate.public_key, unsafe_ignore_revocation=True))
    assert grant.check(*READ).allowed
    assert "token_accepted_ignoring_revocation" in changes(service)
    later(11)
    assert grant.check(*READ).reason_codes == ("grant_expired",)


def test_a_service_counts_budgets_across_tokens_and_restarts(gate, service):
    lead = gate.grant("lead", Authority(tools="crm_*", max_calls=2))
    grants = [accept(Gate(state_dir=service.state_dir), lead.token(HOLDER.public), trust=asking(gate)) for _ in "abc"]
    assert [grant.check(*READ).allowed for grant in grants] == [True, True, False]


def test_foreign_names_do_not_collide_and_can_be_revoked_locally(gate, service):
    local = service.grant("lead", Authority(tools="crm_*", max_calls=1))
    foreign = accept(service, gate.grant("lead", CRM).token(HOLDER.public), trust=asking(gate))
    assert foreign.check(*READ).allowed
    assert recorded(service.state_dir)[-1].entry.agent == foreign.agent != local.agent
    service.desk.revoke(foreign.agent)
    assert foreign.check(*READ).reason_codes == ("revoked",) and local.check(*READ).allowed
    renewed = gate.grant("lead", CRM, renew=True).token(HOLDER.public)
    assert refusal(accept, service, renewed, trust=asking(gate)) == "revoked"


WORKER = """
import sys
from gatepost import Authority, Gate, SigningKey, Token
key, inner = SigningKey.load_or_create(sys.argv[1]), SigningKey.generate()
token = Token(input()).narrow("reader", Authority(tools="crm_read"), key, to=inner.public)
grant = Gate().accept(token.present(inner, "worker"), audience="worker")
for tool in sys.stdin:
    decision = grant.check(tool.strip(), {})
    print("ran" if decision.allowed else decision.reason_codes[0], flush=True)
"""


@embedded_only
def test_a_second_process_shares_the_budget_and_is_stopped_at_its_next_call(gate, tmp_path):
    lead, path = gate.grant("lead", Authority(tools="crm_*", max_calls=2)), tmp_path / "worker.pem"
    token = lead.token(SigningKey.load_or_create(path).public)
    command = [sys.executable, "-c", WORKER, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:

        def call(tool):
            print(tool, file=worker.stdin, flush=True)
            return worker.stdout.readline().strip()

        print(token, file=worker.stdin)
        assert [call("crm_read"), call("crm_export")] == ["ran", "scope_not_granted"]
        assert lead.check(*READ).allowed
        assert call("crm_read") == "calls_exhausted"
        lead.revoke()
        assert call("crm_read") == "revoked"


@embedded_only
def test_the_issuing_key_is_private_and_lasts(gate, state_home):
    token = gate.grant("lead", CRM).token(HOLDER.public)
    assert token.issuer == Gate().public_key
    assert stat.S_IMODE((state_home / "token.key").stat().st_mode) == 0o600
    assert changes(gate)[-1] == "token_issued"
    assert str(token).encode() not in stored_bytes(state_home)


def test_key_files_as_people_save_them(tmp_path):
    path = tmp_path / "keys" / "worker.pem"
    key = SigningKey.load_or_create(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert SigningKey.load_or_create(path).public == key.public
    path.write_text("")
    assert refusal(SigningKey.load_or_create, path) == refusal(SigningKey.load_or_create, tmp_path) == "bad_key"


def test_misuse_is_named(gate):
    lead = gate.grant("lead", CRM)
    token = lead.token(HOLDER.public)
    assert {refusal(lead.token, holder) for holder in (HOLDER, "", None, "x" * 43)} == {"bad_key"}
    assert {refusal(gate.accept, text, audience="crm") for text in (None, token, "", "~", "é~é")} == {"token_malformed"}
    assert {refusal(token.present, HOLDER, name) for name in ("", None, "a\n", "a" * 257)} == {"wrong_audience"}
    assert all(gate.accept(token.present(HOLDER, name), audience=name).id == lead.id for name in ("a", "a" * 256))
    with pytest.raises(PolicyError, match="ttl"):
        lead.token(HOLDER.public, ttl=0)
    with pytest.raises(PolicyError, match="trust"):
        accept(gate, token, trust=gate.public_key)
    with pytest.raises(PolicyError, match="unsafe_ignore_revocation"):
        Issuer(gate.public_key, unsafe_ignore_revocation="false")
