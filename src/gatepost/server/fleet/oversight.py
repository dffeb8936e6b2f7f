"""How a call is reviewed, counted and kept, when the agent's own policy has a say as well."""

from functools import lru_cache

from msgspec import json

from gatepost.gate.remote.charter import Charter
from gatepost.gate.remote.wire import OwnOversight
from gatepost.oversight.breakers import Breakers, BreakersTable
from gatepost.oversight.requests import ReviewRules, ReviewsTable
from gatepost.policy.keeping import Keeping
from gatepost.policy.trust import laid_over


class Joint:
    """An `Oversight`. Of two rules for reviews the stricter holds, and both sets of breakers count."""

    def __init__(self, charter: Charter, own: OwnOversight) -> None:
        above = charter.policy
        self.authorities = above.authorities
        self.breakers: tuple[Breakers, ...] = (*above.breakers, *([_own(own.breakers)] if own.breakers else ()))
        self.keeping = Keeping(laid_over(own.record, above.settings.record, charter.written.get("record", {})))
        self.reviews = rules = ReviewRules(above.settings.reviews)
        mine, usual = ReviewRules(own.reviews), ReviewRules(ReviewsTable())
        if mine.request_ttl != usual.request_ttl:
            rules.request_ttl = min(rules.request_ttl, mine.request_ttl)
        if mine.approval_ttl != usual.approval_ttl:
            rules.approval_ttl = min(rules.approval_ttl, mine.approval_ttl)
        rules.needs_two = lambda tool: above.reviews.needs_two(tool) or mine.needs_two(tool)
        from_stakes = (each for each in (rules.two_from_stakes, mine.two_from_stakes) if each is not None)
        rules.two_from_stakes = min(from_stakes, default=None)


def _own(table: BreakersTable) -> Breakers:
    """The agent's code says `writer` where the server says `lead/writer`."""
    breakers = Breakers(table)
    watch = breakers.watch
    breakers.watch = lambda path: watch(path) or watch(path.partition("/")[2])
    return breakers


def joint(charter: Charter, own: OwnOversight) -> Joint:
    """Raises `PolicyError`."""
    return _joint(charter, json.encode(own))


@lru_cache(maxsize=256)
def _joint(charter: Charter, own: bytes) -> Joint:
    return Joint(charter, json.decode(own, type=OwnOversight))
