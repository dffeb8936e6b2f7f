"""Rows, and timing in turns."""

import random
import statistics
import time
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from importlib.util import find_spec
from itertools import islice

from msgspec import Struct

_LEAST_TURNS = 3


class Options(Struct):
    quick: bool = False
    seed: int = 0
    calls: str = ""
    names: str = ""

    def sized(self, full, quick):
        return quick if self.quick else full


class Row(Struct, omit_defaults=True):
    """Times are in seconds. A peer that has a name and no time is missing."""

    work: str
    ours: float | None = None
    tenfold: float | None = None
    """Our time for ten times the input."""
    peer_name: str = ""
    peer: float | None = None
    target: float | None = None
    """How many times as fast as the peer we must be."""
    floor_name: str = ""
    floor: float | None = None
    limit: float | None = None
    """How many times the floor we may take."""
    peak_mb: float | None = None
    note: str = ""
    failed: bool = False
    """The benchmark broke, or a verdict was wrong. A missed target is not that."""

    @property
    def faster(self):
        return self.peer / self.ours if self.peer and self.ours else None

    @property
    def over_floor(self):
        return self.ours / self.floor if self.floor and self.ours else None

    @property
    def met(self):
        if self.target and self.faster:
            return self.faster >= self.target
        return self.over_floor <= self.limit if self.limit and self.over_floor else None


class Took(float):
    """What a contender returns if it times itself, to leave out its own preparation."""


class Times(dict[str, list[float]]):
    """Each contender's time for each input."""

    def median(self, name):
        return statistics.median(self[name]) if name in self else None

    def mean(self, name):
        return statistics.fmean(self[name]) if name in self else None


def take_turns(
    contenders: Mapping[str, Callable | None],
    inputs: Iterable,
    *,
    turn=1,
    seconds=float("inf"),
    clock=time.perf_counter,
) -> Times:
    """Give every input once to each contender that is not `None`, until the inputs or the `seconds` run out.

    They take short turns in a random order, so that drift in the machine's speed hits all alike, while each one's
    code stays in the processor's cache as it does in an agent's loop. The first turn only warms up.
    """
    present = [(name, run) for name, run in contenders.items() if run]
    times, rng, inputs = Times({name: [] for name, _ in present}), random.Random(0), iter(inputs)
    deadline = float("inf")
    for number, batch in enumerate(iter(lambda: list(islice(inputs, turn)), [])):
        for name, run in rng.sample(present, len(present)):
            for item in batch:
                began = clock()
                result = run(item)
                took = clock() - began
                if number:
                    times[name].append(float(result) if isinstance(result, Took) else took)
        if not number:
            deadline = time.monotonic() + seconds
        elif number >= _LEAST_TURNS and time.monotonic() > deadline:
            break
    return times


def timed(work, clock=time.perf_counter):
    began = clock()
    work()
    return Took(clock() - began)


def installed(name):
    """The module, or `None`."""
    return import_module(name) if find_spec(name) else None
