"""A call that an agent has asked about, on its way through settling. The server has only what the agent showed."""

from typing import Any

from msgspec.structs import replace

from gatepost.gate.pending import Pending, finding_as_values
from gatepost.gate.remote.asking import is_stub
from gatepost.model.decision import Decision, Finding
from gatepost.record.entry import Decided
from gatepost.record.kept import Kept, keep_as_they_are
from gatepost.record.key import Key
from gatepost.record.scrub import scrubbed
from gatepost.record.settle import Settlement
from gatepost.server.fleet.arrivals import ungoverned_fingerprint


class Asked(Pending, gc=False, kw_only=True):
    open_as: bytes
    shown: dict[str, Any] | None
    shown_fields: dict[str, Any] | None

    def slot(self, key: Key) -> bytes:
        return self.open_as

    def needs_preparing(self, for_reviewer: bool, decision: Decision) -> bool:
        return self.shown is None and self.keeps_call(decision, for_reviewer)

    def settlement(self, key: Key, decision: Decision, *, for_reviewer: str = "") -> Settlement:
        made = super().settlement(key, decision, for_reviewer=for_reviewer)
        if self.claim or decision.review or made.opens is None or not isinstance(made.entry, Decided):
            return made
        return replace(made, opens=replace(made.opens, fingerprint=ungoverned_fingerprint(made.entry)))

    def _kept(self, key: Key, decision: Decision, for_reviewer: bool) -> Kept | None:
        if self.shown is None or not self.keeps_call(decision, for_reviewer):
            return keep_as_they_are({"fields": self.shown_fields}, self.kept_for(False)) if self.shown_fields else None
        by_stub = {str(number): each for number, each in enumerate(self.shown["findings"]) if isinstance(each, dict)}

        def in_full(finding: Finding) -> object:
            if is_stub(finding) and finding.message in by_stub:
                return {**by_stub[finding.message], "action": finding.action.value}
            whole = replace(finding, message="") if is_stub(finding) else finding
            return scrubbed(key, finding_as_values(whole, finding.span))

        stakes = str(self.claim.stakes) if self.claim and self.claim.stakes is not None else None
        values = {**self.shown, "findings": list(map(in_full, decision.findings)), "stakes": scrubbed(key, stakes)}
        return keep_as_they_are(values, self.kept_for(for_reviewer))
