"""Putting a call to the server without its values, and reading the verdict back."""

from typing import Any, cast

from msgspec.structs import replace

from gatepost.gate.pending import Pending
from gatepost.gate.remote.governance import ServerClaim
from gatepost.gate.remote.wire import Answer, Ask
from gatepost.model.call import Span
from gatepost.model.claim import Claim, Condition, Mark
from gatepost.model.decision import Action, Decision, Finding, strictest_first
from gatepost.record.key import Key

_LONGEST_NAME = 4096
_NOWHERE = Span()


class Asking:
    """The messages of findings are values, so the server is given stubs, and they are put back afterwards."""

    def __init__(self, key: Key, pending: Pending) -> None:
        self._key, self._pending = key, pending
        self._numbers: dict[Finding, int] = {}
        call, claim = pending.call, pending.claim
        extra = claim if isinstance(claim, ServerClaim) else ServerClaim()
        known = (*pending.inspected.findings, *(claim.findings if claim else ()), *extra.foreseen)
        conditional = [each.finding for each in claim.conditions] if claim else []
        # An approval is for these very effects, whoever turns out to hold the call.
        effects = map(str, pending.inspected.effects) if extra.conditional else ()
        self.ask = Ask(
            pending.manner.edition,
            pending.entry,
            plain(call.agent),
            plain(call.tool) if claim or pending.inspected.action is Action.REVIEW else pending.entry.tool,
            key.digest_of(pending.ticket(key, (*known, *conditional)).hex(), *effects).hex(),
            tuple(map(self._stub, pending.inspected.findings)),
            claim and self._without_values(claim),
            extra.fields,
            extra.sends,
            extra.easing,
            by_name=bool(pending.manner.names) or not pending.entry.grant,
            follows=extra.follows,
            dry_run=pending.manner.dry_run,
        )
        if pending.manner.dry_run:
            return
        foreseen = pending.with_objections((*claim.findings, *extra.foreseen) if claim else ())
        if pending.keeps_call(foreseen, foreseen.action is Action.REVIEW):
            self.show()
        if fields := pending.kept_fields():
            self.ask = replace(self.ask, kept_fields=self._scrubbed(fields))

    def show(self) -> None:
        """Add the call as a reviewer must see it."""
        every = Decision(Action.REVIEW, tuple(self._numbers), self._pending.inspected.effects)
        self.ask = replace(self.ask, shown=self._scrubbed(self._pending.values(self._key, every)))

    def decision(self, answer: Answer) -> Decision:
        whole = {str(number): finding for finding, number in self._numbers.items()}
        findings = (
            replace(whole[each.message], action=each.action) if is_stub(each) and each.message in whole else each
            for each in answer.findings
        )
        inspected, claim = self._pending.inspected, self._pending.claim
        own = self._pending.with_objections(claim.findings if claim else ())
        if own.action is Action.DENY and answer.action is not Action.DENY:
            return own  # Nothing releases a denial, whatever answers in the server's name.
        return Decision(answer.action, strictest_first(findings), inspected.effects, answer.would, answer.review)

    def _scrubbed(self, values: object) -> dict[str, Any]:
        from gatepost.record.scrub import scrubbed

        return cast(dict[str, Any], scrubbed(self._key, values))

    def _stub(self, finding: Finding) -> Finding:
        number = self._numbers.setdefault(finding, len(self._numbers))
        return Finding(plain(finding.rule), finding.severity, str(number), "", _NOWHERE, finding.action)

    def _without_values(self, claim: Claim) -> Claim:
        stub, marks = self._stub, self._marks
        return Claim(
            # These are numbered first: a request is known by their stubs, which a new budget must not change.
            findings=tuple(map(stub, claim.findings)),
            conditions=tuple(
                [Condition(stub(each.finding), marks(each.present), marks(each.absent)) for each in claim.conditions]
            ),
            charges=tuple([replace(each, if_over=stub(each.if_over)) for each in claim.charges]),
            windows=tuple([replace(each, if_full=stub(each.if_full)) for each in claim.windows]),
            marks=marks(claim.marks),
            session_marks=marks(claim.session_marks),
            marks_of_success=marks(claim.marks_of_success),
            grant=claim.grant,
            stakes=claim.stakes,
            sample=claim.sample,
        )

    def _marks(self, marks: tuple[Mark, ...]) -> tuple[Mark, ...]:
        return marks and tuple([(self._key.digest_of(*mark).hex(),) for mark in marks])


def is_stub(finding: Finding) -> bool:
    return not finding.remedy


def plain(name: object) -> str:
    return str(name)[:_LONGEST_NAME].encode(errors="replace").decode()
