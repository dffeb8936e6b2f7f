"""The delegation tree."""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

from gatepost.store import presence
from gatepost.store.database import Database, Table

NEVER = 2**62
"""The expiry of what does not expire."""

Ending = Literal["", "revoked", "revoked_above", "finished", "renewed"]
"""Why a grant no longer stands. It is empty for one that does, or that has only expired."""

_COLUMNS = "id, parent, agent, shared, created, expires, ended, terms"


class GrantRow(Struct, frozen=True, gc=False):
    """`agent` is the path of names from the root. A `shared` grant is resumed by whoever asks for that name again."""

    id: str
    parent: str
    agent: str
    shared: int
    created: int
    expires: int
    ended: Ending
    terms: bytes


class Grants(Table):
    def __init__(self, database: Database, folder: str | None) -> None:
        super().__init__(database)
        self._folder = folder

    def add(self, grant: GrantRow) -> None:
        self._execute(f"INSERT INTO grants ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", astuple(grant))

    def restate(self, grant_id: str, expires: int, terms: bytes) -> None:
        self._execute("UPDATE grants SET expires = ?, terms = ? WHERE id = ?", (expires, terms, grant_id))

    def get(self, grant_id: str) -> GrantRow | None:
        return next(iter(self._where("id = ?", grant_id)), None)

    def ending(self, grant_id: str) -> Ending | None:
        """`None` if there is no such grant."""
        rows = self._query("SELECT ended FROM grants WHERE id = ?", (grant_id,))
        return rows[0][0] if rows else None

    def revoked_among(self, agents: Collection[str]) -> dict[str, GrantRow]:
        """What `revoked` gives for each agent that has a revoked grant."""
        among, values = self._among(agents)
        rows = self._where(f"agent {among} AND ended = 'revoked'", *values) if agents else []
        return {row.agent: row for row in reversed(rows)}

    def revoked(self, agent: str) -> GrantRow | None:
        return next(iter(self._where("agent = ? AND ended = 'revoked'", agent)), None)

    def shared(self, parent: str, agent: str) -> GrantRow | None:
        return next(iter(self._where("agent = ? AND ended = '' AND parent = ? AND shared = 1", agent, parent)), None)

    def named(self, agent: str) -> list[GrantRow]:
        return self._where("agent = ?", agent)

    def newest_standing(self, agent: str) -> GrantRow | None:
        return next(reversed(self._where("agent = ? AND ended = ''", agent)), None)

    def pause(self, grant_id: str, crossing: str) -> None:
        """The first crossing counts: that is the one which made the grant, and will ask for it again."""
        self._execute("UPDATE grants SET paused_in = ? WHERE id = ? AND paused_in = ''", (crossing, grant_id))

    def paused(self, crossing: str, parent: str, agent: str) -> GrantRow | None:
        # The first test is what lets the partial index be used.
        rows = self._where("paused_in <> '' AND paused_in = ? AND agent = ? AND ended = ''", crossing, agent)
        return next((row for row in rows if row.parent == parent), None)

    def agents(self) -> list[str]:
        return [agent for (agent,) in self._query("SELECT DISTINCT agent FROM grants")]

    def children(self, parent: str) -> list[GrantRow]:
        """Oldest first. Those of `""` are the roots."""
        return self._where("parent = ?", parent)

    def some_children(self, parent: str, most: int) -> list[GrantRow]:
        rows = self._query(f"SELECT {_COLUMNS} FROM grants WHERE parent = ? ORDER BY ended LIMIT ?", (parent, most))
        return [GrantRow(*row) for row in rows]

    def last_to_expire(self, parent: str, ending: Ending, after: int, by: int, most: int) -> list[GrantRow]:
        """Of the children with that ending that expire between these times."""
        statement = f"SELECT {_COLUMNS} FROM grants WHERE parent = ? AND ended = ? AND expires > ? AND expires <= ?"
        rows = self._query(f"{statement} ORDER BY expires DESC LIMIT ?", (parent, ending, after, by, most))
        return [GrantRow(*row) for row in rows]

    def live_children(self, parent: str, now: int) -> int:
        """Those that stand, apart from any that was made for a process which has ended, or whose lease has."""
        rows = self._query(
            "SELECT process, COUNT(*) FROM grants WHERE parent = ? AND ended = '' AND expires > ? "
            "AND (lease = 0 OR lease > ?) GROUP BY 1",
            (parent, now, now),
        )
        folder = self._folder
        return sum(count for process, count in rows if not (process and folder and presence.is_gone(folder, process)))

    def tie_to_this_process(self, grant_id: str) -> None:
        """Only beside a folder can it be seen whether a process still runs."""
        if self._folder:
            self._execute("UPDATE grants SET process = ? WHERE id = ?", (presence.announce(self._folder), grant_id))

    def tie_until(self, grant_ids: Collection[str], time: int) -> None:
        """Give or renew a lease, for grants of a process elsewhere. After `time` they count as no live children."""
        among, values = self._among(grant_ids)
        self._execute(f"UPDATE grants SET process = '', lease = ? WHERE id {among}", (time, *values))

    def untie_processes(self) -> None:
        """For a store that has left its folder, and the processes beside it: their leases have run out."""
        self._execute("UPDATE grants SET process = '', lease = 1 WHERE process <> ''")

    def end(self, grant_id: str, ending: Ending, below: Ending) -> None:
        """End a grant, and with `below` all under it that stand, so that a call need look at its own grant only."""
        self._execute("UPDATE grants SET ended = ? WHERE id = ?", (ending, grant_id))
        self._execute(
            "WITH RECURSIVE below (id) AS (SELECT id FROM grants WHERE parent = ? AND ended = '' UNION "
            "SELECT grants.id FROM grants JOIN below ON grants.parent = below.id WHERE grants.ended = '') "
            "UPDATE grants SET ended = ? WHERE id IN (SELECT id FROM below)",
            (grant_id, below),
        )

    def _where(self, condition: str, *values: object) -> list[GrantRow]:
        rows = self._query(f"SELECT {_COLUMNS} FROM grants WHERE {condition} ORDER BY created", values)
        return [GrantRow(*row) for row in rows]
