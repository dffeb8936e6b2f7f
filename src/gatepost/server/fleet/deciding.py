"""Settling an agent's call: its own claim and the server's, through the same transaction as an embedded gate's."""

import os

from msgspec.structs import replace

from gatepost.authority.chain import Easing
from gatepost.gate.governance import cannot_be_granted
from gatepost.gate.pending import Manner
from gatepost.gate.remote.charter import Place, below, is_own
from gatepost.gate.remote.wire import MOST_RETRIES, Answer, Ask, call_of
from gatepost.gate.settling import UnpreparedError, transact
from gatepost.model.call import Call, with_those_above
from gatepost.model.claim import Claim
from gatepost.model.decision import Action, Decision
from gatepost.model.durations import SECOND
from gatepost.model.errors import AuthorityError, GatepostError
from gatepost.model.facts import Facts
from gatepost.oversight.breakers import notice_model
from gatepost.record import scribe
from gatepost.record.arguments import agent_label, name_label
from gatepost.record.entry import VERSION, Decided, encode, now
from gatepost.record.recorder import Recorder
from gatepost.record.settle import OPEN_CALL_MICROSECONDS
from gatepost.server.access.roles import Principal
from gatepost.server.fleet.arrivals import MAX_ENTRY_BYTES, Arrivals, halts_for, is_readable, own_id, slot_of
from gatepost.server.fleet.asked import Asked
from gatepost.server.fleet.batch import Batch, Needs
from gatepost.server.fleet.claims import confined, grant_of, joined, meters_of
from gatepost.server.fleet.lineages import Lineage, Lineages, wrong_agent
from gatepost.server.fleet.oversight import joint
from gatepost.server.fleet.policies import Edition

GRANT_LEASE = 3600 * SECOND
"""How long after its last call a delegate still takes a place under `max_children`, unless it finishes."""

RETRY_WITHIN = 3600 * SECOND
"""How long a call with no id can be tried again for nothing."""

_ABOUT_THE_AGENT = frozenset({"halted", "revoked", "grant_ended", "wrong_agent"})
_NO_FACTS, _NOTHING_KNOWN = Facts(), Decision(Action.ALLOW)
_LONGEST_NAME, _MOST_FINDINGS = 4096, 100_000


