"""Where a chart's bars go, in a square of 100 by 100."""

from collections.abc import Iterator, Sequence
from itertools import count

from msgspec import Struct

from gatepost.gate.remote.views import Calls

STOPS = ("review", "deny", "defer")
_GAP = 0.14
"""Of a column's width, on each side."""


class Bar(Struct, frozen=True):
    verdict: str
    start: int
    count: int
    x: float
    y: float
    width: float
    height: float


class Chart(Struct, frozen=True):
    bars: list[Bar]
    scale: tuple[int, int, int]
    """From the top down."""


def columns(periods: Sequence[Calls], stacked: Sequence[str]) -> Chart:
    """`stacked` names the counts of a period, from the bottom up."""
    counts = [[getattr(period, name) for name in stacked] for period in periods]
    top, slot, bars = _round_top(max(map(sum, counts))), 100 / len(periods), []
    for index, period in enumerate(periods):
        reached = 0
        for name, number in zip(stacked, counts[index], strict=True):
            reached += number
            box = (index + _GAP) * slot, 100 - 100 * reached / top, (1 - 2 * _GAP) * slot, 100 * number / top
            if number:
                bars.append(Bar(name, period.start, number, *(round(each, 2) for each in box)))
    return Chart(bars, (top, top // 2, 0))


def _round_top(highest: int) -> int:
    """Its half is a round number too."""
    tops: Iterator[int] = (step * 10**power for power in count() for step in (2, 4, 6, 8, 10))
    return next(top for top in tops if top >= highest)
