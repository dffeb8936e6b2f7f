"""Entries that wait for the store: a file each, or a bounded queue in memory where nothing is writable."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from hmac import compare_digest
from itertools import islice
from typing import NamedTuple

from msgspec import DecodeError, json

from gatepost.record.entry import VERSION, Gap, encode, now, stamp
from gatepost.record.key import Key
from gatepost.record.settle import Settlement
from gatepost.store.folder import DRAFT, WAITING, create_once

MAX_IN_MEMORY = 10_000
BATCH = 256
"""Entries moved at a time, so that no one call pays for a long outage."""

BATCH_BYTES = 2 * 1024 * 1024
"""Of kept values, unless a single entry has more."""

_MAC_BYTES = 32


class Batch(NamedTuple):
    settlements: list[Settlement]
    files: list[str]


class Backlog:
    """Oldest first: the files, which any process may deliver, and then this process's memory.

    Without a state folder there are no files.
    """

    def __init__(self, state: str | None) -> None:
        self._folder = "" if state is None else os.path.join(state, WAITING)
        self._files: deque[str] = deque()
        self._memory: deque[Settlement] = deque()
        self._dropped = 0
        self._dropping_since = 0

    def __len__(self) -> int:
        return len(self._files) + len(self._memory) + self._dropped

    @property
    def only_in_memory(self) -> int:
        """How many entries would be lost if the process ended now."""
        gaps = (held.entry.lost - 1 for held in self._memory if isinstance(held.entry, Gap))
        return len(self._memory) + sum(gaps) + self._dropped

    def look_on_disk(self) -> None:
        """Take in what other processes left."""
        if not self._folder:
            return
        with suppress(OSError, ValueError):
            self._files = deque(sorted(name for name in os.listdir(self._folder) if not name.startswith(DRAFT)))

    def add(self, settlement: Settlement) -> None:
        if len(self._memory) < MAX_IN_MEMORY:
            self._note_dropped()
            self._memory.append(settlement)
        else:
            self._dropping_since = self._dropping_since if self._dropped else settlement.entry.time
            self._dropped += 1

    def save(self, key: Key, most: int = BATCH) -> None:
        """Move entries from memory to files, as far as the disk allows."""
        if not self._folder:
            return
        self._notice_removal(key)
        with suppress(OSError):
            for _ in range(most):
                if not self._memory:
                    self._note_dropped()
                if not self._memory:
                    return
                entry, data = self._memory[0].entry, encode(self._memory[0])
                name = f"{max(entry.time, self._last_place() + 1):020}-{entry.id}"
                create_once(os.path.join(self._folder, name), key.mac(data) + data)
                self._files.append(name)
                self._memory.popleft()

    def deliver(self, key: Key, settle: Callable[[list[Settlement]], None]) -> None:
        """Hand the oldest batch to `settle`, and forget it unless that raises."""
        batch = self.oldest(key)
        settle(batch.settlements)
        self.forget(batch)

    def oldest(self, key: Key) -> Batch:
        """They wait until `forget`."""
        self._notice_removal(key)
        if not self._files and not self._memory:
            self._note_dropped()
        batch, size = Batch([], []), 0
        queue: Iterable[str | Settlement] = self._files or self._memory
        for waiting in islice(queue, BATCH):
            settlement = self._load(key, waiting) if isinstance(waiting, str) else waiting
            size += len(settlement.kept.body) if settlement and settlement.kept else 0
            if size > BATCH_BYTES and batch.settlements:
                break
            if isinstance(waiting, str):
                batch.files.append(waiting)
            if settlement:
                batch.settlements.append(settlement)
        return batch

    def forget(self, batch: Batch) -> None:
        """Another thread may have delivered some of them meanwhile."""
        for name in batch.files:
            with suppress(ValueError):
                self._files.remove(name)
            with suppress(OSError):
                os.unlink(os.path.join(self._folder, name))
        for settlement in batch.settlements:
            if self._memory and self._memory[0] is settlement:
                self._memory.popleft()

    def _last_place(self) -> int:
        """Even if the clock was set back, an outcome must sort after its decision, or it would be ignored."""
        if not self._files:
            self.look_on_disk()
        places = (name.partition("-")[0] for name in reversed(self._files))
        return next((int(place) for place in places if place.isdecimal()), 0)

    def _notice_removal(self, key: Key) -> None:
        """A file that is gone was delivered by another process, unless its folder is gone too."""
        if self._files and not os.path.isdir(self._folder):
            gap = Gap(VERSION, now(), key.digest_of(*self._files).hex(), len(self._files), "damaged_while_waiting")
            self._memory.appendleft(Settlement(gap))
            self._files.clear()

    def _note_dropped(self) -> None:
        if self._dropped:
            gap = Gap(VERSION, self._dropping_since, stamp()[2], self._dropped, "queue_full")
            self._memory.append(Settlement(gap))
            self._dropped = 0

    def _load(self, key: Key, name: str) -> Settlement | None:
        try:
            with open(os.path.join(self._folder, name), "rb") as file:
                mac, data = file.read(_MAC_BYTES), file.read()
            if compare_digest(mac, key.mac(data)):
                return json.decode(data, type=Settlement)
        except FileNotFoundError:
            return None  # Another process delivered it.
        except (IsADirectoryError, PermissionError, DecodeError):
            pass
        # The id comes from the name, so that every process that finds the file reports the same gap.
        return Settlement(Gap(VERSION, stamp()[1], key.digest_of(name).hex(), 1, "damaged_while_waiting"))
