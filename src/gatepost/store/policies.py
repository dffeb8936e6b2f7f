"""Every version of a server's policy."""

from msgspec import Struct
from msgspec.structs import astuple

from gatepost.store.database import Table

_SELECT = "SELECT number, who, why, time, body FROM policies"
_LAST_NUMBER = 2**31 - 1


class Version(Struct, frozen=True):
    """`time` is in microseconds since 1970, UTC."""

    number: int
    by: str
    why: str
    time: int
    text: str


class Policies(Table):
    def add(self, version: Version) -> None:
        self._execute("INSERT INTO policies (number, who, why, time, body) VALUES (?, ?, ?, ?, ?)", astuple(version))

    def newest(self, count: int) -> list[Version]:
        return [Version(*row) for row in self._query(f"{_SELECT} ORDER BY number DESC LIMIT ?", (count,))]

    def numbered(self, number: int) -> Version | None:
        rows = self._query(f"{_SELECT} WHERE number = ?", (number,)) if 0 < number <= _LAST_NUMBER else []
        return Version(*rows[0]) if rows else None

    def newest_by(self, who: str) -> Version | None:
        rows = self._query(f"{_SELECT} WHERE who = ? ORDER BY number DESC LIMIT 1", (who,))
        return Version(*rows[0]) if rows else None
