"""Letting go: moving old entries to a file, and erasing kept values. Neither changes the tree."""

from collections.abc import Iterator

from gatepost.model.errors import GatepostError, StoreError
from gatepost.record.blocks import block_of, readable
from gatepost.record.entry import Changed, Decided, Entry, Step, now, stamp
from gatepost.record.export.files import new_file
from gatepost.record.history import pages
from gatepost.record.proof.bundle import verify_bundle
from gatepost.record.proof.proving import seal_all, span, write_bundle
from gatepost.record.proof.stored import voids_between
from gatepost.record.proof.verifying import verify_store
from gatepost.record.recorder import Recorder
from gatepost.record.selection import Matcher
from gatepost.record.settle import Settlement, append, arrival_key
from gatepost.store.store import Store

_AT_ONCE = 900


def archive(recorder: Recorder, path: str, before: int, by: str) -> range:
    """Move the oldest entries, up to the first that is not older than `before`, and give their `seq`.

    Nothing is deleted until the record has verified, the file is on disk and has verified, and the record says so.
    """
    head = seal_all(recorder)
    archived = verify_store(recorder).archived
    with recorder.reading() as store:
        first = min(store.entries.first() or 1, archived + 1)  # An archiving that was cut short left entries behind.
    moved = range(first, _first_to_stay(recorder, first, head.checkpoint.size, before))
    if not moved:
        return moved
    entries = f"{moved[0]}-{moved[-1]}"
    with new_file(path) as file:
        write_bundle(file, recorder, head, span(moved[0], moved[-1]), {"archive": entries}, values=True)
    damaged = sum(1 for _ in voids_between(recorder, moved[0], moved[-1]))
    if verify_bundle(path, head.keys[-1]).sealed != len(moved) - damaged:
        raise GatepostError(f"the record changed while {path} was written; nothing was deleted")
    with recorder.changing() as store:
        append(store, recorder.key, Settlement(Changed(*stamp(), "archived", entries, "", by)))
    seal_all(recorder)
    for start in moved[::_AT_ONCE]:
        end = min(start + _AT_ONCE - 1, moved[-1])
        with recorder.changing(durable=False) as store:
            rows = store.entries.between(start, end, _AT_ONCE)
            _forget(store, [entry for _, body, _ in rows if (entry := readable(body))])
            store.entries.remove(start, end)
            store.seals.drop_summaries(block_of(end + 1))
    return moved


def _forget(store: Store, entries: list[Entry]) -> None:
    """What the store holds only for the sake of these entries."""
    store.kept_batches.erase([entry.id for entry in entries])
    if entries:
        store.entries.forget_arrivals([arrival_key(entry) for entry in entries])
    if reviews := {entry.review for entry in entries if isinstance(entry, Decided) and entry.review}:
        store.reviews.remove_expired(reviews, now())


def _first_to_stay(recorder: Recorder, seq: int, size: int, before: int) -> int:
    while seq <= size:
        last = min(size, seq + _AT_ONCE - 1)
        damaged = set(voids_between(recorder, seq, last))
        with recorder.reading() as store:
            for at, body, _ in store.entries.between(seq, last, _AT_ONCE):
                if at in damaged:
                    continue
                if (entry := readable(body)) is None or entry.time >= before or _awaits_review(store, entry):
                    return int(at)
        seq = last + 1
    return seq


def _awaits_review(store: Store, entry: Entry) -> bool:
    """Its reviewer still needs its values."""
    rows = store.reviews.by_id(entry.review) if isinstance(entry, Decided) and entry.review else []
    return any(state in ("pending", "approved") and expires > now() for _, state, expires in rows)


def erase_cases(recorder: Recorder, matcher: Matcher, by: str) -> int:
    """Erase the values of the matcher's cases, and count the entries that had some."""
    cases, erased = sorted(matcher.cases or ()), 0
    ids = list(_ids_with_values(recorder, matcher))
    with recorder.changing() as store:
        for start in range(0, len(ids), _AT_ONCE):
            erased += store.kept_batches.erase(ids[start : start + _AT_ONCE])
        for case in cases if erased else ():
            append(store, recorder.key, Settlement(Changed(*stamp(), "erased", "", "", by, case)))
    _leave_no_trace(recorder)
    return erased


def erase_expired(recorder: Recorder) -> int:
    erased = 0
    while True:
        with recorder.changing() as store:
            if not (count := store.kept.erase_expired(now())):
                break
        erased += count
    _leave_no_trace(recorder)
    return erased


def _ids_with_values(recorder: Recorder, matcher: Matcher) -> Iterator[str]:
    for page in pages(recorder, matcher, oldest_first=False):
        for line in page.lines:
            if isinstance(entry := line.entry, Decided | Changed | Step) and entry.kept and matcher.takes(entry):
                yield entry.id


def _leave_no_trace(recorder: Recorder) -> None:
    if not recorder.empty_journal():
        raise StoreError("the values are erased, but a reader keeps old pages in gatepost.db-wal; run this again")
