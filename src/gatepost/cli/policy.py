"""`gatepost policy check`: load the policy, run its examples and check its envelopes."""

import os
from collections.abc import Iterator

from msgspec import to_builtins

from gatepost.assess import absolute, assess
from gatepost.cli.output import say, say_json
from gatepost.cli.rules import example_text
from gatepost.model.call import Call
from gatepost.model.decision import Decision
from gatepost.model.errors import PolicyError
from gatepost.model.wording import counted
from gatepost.policy import Policy, load_policy
from gatepost.policy.custom import as_example
from gatepost.policy.policy import own_policy_path
from gatepost.rules.rule import Example, as_call
from gatepost.whatif.envelopes import faults_of
from gatepost.whatif.notes import notes_on
from gatepost.world.project import ProjectFacts

Trial = tuple[str, Example, str]
"""Whose example it is, the example, and what went wrong with it, if anything."""


def check_policy(path: str | None, *, json: bool) -> int:
    policy = load_policy(path)
    if policy.path is None and os.path.isfile(own := own_policy_path()):
        policy = load_policy(own)
    if policy.path is None:
        raise PolicyError(f"there is no gatepost.toml in {os.getcwd()}; name a file, or set GATEPOST_POLICY")
    trials, notes = list(_trials(policy)), list(notes_on(policy))
    failures = [(owner, example_text(example), problem) for owner, example, problem in trials if problem]
    faults = [(f"envelope.{name}", fault) for name, each in policy.envelopes.items() for fault in faults_of(each)]
    if json:
        say_json(
            {
                "path": policy.path,
                "version": policy.version,
                "rules": len(policy.rules),
                "examples": len(trials),
                "failures": [dict(zip(("where", "example", "message"), each, strict=True)) for each in failures],
                "faults": [{"where": where, **to_builtins(fault)} for where, fault in faults],
                "notes": [{"where": where, "message": message} for where, message in notes],
            }
        )
    else:
        for owner, example, problem in failures:
            say(("FAIL ", "bold red"), (owner, "bold"), ": ", example)
            say("  ", problem)
        for where, fault in faults:
            say(("FAIL ", "bold red"), (where, "bold"), ": ", fault.message)
        for where, message in notes:
            say(("note ", "yellow"), (where, "bold"), ": ", message)
        found = f"{len(trials) - len(failures)} of {counted(len(trials), 'example')} passed"
        if policy.envelopes:
            found += f", {counted(len(faults), 'fault')} in {counted(len(policy.envelopes), 'envelope')}"
        say(policy.path, f": version {policy.version}, {counted(len(policy.rules), 'rule')} in force, {found}")
    return 1 if failures or faults else 0


def _trials(policy: Policy) -> Iterator[Trial]:
    """Examples take place in the project's folder, or else the policy's, and are judged as in enforce mode."""
    cwd, home = policy.project_root or policy.folder, absolute("~")
    facts, rulebook = ProjectFacts(policy.project_root), policy.rulebook(cwd, home)
    facts.protected = policy.files

    def judge(example: Example) -> Decision:
        return assess(Call(*as_call(example), cwd, home), facts, rulebook, policy.shapes)[0]

    off = {rule.name for rule in policy.switched_off}
    for rule in (rule for rule in policy.own_rules if rule.name not in off):
        for example in rule.stops:
            decision = judge(example)
            found = rule.name in decision.reason_codes
            yield rule.name, example, "" if found else f"The rule does not find it. {_effects(decision)}"
        for example in [*rule.passes, *([rule.safer] if rule.safer else [])]:
            decision = judge(example)
            passed = decision.allowed and rule.name not in decision.reason_codes
            yield rule.name, example, "" if passed else _objections(decision)
    for index, allow in enumerate(policy.settings.allow):
        for example in map(as_example, allow.stops):
            decision = judge(example)
            yield f"allow[{index}]", example, f"It is allowed. {_effects(decision)}" if decision.allowed else ""
        for example in map(as_example, allow.passes):
            decision = judge(example)
            yield f"allow[{index}]", example, "" if decision.allowed else _objections(decision)


def _effects(decision: Decision) -> str:
    effects = "; ".join(f"{effect} ({effect.kind})" for effect in decision.effects)
    return f"Its effects: {effects or 'none'}."


def _objections(decision: Decision) -> str:
    return f"It should pass, and is found by {', '.join(decision.reason_codes)}. {decision.findings[0].message}"
