"""Appending an entry, with what goes with it."""

from msgspec import Struct

from gatepost.model.durations import SECOND
from gatepost.record.entry import Completed, Entry, Gap, encode
from gatepost.record.kept import Kept
from gatepost.record.key import Key
from gatepost.store.calls import OpenCall
from gatepost.store.store import Store

OPEN_CALL_MICROSECONDS = 7 * 24 * 3600 * SECOND
"""How long a call that never completes is remembered, at least."""


class Settlement(Struct, frozen=True, gc=False):
    """An entry to append. `call` stands for its session and call id, if it has one.

    With `opens`, the entry opens that call. Without, it completes it.
    """

    entry: Entry
    call: bytes = b""
    opens: OpenCall | None = None
    kept: Kept | None = None


def settle(store: Store, key: Key, settlement: Settlement) -> bool:
    """Apply a settlement that arrives on time. False if it repeats an earlier one, and so changes nothing."""
    if not settlement.call and not settlement.kept:
        return append(store, key, settlement)  # A single statement is its own transaction.
    with store.database.transaction():
        return append(store, key, settlement)


def settle_all(store: Store, key: Key, settlements: list[Settlement]) -> None:
    with store.database.transaction():
        for settlement in settlements:
            append(store, key, settlement)


def settle_late(store: Store, key: Key, settlements: list[Settlement]) -> None:
    """Apply settlements that waited. Another process may be delivering the same ones."""
    with store.database.transaction():
        arrivals = {arrival_key(settlement.entry): settlement for settlement in settlements}
        first = store.entries.first_arrivals([*arrivals])
        for arrival, settlement in arrivals.items():
            if arrival in first:
                append(store, key, settlement)


def arrival_key(entry: Entry) -> str:
    """What `first_arrivals` knows an entry by. It starts with the time, so that its index grows at one end."""
    if isinstance(entry, Gap):
        return entry.id  # Each process that finds a damaged file reports the same gap, at a time of its own.
    return f"{entry.time:014x}{entry.id}"


def append(store: Store, key: Key, settlement: Settlement) -> bool:
    """Apply a settlement inside the caller's transaction."""
    entry, call = settlement.entry, settlement.call
    if settlement.opens:
        sweep_sometimes(store, entry)
        if not store.open_calls.open(call, settlement.opens, entry.time):
            return False
    elif call and isinstance(entry, Completed) and not _close(store, call, entry):
        return False
    if settlement.kept:
        store.kept.put(entry.id, settlement.kept.body, settlement.kept.expires)
    body = encode(entry)
    store.entries.append(body, key.mac(body))
    return True


def sweep_sometimes(store: Store, entry: Entry) -> None:
    if entry.id.startswith("000"):  # Ids are random, so one call in 4,096 sweeps up.
        store.open_calls.close_before(entry.time - OPEN_CALL_MICROSECONDS)


def _close(store: Store, call: bytes, entry: Completed) -> bool:
    if store.open_calls.close_if_plain(call):
        return True
    opened = store.open_calls.find(call)
    if opened is None:
        return False
    store.open_calls.close(call)
    if entry.outcome == "ok":
        store.marks.add_for_session(opened.marks, entry.time)
    if opened.review and not opened.paid and entry.outcome != "cancelled":
        # The call was held and ran all the same: the host's own prompt answered the request.
        store.reviews.close(opened.review)
    return True
