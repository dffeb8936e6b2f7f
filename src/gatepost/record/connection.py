"""The key and the store of one state folder. Only one thread at a time may use a `Connection`."""

import os
from contextlib import suppress

from gatepost.model.errors import StoreError
from gatepost.record.entry import Gap, encode, stamp
from gatepost.record.key import KEY_BYTES, Key, load_key
from gatepost.store.entries import LAST_SEQ
from gatepost.store.folder import DATABASE, create_once
from gatepost.store.sqlite import SQLite
from gatepost.store.store import Store


class Connection:
    """It opens on first use, and again after `close`."""

    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, DATABASE)
        self.key = Key(os.urandom(KEY_BYTES))
        """This process's own, until `key_is_saved`."""
        self.key_is_saved = False
        self.began_at: int | None = None
        """The last `seq` before this writer's own entries."""
        self._folder = folder
        self._open: tuple[SQLite, Store] | None = None
        self._tail_is_checked = False

    def load_key(self) -> None:
        self.key = load_key(self._folder, self.key)
        self.key_is_saved = True

    def store(self, patience: float, to_write: bool) -> Store:
        """`patience` is how many seconds its statements wait for a lock. Raises `StoreError`."""
        if self._open is None:
            self._open, self._tail_is_checked = self._connect(patience), False
        database, store = self._open
        database.patience = patience
        if to_write and not self._tail_is_checked:
            self._tail_is_checked = True
            with suppress(StoreError):
                last = _step_over_cut_tail(store, self.key)
                self.began_at = last if self.began_at is None else self.began_at
        return store

    def look_again(self) -> bool:
        """Stop relying on what was seen of the file. False if it is no longer the one that was opened."""
        self._tail_is_checked = False
        if self._open and self._open[0].was_removed():
            self.close()
            return False
        return True

    def after_failure(self) -> None:
        """A file that was opened read-only, or has since been repaired, works only on a new connection."""
        if self._open and not self._open[0].is_only_locked:
            self.close()

    def empty_journal(self) -> bool:
        return bool(self._open and self._open[0].empty_journal())

    def close(self) -> None:
        if self._open:
            self._open[0].close()
            self._open = None

    def _connect(self, patience: float) -> tuple[SQLite, Store]:
        self.load_key()
        try:
            create_once(self.path, b"")
        except OSError as error:
            raise StoreError(f"{self.path} cannot be created: {error.strerror}") from error
        database = SQLite(self.path, patience)
        try:
            return database, Store(database, self._folder)
        except StoreError:
            database.close()
            raise


def _step_over_cut_tail(store: Store, key: Key) -> int:
    """Give the last `seq`. SQLite would reuse the numbers of a deleted tail, for entries that nobody would seal."""
    seal, last = store.seals.latest(), store.entries.last()
    if seal and last < seal.size < LAST_SEQ:
        body = encode(Gap(*stamp(), seal.size - last, "deleted_after_sealing"))
        store.entries.append_at(seal.size + 1, body, key.mac(body))
    return last
