"""Kept values, many at a time: for verifying, exporting and erasing."""

from collections.abc import Sequence

from gatepost.store.database import Database, Table, as_bytes


class KeptBatches(Table):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._select = f"SELECT entry, {as_bytes(database.types, 'body')} FROM kept"

    def get(self, entry_ids: Sequence[str], now: int) -> dict[str, bytes]:
        if not entry_ids:
            return {}
        among, values = self._among(entry_ids)
        return dict(self._query(f"{self._select} WHERE entry {among} AND +expires > ?", (*values, now)))

    def erase(self, entry_ids: Sequence[str]) -> int:
        if not entry_ids:
            return 0
        among, values = self._among(entry_ids)
        return self._execute(f"DELETE FROM kept WHERE entry {among}", values)
