"""Loading a record from disk and verifying it, beside attenu-guard. Times are medians of CPU time.

Both logs hold one decision to an entry, made by the contender itself. Ours are then copied with new ids, to save time.
Peak memory is that of `gatepost verify`.
"""

import os
import time
from hashlib import sha256

from msgspec.structs import replace

from benchmarks.harness import Row, installed, take_turns
from benchmarks.processes import command_peak_mb
from gatepost import Gate
from gatepost.record.entry import encode, stamp
from gatepost.record.evidence import Record


def grow(state, size):
    """Fill the record up to `size` entries, ten to a case, and seal it."""
    with Gate(state_dir=state, policy={}) as gate:
        gate.check("crm_read", {"rows": 10}, agent="lead")
    with Record(state) as record:
        last, key = next(record.lines()), record.recorder.key
        with record.recorder.changing(durable=False) as store:
            for number in range(last.seq, size):
                _, now, entry_id = stamp()
                body = encode(replace(last.entry, time=now, id=entry_id, case=f"{number // 10:024x}"))
                store.entries.append(body, key.mac(body))
        record.checkpoint()


def attenu_guard(size):
    if not (attenu := installed("attenu_guard")):
        return None
    from attenu_guard.audit import AuditLog

    guard = attenu.Guard.issue("lead", attenu.Authority(scopes={"crm.read"}), audit_path="audit.jsonl")
    for _ in range(size - 1):
        guard.check("crm.read", context={"rows": 10}, tool="crm_read")

    def verify(_):
        entries = AuditLog.load("audit.jsonl")
        assert len(entries) == size and AuditLog.verify(entries)[0]

    return verify


def rows(options):
    state, size = os.environ["GATEPOST_HOME"], options.sized(100_000, 1000)
    grow(state, size // 10)
    smaller_peak = command_peak_mb(["verify"])
    grow(state, size)
    with Record(state) as record, record.recorder.reading() as store:
        bodies = [body for _, body, _ in store.entries.between(1, size, size)]

    def ours(_):
        with Record(state) as record:
            assert record.verify().sealed == size

    def floor(_):
        for body in bodies:
            sha256(body).digest()

    times = take_turns({"ours": ours, "peer": attenu_guard(size), "floor": floor}, range(3), clock=time.process_time)
    yield Row(
        f"Load and verify {size:,} entries",
        times.median("ours"),
        peer_name="attenu-guard",
        peer=times.median("peer"),
        target=5,
        floor_name="SHA-256 of each",
        floor=times.median("floor"),
        peak_mb=command_peak_mb(["verify"]),
        note=f"the peak is {smaller_peak:.0f} MB for {size // 10:,}",
    )
