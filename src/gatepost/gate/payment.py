"""Testing a claim against the store, and paying it. Both run inside one transaction."""

from gatepost.model.claim import Claim, Mark
from gatepost.model.decision import Finding
from gatepost.model.fields import add, from_text
from gatepost.model.limits import MAX_CLOCK_SKEW
from gatepost.record.key import Key
from gatepost.store.store import Store


def quote(store: Store, key: Key, claim: Claim, now: int) -> tuple[list[Finding], dict[str, str]]:
    """What the store holds against a claim, and where its meters would stand once it is paid."""
    findings, totals = [], {}
    if claim.charges:
        spent = store.meters.spent([charge.meter for charge in claim.charges])
        for charge in claim.charges:
            total = add(from_text(spent.get(charge.meter, "0")), charge.amount)
            totals[charge.meter] = str(total)
            if total > charge.ceiling:
                findings.append(charge.if_over)
    for window in claim.windows:
        oldest = store.ticks.oldest(window.meter, window.count)
        if oldest is not None and oldest > now - window.length:
            findings.append(window.if_full)
            if oldest > now + MAX_CLOCK_SKEW:
                # The clock was set back. The agent waits one window, and not until the clock has caught up.
                store.ticks.bring_back(window.meter, now)
    for condition in claim.conditions:
        present = all(store.marks.has(key.digest_of(*mark)) for mark in condition.present)
        if present and not any(store.marks.has(key.digest_of(*mark)) for mark in condition.absent):
            findings.append(condition.finding)
    return findings, totals


def pay(store: Store, key: Key, claim: Claim, totals: dict[str, str], now: int, will_complete: bool) -> None:
    if totals:
        store.meters.set(totals)
    for window in claim.windows:
        store.ticks.add(window.meter, window.count, now)
    if claim.marks:
        store.marks.add(digests(key, claim.marks))
    if marks := claim.session_marks if will_complete else claim.session_marks + claim.marks_of_success:
        store.marks.add_for_session(digests(key, marks), now)


def digests(key: Key, marks: tuple[Mark, ...]) -> bytes:
    return b"".join([key.digest_of(*mark) for mark in marks])
