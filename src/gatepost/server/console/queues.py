"""The two lists of pending requests. Samples are kept apart, so that no pile of them can bury a call that waits."""

from collections.abc import Collection

from msgspec import Struct

from gatepost.gate.remote.views import Review, with_kept
from gatepost.oversight.requests import Request, from_row
from gatepost.record.entry import now
from gatepost.store.database import places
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
    still = _select(store, of_samples, f"AND id IN ({places(len(known))})", *known) if known else []
    new = [request for request in front(store, of_samples) if request.id not in known][: LISTED - len(still)]
    reviews = [with_kept(store, request) for request in new]
    return Listing(of_samples, reviews, still, count(store, False), count(store, True))


def front(store: Store, of_samples: bool) -> list[Request]:
    """Those that expire first."""
    return _select(store, of_samples, "")


def count(store: Store, of_samples: bool) -> int:
    return int(store.database.query(f"SELECT COUNT(*) {_pending(of_samples)}", (now(),))[0][0])


def _select(store: Store, of_samples: bool, condition: str, *values: str) -> list[Request]:
    statement = f"SELECT body, state, expires {_pending(of_samples)} {condition} ORDER BY expires, id LIMIT {LISTED}"
    return [from_row(row) for row in store.database.query(statement, (now(), *values))]


def _pending(of_samples: bool) -> str:
    return f"FROM reviews WHERE state = 'pending' AND expires > ? AND LENGTH(ticket) {'=' if of_samples else '>'} 0"
