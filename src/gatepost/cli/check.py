"""`gatepost check`: one call, explained."""

import json as standard_json
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache

from gatepost.cli import ALLOWED, STOPPED, state
from gatepost.cli.output import ACTION_STYLES, complain, say, say_finding, say_json, say_marked
from gatepost.model.decision import Action, Decision
from gatepost.model.effects.summary import summary
from gatepost.model.errors import GatepostError
from gatepost.model.wording import spelled_out
from gatepost.oversight.kept_call import text_at
from gatepost.scan.display import blotted, decision_as_json, excerpt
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
    options = {"policy": policy, "block_at": block_at, "project_root": project_root}
    with _scratch(dry_run) as folder, TrialGate(as_agent=bool(agent), state_dir=folder, **options) as gate:
        decision = gate.check(tool, arguments, cwd=cwd, agent=agent, enforce=enforce, dry_run=dry_run)
    if gate.webhook_problem and decision.review and not decision.allowed:
        complain(f"warning: {gate.webhook_problem}")
    if gate.server and not dry_run:
        complain(f"note: with {gate.server.url} this is a dry run, so nothing is recorded and no request is opened")
    if json:
        say_json(decision_as_json(decision))
    else:
        _explain(decision, arguments)
    return ALLOWED if decision.allowed else STOPPED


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
