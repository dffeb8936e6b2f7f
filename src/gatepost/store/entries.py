"""The record's entries."""

from collections.abc import Collection, Sequence
from functools import cache

from gatepost.store.database import Database, Row, Table, as_bytes, places

LAST_SEQ = 2**63 - 1


@cache
def _append_if_clear(seq: str, under_grant: bool, names: int) -> str:
    statement = f"INSERT INTO entries (seq, body, mac) SELECT {seq}, ?, ? WHERE NOT EXISTS (SELECT 1 FROM halts)"
    if under_grant:
        statement += " AND EXISTS (SELECT 1 FROM grants WHERE id = ? AND ended = '')"
    if names:
        statement += f" AND NOT EXISTS (SELECT 1 FROM grants WHERE agent IN ({places(names)}) AND ended = 'revoked')"
    return statement


class Entries(Table):
    """`seq` counts from 1, and the engine must leave no holes in it."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._select = f"SELECT seq, {as_bytes(database.types, 'body', 'mac')} FROM entries"
        self._next = database.next_serial("entries", "seq")
        self._append = f"INSERT INTO entries (seq, body, mac) VALUES ({self._next}, ?, ?)"
        self._insert_new = database.insert_new

    def append(self, body: bytes, mac: bytes) -> None:
        self._execute(self._append, (body, mac))

    def append_all(self, rows: Sequence[tuple[bytes, bytes]]) -> None:
        """Append rows of `body` and `mac`, in their order."""
        self._insert_all("entries", "body, mac", rows, serial="seq")

    def append_if_clear(self, body: bytes, mac: bytes, grant: str, names: tuple[str, ...]) -> int:
        """Append only if nobody is halted, `grant`, if any, stands, and none of `names` is revoked."""
        values = (body, mac, grant) if grant else (body, mac)
        return self._execute(_append_if_clear(self._next, grant != "", len(names)), values + names)

    def append_at(self, seq: int, body: bytes, mac: bytes) -> None:
        self._execute("INSERT INTO entries (seq, body, mac) VALUES (?, ?, ?)", (seq, body, mac))

    def between(self, first: int, last: int, count: int) -> list[Row]:
        """Up to `count` rows of `seq`, `body` and `mac`, oldest first."""
        statement = f"{self._select} WHERE seq BETWEEN ? AND ? ORDER BY seq LIMIT ?"
        return self._query(statement, (first, min(last, LAST_SEQ), count))

    def first(self) -> int:
        """The lowest `seq`, or 0."""
        return self._query("SELECT MIN(seq) FROM entries")[0][0] or 0

    def last(self, at_most: int = LAST_SEQ) -> int:
        """The highest `seq`, or 0."""
        return self._query("SELECT MAX(seq) FROM entries WHERE seq <= ?", (at_most,))[0][0] or 0

    def remove(self, first: int, last: int) -> None:
        self._execute("DELETE FROM entries WHERE seq BETWEEN ? AND ?", (first, last))

    def forget_arrivals(self, ids: Collection[str]) -> None:
        among, values = self._among(ids)
        self._execute(f"DELETE FROM late_arrivals WHERE id {among}", values)

    def first_arrivals(self, ids: Sequence[str]) -> set[str]:
        """Note the arrival of entries that may be delivered twice, and give the ids that had not arrived before."""
        return self._insert_new("late_arrivals", "id", ids)
