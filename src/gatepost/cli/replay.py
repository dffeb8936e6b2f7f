"""`gatepost replay`: what a new policy would change."""

from contextlib import suppress

from gatepost.cli import state
from gatepost.cli.moments import as_clock
from gatepost.cli.output import ACTION_STYLES, say, say_json
from gatepost.model.errors import PolicyError
from gatepost.model.wording import counted, spelled_out
from gatepost.oversight.shown_call import glimpse
from gatepost.policy import Policy, load_policy
from gatepost.policy.policy import MODES
from gatepost.record.moments import as_text
from gatepost.record.selection import Selection
from gatepost.whatif.replay import Change, Replay, Verdict
from gatepost.whatif.replay import replay as run

_CAUSES = {
    "not_kept": 'their arguments were not kept, or have expired. To keep them, set keep = "all" under [record]',
    "altered": "their verdict hangs on a secret or on personal data, which is never kept",
    "not_repeatable": "the gate then knew more than the record holds. `--against OLD` may settle some",
}


def replay(*, policy: str, against: str | None, agent: str | None, since: str | None, json: bool) -> int:
    new, earlier = load_policy(policy), None if against is None else load_policy(against)
    state.refuse_a_server("replay")
    with state.existing("record to replay") as recorder:
        outcome = run(recorder, new, _in_force(), earlier, Selection(agent=agent, since=since))
    if json:
        say_json(_as_json(outcome))
        return 0
    for change in outcome.changes:
        _say_change(change)
    changed = sum(change.count for change in outcome.changes)
    say(f"{counted(outcome.replayed, 'call')} replayed: ", (f"{changed:,} would change", "bold"), ".")
    for cause, count in outcome.skipped.most_common():
        say((f"{count:,} could not be replayed: ", "yellow"), _CAUSES[cause], ".")
    if outcome.trials:
        say((f"Left out: {counted(outcome.trials, 'call')} only tried with `gatepost check`.", "dim"))
    return 0


def _in_force() -> dict[str, Policy]:
    """By version, in each mode, since code may have set that. A broken one decided nothing."""
    with suppress(PolicyError):
        return {policy.version: policy for policy in (load_policy(mode=mode) for mode in MODES)}
    return {}


def _say_change(change: Change) -> None:
    entry, before, after = change.newest.entry, change.before.action, change.after.action
    subject = f"{entry.agent}: {entry.tool}" if entry.agent else entry.tool
    verdicts = (before, ACTION_STYLES[before]), " -> ", (after, f"bold {ACTION_STYLES[after]}")
    say(*verdicts, f"  {subject}  ", (counted(change.count, "call"), "bold"))
    say((f"  newest, {as_clock(entry.time)}: ", "dim"), glimpse(change.newest.kept.input))
    for label, verdict in (("was", change.before), ("now", change.after)):
        for finding in [each for each in verdict.findings if each.action is verdict.action][:1]:
            say((f"  {label}: ", "dim"), (", ".join(verdict.codes), "bold"), f". {spelled_out(finding.message)}")
    say()


def _as_json(outcome: Replay) -> dict[str, object]:
    def verdict(each: Verdict) -> dict[str, object]:
        return {"action": each.action, "reason_codes": each.codes}

    changes = [
        {
            "agent": change.newest.entry.agent,
            "tool": change.newest.entry.tool,
            "calls": change.count,
            "before": verdict(change.before),
            "after": verdict(change.after),
            "newest": {
                "seq": change.newest.seq,
                "time": as_text(change.newest.entry.time),
                "input": change.newest.kept.input,
            },
        }
        for change in outcome.changes
    ]
    return {
        "replayed": outcome.replayed,
        "changed": sum(change.count for change in outcome.changes),
        "not_replayed": {cause: outcome.skipped[cause] for cause in _CAUSES},
        "trials": outcome.trials,
        "changes": changes,
    }
