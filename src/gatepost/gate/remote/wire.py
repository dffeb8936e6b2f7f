"""What a remote gate and its server say to each other. No argument's value is in it, except in `fields` and `shown`."""

from typing import Any, Literal

from msgspec import Raw, Struct

from gatepost.authority.chain import NO_EASING, Easing
from gatepost.model.claim import Claim
from gatepost.model.decision import Action, Finding
from gatepost.oversight.breakers import BreakersTable
from gatepost.oversight.requests import Request, ReviewsTable
from gatepost.policy.keeping import RecordTable
from gatepost.record.entry import Decided
from gatepost.record.settle import Settlement
from gatepost.store.halts import Halt

WELCOME, DECIDE, ENTRIES, OPERATE = (f"/v1/agent/{name}" for name in ("welcome", "decide", "entries", "operate"))

NONCE = "gatepost-nonce"
"""A request's header that the server repeats, so that no cache or proxy can pass off another answer as its own."""

MAX_KEPT_BYTES = 8 * 1024 * 1024
"""Values larger than this would not fit in a request."""

MOST_RETRIES = 8

CallId = tuple[str, str]
"""A session and the id of a call in it, or else nothing and the id of an entry."""


def call_of(entry: Decided) -> CallId:
    return (entry.session, entry.call_id) if entry.call_id else ("", entry.id)


class Welcome(Struct, frozen=True):
    """All that an agent must know of its server."""

    agents: tuple[str, ...]
    """Those that its key may act as. The first is the key's own name."""
    shared_key: bytes
    policy: str
    edition: str
    """Differs as soon as anything else here does."""


class OwnOversight(Struct, frozen=True, omit_defaults=True):
    """The agent's own tables, which hold where they are stricter than the server's."""

    reviews: ReviewsTable = ReviewsTable()
    breakers: BreakersTable | None = None
    record: RecordTable = RecordTable()


class Ask(Struct, frozen=True, omit_defaults=True, gc=False):
    """A call to settle. Each finding in it is a stub, whose message is only its number."""

    edition: str
    entry: Decided
    """The entry if inspection has the last word. Sending it again is a retry."""
    agent: str
    tool: str
    context: str
    """A digest of the rest of what an approval is for: the folder, the findings and the effects."""
    findings: tuple[Finding, ...] = ()
    claim: Claim | None = None
    """What the agent's own grants and policy ask for, beside what the server works out."""
    fields: dict[str, list[Any]] = {}
    """The arguments that the server's policy names."""
    sends: bool = False
    easing: Easing = NO_EASING
    by_name: bool = False
    """The call came with no grant of its own."""
    follows: bool = False
    """If its grant has given way to a new term, the agent would rather ask again under that."""
    dry_run: bool = False
    retries: tuple[CallId, ...] = ()
    """Earlier tries of the same call, to which no answer came."""
    model: str = ""
    oversight: OwnOversight | None = None
    shown: dict[str, Any] | None = None
    """The call as a reviewer would see it, scrubbed, with a finding for each stub."""
    kept_fields: dict[str, Any] | None = None
    earlier: list[Settlement] = []
    """Entries that wait, since the verdict may hang on how an earlier call ended."""


class Answer(Struct, frozen=True, omit_defaults=True, gc=False):
    action: Action
    would: Action | None = None
    review: str | None = None
    findings: tuple[Finding, ...] = ()
    fresh: bool = True
    opened: Request | None = None
    halts: list[Halt] = []
    is_clear: bool = False
    """Nothing stops the agent as such, so for `LEASE_SECONDS` it need not ask about an ungoverned call."""
    again: Literal["", "edition", "grant", "shown"] = ""
    """If nothing was decided: what to mend before asking again."""


class Receipt(Struct, frozen=True):
    halts: list[Halt]


class Result(Struct, frozen=True, omit_defaults=True):
    """Of an operation: its value, or the name and the arguments of the error that it raised."""

    value: Raw = Raw(b"null")
    error: tuple[str, tuple[str, ...]] | None = None
