"""The calls that have been decided and have not completed."""

from collections.abc import Collection, Mapping

from msgspec import Struct
from msgspec.structs import astuple

from gatepost.store.database import Table

_COLUMNS = "call, fingerprint, paid, review, marks, time"
_INSERT = f"INSERT INTO open_calls ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
_INSERT_NEW = f"{_INSERT} ON CONFLICT DO NOTHING"
_OR_REPLACE = (
    "ON CONFLICT (call) DO UPDATE SET fingerprint = excluded.fingerprint, paid = excluded.paid, "
    "review = excluded.review, marks = excluded.marks, time = excluded.time"
)
_INSERT_CHANGED = f"{_INSERT} {_OR_REPLACE} WHERE open_calls.fingerprint <> excluded.fingerprint"


class OpenCall(Struct, frozen=True, gc=False):
    fingerprint: bytes
    """Of what was asked and answered."""
    paid: bytes = b""
    """The ticket of the call, if it was allowed."""
    review: str = ""
    marks: bytes = b""
    """Those to leave if it ends well, end to end."""


class OpenCalls(Table):
    def find(self, call: bytes) -> OpenCall | None:
        rows = self._query("SELECT fingerprint, paid, review, marks FROM open_calls WHERE call = ?", (call,))
        return OpenCall(*rows[0]) if rows else None

    def find_all(self, calls: Collection[bytes]) -> dict[bytes, OpenCall]:
        among, values = self._among(calls)
        statement = f"SELECT call, fingerprint, paid, review, marks FROM open_calls WHERE call {among}"
        return {row[0]: OpenCall(*row[1:]) for row in self._query(statement, values)} if calls else {}

    def open(self, call: bytes, state: OpenCall, time: int) -> bool:
        """False if the call is open already, with this same fingerprint."""
        return bool(self._execute(_INSERT_CHANGED, (call, *astuple(state), time)))

    def put_all(self, calls: Mapping[bytes, tuple[OpenCall, int]]) -> None:
        """Give each call this state and time, whether or not it is open."""
        rows = [(call, *astuple(state), time) for call, (state, time) in calls.items()]
        self._insert_all("open_calls", _COLUMNS, rows, _OR_REPLACE)

    def open_new(self, call: bytes, state: OpenCall, time: int) -> bool:
        """False if the call is open already."""
        return bool(self._execute(_INSERT_NEW, (call, *astuple(state), time)))

    def close_if_plain(self, call: bytes) -> bool:
        """False unless the call is open, and neither a request nor a mark hangs on how it ends."""
        return bool(self._execute("DELETE FROM open_calls WHERE call = ? AND review = '' AND marks = ?", (call, b"")))

    def close(self, call: bytes) -> None:
        self._execute("DELETE FROM open_calls WHERE call = ?", (call,))

    def close_all(self, calls: Collection[bytes]) -> None:
        if calls:
            among, values = self._among(calls)
            self._execute(f"DELETE FROM open_calls WHERE call {among}", values)

    def opened_before(self, time: int) -> list[bytes]:
        return [call for (call,) in self._query("SELECT call FROM open_calls WHERE time < ? LIMIT 4096", (time,))]

    def close_if_before(self, calls: Collection[bytes], time: int) -> None:
        among, values = self._among(calls)
        self._execute(f"DELETE FROM open_calls WHERE call {among} AND time < ?", (*values, time))

    def close_before(self, time: int) -> None:
        self._execute("DELETE FROM open_calls WHERE time < ?", (time,))
