"""Each feature through one interface that needs no framework. Times are wall time, as the caller sees it."""

from contextlib import ExitStack
from itertools import groupby, islice

from benchmarks.harness import Row, take_turns
from benchmarks.matrix.features import ENVELOPE, features, settle_in
from benchmarks.matrix.interfaces import DOORS


def cell(options, door, feature):
    wrong = []

    def sender(size):
        def send(pair):
            if door.allows(feature.tool, pair[size], feature.needs == "cases") != feature.allowed:
                wrong.append(pair[size])

        return send

    pairs = islice(zip(feature.usual, feature.tenfold, strict=True), options.sized(300, 2))
    times = take_turns({"usual": sender(0), "tenfold": sender(1)}, pairs, seconds=0.3)
    note = f"{len(wrong)} calls got the other verdict" if wrong else ""
    work, peak = f"{door.title}: {feature.name}", door.peak()
    return Row(work, times.median("usual"), times.median("tenfold"), peak_mb=peak, note=note, failed=bool(wrong))


def rows(options, name):
    for policy, group in groupby(features(options), lambda feature: feature.policy):
        settle_in(policy)
        with ExitStack() as stack:
            door = DOORS[name](stack, policy == ENVELOPE)
            yield from (cell(options, door, feature) for feature in group if feature.needs in ("", *door.offers))
