"""The figures of the first page."""

from heapq import nsmallest
from typing import Literal

from gatepost.gate.remote.views import Calls, NoisyRule, Overview, TimeToReview
from gatepost.record.entry import now
from gatepost.record.recorder import Recorder
from gatepost.server.catalog.queue import waiting
from gatepost.server.catalog.reader import Reader
from gatepost.server.catalog.tallies import DAY, HOUR, Tally, decode_tally, tallied

NOISIEST = 10


def overview(recorder: Recorder, by: Literal["hour", "day"] = "hour", periods: int = 24) -> Overview:
    """Over that many hours or days of UTC, of which the last runs now."""
    length = HOUR if by == "hour" else DAY
    end = (now() // length + 1) * length
    starts = range(end - periods * length, end, length)
    with recorder.reading() as store:
        while True:
            reader = Reader(store, recorder.key)
            stored = reader.index.tallies(length, (starts[0], end))
            if reader.is_current():  # Or a batch would be counted twice.
                break
        recent = tallied(store, reader.tail.entries.values())
    total, calls = Tally(), []
    for start in starts:
        tally = decode_tally(stored[start]) if start in stored else Tally()
        if (length, start) in recent:
            tally.add(recent[length, start])
        total.add(tally)
        calls.append(Calls(start, *(tally.actions.get(action, 0) for action in Calls.__struct_fields__[1:])))
    noisiest = nsmallest(NOISIEST, total.reasons.items(), key=lambda each: (-each[1], each[0]))
    waits = TimeToReview(sum(total.waits.values()), total.wait_at(0.5), total.wait_at(0.9))
    rules = [NoisyRule(*each) for each in noisiest]
    return Overview(by, calls, rules, waits, waiting(recorder).count, reader.unsearched)
