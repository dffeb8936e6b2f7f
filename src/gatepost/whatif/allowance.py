"""The narrowest `[[allow]]` tables that would let a stopped call pass, as TOML."""

import tomlkit
from msgspec import to_builtins

from gatepost.assess import assess, is_refusal
from gatepost.model.call import Call
from gatepost.model.decision import Action, Finding
from gatepost.model.effects import Effect
from gatepost.model.errors import GatepostError
from gatepost.model.values import UNKNOWN
from gatepost.policy import Policy
from gatepost.policy.allowance import SELF_PROTECTION, Allow
from gatepost.policy.schema import AllowTable
from gatepost.rules.rule import Rule, Site
from gatepost.rules.rulebook import Allowance, Rulebook
from gatepost.store.folder import state_folder
from gatepost.world.local import LocalFacts


def draft_allowance(call: Call, policy: Policy) -> str:
    """Each table names one rule and one place. Raises `GatepostError` unless they are seen to release the call."""
    facts = LocalFacts(policy.project_root, state_folder(), policy.files)
    decision, _ = assess(call, facts, policy.rulebook(call.cwd, call.home), policy.shapes)
    stopping = {finding for finding in decision.findings if finding.action is not Action.ALLOW}
    if not stopping:
        raise GatepostError("no rule stops this call, and an allowance bears only on rules")
    if is_refusal(decision):
        raise GatepostError(f"no allowance releases a call that cannot be judged. {decision.findings[0].message}")
    if grave := sorted(each.rule for each in stopping if each.action is Action.DENY or each.rule in SELF_PROTECTION):
        raise GatepostError(f"{grave[0]} is never right unattended, so write its allowance by hand if you mean it")

    def remaining(*allowances: Allowance) -> set[Finding]:
        rulebook = Rulebook(policy.rules, policy.block_at, allowances)
        return stopping.intersection(assess(call, facts, rulebook, policy.shapes)[0].findings)

    tables: list[AllowTable] = []
    objections = {(finding.rule, finding.span) for finding in stopping}

    def note(effect: Effect, rule: Rule, site: Site) -> bool:
        if (rule.name, effect.span) in objections and effect.target and UNKNOWN not in effect.target + effect.machine:
            tables.append(_table(effect, rule, call.cwd))
        return False

    remaining(note)
    distinct = list({repr(table): table for table in tables}.values())
    names = [rule.name for rule in policy.rules]
    if left := sorted(each.rule for each in remaining(*(Allow(table, call.cwd, names) for table in distinct))):
        raise GatepostError(
            f"{left[0]} stops something that has no sure place to allow. Approve each such call, "
            f'or only report the rule, with {left[0]} = "low" under [severity]'
        )
    return tomlkit.dumps({"allow": to_builtins(distinct)})


def _table(effect: Effect, rule: Rule, cwd: str) -> AllowTable:
    """A name such as `main` means something else in each project."""
    target = [effect.target]
    is_path, is_host = effect.target.startswith("/"), effect.target_field == "host"
    return AllowTable(
        effect.kind,
        paths=target if is_path else [],
        hosts=target if is_host else [],
        names=[] if is_path or is_host else target,
        rule=rule.name,
        cwd=None if is_path else cwd,
        machine=effect.machine or None,
    )
