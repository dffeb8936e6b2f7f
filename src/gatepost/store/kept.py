"""Values that are kept apart from their entries, so that they can expire."""

from collections.abc import Collection

from gatepost.store.database import Table

ERASED_AT_ONCE = 4096


class KeptValues(Table):
    def put(self, entry_id: str, body: bytes, expires: int) -> None:
        self._execute("INSERT INTO kept (entry, body, expires) VALUES (?, ?, ?)", (entry_id, body, expires))

    def put_all(self, rows: Collection[tuple[str, bytes, int]]) -> None:
        """Rows of what `put` takes. An entry that has values already keeps them."""
        self._insert_all("kept", "entry, body, expires", rows, "ON CONFLICT DO NOTHING")

    def get(self, entry_id: str, now: int) -> bytes | None:
        rows = self._query("SELECT body FROM kept WHERE entry = ? AND expires > ?", (entry_id, now))
        return rows[0][0] if rows else None

    def erase_expired(self, now: int) -> int:
        """Only so many at a time, so that no writer waits long."""
        statement = "DELETE FROM kept WHERE entry IN (SELECT entry FROM kept WHERE expires <= ? LIMIT ?)"
        return self._execute(statement, (now, ERASED_AT_ONCE))
