"""What stands now: grants, halts, pins and the policy."""

from collections.abc import Iterable
from functools import partial

from gatepost.authority.tree import tree
from gatepost.gate.remote.views import Delegations, Halted, PinVersions
from gatepost.oversight.desk import Desk
from gatepost.oversight.doubts import doubt_about_halt
from gatepost.record.entry import now
from gatepost.record.recorder import Recorder
from gatepost.server.fleet import policies
from gatepost.store.grants import NEVER, Ending, GrantRow
from gatepost.store.halts import Halt
from gatepost.store.policies import Version
from gatepost.store.store import Store
from gatepost.vet.definitions import pins as pinning
from gatepost.vet.definitions.pins import Pin, State

MOST_STANDING = 5000
_ENDINGS: tuple[Ending, ...] = ("finished", "renewed", "revoked_above")
_PAST_UNDER_ONE, _PAST_IN_ALL = 20, 100
_MORE_UNFOLDED = 10


def delegations(recorder: Recorder, fold: bool = True) -> Delegations:
    """The grants that are active or revoked, and a bounded number of those that have ended."""
    with recorder.reading() as store:
        some = _SomeChildren(store, 1 if fold else _MORE_UNFOLDED)
        return Delegations(tree(store, some.time, fold=fold, children=some.of), store.halts.all(), some.is_cut)


def halts(recorder: Recorder) -> list[Halt]:
    """Oldest first."""
    return sorted(Desk(recorder).halts(), key=lambda each: each.time)


def halt(recorder: Recorder, agent: str, by: str, why: str) -> Halted:
    changed = Desk(recorder).halt(agent, by=by, why=why)
    return Halted(changed, doubt_about_halt(recorder, agent, "no agent has used this server yet"))


def policy_versions(recorder: Recorder) -> list[Version]:
    with recorder.reading() as store:
        return policies.versions(store)


def pins(recorder: Recorder, states: Iterable[State] = ("held",)) -> list[Pin]:
    with recorder.reading() as store:
        return pinning.listing(store, states)


def pin(recorder: Recorder, pin_id: str) -> PinVersions:
    with recorder.reading() as store:
        found = pinning.find(store, pin_id)
    return PinVersions(found.pin, found.earlier)


class _SomeChildren:
    def __init__(self, store: Store, scale: int) -> None:
        self.time, self.is_cut = now(), False
        self._grants, self._under_one = store.grants, _PAST_UNDER_ONE * scale
        self._standing_left, self._past_left = MOST_STANDING, _PAST_IN_ALL * scale

    def of(self, parent: str) -> list[GrantRow]:
        rows = self._grants.some_children(parent, self._under_one + 1)
        if len(rows) > self._under_one:
            rows = self._of_each_ending(parent)
        rows.sort(key=lambda row: -row.created)
        standing = [row for row in rows if self._stands(row)][: self._standing_left]
        past = [row for row in rows if not self._stands(row)][: min(self._under_one, self._past_left)]
        self._standing_left -= len(standing)
        self._past_left -= len(past)
        self.is_cut |= len(standing) + len(past) < len(rows)
        return sorted(standing + past, key=lambda row: row.created)

    def _of_each_ending(self, parent: str) -> list[GrantRow]:
        """One more than can be shown of each, so that a cut is noticed."""
        take, few = partial(self._grants.last_to_expire, parent), self._under_one + 1
        rows = take("", 0, self.time, few) + take("", self.time, NEVER, self._standing_left + 1)
        rows += take("revoked", 0, NEVER, self._standing_left + 1)
        return rows + [row for ending in _ENDINGS for row in take(ending, 0, NEVER, few)]

    def _stands(self, row: GrantRow) -> bool:
        return row.ended == "revoked" or (not row.ended and row.expires > self.time)
