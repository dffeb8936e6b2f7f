"""What another policy would have said of the recorded calls. It only reads.

Only what needs no state is compared: inspection, an authority's tools and limits, Cedar and the envelope.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from gatepost.assess import assess
from gatepost.authority.chain import Chain, Link
from gatepost.authority.tree import lineage
from gatepost.gate.governance import Governance
from gatepost.gate.standing import chain_under
from gatepost.model.decision import Action, Finding
from gatepost.model.effects import Effect
from gatepost.model.fields import values_at
from gatepost.oversight.kept_call import KeptFinding, is_altered, text_at
from gatepost.oversight.words import is_trial
from gatepost.policy import Policy
from gatepost.record.recorder import Recorder
from gatepost.record.selection import Selection
from gatepost.store.grants import NEVER
from gatepost.whatif.recorded import Recorded, decisions, is_stand_in, with_call
from gatepost.world.local import LocalFacts

_OF_THE_MOMENT = frozenset(
    """halted revoked grant_ended grant_expired calls_exhausted budget_exhausted rate_exceeded store_unavailable
    clock_behind review_rejected required_tool_missing private_data_may_leave""".split()
)


class Verdict(Struct, frozen=True):
    """The findings that stop a call."""

    findings: Sequence[Finding | KeptFinding]

    @property
    def action(self) -> Action:
        return max((each.action for each in self.findings), key=lambda each: each.strictness, default=Action.ALLOW)

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(sorted({each.rule for each in self.findings}))


class Change(Struct):
    """`count` calls that change alike. The verdicts are those of the newest."""

    newest: Recorded
    before: Verdict
    after: Verdict
    count: int = 0


class Replay(Struct):
    """`skipped` counts by cause: `not_kept`, `altered`, `not_repeatable`."""

    replayed: int
    changes: list[Change]
    skipped: Counter[str]
    trials: int = 0


def replay(
    recorder: Recorder, new: Policy, old: dict[str, Policy], against: Policy | None, selection: Selection
) -> Replay:
    """Compare `new` with `against`. Without that, with the `old` policy of an entry's version, or else the entry."""
    first_uses = {(entry.agent, entry.tool): seq for seq, entry in decisions(recorder, Selection(action=Action.ALLOW))}
    judges = {policy: _Judge(policy, recorder) for policy in (new, against, *old.values()) if policy}
    changes: dict[object, Change] = {}
    outcome = Replay(0, [], Counter())
    for seq, entry in decisions(recorder, selection):
        if is_trial(entry.agent):
            outcome.trials += 1
            continue
        recorded = with_call(recorder, seq, entry)
        if recorded is None:
            outcome.skipped["not_kept"] += 1
            continue
        if entry.decided_by == "adapter" or is_stand_in(entry.tool) or is_stand_in(entry.agent):
            outcome.skipped["not_repeatable"] += 1
            continue
        novel = seq <= first_uses.get((recorded.call.agent, entry.tool), seq)
        after, effects = judges[new].judge(recorded, novel)
        as_recorded, earlier = _as_recorded(recorded), against or old.get(entry.policy)
        before = judges[earlier].judge(recorded, novel)[0] if earlier else as_recorded
        differs = before.action != after.action
        if not recorded.is_exact and _hangs_on_altered_text(recorded, (as_recorded, before, after)):
            outcome.skipped["altered"] += 1
        elif (
            differs
            and not earlier
            and ("grant_expired" in entry.reason_codes or not recorded.shows_no_more_than(effects))
        ):
            outcome.skipped["not_repeatable"] += 1
        else:
            outcome.replayed += 1
            if differs:
                alike = entry.agent, entry.tool, before.action, before.codes, after.action, after.codes
                changes.setdefault(alike, Change(recorded, before, after)).count += 1
    outcome.changes = sorted(changes.values(), key=lambda change: -change.count)
    return outcome


class _Judge:
    def __init__(self, policy: Policy, recorder: Recorder) -> None:
        self._policy, self._recorder = policy, recorder
        self._governance = Governance(policy)
        self._facts = LocalFacts(policy.project_root, recorder.folder, policy.files)
        self._chain = lru_cache(maxsize=1024)(self._make_chain)

    def judge(self, recorded: Recorded, novel: bool) -> tuple[Verdict, tuple[Effect, ...]]:
        """The verdict as if enforced, and the call's effects."""
        call, kept, policy = recorded.call, recorded.kept, self._policy
        inspected, _ = assess(call, self._facts, policy.rulebook(call.cwd, call.home), policy.shapes)
        chain = self._chain(call.agent, recorded.entry.grant, tuple(kept.declared))
        envelope = self._governance.envelope(call.agent, *kept.enforced) if kept.enforced else None
        findings = [*inspected.findings]
        if claim := self._governance.claim(call, inspected, self._facts, chain, envelope, kept.delegates):
            findings += claim.findings
            # What is left of the conditions, once those of a session are dropped, is about novelty.
            findings += [each.finding for each in claim.conditions if bool(each.absent) == novel]
        return _verdict(findings), inspected.effects

    def _make_chain(self, agent: str, grant: str, declared: tuple[str, ...]) -> Chain | None:
        with self._recorder.reading() as store:
            granted = [Link(link.grant, link.agent, NEVER, link.terms) for link in lineage(store, grant)]
        return chain_under(self._policy, agent, granted, declared)


def _verdict(findings: Sequence[Finding | KeptFinding]) -> Verdict:
    return Verdict([each for each in findings if each.action is not Action.ALLOW and each.rule not in _OF_THE_MOMENT])


def _as_recorded(recorded: Recorded) -> Verdict:
    findings = recorded.kept.findings
    if recorded.entry.decided_by == "review" and recorded.entry.action is Action.ALLOW:
        # An approval turned each objection into a report.
        findings = [KeptFinding(each.rule, Action.REVIEW, each.message, each.span) for each in findings]
    return _verdict(findings)


def _hangs_on_altered_text(recorded: Recorded, verdicts: Sequence[Verdict]) -> bool:
    """Whether a finding on which the verdicts disagree is about a masked secret or a token."""
    arguments = recorded.kept.input
    agreed = set.intersection(*(set(verdict.codes) for verdict in verdicts))
    for finding in (each for verdict in verdicts for each in verdict.findings if each.rule not in agreed):
        span = finding.span
        if span.end:
            about: object = text_at(arguments, span.field)[span.start : span.end]
        elif span.field and isinstance(arguments, dict):
            about = text_at(arguments, span.field) or values_at(arguments, span.field)
        else:
            about = arguments if finding.rule.startswith("cedar_") else ""
        if is_altered(about):
            return True
    return False
