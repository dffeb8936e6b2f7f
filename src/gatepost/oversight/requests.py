"""The life of a request for review. Each function that writes runs inside its caller's transaction."""

import os
from collections.abc import Collection
from typing import Any, Literal

from msgspec import Struct, json
from msgspec.structs import replace

from gatepost.model.durations import Duration, microseconds
from gatepost.model.errors import Absent, OversightError, PolicyError
from gatepost.model.limits import MAX_CLOCK_SKEW
from gatepost.model.mistakes import at
from gatepost.model.patterns import Patterns, listed, name_matcher
from gatepost.oversight.breakers import Breaker
from gatepost.oversight.people import may_be_one_person
from gatepost.record import scribe
from gatepost.record.entry import Decided, now
from gatepost.record.kept import kept_values
from gatepost.record.key import Key
from gatepost.record.settle import append
from gatepost.store.database import Row
from gatepost.store.store import Store

State = Literal["pending", "approved", "rejected", "used", "closed", "expired"]
"""`used` once the approved call has run, and `closed` if the call ran or was dealt with in another way."""

STATES: tuple[State, ...] = ("pending", "approved", "rejected", "used", "closed")


class WebhookTable(Struct, frozen=True, omit_defaults=True):
    """`[reviews.webhook]`. The address and the secret are credentials, so the policy names their variables."""

    url_env: str
    """The environment variable that holds the address."""
    secret_env: str
    """The environment variable that holds the signing secret."""


class ReviewsTable(Struct, frozen=True, omit_defaults=True):
    """`[reviews]`."""

    request_ttl: Duration = 24 * 3600
    """How long a request waits."""
    approval_ttl: Duration = 3600
    """How long an approval waits to be used."""
    two_people: bool | Patterns = False
    """Whether two people must approve: for all requests, or for those about these tools."""
    two_people_from_stakes: int | float | None = None
    """The stakes from which a request needs two people."""
    webhook: WebhookTable | None = None
    """Where each request is announced."""


class ReviewRules:
    def __init__(self, table: ReviewsTable) -> None:
        with at("request_ttl"):
            self.request_ttl = microseconds(table.request_ttl)
        with at("approval_ttl"):
            self.approval_ttl = microseconds(table.approval_ttl)
        tools = table.two_people
        self.needs_two = name_matcher(["*"] * tools if isinstance(tools, bool) else listed(tools), any_case=True)
        self.two_from_stakes = table.two_people_from_stakes
        if self.two_from_stakes is not None and not self.two_from_stakes >= 0:
            raise PolicyError("two_people_from_stakes: expected a number of 0 or more")
        self.webhook = table.webhook


class Answer(Struct, frozen=True):
    """`entry` and `kept` lead to the reviewer's reason."""

    by: str
    approves: bool
    time: int
    entry: str
    kept: str


class Request(Struct, frozen=True, kw_only=True):
    """It carries its own rules, so that answering it needs no policy. `entry` and `kept` lead to the call's values."""

    id: str
    state: State = "pending"
    sampled: bool = False
    """Whether the call has run already, and was only set aside for a later look."""
    agent: str
    tool: str
    case: str
    reason_codes: tuple[str, ...]
    opened: int
    expires: int
    approvals_needed: int
    approval_ttl: int
    breaker: Breaker | None = None
    entry: str
    kept: str
    answers: tuple[Answer, ...] = ()


_decode = json.Decoder(Request).decode


def new_id() -> str:
    return os.urandom(5).hex()


def open_request(
    store: Store, entry: Decided, agent: str, ticket: bytes, rules: ReviewRules, needed: int, breaker: Breaker | None
) -> Request:
    """Without a ticket, it is a sample."""
    request = Request(
        id=entry.review,
        sampled=not ticket,
        agent=agent,
        tool=entry.tool,
        case=entry.case,
        reason_codes=entry.reason_codes,
        opened=entry.time,
        expires=entry.time + rules.request_ttl,
        approvals_needed=needed,
        approval_ttl=rules.approval_ttl,
        breaker=breaker,
        entry=entry.id,
        kept=entry.kept,
    )
    store.reviews.add(request.id, ticket, request.state, request.opened, request.expires, json.encode(request))
    return request


def current(store: Store, ticket: bytes) -> Request | None:
    """The request about this very call that is still in force."""
    found = map(from_row, store.reviews.by_ticket(ticket, now()))
    return next((request for request in found if request.state in ("pending", "approved", "rejected")), None)


def find(store: Store, request_id: str) -> Request:
    for row in store.reviews.by_id(str(request_id).strip().lower().encode(errors="replace").decode()):
        return from_row(row)
    raise Absent(f"there is no request {request_id!r}; `gatepost reviews` lists them")


def listing(store: Store, states: Collection[State], *, expired: bool) -> list[Request]:
    """Oldest first."""
    found = map(from_row, store.reviews.by_state(states, 0 if expired else now()))
    return sorted(found, key=lambda request: request.opened)


def use(store: Store, request: Request) -> None:
    _save(store, replace(request, state="used", expires=now()))


def answer(store: Store, key: Key, request_id: str, approves: bool, by: str, why: str) -> Request:
    """An approval that has not been used can still be rejected. Raises `OversightError`."""
    request = find(store, request_id)
    if request.state != "pending" and (approves or request.state != "approved"):
        raise OversightError(f"request {request.id} can no longer be answered: it is {request.state}")
    if approves and any(may_be_one_person(earlier.by, by) for earlier in request.answers):
        raise OversightError(f"{by} has approved request {request.id} already; it needs a different person")
    what = "approved" if approves else "rejected"
    change = scribe.changed(key, what, request.id, request.agent, by, request.case, why=why)
    append(store, key, change)
    given = Answer(by, approves, change.entry.time, change.entry.id, change.kept.digest if change.kept else "")
    request = replace(request, answers=(*request.answers, given))
    if not approves:
        request = replace(request, state="rejected", expires=max(request.expires, given.time + request.approval_ttl))
        if request.breaker:
            request.breaker.count_one(store, key, request.agent)
    elif len(request.answers) >= request.approvals_needed:
        state: State = "closed" if request.sampled else "approved"
        request = replace(request, state=state, expires=given.time + request.approval_ttl)
    _save(store, request)
    return request


def values_of(store: Store, held: Request | Answer) -> dict[str, Any]:
    """What a reviewer must see of the call, or the `why` of an answer. Empty once that has expired."""
    return kept_values(store, held.entry, held.kept) or {}


def _save(store: Store, request: Request) -> None:
    store.reviews.update(request.id, request.state, request.expires, json.encode(request))


def from_row(row: Row) -> Request:
    body, state, expires = row
    request, time = _decode(body), now()
    # A clock that is set back must not bring back an approval which has lapsed.
    is_ahead = state == "approved" and expires - request.approval_ttl > time + MAX_CLOCK_SKEW
    lapsed = is_ahead or (state in ("pending", "approved") and expires <= time)
    return replace(request, state="expired" if lapsed else state)
