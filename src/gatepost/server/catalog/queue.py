"""The requests for a person's answer."""

import re
from hashlib import sha256
from typing import Literal

from gatepost.gate.remote.views import Queue, ReviewInContext, Waiting, with_kept
from gatepost.model.errors import GatepostError
from gatepost.oversight import requests
from gatepost.oversight.requests import Request
from gatepost.record.entry import Decided, Entry, now
from gatepost.record.history import Line
from gatepost.record.recorder import Recorder
from gatepost.record.selection import session_of
from gatepost.server.catalog.reader import Query, Reader
from gatepost.server.catalog.terms import term
from gatepost.store.grants import NEVER
from gatepost.store.review_lists import FRONT, Place, Placed, ReviewLists
from gatepost.store.store import Store

Shown = Literal["pending", "approved", "rejected", "used", "closed", "expired", "past"]
"""A state, or with `past` any but `pending`."""

STEPS_SHOWN = 30
_MOST_ASKINGS = 100


def queue(recorder: Recorder, state: Shown = "pending", after: str | None = None, limit: int = 50) -> Queue:
    """Pending requests come in the order in which they expire. Of any others, the last to open comes first."""
    place = None if after is None else _place(after)
    with recorder.reading() as store:
        lists = ReviewLists(store.database)
        if state == "pending":
            found = lists.pending(now(), limit + 1, after=place or FRONT)
        else:
            found = _past(lists, state, place or (NEVER, ""), limit + 1)
        following = "{}-{}".format(*found[limit - 1][0]) if found[limit:] else None
        return Queue([with_kept(store, requests.from_row(row)) for _, row in found[:limit]], following, _waiting(store))


def waiting(recorder: Recorder) -> Waiting:
    with recorder.reading() as store:
        return _waiting(store)


def review(recorder: Recorder, request_id: str) -> ReviewInContext:
    with recorder.reading() as store:
        request = requests.find(store, request_id)
        steps, has_earlier = _steps(Reader(store, recorder.key), request)
        return ReviewInContext(with_kept(store, request), steps, has_earlier)


def _past(lists: ReviewLists, state: Shown, before: Place, count: int) -> list[Placed]:
    time = now()
    found = lists.usable(time, before, count) if state in ("approved", "past") else []
    for lapsed in ("pending", "approved") if state in ("expired", "past") else ():
        found += lists.past(lapsed, time, before, count)
    for ended in ("rejected", "used", "closed"):
        if state in (ended, "past"):
            found += lists.past(ended, NEVER, before, count)
    return sorted(found, reverse=True)


def _place(after: str) -> Place:
    if not (found := re.fullmatch(r"([0-9]{1,18})-([0-9a-f]{1,64})", after)):
        raise GatepostError(f"{after!r} is not a place in the queue; give the `next` of the page before")
    return int(found[1]), found[2]


def _waiting(store: Store) -> Waiting:
    row = ReviewLists(store.database).pending_figures(now())
    return Waiting(row[0], sha256(ascii(row).encode()).hexdigest()[:16])


def _steps(reader: Reader, request: Request) -> tuple[list[Line], bool]:
    def asks(entry: Entry) -> bool:
        return type(entry) is Decided and entry.review == request.id

    askings = reader.find(Query(asks, [term(reader.key, "review", request.id)]), _MOST_ASKINGS).lines
    held = next((line for line in reversed(askings) if line.entry and asks(line.entry)), None)
    if case := request.case:
        query = Query(lambda entry: getattr(entry, "case", "") == case, [term(reader.key, "case", case)])
    elif held and held.entry and (session := session_of(held.entry)):
        query = Query(lambda entry: session_of(entry) == session, [term(reader.key, "session", session)])
    else:
        return [held] if held else [], False
    found = reader.find(query, STEPS_SHOWN, held.seq + 1 if held else NEVER)
    return found.lines[::-1], found.next is not None
