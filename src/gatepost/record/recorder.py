"""Getting settlements into the store, from any thread and through outages."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import TypeVar

from gatepost.model.errors import GatepostError, StoreError
from gatepost.record import forks
from gatepost.record.backlog import MAX_IN_MEMORY, Backlog
from gatepost.record.connection import ToFolder, ToPostgres
from gatepost.record.key import Key
from gatepost.record.recording import Operation
from gatepost.record.schedule import Schedule, seal_if_wanted
from gatepost.record.settle import Settlement, settle, settle_all, settle_late
from gatepost.store.sqlite import is_damage, is_lock
from gatepost.store.store import Store

PATIENCE_SECONDS = 0.2
"""How long the first call that meets a lock waits. Those after it do not wait until the store answers again."""

INSISTENCE_SECONDS = 5.0
"""How long work that cannot be put off waits for a lock: a governed call, an approval, a halt."""

SEAL_PATIENCE_SECONDS = 0.02
"""How long a seal in the midst of a call waits for a lock. The next one makes up for it."""

LOOK_AROUND_SECONDS = 1.0
"""How often to look for a removed store, and for entries that other processes left waiting."""

A = TypeVar("A")
T = TypeVar("T")


class Recorder:
    """The writer of one store. It opens that on first use, and again after `close` or a fork.

    The store is the one in `folder`, unless `database` gives the URL of a PostgreSQL database. Then nothing is
    written to `folder`.
    """

    def __init__(self, folder: str, database: str | None = None) -> None:
        self.folder = folder
        self.database_url = database or None
        self.problem = ""
        """Why entries are waiting, if they are."""
        self._lock = threading.RLock()
        self._connection = ToPostgres(database) if database else ToFolder(folder)
        self._backlog = self._new_backlog()
        self._schedule = Schedule()
        self.put_off: deque[Settlement] = deque()
        """What `catch_up` or `close` will append, in one commit. Any thread may add to it."""
        self._next_look = 0.0
        self._insisted_in_vain = self._is_only_locked = False
        self._seal_failed = False
        self._warnings: deque[str] = deque()
        forks.watch(self)

    @property
    def key(self) -> Key:
        """The store's key. While it cannot be had, a folder gives the process's own; a database raises `StoreError`."""
        if not self._connection.key_is_saved:
            with self._lock:
                self._connection.find_key()
        return self._connection.key

    @property
    def outage(self) -> str:
        """`problem`, unless it is a lock, which mostly passes by itself."""
        return "" if self._is_only_locked else self.problem

    def elsewhere(self) -> "Callable[[], Recorder]":
        """How another process comes to write to the same record. It can be pickled."""
        return partial(_shared_recorder, self.folder)

    def ensure_key(self) -> None:
        """Raise `StoreError` unless `key` is the store's own."""
        with self.reading():
            pass

    def perform(self, operation: Operation[T]) -> T:
        """Raises `StoreError`."""
        return operation.run(self)

    def settle(self, settlement: Settlement) -> bool:
        """Append now or later. False if the store knows this for a repeat."""
        try:
            return self.attempt(settle, settlement)
        except Exception as error:
            if settlement.kept and not isinstance(error, StoreError):
                raise  # Values that can never be stored would hold up every entry behind them.
            self.hold(settlement)
            return True

    def catch_up(self) -> None:
        with self._lock:
            if settlements := [self.put_off.popleft() for _ in range(len(self.put_off))]:
                self._schedule.writes += len(settlements) - 1
                try:
                    self.attempt(settle_all, settlements)
                except Exception:
                    for settlement in settlements:
                        self.hold(settlement)

    def attempt(self, work: Callable[[Store, Key, A], T], subject: A, insist: bool = False) -> T:
        """Do `work` on the store now, after the entries that wait. Raises `StoreError`.

        With `insist`, it waits longer for a lock, and goes ahead of a backlog that is too long to deliver at once.
        """
        try:
            with self._lock:
                try:
                    store = self._store(self._patience(insist))
                    if self._backlog:
                        self._deliver(store)
                    if insist or not self._backlog:
                        result = work(store, self._connection.key, subject)
                        if self.problem:
                            self._set_problem("")
                        if self._schedule.count_write():
                            self._seal(SEAL_PATIENCE_SECONDS)
                        return result
                except (StoreError, OSError) as error:
                    self._insisted_in_vain = insist or (self._insisted_in_vain and bool(self.problem))
                    self._is_only_locked = is_lock(error.__cause__)
                    self._set_problem(str(error))
                    raise StoreError(self.problem) from error
                raise StoreError("earlier entries are still waiting")
        finally:
            if self._warnings:
                self._warn()

    def require(self) -> None:
        """Raise `StoreError` unless the store can be written to."""
        try:
            with self._lock, self._store(INSISTENCE_SECONDS).database.transaction():
                pass
        except StoreError as error:
            if self.database_url:
                raise
            advice = "" if "GATEPOST_HOME" in str(error) else "; set GATEPOST_HOME to a folder that can be written to"
            raise StoreError(f"authority and oversight need the store, and {error}{advice}") from error

    def hold(self, settlement: Settlement) -> None:
        """Put an entry with those that wait."""
        with self._lock:
            self._backlog.add(settlement)
            if self._connection.key_is_saved:
                self._backlog.save(self._connection.key)

    @contextmanager
    def changing(self, *, durable: bool = True) -> Iterator[Store]:
        """A transaction for what cannot be put off, such as a halt. Raises `StoreError`."""
        with self._in_use():
            if self._backlog:
                self.flush()
            store = self._store(INSISTENCE_SECONDS)
            database = store.database
            with database.durable_transaction() if durable else database.transaction():
                yield store
            self._schedule.count_write()

    @contextmanager
    def reading(self) -> Iterator[Store]:
        """The store, for queries. Raises `StoreError`."""
        with self._in_use():
            yield self._store(INSISTENCE_SECONDS, to_write=False)

    def flush(self) -> int:
        """Append all that waits, if the store allows, and return how many entries still do."""
        with self._lock:
            self._backlog.look_on_disk()
            try:
                while self._backlog:
                    self._deliver(self._store(PATIENCE_SECONDS))
                    self._schedule.count_write()
                self._set_problem("")
            except (StoreError, OSError) as error:
                self._set_problem(str(error))
                if self._connection.key_is_saved:
                    self._backlog.save(self._connection.key, 2 * MAX_IN_MEMORY)
            return len(self._backlog)

    def seal(self) -> None:
        """Sign for the entries so far. It never raises: what it cannot seal now is left for the next time."""
        with self._lock:
            if self._backlog and not self.problem:
                self.flush()
            self._seal(PATIENCE_SECONDS)
        if self._warnings:
            self._warn()

    def empty_journal(self) -> bool:
        """Make what was deleted leave the store's files. False if another process is in the way."""
        with self.reading():
            return self._connection.empty_journal()

    def close(self) -> None:
        self.catch_up()
        with self._lock:
            if os.path.isdir(self.folder):  # One that was deleted is not made again for a gap alone.
                self._notice_removal()
            if self._backlog and self.flush() and (unsaved := self._backlog.only_in_memory):
                self._warnings.append(
                    f"{unsaved} record entries could not be saved, and end with this process: {self.problem}"
                )
            if self._schedule.writes:
                self._seal(PATIENCE_SECONDS, self._connection.began_at)
            self._connection.began_at = None
            self._connection.close()
        if self._warnings:
            self._warn()

    def before_fork(self) -> None:
        self._lock.acquire()
        self._connection.close()

    def after_fork(self, in_child: bool) -> None:
        if in_child:
            self._backlog, self._schedule.writes = self._new_backlog(), 0
            self.put_off.clear()
        self._lock.release()

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except StoreError as error:
                if is_damage(error.__cause__):
                    self._connection.after_failure()
                raise

    def _new_backlog(self) -> Backlog:
        return Backlog(None if self.database_url else self.folder)

    def _seal(self, patience: float, began_at: int | None = None) -> None:
        self._schedule.restart()
        if self.problem or not self._connection.exists():
            return
        try:
            seal_if_wanted(self._store(patience), self._connection.key, began_at)
            self._seal_failed = False
        except Exception as error:
            self._schedule.count_write()  # So that `close` tries again.
            if not self._seal_failed and not is_lock(error.__cause__):
                self._seal_failed = True
                self._warnings.append(f"entries are recorded but not sealed: {_cause(error)}")

    def _deliver(self, store: Store) -> None:
        key = self._connection.key
        try:
            self._backlog.deliver(key, partial(settle_late, store, key))
        except StoreError:
            raise
        except Exception as error:  # The call that happens to deliver them is not to blame.
            raise StoreError(_cause(error)) from error

    def _warn(self) -> None:
        """Never under our lock: a fork takes that and the logging module's, in either order."""
        import logging

        with suppress(IndexError):
            while True:
                logging.getLogger("gatepost").warning("gatepost: %s", self._warnings.popleft())

    def _patience(self, insist: bool) -> float:
        """Once a wait has been in vain, the calls after it wait less, or an outage would stall each of them."""
        if insist:
            return PATIENCE_SECONDS if self.problem and self._insisted_in_vain else INSISTENCE_SECONDS
        return 0 if self.problem else PATIENCE_SECONDS

    def _store(self, patience: float, to_write: bool = True) -> Store:
        if (now := time.monotonic()) >= self._next_look:
            self._look_around(now)
        return self._connection.store(patience, to_write)

    def _look_around(self, now: float) -> None:
        self._next_look = now + LOOK_AROUND_SECONDS
        self._schedule.notice_time(now)
        if not self._backlog:
            self._backlog.look_on_disk()
        self._notice_removal()

    def _notice_removal(self) -> None:
        if removal := self._connection.look_again():
            self._warnings.append(removal.warning)
            if removal.gap.lost:
                self._backlog.add(Settlement(removal.gap))

    def _set_problem(self, problem: str) -> None:
        if problem and not self.problem:
            self._warnings.append(f"record entries are waiting, and governed calls are deferred: {problem}")
        self.problem = problem
        if problem:
            self._connection.after_failure()


def _cause(error: Exception) -> str:
    """The text of an unforeseen error could repeat a value."""
    return str(error) if isinstance(error, GatepostError | OSError) else f"Gatepost failed with {type(error).__name__}"


@cache
def _shared_recorder(folder: str) -> Recorder:
    return Recorder(folder)
