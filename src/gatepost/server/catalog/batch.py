"""A run of entries, decoded, with each decision joined to its outcome, and what the index keeps of it. No I/O."""

from collections import defaultdict

from gatepost.record.blocks import CallId, Traits, readable, traits_of
from gatepost.record.entry import Completed, Decided, Entry, Step
from gatepost.record.key import Key
from gatepost.record.selection import session_of
from gatepost.server.catalog.terms import (
    CASE_OPENED,
    LEFT_OPEN,
    MILESTONES,
    TERMS,
    TIMES,
    combinations,
    packed,
    term,
)
from gatepost.store.database import Row

MOST_ENTRIES = 4096
MOST_TERMS = 2 * MOST_ENTRIES
END_OF_TIME = 2**62

SHIFT, STILL_OPEN = 16, 0xFFFF
"""An item is an entry's place in its batch, shifted, and the place of its outcome there, `STILL_OPEN` or 0."""


class TooVariedError(Exception):
    """These entries have so many terms that writing them would keep agents waiting."""


class Batch:
    def __init__(self, rows: list[Row]) -> None:
        self.entries: dict[int, Entry | None] = {seq: readable(body) for seq, body, _ in rows}
        self.outcomes: dict[int, int] = {}
        """The `seq` of a decision, and that of its outcome."""
        self.left_open: dict[CallId, int] = {}
        self.late_outcomes: dict[CallId, int] = {}
        """Those of decisions that came before the batch."""
        ended: set[CallId] = set()
        for seq, entry in self.entries.items():
            if type(entry) is Decided:
                if entry.call_id:
                    self.left_open[entry.session, entry.call_id] = seq
            elif type(entry) is Completed:
                if decided := self.left_open.pop(call := (entry.session, entry.call_id), None):
                    self.outcomes[decided] = seq
                elif call not in ended:
                    self.late_outcomes[call] = seq
                ended.add(call)

    def times(self) -> list[int]:
        """One for each `seq` from the first to the last. What has none takes that of the entry before."""
        times, time = [], next((entry.time for entry in self.entries.values() if entry), 0)
        for seq in range(min(self.entries), max(self.entries) + 1):
            if entry := self.entries.get(seq):
                time = entry.time
            times.append(time if 0 <= time < END_OF_TIME else 0)
        return times

    def postings(self, key: Key, times: list[int]) -> list[Row]:
        first = min(self.entries)
        lists = {term(key, *words): packed(items, "I") for words, items in self._items(first).items()}
        lists[TIMES] = packed(times, "q")
        lists[LEFT_OPEN] = packed([term(key, "call", *call) for call in self.left_open], "q")
        lists[TERMS] = packed([*lists, TERMS], "q")
        return [(number, first, lists[number]) for number in sorted(lists)]

    def _items(self, first: int) -> dict[tuple[str, ...], list[int]]:
        found: dict[tuple[str, ...], list[int]] = defaultdict(list)
        alike: dict[tuple[Traits, tuple[str, ...]], list[int]] = defaultdict(list)
        ends = {seq: outcome - first for seq, outcome in self.outcomes.items()}
        ends |= dict.fromkeys(self.left_open.values(), STILL_OPEN)
        for seq, entry in self.entries.items():
            if type(entry) is Completed:
                continue
            item, reasons = (seq - first) << SHIFT | ends.get(seq, 0), tuple[str, ...]()
            if type(entry) is Decided:
                reasons = entry.reason_codes
                if entry.review:
                    found["review", entry.review].append(item)
            elif type(entry) is Step and entry.step in MILESTONES:
                found["milestones", entry.case].append(item)
                if entry.step == CASE_OPENED:
                    found[CASE_OPENED,].append(item)
                    if "reference" in entry.labels:
                        found["reference", str(entry.labels["reference"])].append(item)
            alike[traits_of(entry) if entry else ("", "", ""), reasons].append(item)
            if case := getattr(entry, "case", ""):
                found["case", case].append(item)
            if entry and (session := session_of(entry)):
                found["session", session].append(item)
        for (traits, reasons), items in alike.items():
            for words in combinations(traits, reasons):
                found[words] += items
            if len(found) > MOST_TERMS and len(self.entries) > 1:
                raise TooVariedError
        for call, seq in self.late_outcomes.items():
            found["call", *call].append((seq - first) << SHIFT)
        return found
