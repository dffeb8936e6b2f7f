"""A call on its way through settling: its verdict so far, and what the record will hold of it."""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct
from msgspec.structs import replace

from gatepost.gate.payment import digests
from gatepost.model.call import Call, Span
from gatepost.model.claim import Claim
from gatepost.model.decision import Action, Decision, Finding, strictest_first
from gatepost.model.effects.summary import summary
from gatepost.model.fields import values_at
from gatepost.oversight.breakers import Breakers
from gatepost.oversight.kept_call import EFFECTS_KEPT, spans_once_kept
from gatepost.oversight.requests import ReviewRules
from gatepost.policy.keeping import Keeping
from gatepost.record import scribe
from gatepost.record.entry import Decided
from gatepost.record.kept import Kept, keep
from gatepost.record.key import Key
from gatepost.record.settle import Settlement
from gatepost.store.calls import OpenCall

if TYPE_CHECKING:
    from gatepost.authority.terms import Terms

Enforced = tuple[Sequence[str], Sequence[str], Sequence[str]]
"""With `enforce=True`, the caller's `exempt_tools`, `stakes_fields` and `confidence_fields`."""


class Oversight(Protocol):
    """The part of a policy that settling needs."""

    reviews: ReviewRules
    breakers: tuple[Breakers, ...]
    keeping: Keeping
    authorities: dict[str, "Terms"]


class Manner(Struct, frozen=True, gc=False, kw_only=True):
    """How a call was put to the gate. The options among these are as in `CallOptions`."""

    decided_by: str = "gate"
    edition: str = ""
    """That of the server's policy under which it was judged."""
    names: tuple[str, ...] = ()
    """For a call that only names its agent: that name and those above it, of which none may be revoked."""
    enforced: Enforced | None = None
    delegates: bool = False
    dry_run: bool = False
    new_id: bool = False


class Pending(Struct, gc=False):
    call: Call
    inspected: Decision
    claim: Claim | None
    entry: Decided
    """The entry if inspection has the last word."""
    policy: Oversight
    manner: Manner
    needs_no_closing: bool = False
    """Set once a call with a new id is recorded, if the store keeps nothing open for it."""
    prepared: tuple[Decision, bool, Kept | None] | None = None

    @property
    def breakers(self) -> list[Breakers]:
        return [each for each in self.policy.breakers if each.watch(self.call.agent)]

    def slot(self, key: Key) -> bytes:
        """What the store knows this call by while it is open. Empty if nobody can ask about it again."""
        return key.digest_of(self.entry.session, self.entry.call_id) if self.entry.call_id else b""

    def with_objections(self, findings: Sequence[Finding]) -> Decision:
        """The verdict of inspection, and findings that hold in every mode."""
        if not findings:
            return self.inspected
        every = strictest_first((*findings, *self.inspected.findings))
        action = max(self.inspected.action, *(finding.action for finding in findings), key=lambda a: a.strictness)
        return Decision(action, every, self.inspected.effects)

    def ticket(self, key: Key, findings: Sequence[Finding]) -> bytes:
        """Stands for this exact call, findings and effects. Once a script that it runs has changed, it is another.

        So it is under another policy, which may want more people, and whose gate must not use up this one's approval.
        """
        objections = [f"{finding.rule} {finding.message}" for finding in findings if finding.action != Action.ALLOW]
        effects = map(str, self.inspected.effects) if objections else ()
        entry = self.entry
        return key.digest_of(entry.policy, entry.agent, entry.tool, entry.digest, self.call.cwd, *objections, *effects)

    def payment(self, key: Key) -> bytes:
        """Stands for what this call pays for, so that asking again while it is open pays nothing."""
        known = (*self.inspected.findings, *self.claim.findings) if self.claim else self.inspected.findings
        return self.ticket(key, known) + self.entry.grant.encode()

    def needs_preparing(self, for_reviewer: bool, decision: Decision) -> bool:
        """Whether values are to be kept, and are not yet scrubbed. That can take too long to hold a lock for."""
        return self.prepared is None and (self.keeps_call(decision, for_reviewer) or bool(self.policy.keeping.fields))

    def prepare(self, key: Key, for_reviewer: bool, decision: Decision) -> None:
        self.prepared = replace(decision, review=None), for_reviewer, self._kept(key, decision, for_reviewer)

    def settlement(self, key: Key, decision: Decision, *, for_reviewer: str = "") -> Settlement:
        """`for_reviewer` is the id of a request that this entry opens."""
        entry, kept = self.entry, self._kept(key, decision, bool(for_reviewer))
        if decision is not self.inspected or kept:
            entry = replace(
                entry,
                action=decision.action,
                would=decision.would,
                reason_codes=scribe.reason_codes(key, decision),
                decided_by="review" if decision.review and decision.action != Action.REVIEW else entry.decided_by,
                review=for_reviewer or decision.review or "",
                kept=kept.digest if kept else "",
            )
        if not (slot := self.slot(key)):
            return Settlement(entry, kept=kept)
        payment, review = self.payment(key), decision.review or ""
        # The same call can be judged differently once a halt or a request has changed.
        verdict = (entry.would or "",) if decision.allowed else (review, *entry.reason_codes)
        marks = digests(key, self.claim.marks_of_success) if self.claim and decision.allowed else b""
        fingerprint = payment + " ".join((entry.action, *verdict)).encode()
        opens = OpenCall(fingerprint, payment if decision.allowed else b"", review, marks)
        return Settlement(entry, slot, opens, kept)

    def keeps_call(self, decision: Decision, for_reviewer: bool) -> bool:
        keeping, verdict = self.policy.keeping, decision.would or decision.action
        return for_reviewer or keeping.everything or (keeping.stopped and verdict != "allow")

    def _kept(self, key: Key, decision: Decision, for_reviewer: bool) -> Kept | None:
        if self.prepared and self.prepared[:2] == (replace(decision, review=None), for_reviewer):
            return self.prepared[2]
        if self.keeps_call(decision, for_reviewer):
            return keep(key, self.values(key, decision), self.kept_for(for_reviewer))
        return keep(key, {"fields": fields}, self.kept_for(False)) if (fields := self.kept_fields()) else None

    def kept_for(self, for_reviewer: bool) -> int:
        return max(self.policy.keeping.length, self.policy.reviews.request_ttl if for_reviewer else 0)

    def kept_fields(self) -> dict[str, list[object]]:
        names = self.policy.keeping.fields if isinstance(self.call.input, dict) else ()
        return {name: found for name in names if (found := values_at(self.call.input, name))}

    def values(self, key: Key, decision: Decision) -> dict[str, object]:
        """The call as `KeptCall` reads it, not yet scrubbed."""
        call, enforced = self.call, self.manner.enforced
        spans = spans_once_kept(key, call.input, [finding.span for finding in decision.findings])
        return {
            "input": call.input,
            "cwd": call.cwd,
            "home": call.home,
            "findings": list(map(finding_as_values, decision.findings, spans)),
            "effects": list(islice(summary(decision.effects), EFFECTS_KEPT)),
            "stakes": str(self.claim.stakes) if self.claim and self.claim.stakes is not None else None,
            "enforced": enforced and [[n] if isinstance(n, str) else list(n or ()) for n in enforced],
            "delegates": bool(self.manner.delegates),
            "declared": [name for name in call.agent.split("/") if name in self.policy.authorities],
        }


def finding_as_values(finding: Finding, at: Span) -> dict[str, object]:
    span = {"field": at.field, "start": at.start, "end": at.end}
    return {"rule": finding.rule, "action": finding.action.value, "message": finding.message, "span": span}
