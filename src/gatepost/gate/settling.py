"""The second half of the pipeline, as one transaction: halt, grant, budgets, session, approval, breakers, entry."""

from msgspec import Struct
from msgspec.structs import replace

from gatepost.gate.payment import pay, quote
from gatepost.gate.pending import Pending
from gatepost.gate.usual import settled_as_usual
from gatepost.model.claim import Claim
from gatepost.model.decision import Action, Decision, Finding, objection
from gatepost.model.errors import GatepostError, StoreError
from gatepost.oversight import requests
from gatepost.oversight.halts import halted
from gatepost.oversight.requests import Request
from gatepost.record.entry import Decided
from gatepost.record.key import Key
from gatepost.record.recorder import Recorder
from gatepost.record.settle import append
from gatepost.store.halts import last_known
from gatepost.store.store import Store

_NO_CLAIM = Claim()


class Settled(Struct, frozen=True, gc=False):
    decision: Decision
    fresh: bool = True
    """False if the record has this verdict on this open call already."""
    opened: Request | None = None
    again: str = ""
    """What a server wants brought up to date before it decides. Nothing has been recorded."""


class UnpreparedError(Exception):
    """Raised before anything is written, so that the values to be kept are scrubbed while no lock is held."""


def settle_call(recorder: Recorder, pending: Pending) -> Settled:
    try:
        return recorder.attempt(_settle, pending, pending.claim is not None)
    except UnpreparedError as needed:
        pending.prepare(recorder.key, *needed.args)
        return settle_call(recorder, pending)
    except StoreError as error:
        decision = unsettled(pending, halted(last_known(recorder.folder), pending.call.agent), error)
        if not pending.manner.dry_run:
            recorder.hold(pending.settlement(recorder.key, decision))
        return Settled(decision)


def unsettled(pending: Pending, halt: Finding | None, error: GatepostError) -> Decision:
    """The verdict when the store cannot be asked."""
    if pending.claim is None:
        return pending.with_objections(_present(halt))
    decision = pending.with_objections([*_present(halt), deferral(error), *pending.claim.findings])
    # No request was opened, so there is nothing for a person to approve.
    return replace(decision, action=Action.DEFER) if decision.action is Action.REVIEW else decision


def deferral(error: GatepostError) -> Finding:
    message = f"This call's limits cannot be checked without the store: {error}."
    return objection("store_unavailable", message, "Try again shortly, and report it if it lasts.", Action.DEFER)


def _settle(store: Store, key: Key, pending: Pending) -> Settled:
    if settled_as_usual(store, key, pending):
        return Settled(pending.inspected)
    with store.database.transaction():
        return transact(store, key, pending)


def transact(store: Store, key: Key, pending: Pending) -> Settled:
    """Inside the caller's transaction."""
    call, entry, claim = pending.call, pending.entry, pending.claim or _NO_CLAIM
    halt = halted(store.halts.all(), call.agent)
    findings = [*_present(halt), *_ended(store, claim, pending), *claim.findings]
    open_call = store.open_calls.find(slot) if (slot := pending.slot(key)) else None
    paid = open_call is not None and open_call.paid == pending.payment(key)
    shortfalls, totals = ([], {}) if paid else quote(store, key, claim, entry.time)
    decision = pending.with_objections(findings + shortfalls)

    ticket, opening, request = b"", "", None
    if decision.action is Action.REVIEW and open_call and paid:
        decision = _released(decision, open_call.review)
    elif decision.action is Action.REVIEW:
        ticket = pending.ticket(key, decision.findings)
        decision = _as_answered(store, decision, request := requests.current(store, ticket))
        if decision.review is None and not pending.manner.dry_run:
            decision = replace(decision, review=(opening := requests.new_id()))
    elif decision.allowed and not paid and claim.sample and int(entry.id[-8:], 16) < claim.sample * 16**8:
        opening = requests.new_id()
    if pending.manner.dry_run:
        return Settled(decision, fresh=False)
    if pending.needs_preparing(bool(opening), decision):
        raise UnpreparedError(bool(opening), decision)

    if request and decision.allowed:
        requests.use(store, request)
    if decision.allowed and not paid:
        pay(store, key, claim, totals, entry.time, will_complete=bool(entry.call_id))
    settlement = pending.settlement(key, decision, for_reviewer=opening)
    if not append(store, key, settlement):
        return Settled(decision, fresh=False)
    assert isinstance(settlement.entry, Decided)
    opened = _open_request(store, pending, settlement.entry, ticket) if opening else None
    if pending.policy.breakers and not halt:
        # Asking again about a request that waits is what the agent was told to do.
        waits = decision.action is Action.REVIEW and not opening
        _count(store, key, pending, refused=not decision.allowed and not waits)
    return Settled(decision, True, opened)


def _present(finding: Finding | None) -> list[Finding]:
    return [finding] if finding else []


def _ended(store: Store, claim: Claim, pending: Pending) -> list[Finding]:
    revoked = next(filter(None, map(store.grants.revoked, pending.manner.names)), None)
    grant = revoked.id if revoked else claim.grant
    if not grant:
        return []
    from gatepost.authority.ledger import standing

    return _present(standing(store, grant, pending.call.agent))


def _as_answered(store: Store, decision: Decision, request: Request | None) -> Decision:
    if request is None:
        return decision
    if request.state == "approved":
        return _released(decision, request.id)
    if request.state == "pending":
        return replace(decision, review=request.id)
    answer = request.answers[-1]
    why = str(requests.values_of(store, answer).get("why", "")).rstrip(".")
    message = f"{answer.by} rejected this call{f': {why}' if why else ''}."
    rejected = objection("review_rejected", message, "Do not send it again. Report the rejection.")
    return Decision(Action.DENY, (rejected, *decision.findings), decision.effects, review=request.id)


def _released(decision: Decision, review: str) -> Decision:
    findings = tuple([replace(finding, action=Action.ALLOW) for finding in decision.findings])
    return Decision(Action.ALLOW, findings, decision.effects, review=review)


def _open_request(store: Store, pending: Pending, entry: Decided, ticket: bytes) -> Request:
    rules, call = pending.policy.reviews, pending.call
    stakes = pending.claim.stakes if pending.claim else None
    is_large = rules.two_from_stakes is not None and stakes is not None and stakes >= rules.two_from_stakes
    needed = 2 if ticket and (is_large or rules.needs_two(call.tool)) else 1
    breaker = next((each.rejections for each in pending.breakers if each.rejections), None)
    return requests.open_request(store, entry, call.agent, ticket, rules, needed, breaker)


def _count(store: Store, key: Key, pending: Pending, *, refused: bool) -> None:
    tripping = (each for table in pending.breakers for each in (table.calls, table.refusals if refused else None))
    for breaker in dict.fromkeys(filter(None, tripping)):
        breaker.count_one(store, key, pending.call.agent)
