"""What an SQL engine must offer to carry the store."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

Row = tuple[Any, ...]


class Database(Protocol):
    """One connection, used by one thread at a time. Every failure is a `StoreError`."""

    name: str
    """How messages refer to it."""

    types: Mapping[str, str]
    """Its spelling of what migrations leave open: the types `serial` and `bytes`, and the table option `by_key`."""

    def execute(self, statement: str, values: Sequence[object] = ()) -> int:
        """Run a statement with `?` placeholders and count the rows changed. Outside `transaction` it commits."""

    def query(self, statement: str, values: Sequence[object] = ()) -> list[Row]: ...

    def among(self, values: Collection[object]) -> tuple[str, Sequence[object]]:
        """The test that follows a column's name, as `IN (…)` does, and its values. For up to 30,000 of one type."""

    def next_serial(self, table: str, column: str) -> str:
        """What to insert into a `serial` column, so that it counts from 1 without holes."""

    def insert_all(
        self, table: str, columns: str, rows: Collection[Sequence[object]], on_conflict: str = "", serial: str = ""
    ) -> int:
        """Insert all of the rows or none, in one round trip, and count those changed.

        A column's values have one type, and none is `None`. `on_conflict` is a whole `ON CONFLICT` clause; if it
        updates, no two rows may share a key. `serial` names a further column, which numbers the rows in their order.
        """

    def insert_new(self, table: str, column: str, values: Collection[Any]) -> set[Any]:
        """Add values to a table that is only a key, and give those that were not there."""

    def transaction(self) -> AbstractContextManager[None]:
        """Commit all of the block or none of it, with other writers kept out."""

    def durable_transaction(self) -> AbstractContextManager[None]:
        """A transaction that also survives a power cut."""

    def define(self, statement: str) -> None:
        """Run a statement of a migration."""

    def has_table(self, name: str) -> bool: ...

    def close(self) -> None: ...


class Table:
    """The queries on one table, in SQL that SQLite and PostgreSQL both accept."""

    def __init__(self, database: Database) -> None:
        self._execute = database.execute
        self._query = database.query
        self._among = database.among
        self._insert_all = database.insert_all


def as_bytes(types: Mapping[str, str], *columns: str) -> str:
    """Select columns as bytes, whatever an edit from outside has left in them."""
    return ", ".join(f"CAST(COALESCE({column}, '') AS {types['bytes']})" for column in columns)


def places(count: int, each: str = "?") -> str:
    """`count` placeholders, for `IN (…)` or `VALUES …`."""
    return ", ".join([each] * count)
