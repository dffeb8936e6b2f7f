"""Moving an embedded store into PostgreSQL.

The old store is frozen before it is read, so nothing can be written to it and stay behind. The copy is one transaction,
which commits only once the record has verified there. After a crash at any point, moving again finishes the job.
"""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from gatepost.model.errors import GatepostError, StoreError
from gatepost.record.backlog import Backlog
from gatepost.record.key import RECORD_KEY, Key
from gatepost.record.location import what_is_missing
from gatepost.record.proof.notes import BadNote
from gatepost.record.proof.proving import seal_all
from gatepost.record.proof.signers import Head, head_of
from gatepost.record.proof.verdict import VerificationError, Verified
from gatepost.record.proof.verifying import verify_store
from gatepost.record.recorder import INSISTENCE_SECONDS, Recorder
from gatepost.record.settle import settle_late
from gatepost.store import frozen, postgres
from gatepost.store.folder import DATABASE
from gatepost.store.keys import KeyFiles
from gatepost.store.sqlite import SQLite
from gatepost.store.store import Store

if TYPE_CHECKING:
    from gatepost.store.postgres.engine import Postgres

ROWS_AT_ONCE = 1000


class Moved(Struct, frozen=True):
    target: str
    verified: Verified | None
    """`None` if the store had moved already."""
    delivered: int
    """The entries that were waiting beside the old store."""


def move(folder: str, url: str) -> Moved:
    """Raises `GatepostError`."""
    with closing(Recorder(folder)) as old:
        if missing := what_is_missing(old):
            raise GatepostError(f"there is no store to move in {folder} ({missing})")
        with (
            closing(postgres.connect(url)) as database,
            closing(SQLite(os.path.join(folder, DATABASE), INSISTENCE_SECONDS)) as source,
        ):
            new = _Copy(database, old.key)
            has_arrived = frozen.moved_to(source) and new.store.keys.get(RECORD_KEY) == old.key.secret
            verified = None if has_arrived else _move(old, source, new)
            return Moved(database.name, verified, new.deliver(Backlog(folder)))


def _move(old: Recorder, source: SQLite, new: "_Copy") -> Verified:
    target, earlier = new.database.name, frozen.moved_to(source)
    if earlier not in ("", target):
        raise GatepostError(f"this store has moved to {earlier}, and a second copy would fork its record")
    with new.database.transaction():
        new.database.query("SELECT set_config('idle_in_transaction_session_timeout', '0', true)")
        head = _last_head(old) if earlier else seal_all(old)
        if used := [name for name in frozen.data_tables(source) if new.has_rows(name)]:
            raise GatepostError(f"{target} is not empty (see its table {used[0]}): move into a new database")
        if not earlier:
            frozen.freeze(source, target)
        try:
            new.take(source, KeyFiles(old.folder))
            return new.verify(head)
        except BaseException:
            frozen.thaw(source)
            raise


def _last_head(old: Recorder) -> Head:
    with old.reading() as store, suppress(BadNote):
        if seal := store.seals.latest():
            return head_of(seal)
    raise StoreError("the record's checkpoint does not hold; run `gatepost verify`")


class _Copy:
    """The new store. A `Recorder` would give it a key of its own."""

    def __init__(self, database: "Postgres", key: Key) -> None:
        self.database, self.store, self.key = database, Store(database), key

    @contextmanager
    def reading(self) -> Iterator[Store]:
        yield self.store

    def has_rows(self, table: str) -> bool:
        return bool(self.database.query(f"SELECT 1 FROM {table} LIMIT 1"))

    def take(self, source: SQLite, keys: KeyFiles) -> None:
        for table in frozen.data_tables(source):
            columns = ", ".join(
                f'"{name}"' for (name,) in source.query("SELECT name FROM pragma_table_info(?)", (table,))
            )
            for rows in source.batches(f"SELECT {columns} FROM {table}", ROWS_AT_ONCE):
                self.database.copy_in(table, columns, rows)
        for name in keys.names():
            if (key := keys.get(name)) is not None:
                self.store.keys.replace(name, key)
        self.store.grants.untie_processes()

    def verify(self, head: Head) -> Verified:
        try:
            return verify_store(self, head.note, head.keys[0])
        except VerificationError as error:
            said = f"nothing was moved, because the record does not verify: {error.faults[0].message}"
            raise GatepostError(f"{said}; run `gatepost verify`") from error

    def deliver(self, backlog: Backlog) -> int:
        backlog.look_on_disk()
        waiting = len(backlog)
        while backlog:
            backlog.deliver(self.key, partial(settle_late, self.store, self.key))
        return waiting
