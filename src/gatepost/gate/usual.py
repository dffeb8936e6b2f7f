"""Settling the usual call without reading the store.

Each write holds its own condition. If one fails, nothing has changed, and `settling` finds out why.
"""

from gatepost.gate.pending import Pending
from gatepost.model.claim import Charge, Claim
from gatepost.model.decision import Action
from gatepost.record.entry import encode
from gatepost.record.key import Key
from gatepost.record.settle import sweep_sometimes
from gatepost.store.store import Store


class _UnusualError(Exception):
    """Rolls back the writes before the one that failed."""


def settled_as_usual(store: Store, key: Key, pending: Pending) -> bool:
    """Whether the call is now paid for and recorded, with the verdict of inspection."""
    claim, policy, entry, manner = pending.claim, pending.policy, pending.entry, pending.manner
    if pending.inspected.action is Action.REVIEW or manner.dry_run or policy.breakers or policy.keeping.beyond_reviews:
        return False
    charges = claim.charges if claim else ()
    if claim and claim != Claim((), claim.grant, charges, stakes=claim.stakes):
        return False
    if charges and pending.inspected.action is not Action.ALLOW:
        return False
    for charge in charges:
        if not charge.counts_calls:
            return False
    body = encode(entry)
    mac = key.mac(body)
    if not charges and (manner.new_id or not entry.call_id):
        is_recorded = bool(store.entries.append_if_clear(body, mac, entry.grant, manner.names))
        pending.needs_no_closing = is_recorded and entry.call_id != ""
        return is_recorded
    try:
        _write(store, key, pending, charges, body, mac)
    except _UnusualError:
        return False
    return True


def _write(store: Store, key: Key, pending: Pending, charges: tuple[Charge, ...], body: bytes, mac: bytes) -> None:
    entry = pending.entry
    settlement = pending.settlement(key, pending.inspected) if entry.call_id else None
    with store.database.transaction():
        if settlement and settlement.opens:
            sweep_sometimes(store, entry)
            if not store.open_calls.open_new(settlement.call, settlement.opens, entry.time):
                raise _UnusualError
        for charge in charges:
            if not store.meters.count_one(charge.meter, int(charge.ceiling)):
                raise _UnusualError
        if not store.entries.append_if_clear(body, mac, entry.grant, pending.manner.names):
            raise _UnusualError
