"""The embedded engine: one SQLite file that many processes share."""

import os
import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import Any, Self

from gatepost.model.errors import StoreError
from gatepost.store.database import Row, places

_RETRY_SECONDS = 0.001
_MOST_ROWS = 256


def is_lock(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def is_damage(error: BaseException | None) -> bool:
    """Whether the connection will go on failing after the file has been put right."""
    lasting = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in lasting


@cache
def _insert(table: str, columns: str, rows: int, on_conflict: str) -> str:
    row = f"({places(columns.count(',') + 1)})"
    return f"INSERT INTO {table} ({columns}) VALUES {places(rows, row)} {on_conflict}"


class SQLite:
    """A `Database` on an existing file, whose mode SQLite copies to its `-wal` and `-shm` files.

    `patience` is how many seconds a statement waits for another process's lock.
    """

    def __init__(self, path: str, patience: float) -> None:
        self.name = path
        self.types: Mapping[str, str] = {"serial": "INTEGER", "bytes": "BLOB", "by_key": "WITHOUT ROWID"}
        self.patience = patience
        self.is_only_locked = False
        """Whether the last failure was another process's lock."""
        if os.access(path, os.W_OK) and not os.access(f"{path}-shm", os.W_OK):
            with suppress(OSError):
                os.chmod(f"{path}-shm", 0o600)  # Made while the store was read-only, it would keep it so.
        try:
            self._inode = os.stat(path).st_ino
            self._connection = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"{path} cannot be opened: {error}") from error
        try:
            # A commit writes whole pages, and most change one small row in each. It takes effect in a new file only.
            self.execute("PRAGMA page_size=2048")
            self.query("PRAGMA journal_mode=WAL")
            self.query("PRAGMA wal_autocheckpoint=2000")
            self.execute("PRAGMA synchronous=NORMAL")
            self.query("PRAGMA secure_delete=ON")  # Values that expire must leave the file too.
        except StoreError:
            self.close()
            raise

    def execute(self, statement: str, values: Sequence[object] = ()) -> int:
        return self._run(statement, values).rowcount

    def query(self, statement: str, values: Sequence[object] = ()) -> list[Row]:
        try:
            return self._run(statement, values).fetchall()
        except sqlite3.Error as error:
            raise StoreError(f"{self.name}: {error}") from error

    def batches(self, statement: str, size: int) -> Iterator[list[Row]]:
        """The rows of a query that may be too many to hold."""
        try:
            with closing(self._run(statement, ())) as cursor:
                while rows := cursor.fetchmany(size):
                    yield rows
        except sqlite3.Error as error:
            raise StoreError(f"{self.name}: {error}") from error

    def among(self, values: Collection[object]) -> tuple[str, Sequence[object]]:
        return f"IN ({places(len(values))})", [*values]

    def next_serial(self, table: str, column: str) -> str:
        return "NULL"

    def insert_all(
        self, table: str, columns: str, rows: Collection[Sequence[object]], on_conflict: str = "", serial: str = ""
    ) -> int:
        if not self._connection.in_transaction:
            with self:
                return self.insert_all(table, columns, rows, on_conflict)
        # `executemany` gives up the GIL for each row, and a busy server is slow to give it back.
        values, changed, start = [value for row in rows for value in row], 0, 0
        width = columns.count(",") + 1
        while left := (len(values) - start) // width:
            count = min(1 << left.bit_length() - 1, _MOST_ROWS)  # Few sizes, so that the statements stay prepared.
            end = start + count * width
            changed += self.execute(_insert(table, columns, count, on_conflict), values[start:end])
            start = end
        return changed

    def insert_new(self, table: str, column: str, values: Collection[Any]) -> set[Any]:
        among, given = self.among(values)
        known = {value for (value,) in self.query(f"SELECT {column} FROM {table} WHERE {column} {among}", given)}
        new = [(value,) for value in dict.fromkeys(values) if value not in known]
        self.insert_all(table, column, new)
        return {value for (value,) in new}

    def _run(self, statement: str, values: Sequence[object]) -> sqlite3.Cursor:
        # SQLite's own busy timeout does not cover the switch to WAL, which processes that start together race for.
        deadline = 0.0
        while True:
            try:
                return self._connection.execute(statement, values)
            except sqlite3.Error as error:
                deadline = deadline or time.monotonic() + self.patience
                self.is_only_locked = is_lock(error)
                if not self.is_only_locked or time.monotonic() >= deadline:
                    raise StoreError(f"{self.name}: {error}") from error
            time.sleep(_RETRY_SECONDS)

    def transaction(self) -> Self:
        return self  # A generator would cost a tenth of the whole transaction.

    def __enter__(self) -> None:
        self._run("BEGIN IMMEDIATE", ())

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        try:
            if failure is None:
                self._run("COMMIT", ())
        finally:
            if self._connection.in_transaction:
                with suppress(sqlite3.Error):
                    self._connection.rollback()

    @contextmanager
    def durable_transaction(self) -> Iterator[None]:
        self.execute("PRAGMA synchronous=FULL")
        try:
            with self:
                yield
        finally:
            self.execute("PRAGMA synchronous=NORMAL")

    def define(self, statement: str) -> None:
        self.execute(statement.format_map(self.types))

    def has_table(self, name: str) -> bool:
        return bool(self.query("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", (name,)))

    def empty_journal(self) -> bool:
        """Drop the old pages that the `-wal` file still holds. False if another process kept it from that."""
        deadline = time.monotonic() + self.patience
        while (busy := self.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]) and time.monotonic() < deadline:
            time.sleep(_RETRY_SECONDS)
        return not busy

    def was_removed(self) -> bool:
        """Whether the file was deleted or replaced, after which SQLite would go on writing where nobody reads."""
        try:
            return os.stat(self.name).st_ino != self._inode
        except OSError:
            return True

    def close(self) -> None:
        with suppress(sqlite3.Error):
            self._connection.close()
