"""What an agent keeps on disk for one server and one key: its welcome, the halts, and the entries that wait."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from glob import glob
from hashlib import sha256

from msgspec import DecodeError, json

from gatepost.gate.remote.address import Address
from gatepost.gate.remote.wire import MAX_KEPT_BYTES, Welcome
from gatepost.model.errors import StoreError
from gatepost.record import forks
from gatepost.record.backlog import Backlog
from gatepost.record.key import Key, load_key
from gatepost.record.settle import Settlement
from gatepost.store import halts
from gatepost.store.folder import SERVERS, WAITING, prepare, replace_file
from gatepost.store.halts import Halt
from gatepost.store.keys import KEY_BYTES, KeyFiles

_WELCOME, _REFUSED = "welcome.json", "refused"


def place_for(state_dir: str, address: Address) -> str:
    server, key = (sha256(text.encode()).hexdigest()[:24] for text in address)
    return os.path.join(state_dir, SERVERS, server, key)


class Spool:
    """It only writes. Any process with the key delivers."""

    def __init__(self, state_dir: str, place: str) -> None:
        self.folder, self.place = state_dir, place
        self._lock = threading.RLock()
        self._backlog = Backlog(place)
        self._own_key, self._can_save = Key(os.urandom(KEY_BYTES)), False
        with suppress(StoreError, OSError):
            prepare(state_dir)
            os.makedirs(os.path.join(state_dir, SERVERS), 0o700, exist_ok=True)
            self._own_key, self._can_save = load_key(KeyFiles(os.path.dirname(place)), self._own_key), True
        self.welcome = _welcome_in(place)
        self.key = Key(self._own_key.secret, self.welcome.shared_key if self.welcome else None)
        self.halts = halts.last_known(place)
        self.is_refused = os.path.exists(os.path.join(place, _REFUSED))
        """Whether the server's last word was that this key may not act."""
        forks.watch(self)

    @property
    def waiting(self) -> int:
        return len(self._backlog)

    def settle(self, settlement: Settlement) -> bool:
        if settlement.kept and len(settlement.kept.body) > MAX_KEPT_BYTES:
            settlement = Settlement(settlement.entry, settlement.call, settlement.opens)
        with self._lock:
            self._backlog.add(settlement)
            if self._can_save:
                self._backlog.save(self._own_key)
        return True

    def seal(self) -> None:
        """The server seals."""

    def elsewhere(self) -> "Callable[[], Spool]":
        return partial(_shared_spool, self.folder, self.place)

    def before_fork(self) -> None:
        self._lock.acquire()

    def after_fork(self, in_child: bool) -> None:
        if in_child:
            self._backlog = Backlog(self.place)
        self._lock.release()

    def _note_welcome(self, welcome: Welcome) -> None:
        if welcome != self.welcome:
            self.key, self.welcome = Key(self._own_key.secret, welcome.shared_key), welcome
            with suppress(OSError):
                replace_file(os.path.join(self.place, _WELCOME), json.encode(welcome))
        with suppress(OSError):
            self._take_over(welcome.agents[0])
        with suppress(StoreError, OSError):
            self._take_from_other_addresses(welcome)

    def _note_halts(self, standing: list[Halt]) -> None:
        if standing != self.halts:
            self.halts = standing
            halts.remember(self.place, standing)

    def _note_refusal(self, is_refused: bool) -> None:
        if is_refused != self.is_refused:
            self.is_refused, path = is_refused, os.path.join(self.place, _REFUSED)
            with suppress(OSError):
                replace_file(path, b"") if is_refused else os.unlink(path)

    def _take_over(self, agent: str) -> None:
        """What waits under this agent's earlier keys, or under a mistyped one, would otherwise wait for ever."""
        server = os.path.dirname(self.place)
        for other in (each.path for each in os.scandir(server) if each.is_dir() and each.path != self.place):
            welcome = _welcome_in(other)
            if welcome.agents[0] == agent if welcome else os.path.exists(os.path.join(other, _REFUSED)):
                with suppress(OSError):
                    os.makedirs(mine := os.path.join(self.place, WAITING), 0o700, exist_ok=True)
                    for file in os.scandir(os.path.join(other, WAITING)):
                        if not file.name.startswith("."):
                            os.rename(file, os.path.join(mine, file.name))

    def _take_from_other_addresses(self, welcome: Welcome) -> None:
        """A server that has moved is known by its shared key. An address that never answered is known by our key."""
        server, ours = os.path.split(self.place)
        for found in glob(os.path.join("*", "*", WAITING), root_dir=(servers := os.path.dirname(server))):
            other = os.path.dirname(os.path.join(servers, found))
            old = _welcome_in(other)
            is_same = (old.shared_key, old.agents[0]) == (welcome.shared_key, welcome.agents[0]) if old else False
            if os.path.dirname(other) != server and (is_same or (not old and os.path.basename(other) == ours)):
                self._take_all(Backlog(other), load_key(KeyFiles(os.path.dirname(other)), self._own_key))

    def _take_all(self, waiting: Backlog, key: Key) -> None:
        waiting.look_on_disk()
        while waiting:
            for settlement in (batch := waiting.oldest(key)).settlements:
                self.settle(settlement)
            if self._backlog.only_in_memory:
                return  # They stay where they are safe, and the server drops those that it gets twice.
            waiting.forget(batch)


def _welcome_in(place: str) -> Welcome | None:
    with suppress(OSError, ValueError, DecodeError), open(os.path.join(place, _WELCOME), "rb") as file:
        return json.decode(file.read(), type=Welcome)
    return None


@cache
def _shared_spool(state_dir: str, place: str) -> Spool:
    return Spool(state_dir, place)
