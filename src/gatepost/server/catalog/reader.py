"""Finding lines: among the newest entries by reading them, and among the rest through the index."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from hmac import compare_digest
from itertools import groupby, islice
from typing import NamedTuple

from gatepost.gate.remote.views import Found
from gatepost.record.blocks import CallId, readable
from gatepost.record.entry import Completed, Decided, Entry
from gatepost.record.history import Line
from gatepost.record.key import Key
from gatepost.server.catalog.batch import MOST_ENTRIES, SHIFT, STILL_OPEN, Batch
from gatepost.server.catalog.tables import Index, Period
from gatepost.server.catalog.tallies import HOUR
from gatepost.server.catalog.terms import LEFT_OPEN, TIMES, term, traits_term, unpacked
from gatepost.store.entries import LAST_SEQ
from gatepost.store.store import Store

TAIL = 2 * MOST_ENTRIES
"""The most unindexed entries that one read looks at."""

MOST_POSTINGS = 256
"""After this many a search gives what it has, and says where to go on."""

_OUTCOMES_AHEAD = 512
_AT_ONCE = 64


class Query(NamedTuple):
    """Entries with one of `terms`, with `other` as well, and in `period`. `takes` says the same of an entry itself."""

    takes: Callable[[Entry], bool]
    terms: Sequence[int]
    other: int | None = None
    period: Period | None = None


class _Hit(NamedTuple):
    seq: int
    outcome: int | None
    is_open: bool = False
    """Whether its outcome, if it has one, is in a later batch."""


class _GaveUpError(Exception):
    """Its argument is the `seq` below which nothing has been searched."""


class Reader:
    """One look at the record. It need see nothing from `before` on, apart from outcomes."""

    def __init__(self, store: Store, key: Key, before: int | None = None) -> None:
        self.store, self.key = store, key
        self.index = Index(store.database)
        self._cursor, last = self.index.cursor(), store.entries.last()
        self._before = last + 1 if before is None else min(max(before, 0), last + 1)
        is_far_behind = last - self._cursor > TAIL
        self._top = min(last, max(self._before, self._cursor) + _OUTCOMES_AHEAD) if is_far_behind else last
        self.unsearched = max(0, self._top - TAIL - self._cursor)

    @cached_property
    def tail(self) -> Batch:
        return Batch(self.store.entries.between(self._cursor + self.unsearched + 1, self._top, TAIL))

    def is_current(self) -> bool:
        return self.index.cursor() == self._cursor

    def find(self, query: Query, limit: int, before: int = LAST_SEQ) -> Found:
        hits, following = [], None
        try:
            for hit in islice(self._hits(query, min(before, self._before)), limit + 1):
                hits.append(hit)
        except _GaveUpError as stopped:
            following = stopped.args[0]
        if len(hits) > limit:
            hits.pop()
            following = hits[-1].seq
        # What a damaged entry says of itself cannot be trusted, so any that is met on the way is given too.
        lines = [line for line in self._lines(hits) if not (line.entry and line.authentic) or query.takes(line.entry)]
        passed_over = self.unsearched if following is None or following <= self._cursor + self.unsearched else 0
        return Found(lines, following, passed_over)

    def line(self, seq: int) -> Line | None:
        if seq > self._cursor:
            hits = [self._in_tail(seq)]
        else:
            rows = self.index.postings([traits_term(self.key)], None, (0, seq), None, 1)
            hits = [
                _hit(row[0], item) for row in rows for item in unpacked(row[1], "I") if item >> SHIFT == seq - row[0]
            ]
        return next(iter(self._lines(hits)), None)

    def _hits(self, query: Query, before: int) -> Iterator[_Hit]:
        if before > self._cursor + 1:
            for seq, entry in reversed(self.tail.entries.items()):
                if seq < before and type(entry) is not Completed and (entry is None or query.takes(entry)):
                    yield self._in_tail(seq)
        for batch, items in self._batches(query, min(before - 1, self._cursor)):
            yield from (_hit(batch, item) for item in sorted(items, reverse=True) if batch + (item >> SHIFT) < before)

    def _in_tail(self, seq: int) -> _Hit:
        return _Hit(seq, self.tail.outcomes.get(seq))

    def _batches(self, query: Query, last: int) -> Iterator[tuple[int, Sequence[int]]]:
        first, terms, period = 1, query.terms, query.period
        if period:
            first, newest = self.index.batches_of((period[0] - period[0] % HOUR, period[1]))
            last = min(last, newest)
        count, seen = len(terms) + 1, 0
        while terms and first <= last:
            if seen >= MOST_POSTINGS:
                raise _GaveUpError(last + 1)
            rows = self.index.postings(terms, query.other, (first, last), period, count)
            groups = [list(group) for _, group in groupby(rows, lambda row: row[0])]
            is_all = len(rows) < count
            if not is_all and len(terms) > 1:
                groups.pop()  # The next query gives the whole of that batch.
            for group in groups:
                batch, _, others, is_within = group[0]
                items: Sequence[int] = unpacked(b"".join(row[1] for row in group), "I")
                if query.other:
                    items = list(set(items).intersection(unpacked(others, "I"))) if others else []
                if items and period and not is_within:
                    times = unpacked(self.index.items(TIMES, batch), "q")
                    items = [item for item in items if times and period[0] <= times[item >> SHIFT] < period[1]]
                yield batch, items
                last = batch - 1
            if is_all:
                return
            seen, count = seen + len(groups), min(4 * count, len(terms) + _AT_ONCE)

    def _lines(self, hits: list[_Hit]) -> list[Line]:
        rows = self.index.entries([seq for hit in hits for seq in (hit.seq, hit.outcome) if seq])
        entries = {seq: readable(body) for seq, (body, _) in rows.items()}
        waiting = {hit.seq: entries.get(hit.seq) for hit in hits if hit.is_open}
        late = self._late_outcomes({seq: _call(each) for seq, each in waiting.items() if type(each) is Decided})
        late_rows = self.index.entries(list(late.values()))
        rows |= late_rows
        entries |= {seq: readable(body) for seq, (body, _) in late_rows.items()}

        def holds(seq: int) -> bool:
            return entries[seq] is not None and compare_digest(rows[seq][1], self.key.mac(rows[seq][0]))

        lines = []
        for seq, outcome_seq, _ in hits:
            if seq in entries and not isinstance(entry := entries[seq], Completed):
                ended = entries.get(outcome_seq := outcome_seq or late.get(seq, 0))
                if type(ended) is Completed and type(entry) is Decided and _call(ended) == _call(entry):
                    lines.append(Line(seq, entry, ended.outcome, holds(seq) and holds(outcome_seq), outcome_seq))
                else:
                    lines.append(Line(seq, entry, None, holds(seq)))
        return lines

    def _late_outcomes(self, calls: dict[int, CallId]) -> dict[int, int]:
        terms, found = {seq: term(self.key, "call", *call) for seq, call in calls.items()}, {}
        for seq, batch, items in self.index.first_after(terms, self._cursor) if terms else ():
            outcome = _hit(batch, unpacked(items, "I")[0]).seq if batch else self.tail.late_outcomes.get(calls[seq])
            if outcome and not self._was_decided_again(terms[seq], seq, batch or self._cursor + 1):
                found[seq] = outcome
        return found

    def _was_decided_again(self, call: int, after: int, before: int) -> bool:
        """An outcome belongs to the last decision under its call id."""
        while rows := self.index.items_between(LEFT_OPEN, after, before, _AT_ONCE):
            if any(call in unpacked(calls, "q") for _, calls in rows):
                return True
            after = rows[-1][0]
        return False


def _hit(batch: int, item: int) -> _Hit:
    end = item & STILL_OPEN
    return _Hit(batch + (item >> SHIFT), batch + end if 0 < end < STILL_OPEN else None, end == STILL_OPEN)


def _call(entry: Decided | Completed) -> CallId:
    return entry.session, entry.call_id
