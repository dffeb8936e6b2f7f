"""Whether the record verifies: finding out, and the last result."""

from msgspec import json

from gatepost.gate.remote.views import Verification
from gatepost.model.durations import SECOND
from gatepost.model.errors import StoreError
from gatepost.model.limits import MAX_CLOCK_SKEW
from gatepost.record.entry import now
from gatepost.record.evidence import Record, VerificationError
from gatepost.record.recorder import Recorder

VERIFY_EVERY = 3600 * SECOND
"""From the end of one verification to the start of the next."""

_INSERT = "INSERT INTO catalog_verification (id, due, body) VALUES (1, ?, ?) ON CONFLICT (id) DO UPDATE SET"


def last_verification(recorder: Recorder) -> Verification | None:
    with recorder.reading() as store:
        rows = store.database.query("SELECT body FROM catalog_verification WHERE body IS NOT NULL")
    return json.decode(rows[0][0], type=Verification) if rows else None


def verify_now(recorder: Recorder, checkpoint: str | None = None, key: str | None = None) -> Verification:
    """It reads the whole record. What a caller's own checkpoint or key gives is not kept: those may be wrong."""
    try:
        result = Verification(now(), Record(recorder).verify(checkpoint=checkpoint, key=key), [])
    except VerificationError as error:
        # An outage says nothing about the record.
        if all(fault.code == "unreadable" and fault.seq is None for fault in error.faults):
            raise StoreError(str(error)) from error
        result = Verification(now(), error.checked, error.faults)
    if checkpoint is None and key is None:
        with recorder.changing(durable=False) as store:
            store.database.execute(f"{_INSERT} body = excluded.body", (0, json.encode(result)))
    return result


def claim_turn(recorder: Recorder, until: int) -> bool:
    """Whether a verification is due. If so, it is for the caller to do, and none is due again before `until`."""
    ahead = now() + 1, now() + VERIFY_EVERY + MAX_CLOCK_SKEW  # Any later turn was set by a clock that was wrong.
    with recorder.reading() as store:
        if store.database.query("SELECT 1 FROM catalog_verification WHERE due BETWEEN ? AND ?", ahead):
            return False
    with recorder.changing(durable=False) as store:
        statement = f"{_INSERT} due = excluded.due WHERE catalog_verification.due NOT BETWEEN ? AND ?"
        return bool(store.database.execute(statement, (until, None, *ahead)))


def put_off(recorder: Recorder, until: int) -> None:
    with recorder.changing(durable=False) as store:
        store.database.execute("UPDATE catalog_verification SET due = ?", (until,))
