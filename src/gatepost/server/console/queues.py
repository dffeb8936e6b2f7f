"""The two lists of pending requests. Samples are kept apart, so that no pile of them can bury a call that waits."""

from collections.abc import Collection

from msgspec import Struct

from gatepost.gate.remote.views import Review, with_kept
from gatepost.oversight.requests import Request, from_row
from gatepost.record.entry import now
from gatepost.store.review_lists import ReviewLists
from gatepost.store.store import Store

LISTED = 50


class Listing(Struct, frozen=True):
    is_of_samples: bool
    reviews: list[Review]
    known: list[Request]
    """Those that the page lists already and that are still pending. They are not among `reviews`."""
    held: int
    samples: int

    @property
    def unlisted(self) -> int:
        return max(0, (self.samples if self.is_of_samples else self.held) - len(self.reviews) - len(self.known))


def listing(store: Store, of_samples: bool, known: Collection[str] = ()) -> Listing:
    still = front(store, of_samples, known) if known else []
    new = [request for request in front(store, of_samples) if request.id not in known][: LISTED - len(still)]
    reviews = [with_kept(store, request) for request in new]
    return Listing(of_samples, reviews, still, count(store, False), count(store, True))


def front(store: Store, of_samples: bool, among: Collection[str] = ()) -> list[Request]:
    """Those that expire first."""
    found = ReviewLists(store.database).pending(now(), LISTED, samples=of_samples, among=among)
    return [from_row(row) for _, row in found]


def count(store: Store, of_samples: bool) -> int:
    return ReviewLists(store.database).count_pending(now(), of_samples)
