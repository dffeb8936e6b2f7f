"""A `Database` on psycopg."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count
from typing import Any, Self

import psycopg
from psycopg.pq import TransactionStatus

from gatepost.model.errors import StoreError
from gatepost.store.database import Row, places
from gatepost.store.postgres.address import Address
from gatepost.store.postgres.values import ADAPTERS

WRITERS_LOCK = int.from_bytes(b"gatepost")

# Under a stricter isolation level, the transaction would not see what was committed while it waited for the lock.
_BEGIN = f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({WRITERS_LOCK})"
_BE_DURABLE = "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"


class Postgres:
    """A connection that has died is replaced, unless a transaction was under way on it."""

    def __init__(self, url: str) -> None:
        self._address = Address(url)
        self.name = self._address.name
        self.types: Mapping[str, str] = {"serial": "BIGINT", "bytes": "BYTEA", "by_key": ""}
        self._in_transaction = False
        self._cursor = self._connect()

    def execute(self, statement: str, values: Sequence[object] = ()) -> int:
        if not self._in_transaction:
            with self:
                return self.execute(statement, values)
        self._run(statement, values)
        return max(self._cursor.rowcount, 0)

    def query(self, statement: str, values: Sequence[object] = ()) -> list[Row]:
        if not self._in_transaction and statement.startswith(("INSERT", "UPDATE", "DELETE")):
            with self:
                return self.query(statement, values)
        self._run(statement, values)
        return self._cursor.fetchall()

    def among(self, values: Collection[object]) -> tuple[str, Sequence[object]]:
        return ("= ANY(?)", ([*values],)) if values else ("= ANY('{}')", ())

    def next_serial(self, table: str, column: str) -> str:
        return f"(SELECT COALESCE(MAX({column}), 0) + 1 FROM {table})"  # A sequence would skip after a rollback.

    def insert_all(
        self, table: str, columns: str, rows: Collection[Sequence[object]], on_conflict: str = "", serial: str = ""
    ) -> int:
        if not rows:
            return 0
        arrays = [list(column) for column in zip(*rows, strict=True)]
        target, chosen = columns, columns
        if serial:
            target, chosen = f"{serial}, {columns}", f"{self.next_serial(table, serial)} + place - 1, {columns}"
        source = f"unnest({places(len(arrays))}) WITH ORDINALITY AS given ({columns}, place)"
        return self.execute(f"INSERT INTO {table} ({target}) SELECT {chosen} FROM {source} {on_conflict}", arrays)

    def insert_new(self, table: str, column: str, values: Collection[Any]) -> set[Any]:
        statement = f"INSERT INTO {table} ({column}) SELECT unnest(?) ON CONFLICT DO NOTHING RETURNING {column}"
        return {value for (value,) in self.query(statement, ([*values],))} if values else set()

    def copy_in(self, table: str, columns: str, rows: Sequence[Row]) -> None:
        """Unlike `insert_all`, this takes rows of any types. Call it in a transaction."""
        try:
            with self._cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        except psycopg.Error as error:
            raise self._failure(error) from error

    def transaction(self) -> Self:
        return self

    durable_transaction = transaction

    def __enter__(self) -> None:
        if self._in_transaction:
            raise StoreError(f"{self.name}: cannot start a transaction within a transaction")
        try:
            self._run(_BEGIN, None)
        except BaseException:
            self._roll_back()
            raise
        self._in_transaction = True

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        try:
            if failure is None:
                self._run("COMMIT", None)
                if self._cursor.statusmessage != "COMMIT":
                    raise StoreError(f"{self.name}: a statement failed, so its transaction was rolled back")
        finally:
            self._in_transaction = False
            self._roll_back()

    def define(self, statement: str) -> None:
        if statement.startswith("CREATE TABLE"):
            statement = re.sub(r"(?<!AS) TEXT\b", ' TEXT COLLATE "C"', statement)  # SQLite's order, and the fastest.
        self.execute(statement.format_map(self.types))

    def has_table(self, name: str) -> bool:
        return bool(self.query("SELECT 1 FROM pg_tables WHERE schemaname = current_schema AND tablename = ?", (name,)))

    def close(self) -> None:
        self._cursor.connection.close()

    def _run(self, statement: str, values: Sequence[object] | None) -> None:
        """Without `values`, the text is sent as it is, and may hold several statements."""
        may_reconnect = not self._in_transaction
        while True:
            try:
                if values is None:
                    self._cursor.execute(statement, prepare=False, binary=False)
                else:
                    self._cursor.execute(_numbered(statement), values, binary=True)
                return
            except psycopg.Error as error:
                if not (may_reconnect and self._cursor.connection.broken):
                    raise self._failure(error) from error
            self._cursor, may_reconnect = self._connect(), False

    def _roll_back(self) -> None:
        connection = self._cursor.connection
        if connection.pgconn.transaction_status != TransactionStatus.IDLE:
            with suppress(psycopg.Error):
                connection.rollback()

    def _connect(self) -> psycopg.RawCursor[Row]:
        try:
            connection = psycopg.connect(self._address.conninfo, autocommit=True, prepare_threshold=1, context=ADAPTERS)
            connection.execute(_BE_DURABLE)
        except (psycopg.Error, UnicodeError) as error:
            raise StoreError(f"{self.name} cannot be opened: {_first_line(error)}") from None
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise StoreError(f"{self.name} has the encoding {encoding}: create the database with ENCODING 'UTF8'")
        return psycopg.RawCursor(connection)

    def _failure(self, error: psycopg.Error) -> StoreError:
        return StoreError(f"{self.name}: {_first_line(error)}")


def _first_line(error: Exception) -> str:
    """The lines after it may quote a row's values."""
    return str(error).partition("\n")[0]


@lru_cache(1024)
def _numbered(statement: str) -> str:
    numbers = count(1)
    return re.sub(r"'[^']*'|\?", lambda found: f"${next(numbers)}" if found[0] == "?" else found[0], statement)
