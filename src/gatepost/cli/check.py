"""`gatepost check`: one call, explained."""

import json as standard_json
import os
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache

from gatepost.assess import absolute
from gatepost.cli import ALLOWED, STOPPED, state
from gatepost.cli.output import ACTION_STYLES, complain, say, say_finding, say_json, say_marked
from gatepost.model.call import Call
from gatepost.model.decision import Action, Decision
from gatepost.model.effects.summary import summary
from gatepost.model.errors import GatepostError
from gatepost.model.wording import spelled_out
from gatepost.oversight.kept_call import text_at
from gatepost.policy import Policy, load_policy
from gatepost.policy.policy import own_policy_path
from gatepost.scan.display import blotted, decision_as_json, excerpt
from gatepost.store.folder import state_folder
from gatepost.whatif.trial import TrialGate

_MOST_SHOWN = 20
_MEANINGS = {
    Action.ALLOW: "nothing is known against this call",
    Action.DEFER: "a needed check could not be completed",
    Action.REVIEW: "stopped; this is sometimes intended, so a person should decide",
    Action.DENY: "stopped; this is never right unattended",
}


def check(
    command: str | None,
    *,
    tool: str | None = None,
    input: str | None = None,
    json: bool = False,
    cwd: str | None = None,
    agent: str = "",
    enforce: bool = False,
    dry_run: bool = False,
    allowance: bool = False,
    policy: str | None = None,
    block_at: str | None = None,
    project_root: str | None = None,
) -> int:
    if command is not None and tool is None and input is None:
        tool, arguments = "shell", {"command": command}
    elif command is None and tool is not None and input is not None:
        arguments = _parsed(input)
    else:
        raise GatepostError("give one shell command in quotes, or both --tool NAME and --input JSON")
    if enforce and not agent:
        raise GatepostError("--enforce needs --agent NAME, whose envelope is to be enforced")
    of_hooks = _hooks_policy(agent) if agent and policy is None else None
    if of_hooks and (block_at or project_root):
        raise GatepostError(f"the hook of {agent} takes --block-at and --project-root only from its policy")
    in_force = of_hooks or load_policy(policy, block_at=block_at, project_root=project_root)
    if allowance:
        return _say_allowance(Call(tool, arguments, absolute(cwd or "."), absolute("~")), in_force, json=json)
    with _scratch(dry_run) as folder, TrialGate(as_agent=bool(agent), state_dir=folder, policy=in_force) as gate:
        enforce = enforce or bool(of_hooks and gate.policy.envelopes_of(agent))
        decision = gate.check(tool, arguments, cwd=cwd, agent=agent, enforce=enforce, dry_run=dry_run)
    if gate.webhook_problem and decision.review and not decision.allowed:
        complain(f"warning: {gate.webhook_problem}")
    if gate.server and not dry_run:
        complain(f"note: with {gate.server.url} this is a dry run, so nothing is recorded and no request is opened")
    if json:
        say_json(decision_as_json(decision))
    else:
        _explain(decision, arguments)
        if policy is None and not agent:
            _mention_hooks_policy(in_force)
    return ALLOWED if decision.allowed else STOPPED


def _hooks_policy(agent: str) -> Policy | None:
    """What a coding agent that was opened in this folder is judged under. `None` for any other agent."""
    from gatepost.hosts.coding.dialects import DIALECTS
    from gatepost.hosts.coding.gates import untrusted_notice
    from gatepost.policy.trust import find_sources, layered, project_policy_path

    if agent.partition("/")[0] not in DIALECTS:
        return None
    sources = find_sources(project_policy_path("."), state_folder())
    policy, _, ignored = layered(sources)
    if ignored:
        complain(f"note: {untrusted_notice(sources, ignored)}")
    return policy


def _mention_hooks_policy(used: Policy) -> None:
    if (own := own_policy_path()) != used.path and os.path.isfile(own):
        complain(f"note: hooks also read {own}. To judge as one does, add --agent claude-code, or your host")


def _say_allowance(call: Call, policy: Policy, *, json: bool) -> int:
    from gatepost.whatif.allowance import draft_allowance

    draft = draft_allowance(call, policy)
    if json:
        say_json({"toml": draft})
    else:
        for line in ("", *draft.splitlines()):  # The file that it is added to may not end its last line.
            say(line)
    return ALLOWED


def _scratch(dry_run: bool) -> AbstractContextManager[str | None]:
    """A dry run makes no state folder where there is none."""
    if not dry_run or state.folder_is_used():
        return nullcontext()
    from tempfile import TemporaryDirectory

    return TemporaryDirectory()


def _parsed(text: str) -> dict[str, str]:
    try:
        arguments = standard_json.loads(sys.stdin.buffer.read() if text == "-" else text)
    except (ValueError, RecursionError) as error:
        raise GatepostError(f"--input is not valid JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise GatepostError('--input must be a JSON object, such as {"command": "ls"}')
    return arguments


def _explain(decision: Decision, arguments: Mapping[str, object]) -> None:
    meaning = _MEANINGS[decision.action]
    if decision.would not in (None, Action.ALLOW):
        meaning = f"audit mode; enforcement would have answered {decision.would}"
    elif decision.allowed and decision.review:
        meaning = f"approved as request {decision.review}"
    elif decision.allowed and decision.findings:
        meaning = "reported, not stopped"
    say((decision.action.upper(), f"bold {ACTION_STYLES[decision.action]}"), f": {meaning}")
    text_of = cache(lambda field: blotted(text_at(arguments, field)))
    for finding in decision.findings[:_MOST_SHOWN]:
        say()
        say_finding(finding)
        span = finding.span
        if span.end and (text := text_of(span.field)):
            line = f", line {text.count(chr(10), 0, span.start) + 1}" if "\n" in text else ""
            say_marked(f"{span.field}{line}: ", *excerpt(text, span.start, span.end))
        if not (decision.allowed and decision.review):
            say(("  Instead: ", "green"), finding.remedy)
    _say_more(len(decision.findings))
    if effects := list(summary(decision.effects)):
        say()
        say(("What it does", "bold"))
        for words in effects[:_MOST_SHOWN]:
            say("  - ", spelled_out(words))
        _say_more(len(effects))
    if decision.review and decision.action is Action.REVIEW:
        say()
        say("It waits as request ", (decision.review, "bold"), f". To see it: gatepost reviews {decision.review}")


def _say_more(count: int) -> None:
    if count > _MOST_SHOWN:
        say((f"  and {count - _MOST_SHOWN:,} more, which --json lists", "dim"))
