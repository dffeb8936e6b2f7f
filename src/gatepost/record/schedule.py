"""When a writer seals, and deletes the values that have expired.

There is no timer, since a thread would make the agent's own forks unsafe. Whoever takes a checkpoint or an export seals
first, so an idle writer's last entries are in both.
"""

import time

from gatepost.model.durations import SECOND
from gatepost.record.entry import now
from gatepost.record.key import Key
from gatepost.store.store import Store

SEAL_EVERY_WRITES = 1024
SEAL_EVERY_SECONDS = 10.0


class Schedule:
    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.writes = 0
        self._writes_due = SEAL_EVERY_WRITES
        self._time_due = time.monotonic() + SEAL_EVERY_SECONDS

    def notice_time(self, monotonic: float) -> None:
        if monotonic >= self._time_due:
            self._writes_due = 0

    def count_write(self) -> bool:
        """Whether a seal is due."""
        self.writes += 1
        return self.writes >= self._writes_due


def seal_if_wanted(store: Store, key: Key, began_at: int | None) -> None:
    """`began_at` is given by a writer that is closing: the last `seq` before its own entries."""
    store.kept.erase_expired(now())  # On its own, so that values expire even while the record cannot be sealed.
    if _is_wanted(store, began_at):
        from gatepost.record.proof.sealing import seal_batch

        with store.database.durable_transaction():
            seal_batch(store, key)


def _is_wanted(store: Store, began_at: int | None) -> bool:
    """A hook is a process for each call, and loading the signing code would slow every one.

    So a writer of a single entry leaves it to the next writer for as long as the last seal is recent.
    """
    seal, last = store.seals.latest(), store.entries.last()
    unsealed = last - (seal.size if seal else 0)
    if began_at is not None and last - began_at <= 1 and seal and 0 <= now() - seal.time < SEAL_EVERY_SECONDS * SECOND:
        return unsealed >= SEAL_EVERY_WRITES
    return unsealed > 0
