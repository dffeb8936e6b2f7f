"""Taking a spool's entries to the server, and whatever else a gate asks of it."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, get_type_hints

from msgspec import MsgspecError, json
from msgspec.structs import replace

from gatepost.connections import LOOPBACK
from gatepost.gate.remote import wire
from gatepost.gate.remote.address import Address
from gatepost.gate.remote.client import Client, Forbidden, Interrupted, KeyRefused
from gatepost.gate.remote.spool import Spool, place_for
from gatepost.model.errors import Absent, AuthorityError, GatepostError, OversightError, PolicyError, StoreError
from gatepost.record.backlog import Batch
from gatepost.record.recorder import INSISTENCE_SECONDS, LOOK_AROUND_SECONDS
from gatepost.record.recording import Operation
from gatepost.record.settle import Settlement
from gatepost.vet.settings import host_of

PATIENCE_SECONDS = 1.5
"""How long a call that need not be settled waits for the server, and any call while the server is known to be away."""

EXIT_SECONDS = 3.0
"""How long closing waits for entries to be delivered. The rest stay on disk."""

_GATHERING_SECONDS, _LONGEST_PAUSE_SECONDS = 0.02, 2.0
_AT_ONCE_SECONDS, _REST_SECONDS = 0.01, 30.0
"""Calls go on risking a failure that is this quick. After any other, the sender sees when the server is back."""
_PAUSES_BEFORE_RETRIES = (0.0, 0.1)
_ERRORS = {error.__name__: error for error in (Absent, AuthorityError, OversightError, PolicyError)}
_log = logging.getLogger("gatepost")

T = TypeVar("T")


class Courier(Spool):
    """A thread of its own runs only while entries wait."""

    def __init__(self, state_dir: str, address: Address) -> None:
        self._sender: threading.Thread | None = None
        self._hurry = threading.Event()
        self.put_off: deque[Settlement] = deque()
        super().__init__(state_dir, place_for(state_dir, address))
        self.client = Client(*address)
        self.problem = ""
        """Why the last request failed, if it did."""
        self._next_try = 0.0
        self._is_closing = False
        self._next_look = 0.0
        if address.url.startswith("http:") and host_of(address.url) not in LOOPBACK:
            _log.warning("gatepost: %s is not https, so the key and the calls travel in the clear", address.url)

    @property
    def is_away(self) -> bool:
        """Whether a call that need not be settled should not even try."""
        return self.problem != "" and time.monotonic() < self._next_try

    @property
    def outage(self) -> str:
        return self.problem

    def greet(self) -> None:
        """Raises `StoreError`."""
        self._note_welcome(self._exchange("GET", wire.WELCOME, None, wire.Welcome, PATIENCE_SECONDS))
        self.seal()

    def decide(self, ask: wire.Ask, *, insist: bool) -> wire.Answer:
        """Raises `StoreError`."""
        with self._lock:
            self.catch_up()
            batch = self._oldest()
        sent = replace(ask, earlier=batch.settlements) if batch.settlements else ask
        answer = self._exchange("POST", wire.DECIDE, sent, wire.Answer, self._patience(insist))
        self._note_halts(answer.halts)
        if batch.settlements or batch.files:
            with self._lock:
                self._backlog.forget(batch)
        return answer

    def learn_halts(self) -> None:
        """Raises `StoreError`."""
        self._deliver([], PATIENCE_SECONDS)

    def perform(self, operation: Operation[T]) -> T:
        result = self._exchange("POST", wire.OPERATE, operation, wire.Result, self._patience(True))
        if result.error:
            raise _ERRORS.get(result.error[0], GatepostError)(*result.error[1])
        try:
            value: T = json.decode(result.value, type=_answer_type(type(operation)))
        except MsgspecError:
            raise StoreError(f"{self.client.url} runs another version of Gatepost") from None
        return value

    def settle(self, settlement: Settlement) -> bool:
        super().settle(settlement)
        self._start_sending()
        return True

    def catch_up(self) -> None:
        with suppress(IndexError):
            while True:
                self.settle(self.put_off.popleft())

    def ensure_key(self) -> None:
        if self.welcome is None:
            self.greet()

    def require(self) -> None:
        """A server that is away now may be back for the first call, which is deferred if it is not."""

    def seal(self) -> None:
        """Send what waits soon, also what other processes left."""
        with self._lock:
            self._backlog.look_on_disk()
            if self._backlog:
                self._start_sending()

    def close(self) -> None:
        self.catch_up()
        self.seal()
        if (sender := self._sender) and sender is not threading.current_thread():
            self._is_closing = True
            self._hurry.set()
            sender.join(PATIENCE_SECONDS if self.problem else EXIT_SECONDS)
            self._is_closing = False
        if unsaved := self._backlog.only_in_memory:
            _log.warning("gatepost: %d record entries could not be saved or sent: %s", unsaved, self.problem)

    def after_fork(self, in_child: bool) -> None:
        if in_child:
            self._sender, self._hurry = None, threading.Event()
            self.put_off.clear()
        super().after_fork(in_child)

    def _patience(self, insist: bool) -> float:
        return INSISTENCE_SECONDS if insist and not self.is_away else PATIENCE_SECONDS

    def _oldest(self) -> Batch:
        if not self._backlog and (now := time.monotonic()) >= self._next_look:
            self._next_look = now + LOOK_AROUND_SECONDS
            self.seal()
        return self._backlog.oldest(self._own_key) if self._backlog else Batch([], [])

    def _start_sending(self) -> None:
        with self._lock, suppress(RuntimeError):  # No thread can start once Python is shutting down.
            if self._sender is None:
                sender = threading.Thread(target=self._send_all, name="gatepost-courier", daemon=True)
                sender.start()
                self._sender = sender

    def _send_all(self) -> None:
        pause = _GATHERING_SECONDS
        while True:
            self._hurry.wait(pause)
            self._hurry.clear()
            is_last_try = self._is_closing
            try:
                has_more = self._send_oldest()
                pause = 0.0 if has_more or is_last_try else _GATHERING_SECONDS
            except Exception:  # Nothing would start another thread in place of this one.
                pause = min(max(2 * pause, 0.1), _LONGEST_PAUSE_SECONDS)
            with self._lock:
                if not self._backlog or (is_last_try and pause):
                    self._sender = None
                    return

    def _send_oldest(self) -> bool:
        """Whether more waited than went."""
        with self._lock:
            batch, waiting = self._oldest(), len(self._backlog)
        if batch.settlements:
            self._deliver(batch.settlements, 2 * INSISTENCE_SECONDS)
        with self._lock:
            self._backlog.forget(batch)
        return waiting > max(len(batch.settlements), len(batch.files))

    def _deliver(self, settlements: list[Settlement], patience: float) -> None:
        self._note_halts(self._exchange("POST", wire.ENTRIES, settlements, wire.Receipt, patience).halts)

    def _exchange(self, method: str, path: str, body: object, kind: type[T], patience: float) -> T:
        began = 0.0

        def request() -> T:
            nonlocal began
            began = time.monotonic()
            return self.client.ask(method, path, body, kind, patience)

        try:
            answer = _retried(request, _PAUSES_BEFORE_RETRIES[: 1 if self.problem else None])
        except (StoreError, OversightError) as error:
            is_refused = isinstance(error, KeyRefused | Forbidden)
            if not self.problem:
                effect = "every call is stopped" if is_refused else "entries wait, and governed calls are deferred"
                _log.warning("gatepost: %s: %s", effect, error)
            self.problem, now = str(error).rstrip("."), time.monotonic()
            self._next_try = now if now - began < _AT_ONCE_SECONDS else now + _REST_SECONDS
            self._note_refusal(is_refused or self.is_refused)
            raise StoreError(self.problem) from None
        self.problem = ""
        self._note_refusal(False)
        return answer


def _retried(request: Callable[[], T], pauses: tuple[float, ...]) -> T:
    """A replica that has just gone away costs a call no more than another try."""
    for pause in pauses:
        with suppress(Interrupted):
            return request()
        time.sleep(pause)
    return request()


@cache
def _answer_type(operation: type[Operation[Any]]) -> Any:
    return get_type_hints(operation.run)["return"]
