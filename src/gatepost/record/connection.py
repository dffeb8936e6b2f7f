"""The key and the store that a recorder writes to. Only one thread at a time may use a `Connection`."""

import os
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import NamedTuple

from gatepost.model.errors import StoreError
from gatepost.record.entry import VERSION, Gap, encode, now, stamp
from gatepost.record.key import Key, load_key
from gatepost.store import postgres
from gatepost.store.entries import LAST_SEQ
from gatepost.store.folder import DATABASE, create_once
from gatepost.store.halts import last_known
from gatepost.store.keys import KEY_BYTES, KeyFiles
from gatepost.store.sqlite import SQLite
from gatepost.store.store import Store


class Removal(NamedTuple):
    warning: str
    gap: Gap


class Connection(ABC):
    """It opens on first use, and again after `close`."""

    def __init__(self) -> None:
        self.key = Key(os.urandom(KEY_BYTES))
        """This process's own, until `key_is_saved`."""
        self.key_is_saved = False
        self.began_at: int | None = None
        """The last `seq` before this writer's own entries."""
        self._store: Store | None = None
        self._tail_is_checked = self._is_new = False

    @abstractmethod
    def find_key(self) -> None: ...

    @abstractmethod
    def _opened(self, patience: float) -> Store: ...

    def store(self, patience: float, to_write: bool) -> Store:
        """`patience` is how many seconds an embedded store's statements wait for a lock. Raises `StoreError`."""
        store = self._opened(patience)
        if to_write and not self._tail_is_checked:
            with suppress(StoreError):
                last = _step_over_cut_tail(store, self.key)
                self.began_at = last if self.began_at is None else self.began_at
                self._is_new = not last
            if self._is_new:
                _carry_halts_over(store)
            self._tail_is_checked = True
        return store

    def look_again(self) -> Removal | None:
        """Stop relying on what was seen of the store, and say so if it is not the one that was opened."""
        self._tail_is_checked = False
        return None

    def exists(self) -> bool:
        return True

    def after_failure(self) -> None:
        return

    def empty_journal(self) -> bool:
        return True

    def close(self) -> None:
        if self._store:
            self._store.database.close()
        self._store, self._tail_is_checked = None, False


class ToFolder(Connection):
    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = folder
        self._path = os.path.join(folder, DATABASE)
        self._database: SQLite

    def find_key(self) -> None:
        """Where the folder cannot be used, the process's own key serves, so that the agent goes on."""
        with suppress(StoreError):
            self._load_key()

    def look_again(self) -> Removal | None:
        if not (self._store and self._database.was_removed()):
            return super().look_again()
        lost, name = 0, b""
        with suppress(StoreError):
            for _, _, mac in self._store.entries.between(first := self._store.entries.first(), first, 1):
                # Named after the first entry, so that every process which had it open reports the same gap.
                lost, name = self._store.entries.last() - first + 1, mac[:12]
        self.close()
        warning = f"{self._path} was removed or replaced while in use; its entries went with it"
        return Removal(warning, Gap(VERSION, now(), name.hex(), lost, "store_removed"))

    def exists(self) -> bool:
        return os.path.exists(self._path)

    def after_failure(self) -> None:
        """A file that was opened read-only, or has since been repaired, works only on a new connection."""
        if self._store and not self._database.is_only_locked:
            self.close()

    def empty_journal(self) -> bool:
        return bool(self._store and self._database.empty_journal())

    def _load_key(self) -> None:
        self.key, self.key_is_saved = load_key(KeyFiles(self._folder), self.key), True

    def _opened(self, patience: float) -> Store:
        if self._store is None:
            self._load_key()
            try:
                create_once(self._path, b"")
            except OSError as error:
                raise StoreError(f"{self._path} cannot be created: {error.strerror}") from error
            self._database = SQLite(self._path, patience)
            try:
                self._store = Store(self._database, self._folder)
            except StoreError:
                self._database.close()
                raise
        self._database.patience = patience
        return self._store


class ToPostgres(Connection):
    def __init__(self, url: str) -> None:
        super().__init__()
        self._url = url

    def find_key(self) -> None:
        """Raises `StoreError`: what one replica made with a key of its own, no other could check."""
        self._opened(0)

    def _opened(self, patience: float) -> Store:
        if self._store is None:
            database = postgres.connect(self._url)
            try:
                store = Store(database)
                self.key, self.key_is_saved = load_key(store.keys, self.key), True
            except StoreError:
                database.close()
                raise
            self._store = store
        return self._store


def _carry_halts_over(store: Store) -> None:
    """Only a person lifts a halt. A store that takes the place of a deleted or corrupt one must not."""
    if store.folder and last_known(store.folder):
        with store.database.transaction():
            for halt in () if store.entries.last() else last_known(store.folder):
                store.halts.add(halt)


def _step_over_cut_tail(store: Store, key: Key) -> int:
    """Give the last `seq`. The numbers of a deleted tail would be used again, for entries that nobody would seal."""
    seal, last = store.seals.latest(), store.entries.last()
    if seal and last < seal.size < LAST_SEQ:
        body = encode(Gap(*stamp(), seal.size - last, "deleted_after_sealing"))
        store.entries.append_at(seal.size + 1, body, key.mac(body))
    return last
