"""Filling the index, and emptying it behind an archive. The work is done first, and the write lock taken last."""

from msgspec import json

from gatepost.record.key import Key
from gatepost.record.recorder import Recorder
from gatepost.server.catalog.batch import MOST_ENTRIES, Batch, TooVariedError
from gatepost.server.catalog.tables import Index
from gatepost.server.catalog.tallies import HOUR, decode_tally, tallied
from gatepost.server.catalog.terms import TERMS, unpacked
from gatepost.store.database import Row
from gatepost.store.entries import LAST_SEQ
from gatepost.store.store import Store

FEWEST_ENTRIES = 128
"""Reading fewer than this costs less than the rows that would index them."""


def index_batch(recorder: Recorder, fewest: int = FEWEST_ENTRIES) -> bool:
    """Index the next entries. False if there are too few, or if another replica was quicker."""
    with recorder.reading() as store:
        cursor = Index(store.database).cursor()
        if store.entries.last() - cursor < fewest or not (rows := store.entries.between(cursor + 1, LAST_SEQ, 1)):
            return False
        first = rows[0][0]
        if not (rows := store.entries.between(first, first + MOST_ENTRIES - 1, MOST_ENTRIES)):
            return False  # They have just been archived.
        batch, times, postings = _as_many_as_fit(recorder.key, rows)
        tallies, hours = _new_tallies(store, batch), {time - time % HOUR for time in times}
    with recorder.changing(durable=False) as store:
        index = Index(store.database)
        if index.cursor() != cursor:
            return False
        index.add(min(batch.entries), max(batch.entries), (min(times), max(times)), hours, postings)
        index.put_tallies(tallies)
    return True


def index_all(recorder: Recorder) -> None:
    while index_batch(recorder, 1):
        pass


def drop_archived_batch(recorder: Recorder) -> bool:
    """False if there is none. Tallies stay: they name no entry."""
    with recorder.reading() as store:
        index = Index(store.database)
        if (batch := index.oldest_before(store.entries.first())) is None:
            return False
        terms = unpacked(index.items(TERMS, batch), "q")
    with recorder.changing(durable=False) as store:
        Index(store.database).remove(batch, terms)
    return True


def _as_many_as_fit(key: Key, rows: list[Row]) -> tuple[Batch, list[int], list[Row]]:
    while True:
        batch = Batch(rows)
        try:
            return batch, (times := batch.times()), batch.postings(key, times)
        except TooVariedError:
            rows = rows[: len(rows) // 2]


def _new_tallies(store: Store, batch: Batch) -> list[Row]:
    index, rows = Index(store.database), []
    for (length, start), tally in tallied(store, batch.entries.values()).items():
        for earlier in index.tallies(length, (start, start + 1)).values():
            tally.add(decode_tally(earlier))
        rows.append((length, start, json.encode(tally)))
    return rows