class Deciding:
    """A `Job`. Its result is `None` if a term that the server keeps has given way, and it must be done again."""

    def __init__(self, caller: Principal, edition: Edition, lineages: Lineages, ask: Ask) -> None:
        is_sound = (
            max(len(ask.agent), len(ask.tool), len(ask.model), len(ask.context)) <= _LONGEST_NAME
            and len(ask.findings) <= _MOST_FINDINGS
            and len(ask.retries) <= MOST_RETRIES
            and len(encode(ask.entry)) <= MAX_ENTRY_BYTES
            and (ask.shown is None or _is_a_call(ask.shown))
        )
        if not is_sound:
            raise GatepostError("the call is not one that Gatepost would send")
        self._caller, self._edition, self._lineages, self._ask = caller, edition, lineages, ask
        self._earlier = Arrivals(caller, edition.key, ask.earlier) if ask.earlier else None
        self.size = 8 + len(ask.earlier)
        objections = ask.claim.findings if ask.claim else ()
        self._is_denied = Action.DENY in (ask.entry.action, *(each.action for each in objections))

    def plan(self, recorder: Recorder, needs: Needs) -> None:
        ask, caller, charter = self._ask, self._caller, self._edition.charter
        if self._earlier:
            self._earlier.plan(recorder, needs)
        self._is_outdated = ask.edition != self._edition.tag and not (self._is_denied and _is_adapters(ask))
        if self._is_outdated:
            return
        path = charter.path_of(ask.agent, caller.agents)
        self._lineage, self._own_grant, self._kept_term, self._is_lost = Lineage(), "", "", False
        try:
            path = self._placed(recorder, path)
            claim = self._claim(recorder, path)
        except AuthorityError as error:
            path, claim = below(caller.agents, ask.agent), Claim((cannot_be_granted(error),))
            self._is_lost = error.code == "grant_ended"  # As after the store was restored from a backup.
        self._retries = [slot_of(caller, *call) for call in ask.retries]
        self._pending = pending = Asked(
            Call(ask.tool, {}, ask.context, "", agent=path),
            Decision(ask.entry.action, ask.findings, would=ask.entry.would),
            claim,
            self._entry(path, claim),
            joint(charter, ask.oversight) if ask.oversight else charter.policy,
            Manner(names=with_those_above(path) if ask.by_name or not self._own_grant else (), dry_run=ask.dry_run),
            open_as=slot_of(caller, *call_of(ask.entry)),
            shown=ask.shown,
            shown_fields=ask.kept_fields,
        )
        needs.calls.update((pending.open_as, *self._retries))
        needs.agents.update(pending.manner.names)
        if claim:
            needs.grants.update(filter(None, (claim.grant, self._own_grant)))
            needs.meters.update([charge.meter for charge in claim.charges])

    def run(self, batch: Batch) -> Answer | None:
        if self._earlier:
            self._earlier.run(batch)
        answer = Answer(Action.DEFER, again="edition") if self._is_outdated else self._settle(batch)
        halts = batch.halts.all()
        return replace(answer, halts=halts_for(self._caller, halts)) if answer and halts else answer

    def _placed(self, recorder: Recorder, path: str) -> str:
        """The agent's path, once it is known to be the caller's. Raises `AuthorityError`."""
        ask, name = self._ask, path.partition("/")[0]
        if spelling := self._edition.charter.other_spelling(name):
            advice = "An admin must spell the two alike, or the limits would not bind it."
            raise AuthorityError("wrong_agent", f"The key says {name}, and the server's policy {spelling}. {advice}")
        if not (ask.claim and ask.claim.grant):
            if not is_own(path, self._caller.agents):
                raise wrong_agent(self._caller, path)
            return path
        self._lineage, self._own_grant = self._lineages.of(recorder, self._caller, ask.claim.grant), ask.claim.grant
        root, holder = self._lineage.places[0][1], self._lineage.places[-1][1]
        # Under a token, an agent keeps the name that its issuer gave it, and can take none above or beside that.
        top = root if is_own(root, self._caller.agents) else holder
        for candidate in (path, ask.agent, f"{root}/{ask.agent}"):
            if candidate == holder or (ask.by_name and top in with_those_above(candidate)):
                return candidate
        raise wrong_agent(self._caller, path)

    def _claim(self, recorder: Recorder, path: str) -> Claim | None:
        ask, charter, places = self._ask, self._edition.charter, self._lineage.places
        try:
            own = ask.claim and confined(ask.claim, self._caller.name, self._may_draw_on(recorder, ask.claim))
        except GatepostError:
            # A revoked name gives its old grant, also below a parent that has been renewed since.
            with recorder.reading() as store:
                if store.grants.ending(self._own_grant) == "revoked":
                    return Claim((), self._own_grant)
            raise
        if self._is_denied:
            return own
        places = self._lineages.extended(recorder, charter, places, path, only_look=ask.dry_run)
        if places and places[-1][0] != self._own_grant:
            self._kept_term = places[-1][0]
        chain = charter.chain(places, _with_those_above(ask, places), True) if places else None
        envelopes = charter.envelopes(path)
        if not (chain or envelopes or charter.governance.binds_all):
            return own
        call = Call(ask.tool, ask.fields, "/", "/", f"{self._caller.name}/{ask.entry.session}", "", path)
        return joined(
            own, charter.governance.claim(call, _NOTHING_KNOWN, _NO_FACTS, chain, envelopes, False, ask.sends)
        )

    def _may_draw_on(self, recorder: Recorder, claim: Claim) -> set[str]:
        """A dry run also looks at grants that are not made yet, which have no id to lead to those above them."""
        if not self._ask.dry_run:
            return {grant for grant, _, _ in self._lineage.places}
        grants = set(map(grant_of, meters_of(claim)))
        for grant in grants - {"", *(grant for grant, _, _ in self._lineage.places)}:
            self._lineages.of(recorder, self._caller, grant)
        return grants

    def _entry(self, path: str, claim: Claim | None) -> Decided:
        ask, key = self._ask, self._edition.key
        return replace(
            ask.entry,
            version=VERSION,
            time=now(),
            # Its end decides whether the call is sampled, which asking again must not change.
            id=os.urandom(8).hex() + own_id(key, self._caller, ask.entry.id)[-8:],
            agent=agent_label(key, path),
            tool=ask.tool if ask.tool == ask.entry.tool else name_label(key, ask.tool),
            reason_codes=scribe.reason_codes(key, Decision(Action.ALLOW, ask.findings)) if ask.findings else (),
            policy=f"{ask.entry.policy}+{self._edition.version.number}",
            decided_by="adapter" if _is_adapters(ask) else "gate",
            grant=claim.grant if claim else "",
            review="",
            kept="",
        )

    def _settle(self, batch: Batch) -> Answer | None:
        ask, key, pending = self._ask, self._edition.key, self._pending
        if ask.follows and (self._is_lost or _has_given_way(batch, self._own_grant)):
            return Answer(Action.DEFER, again="grant")
        if _has_given_way(batch, self._kept_term) and not (self._own_grant and batch.grants.ending(self._own_grant)):
            self._lineages.forget()
            return None
        if not ask.dry_run:
            self._take_up_retries(batch)
            if ask.model and any(each.model_change for each in pending.breakers):
                notice_model(batch, key, pending.call.agent, ask.model)
            if self._lineage.leased:
                batch.grants.tie_until(self._lineage.leased, pending.entry.time + GRANT_LEASE)
        try:
            settled = transact(batch, key, pending)
        except UnpreparedError:
            return Answer(Action.DEFER, again="shown")
        if not ask.entry.call_id and pending.open_as in batch.open_calls.times:
            # Nothing will complete it, so it is dated to be swept up soon.
            batch.open_calls.times[pending.open_as] = pending.entry.time - OPEN_CALL_MICROSECONDS + RETRY_WITHIN
        decision = settled.decision
        is_clear = ask.edition == self._edition.tag and _ABOUT_THE_AGENT.isdisjoint(decision.reason_codes)
        return Answer(
            decision.action,
            would=decision.would,
            review=decision.review,
            findings=decision.findings,
            fresh=settled.fresh,
            opened=settled.opened,
            is_clear=is_clear,
        )

    def _take_up_retries(self, batch: Batch) -> None:
        """What an unanswered try has paid for, this one need not."""
        calls, pending = batch.open_calls, self._pending
        for slot in self._retries:
            tried = calls.find(slot)
            if tried and slot != pending.open_as and tried.paid == pending.payment(self._edition.key):
                calls.close(slot)
                calls.open(pending.open_as, replace(tried, fingerprint=b"retried"), pending.entry.time)
                return


def _is_adapters(ask: Ask) -> bool:
    """An adapter's own refusal owes nothing to the policy."""
    return ask.entry.decided_by == "adapter"


def _has_given_way(batch: Batch, grant: str) -> bool:
    return grant != "" and batch.grants.ending(grant) in (None, "renewed", "finished", "revoked_above")


def _with_those_above(ask: Ask, places: tuple[Place, ...]) -> Easing:
    """A call that was charged to a grant was charged to all above it, also those that the agent does not know of."""
    if not ask.easing.paid:
        return ask.easing
    grants = [grant for grant, _, _ in places]
    deepest = max((index for index, grant in enumerate(grants) if grant in ask.easing.paid), default=-1)
    return replace(ask.easing, paid=tuple(grants[: deepest + 1]))


def _is_a_call(shown: dict[str, object]) -> bool:
    return "input" in shown and isinstance(shown.get("findings"), list) and is_readable(shown)
