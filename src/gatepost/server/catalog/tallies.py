"""Counts for each hour and day, which add up."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection

from msgspec import Struct, json

from gatepost.model.decision import Action
from gatepost.model.durations import SECOND
from gatepost.oversight import requests
from gatepost.record.entry import Changed, Decided, Entry
from gatepost.server.catalog.batch import END_OF_TIME
from gatepost.store.store import Store

HOUR = 3600 * SECOND
DAY = 24 * HOUR
_GROWTH = 1.1
"""From one band of waiting times to the next."""


class Tally(Struct):
    actions: dict[str, int] = {}
    reasons: dict[str, int] = {}
    """Of stopped calls."""
    waits: dict[int, int] = {}
    """How many first answers fell in each band."""

    def add(self, other: "Tally") -> None:
        for name in self.__struct_fields__:
            mine = getattr(self, name)
            for what, count in getattr(other, name).items():
                mine[what] = mine.get(what, 0) + count

    def wait_at(self, share: float) -> int | None:
        """The time within which that share of the answers came."""
        left = share * sum(self.waits.values())
        for band in sorted(self.waits):
            if (left := left - self.waits[band]) <= 0:
                return round(_GROWTH**band)
        return None


decode_tally = json.Decoder(Tally).decode


def tallied(store: Store, entries: Collection[Entry | None]) -> dict[tuple[int, int], Tally]:
    """For each length and start of a period."""
    hours: dict[int, Tally] = defaultdict(Tally)
    verdicts = Counter(
        [(each.time // HOUR, each.action, each.reason_codes) for each in entries if type(each) is Decided]
    )
    for (hour, action, reasons), count in verdicts.items():
        stopped_by = () if action is Action.ALLOW else reasons
        hours[hour].add(Tally({action.value: count}, dict.fromkeys(stopped_by, count)))
    answers = [each for each in entries if type(each) is Changed and each.what in ("approved", "rejected")]
    for answer in answers:
        for request in map(requests.from_row, store.reviews.by_id(answer.subject)):
            if request.answers and request.answers[0].entry == answer.id:
                band = round(math.log(max(1, answer.time - request.opened), _GROWTH))
                hours[answer.time // HOUR].add(Tally(waits={band: 1}))
    periods: dict[tuple[int, int], Tally] = defaultdict(Tally)
    for hour, tally in hours.items():
        if 0 <= (start := hour * HOUR) < END_OF_TIME:
            periods[HOUR, start].add(tally)
            periods[DAY, start - start % DAY].add(tally)
    return periods
