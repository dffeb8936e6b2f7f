"""What a server shows to the people who oversee it, and what they send. Times are microseconds since 1970, UTC."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, ValidationError

from gatepost.authority.tree import Node
from gatepost.oversight.kept_call import KeptCall, kept_call
from gatepost.oversight.requests import Request, values_of
from gatepost.record.history import Line
from gatepost.record.kept import ValuesChanged
from gatepost.record.proof.verdict import Fault, Verified
from gatepost.record.recorder import Recorder
from gatepost.store.halts import Halt
from gatepost.store.store import Store
from gatepost.vet.definitions.pins import Pin, answer

ENTRIES_HEADER, FIRST_HEADER = "Gatepost-Entries", "Gatepost-First-In-Store"
"""Of an export: how many entries it has, and the lowest `seq` that has not been archived."""

_NO_NUL = r"^[^\x00]*$"
Name = Annotated[str, Meta(min_length=1, max_length=1024, pattern=_NO_NUL)]
Text = Annotated[str, Meta(max_length=10_000, pattern=_NO_NUL)]


class Review(Struct, frozen=True):
    """A request with what was kept for it. `call`, which holds the stakes, is `None` once that is gone."""

    request: Request
    call: KeptCall | None
    notes: list[str]
    """The reason given with each of the request's answers."""
    problem: str = ""
    """Why the kept values cannot be shown, if they were changed."""


def with_kept(store: Store, request: Request) -> Review:
    try:
        notes = [str(values_of(store, answer).get("why", "")) for answer in request.answers]
        return Review(request, kept_call(values_of(store, request)), notes)
    except ValuesChanged as error:  # One damaged request must not hide the others.
        problem = str(error)
    except (ValidationError, KeyError, TypeError):
        problem = "what its agent sent to be kept is not a call"
    return Review(request, None, [""] * len(request.answers), problem)


class Waiting(Struct, frozen=True):
    """How many requests are pending. `token` changes when one of them comes, goes or is answered."""

    count: int
    token: str


class Queue(Struct, frozen=True):
    """Give `next` as `after` for the following page."""

    reviews: list[Review]
    next: str | None
    waiting: Waiting


class ReviewInContext(Struct, frozen=True):
    """`steps` are the last ones of its case, or else of its session, up to the held call. Oldest first."""

    review: Review
    steps: list[Line]
    has_earlier_steps: bool


class Found(Struct, frozen=True):
    """Newest first. Give `next` as `before` for the following page: a page may be short, and still have one."""

    lines: list[Line]
    next: int | None
    unsearched: int = 0
    """How many recent entries were passed over, because the index is far behind."""


class EntryWithValues(Struct, frozen=True):
    line: Line
    values: dict[str, Any] | None
    problem: str = ""
    """Why the kept values cannot be shown, if they were changed."""


class CaseSummary(Struct, frozen=True):
    """`status` is `open` until the case closes, with `ok` or `error`. `outcome` is that of its last action."""

    id: str
    agent: str
    opened: int
    closed: int | None
    status: str
    client_ref: str
    outcome: str
    parent: str


class Cases(Struct, frozen=True):
    """Newest first, paged as `Found` is."""

    cases: list[CaseSummary]
    next: int | None
    unsearched: int = 0


class Timeline(Struct, frozen=True):
    """The newest entries of a case, oldest first. Give `next` as `before` for earlier ones."""

    case: CaseSummary
    entries: list[EntryWithValues]
    next: int | None
    unsearched: int = 0


class Delegations(Struct, frozen=True):
    """With `is_cut`, some grants are left out, and a node's `count` is the least that there are."""

    roots: list[Node]
    halts: list[Halt]
    is_cut: bool


class PinVersions(Struct, frozen=True):
    """`earlier` is the newest other version that may be used."""

    pin: Pin
    earlier: Pin | None


class PinAnswer(Struct, frozen=True):
    pin: Pin
    by: str


def answer_pin(recorder: Recorder, pin_id: str, approves: bool, by: str, why: str) -> PinAnswer:
    with recorder.changing() as store:
        return PinAnswer(answer(store, recorder.key, pin_id, approves, by, why), by)


class Verification(Struct, frozen=True):
    """The record verified if `faults` is empty."""

    time: int
    checked: Verified
    faults: list[Fault]


class Calls(Struct, frozen=True):
    """The verdicts in the hour or day from `start`."""

    start: int
    allow: int
    defer: int
    review: int
    deny: int

    @property
    def stops(self) -> int:
        return self.defer + self.review + self.deny

    @property
    def calls(self) -> int:
        return self.allow + self.stops


class NoisyRule(Struct, frozen=True):
    """How many stopped calls had this reason code."""

    rule: str
    stops: int


class TimeToReview(Struct, frozen=True):
    """From a request to its first answer, in microseconds, to within 5%."""

    answered: int
    median: int | None
    percentile_90: int | None


class Overview(Struct, frozen=True):
    by: Literal["hour", "day"]
    periods: list[Calls]
    """Oldest first. The last is the one that runs now."""
    noisiest: list[NoisyRule]
    time_to_review: TimeToReview
    open_requests: int
    uncounted: int = 0
    """How many recent entries are left out, because the index is far behind."""


class Note(Struct, frozen=True, forbid_unknown_fields=True):
    why: Text = ""


class AgentOrder(Struct, frozen=True, forbid_unknown_fields=True):
    """`agent` is a name or a path, or `*` for every agent."""

    agent: Name
    why: Text = ""


class GrantOrder(Struct, frozen=True, forbid_unknown_fields=True):
    """`grant` is a grant's id, or its agent's name or path."""

    grant: Name
    why: Text = ""


class EraseOrder(Struct, frozen=True, forbid_unknown_fields=True):
    """`case` is a case's id, or a client's reference."""

    case: Name


class VerifyOrder(Struct, frozen=True, forbid_unknown_fields=True):
    """The text of a checkpoint and of a public key that were kept elsewhere."""

    checkpoint: Text | None = None
    key: Text | None = None


class Halted(Struct, frozen=True):
    """`changed` is false if it was halted already. `doubt` says why the halt may protect nothing."""

    changed: bool
    doubt: str


class Changes(Struct, frozen=True):
    """The agents whose grants changed."""

    agents: list[str]


class Erased(Struct, frozen=True):
    entries: int


class SignedCheckpoint(Struct, frozen=True):
    note: str
