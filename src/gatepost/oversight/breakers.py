"""Halting an agent that misbehaves. Each function runs inside its caller's transaction."""

from msgspec import Struct

from gatepost.model.durations import Rate, in_words
from gatepost.model.limits import MAX_CLOCK_SKEW
from gatepost.model.mistakes import at
from gatepost.model.patterns import Patterns, listed, name_matcher
from gatepost.oversight.halts import BREAKER, halt
from gatepost.record.entry import now
from gatepost.record.key import Key
from gatepost.store.store import Store


class BreakersTable(Struct, frozen=True, omit_defaults=True):
    """`[breakers]`. Each counts for every agent apart, and trips when that agent reaches the rate."""

    agents: Patterns = "*"
    """The agents that they watch."""
    refusals: Rate | None = None
    """Stopped calls."""
    calls: Rate | None = None
    """All calls."""
    rejections: Rate | None = None
    """Requests that reviewers reject."""
    model_change: bool = False
    """Whether to halt an agent that runs on a model that it has not run on before."""


class Breaker(Struct, frozen=True, gc=False):
    what: str
    count: int
    length: int

    def count_one(self, store: Store, key: Key, agent: str) -> None:
        time, meter = now(), f"breaker:{self.what}:{self.count}/{self.length}:{key.digest_of(agent).hex()}"
        store.ticks.add(meter, self.count, time)
        oldest = store.ticks.oldest(meter, self.count)
        if oldest is not None and time - self.length < oldest <= time + MAX_CLOCK_SKEW:
            store.ticks.clear(meter)  # Or it would trip again as soon as it was resumed.
            halt(store, key, agent, BREAKER, f"{self.count} {self.what} within {in_words(self.length)}")


class Breakers:
    def __init__(self, table: BreakersTable) -> None:
        self.watch = name_matcher(listed(table.agents), any_case=True)
        self.refusals = _breaker("refusals", table.refusals)
        self.calls = _breaker("calls", table.calls)
        self.rejections = _breaker("rejections", table.rejections)
        self.model_change = table.model_change


def _breaker(what: str, rate: Rate | None) -> Breaker | None:
    with at(what):
        return Breaker(what, *rate.checked()) if rate else None


def notice_model(store: Store, key: Key, agent: str, model: str) -> None:
    """Halt an agent that runs on a model it has not run on before. Resuming it accepts that model."""
    this_one, any_one = key.digest_of("model", agent, model), key.digest_of("model", agent)
    if not store.marks.has(this_one):
        if store.marks.has(any_one):
            halt(store, key, agent, BREAKER, f"its model changed to {model}")
        store.marks.add(this_one + any_one)
