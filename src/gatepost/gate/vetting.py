"""Vetting what a call would install or connect to, and what that does to its verdict."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from gatepost.assess import refusal
from gatepost.model.call import Call, Span
from gatepost.model.claim import Claim
from gatepost.model.decision import Action, Decision, Finding, Severity, strictest_first
from gatepost.model.effects.base import Effect
from gatepost.model.effects.packages import Install
from gatepost.model.effects.servers import AddServer
from gatepost.model.facts import Facts
from gatepost.policy import Policy
from gatepost.vet.targets import ECOSYSTEMS, Server, Target

_FAILED_OPEN = Finding(
    "failed_open",
    Severity.MEDIUM,
    "A check failed, and `fail_open` kept that from stopping the call.",
    "Vet it again once the service answers.",
    Span(),
    Action.ALLOW,
)


def needs_vetting(effects: Sequence[Effect]) -> bool:
    """Every call comes through here, and a generator would cost more."""
    for effect in effects:
        if not effect.saved and (
            type(effect) is AddServer or (type(effect) is Install and effect.ecosystem in ECOSYSTEMS)
        ):
            return True
    return False


def vet_call(
    inspected: Decision,
    claim: Claim | None,
    call: Call,
    facts: Facts,
    written: Mapping[str, str],
    policy: Policy,
    state_dir: str,
) -> tuple[Decision, Claim | None]:
    """The verdict and the claim, once vetted. What goes into a claim holds in audit mode too."""
    is_denied = inspected.action is Action.DENY and policy.mode != "audit"
    if is_denied or (claim and any(finding.action is Action.DENY for finding in claim.findings)):
        return inspected, claim
    inspected, binding = vetted(inspected, call, facts, written, policy, state_dir)
    return inspected, with_findings(claim, binding) if binding else claim


def with_findings(claim: Claim | None, findings: Sequence[Finding]) -> Claim:
    return replace(claim, findings=(*claim.findings, *findings)) if claim else Claim(tuple(findings))


def vetted(
    inspected: Decision, call: Call, facts: Facts, written: Mapping[str, str], policy: Policy, state_dir: str
) -> tuple[Decision, list[Finding]]:
    """The verdict with vetting's findings in it, and those of them that are known to be bad. It raises nothing."""
    try:
        findings = _findings(inspected.effects, call, facts, written, policy, state_dir)
    except Exception as error:
        return _with(inspected, refusal(error).findings), []
    if policy.settings.fail_open and any(finding.action is Action.DEFER for finding in findings):
        findings = [replace(each, action=Action.ALLOW) if each.action is Action.DEFER else each for each in findings]
        findings.append(_FAILED_OPEN)
    return _with(inspected, findings), [finding for finding in findings if finding.action is Action.DENY]


def _findings(
    effects: Sequence[Effect], call: Call, facts: Facts, written: Mapping[str, str], policy: Policy, state_dir: str
) -> list[Finding]:
    from gatepost.vet.installs import packages_of
    from gatepost.vet.intel.index import AdvisoryIndex
    from gatepost.vet.vetter import Vetter

    live = [effect for effect in effects if not effect.saved]
    installs = [effect for effect in live if isinstance(effect, Install)]
    packages, findings = packages_of(installs, call.home, facts, written, has_index=AdvisoryIndex(state_dir).exists())
    targets: list[Target] = [*packages]
    targets += (Server(e.url, e.command, e.env, e.cwd, e.span) for e in live if isinstance(e, AddServer))
    findings = [*Vetter(policy.vet, state_dir).vet(targets, facts, written), *findings]
    is_denied = any(finding.action is Action.DENY for finding in findings)
    return [finding for finding in findings if not (is_denied and finding.rule == "dependencies_unchecked")]


def _with(inspected: Decision, findings: Sequence[Finding]) -> Decision:
    every = strictest_first((*inspected.findings, *findings))
    return Decision(every[0].action if every else Action.ALLOW, every, inspected.effects)
