"""Entries that an agent made on its own. It can speak only for itself, and nothing that it says pays for a call."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256

from msgspec import MsgspecError, Struct, json
from msgspec.structs import replace

from gatepost.gate.remote.charter import below
from gatepost.model.decision import Action
from gatepost.model.errors import GatepostError
from gatepost.model.limits import MAX_CLOCK_SKEW
from gatepost.oversight.halts import BREAKER, halted
from gatepost.oversight.kept_call import kept_call
from gatepost.record.arguments import agent_label
from gatepost.record.entry import VERSION, Completed, Decided, Entry, Gap, Step, encode, now
from gatepost.record.kept import Kept
from gatepost.record.key import Key
from gatepost.record.recorder import Recorder
from gatepost.record.settle import Settlement, append, arrival_key
from gatepost.server.access.roles import Principal
from gatepost.server.fleet.batch import Batch, Needs
from gatepost.store.calls import OpenCall
from gatepost.store.grants import NEVER
from gatepost.store.halts import Halt

MOST_ENTRIES = 1024
MAX_ENTRY_BYTES = 64 * 1024
_LONGEST_ID = 32
_AN_AGENTS_GAPS = ("queue_full", "damaged_while_waiting", "internal_error")


class _KeptBody(Struct):
    values: dict[str, object]


class Arrivals:
    """A `Job`."""

    def __init__(self, caller: Principal, key: Key, settlements: Sequence[Settlement]) -> None:
        if len(settlements) > MOST_ENTRIES:
            raise GatepostError(f"send at most {MOST_ENTRIES:,} entries at a time")
        self.size = 1 + len(settlements)
        self._caller, self._key, self._given = caller, key, settlements
        self._accepted: dict[str, Settlement] = {}

    def plan(self, recorder: Recorder, needs: Needs) -> None:
        latest, own = now() + MAX_CLOCK_SKEW, _labels(self._key, self._caller.agents)
        for given in self._given:
            entry = given.entry
            if getattr(entry, "kept", "") or len(entry.id) > _LONGEST_ID:
                # Values are found by their entry's id, which could be chosen to clash with another's.
                entry = replace(entry, id=own_id(self._key, self._caller, f"{entry.time} {entry.id}"))
            settlement = self._accept(given, entry, own, latest)
            self._accepted[arrival_key(entry) if 0 <= entry.time < NEVER else entry.id] = settlement
            if settlement.call:
                needs.calls.add(settlement.call)
        needs.arrivals.update(self._accepted)

    def run(self, batch: Batch) -> list[Halt]:
        for arrival, settlement in self._accepted.items():
            if arrival in batch.not_yet_arrived:
                batch.not_yet_arrived.remove(arrival)
                append(batch, self._key, settlement)
        return halts_for(self._caller, batch.halts.all())

    def _accept(self, given: Settlement, entry: Entry, own: tuple[str, ...], latest: int) -> Settlement:
        if not 0 <= entry.time <= latest:
            entry = replace(entry, time=now())
        if entry.version != VERSION or len(encode(entry)) > MAX_ENTRY_BYTES:
            return _refused(entry)
        if type(entry) is Decided:
            entry = replace(entry, agent=below(own, entry.agent), decided_by="agent", review="")
            kept = _kept(given.kept, entry.kept) if given.kept else None
            if not entry.call_id:
                return Settlement(entry, kept=kept)
            slot = self._slot(entry, is_apart=entry.action is Action.DEFER)
            return Settlement(entry, slot, OpenCall(ungoverned_fingerprint(entry)), kept)
        if type(entry) is Completed:
            return Settlement(entry, self._slot(entry, is_apart=not given.call))
        if type(entry) is Step:
            return Settlement(replace(entry, agent=below(own, entry.agent)), kept=_kept(given.kept, entry.kept))
        is_fit = type(entry) is Gap and entry.cause in _AN_AGENTS_GAPS and 0 < entry.lost < NEVER
        return Settlement(entry) if is_fit else _refused(entry)

    def _slot(self, entry: Decided | Completed, *, is_apart: bool) -> bytes:
        """A deferred call is kept apart, so that it does not replace a try for which the agent has been charged."""
        return slot_of(self._caller, entry.session, entry.call_id) + b"?" * is_apart


def slot_of(caller: Principal, session: str, call_id: str) -> bytes:
    """Two keys may use the same ids without meeting."""
    return sha256(f"{len(caller.name)} {len(session)} {caller.name}{session}{call_id}".encode()).digest()[:16]


def ungoverned_fingerprint(entry: Decided) -> bytes:
    """The same whether the agent or the server settled the call, so that asking twice is recorded once."""
    return (
        b"?" + sha256(encode((entry.agent, entry.tool, entry.digest, entry.action, entry.reason_codes))).digest()[:16]
    )


def own_id(key: Key, caller: Principal, given: str) -> str:
    return key.mac(f"id {len(caller.name)} {caller.name}{given}".encode())[:12].hex()


def halts_for(caller: Principal, halts: list[Halt]) -> list[Halt]:
    """Any may bind a delegate of the caller's. The reason for another's halt is not its business."""
    return halts and [each if _concerns(each, caller) else _anonymous(each) for each in halts]


def _anonymous(halt: Halt) -> Halt:
    return replace(halt, by=BREAKER if halt.by == BREAKER else "a person", why="")


def _concerns(halt: Halt, caller: Principal) -> bool:
    return any(halted([halt], agent) or halt.agent.startswith(f"{agent.casefold()}/") for agent in caller.agents)


@lru_cache(maxsize=4096)
def _labels(key: Key, agents: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(agent_label(key, agent) for agent in agents)


def _kept(kept: Kept | None, digest: str) -> Kept | None:
    """Values that do not fit their entry would make the record look changed, so they are left out."""
    if kept is None or sha256(kept.body).hexdigest() != digest or not 0 <= kept.expires <= NEVER:
        return None
    try:
        return kept if is_readable(json.decode(kept.body, type=_KeptBody).values) else None
    except (MsgspecError, UnicodeError, RecursionError):
        return None


def is_readable(values: dict[str, object]) -> bool:
    """Whether a page could show them. A step's values may hold `input` too, and are never read as a call."""
    try:
        kept_call(values if "findings" in values else None)
    except (MsgspecError, TypeError):
        return False
    return True


def _refused(entry: Entry) -> Settlement:
    return Settlement(Gap(VERSION, entry.time, entry.id, 1, "refused_by_server"))
