"""`gatepost review-history`."""

import heapq
import os
from collections import Counter
from collections.abc import Iterator, Sequence

from gatepost.cli import ALLOWED
from gatepost.cli.output import ACTION_STYLES, say, say_json
from gatepost.hosts.coding.history import Review, Stopped
from gatepost.hosts.coding.transcripts import transcripts_in, usual_places
from gatepost.model.decision import Action
from gatepost.model.errors import GatepostError
from gatepost.model.wording import counted, spelled_out
from gatepost.policy import load_policy
from gatepost.policy.trust import find_sources, layered
from gatepost.read.secrets import mask_secrets
from gatepost.scan.display import finding_as_json
from gatepost.store.folder import state_folder

_SHOWN_KEYS = ("command", "cmd", "file_path", "path", "url")
_WIDEST = 160


def review_history(paths: Sequence[str], *, host: str | None, policy: str | None, limit: int, json: bool) -> int:
    if limit < 0:
        raise GatepostError("--limit cannot be negative")
    places = paths or [place for place in usual_places(host) if os.path.isdir(place)]
    transcripts = list(dict.fromkeys(path for place in places for path in transcripts_in(place)))
    review = Review(load_policy(policy) if policy else layered(find_sources(None, state_folder())).policy, host)
    rules: Counter[str] = Counter()
    actions: Counter[str] = Counter()

    def tallied() -> Iterator[Stopped]:
        for each in review.stopped(transcripts):
            rules.update({finding.rule for finding in each.decision.findings if finding.action is not Action.ALLOW})
            actions[each.decision.action] += 1
            yield each

    if json:
        for each in tallied():
            say_json(_as_json(each))
        totals = {"transcripts": len(transcripts), "calls": review.calls, "stopped": actions.total()}
        say_json({**totals, "rules": dict(rules), "unread": dict(review.unread)})
        return ALLOWED
    if not transcripts:
        say(f"There are no transcripts in {', '.join(paths or usual_places(host))}.")
        return ALLOWED
    for each in reversed(heapq.nlargest(limit + 1, tallied(), key=lambda each: each.call.time)[:limit]):
        _show(each)
    say(
        f"{counted(review.calls, 'call')} in {counted(len(transcripts), 'transcript')}: ",
        f"{actions[Action.DENY]:,} would have been refused, and {actions[Action.REVIEW]:,} held for a person.",
    )
    for rule, count in rules.most_common():
        say(f"{count:>7,}  {rule}")
    if actions.total() > limit:
        say(f"Shown above: the newest {limit:,}. --limit shows more.")
    for what, count in review.unread.items():
        say(f"{counted(count, what)} could not be read.")
    return ALLOWED


def _show(stopped: Stopped) -> None:
    call, decision, _ = stopped
    when = call.time[:19].replace("T", " ")
    say((str(decision.action), ACTION_STYLES[decision.action]), f"  {when}  {call.host} in {call.cwd}")
    say(f"  {call.tool}: {_gist(call.input)}")
    say("  ", (decision.findings[0].rule, "bold"), f": {spelled_out(decision.findings[0].message)}")
    say()


def _gist(arguments: object) -> str:
    value = next((arguments[key] for key in _SHOWN_KEYS if key in arguments), "") if isinstance(arguments, dict) else ""
    text = mask_secrets(" ".join(map(str, value)) if isinstance(value, list) else str(value))
    return text if len(text) <= _WIDEST else f"{text[:_WIDEST]}..."


def _as_json(stopped: Stopped) -> dict[str, object]:
    call, decision, transcript = stopped
    return {
        "host": call.host,
        "transcript": str(transcript),
        "time": call.time,
        "cwd": call.cwd,
        "tool": call.tool,
        "call": _gist(call.input),
        "action": decision.action,
        "findings": [finding_as_json(finding) for finding in decision.findings],
    }
