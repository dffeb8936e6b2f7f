"""The store as one group commit sees it: a few reads at the start, and a few writes at the end."""

from collections.abc import Collection, Mapping

from msgspec import Struct

from gatepost.store.calls import OpenCall, OpenCalls
from gatepost.store.entries import Entries
from gatepost.store.grants import Ending, GrantRow, Grants
from gatepost.store.halts import Halt, Halts
from gatepost.store.kept import KeptValues
from gatepost.store.meters import Meters
from gatepost.store.store import Store
from gatepost.store.survey import Survey


class Needs(Struct):
    """All that the jobs of a batch will read from the tables below, or add to `late_arrivals`."""

    calls: set[bytes] = set()
    grants: set[str] = set()
    agents: set[str] = set()
    meters: set[str] = set()
    arrivals: set[str] = set()


class _Entries(Entries):
    def __init__(self, store: Store) -> None:
        super().__init__(store.database)
        self.rows: list[tuple[bytes, bytes]] = []

    def append(self, body: bytes, mac: bytes) -> None:
        self.rows.append((body, mac))


class _Kept(KeptValues):
    def __init__(self, store: Store) -> None:
        super().__init__(store.database)
        self.rows: list[tuple[str, bytes, int]] = []

    def put(self, entry_id: str, body: bytes, expires: int) -> None:
        self.rows.append((entry_id, body, expires))


class _OpenCalls(OpenCalls):
    def __init__(self, store: Store, calls: Collection[bytes]) -> None:
        super().__init__(store.database)
        self._stored = self.find_all(calls)
        self._open = dict(self._stored)
        self.times: dict[bytes, int] = {}
        """Of those that this batch has opened."""

    def find(self, call: bytes) -> OpenCall | None:
        return self._open.get(call)

    def open(self, call: bytes, state: OpenCall, time: int) -> bool:
        earlier = self._open.get(call)
        if earlier and earlier.fingerprint == state.fingerprint:
            return False
        self._open[call], self.times[call] = state, time
        return True

    def close_if_plain(self, call: bytes) -> bool:
        return False

    def close(self, call: bytes) -> None:
        self._open.pop(call, None)

    def close_before(self, time: int) -> None:
        """The server's upkeep does that."""

    def write(self) -> None:
        self.close_all(self._stored.keys() - self._open.keys())
        self.put_all({call: (self._open[call], time) for call, time in self.times.items() if call in self._open})


class _Meters(Meters):
    def __init__(self, store: Store, spent: dict[str, str]) -> None:
        super().__init__(store.database)
        self._spent = spent
        self._changed: dict[str, str] = {}

    def spent(self, meters: Collection[str]) -> dict[str, str]:
        return self._spent

    def set(self, totals: Mapping[str, str]) -> None:
        self._spent |= totals
        self._changed |= totals

    def write(self) -> None:
        super().set(self._changed)


class _Grants(Grants):
    def __init__(self, store: Store, endings: dict[str, Ending], agents: Collection[str]) -> None:
        super().__init__(store.database, store.folder)
        self._revoked = self.revoked_among(agents)
        self._endings = endings | {row.id: row.ended for row in self._revoked.values()}

    def ending(self, grant_id: str) -> Ending | None:
        return self._endings.get(grant_id)

    def revoked(self, agent: str) -> GrantRow | None:
        return self._revoked.get(agent)


class _Halts(Halts):
    def __init__(self, store: Store, are_any: bool) -> None:
        super().__init__(store.database)
        self._known: list[Halt] | None = None if are_any else []

    def all(self) -> list[Halt]:
        if self._known is None:
            self._known = super().all()
        return self._known

    def add(self, halt: Halt) -> bool:
        self._known = None
        return super().add(halt)


class Batch(Store):
    """Make it inside a transaction, and `write` before that ends. The other tables are used directly."""

    entries: _Entries
    kept: _Kept
    open_calls: _OpenCalls
    meters: _Meters

    def __init__(self, store: Store, needs: Needs) -> None:
        vars(self).update(vars(store))
        found = Survey(store.database).of(needs.meters, needs.grants, needs.calls, needs.agents)
        self.entries, self.kept, self.halts = _Entries(store), _Kept(store), _Halts(store, found.has_halts)
        self.open_calls = _OpenCalls(store, needs.calls if found.has_open_calls else ())
        self.meters = _Meters(store, found.spent)
        self.grants = _Grants(store, found.endings, needs.agents if found.has_revocations else ())
        self.not_yet_arrived = store.entries.first_arrivals(sorted(needs.arrivals)) if needs.arrivals else set()

    def write(self) -> None:
        self.open_calls.write()
        self.meters.write()
        self.kept.put_all(self.kept.rows)
        self.entries.append_all(self.entries.rows)
