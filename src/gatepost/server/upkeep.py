"""What each replica does in the background. Any number may do it at once, and an outage only puts it off."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from typing import Any

from gatepost.model.durations import SECOND
from gatepost.model.errors import StoreError
from gatepost.record.entry import now
from gatepost.record.proof.proving import seal_all
from gatepost.record.recorder import Recorder
from gatepost.record.settle import OPEN_CALL_MICROSECONDS
from gatepost.server.catalog import verification
from gatepost.server.catalog.indexing import drop_archived_batch, index_batch
from gatepost.server.logs import log
from gatepost.server.service import Service
from gatepost.server.settings import Settings
from gatepost.store.store import Store

TICK_SECONDS = 0.5

_TURN = 120 * SECOND
"""How long the others wait for a replica that has stopped in the midst of verifying."""

_RESTS_AFTER_CHORE, _RESTS_WHILE_VERIFYING = 2, 9
"""How many times as long as it has worked a thread then rests, which leaves the processor to requests."""

_WORK_SECONDS = 0.002
"""How long verifying runs before it rests."""

_EXIT_SECONDS = 2.0

Chore = Callable[[Any], bool | None]
"""One short piece of work with a recorder. True if there is more of it."""


def seal(recorder: Recorder) -> None:
    with recorder.reading() as store:
        latest = store.seals.latest()
        is_due = store.entries.last() > (latest.size if latest else 0)
    if is_due:
        seal_all(recorder)


def erase_expired_values(recorder: Recorder) -> bool:
    with recorder.changing(durable=False) as store:
        erased = store.kept.erase_expired(now())
    if erased:
        recorder.empty_journal()
    return bool(erased)


def sweep_open_calls(recorder: Recorder) -> bool:
    with recorder.reading() as store:
        calls = store.open_calls.opened_before(cutoff := now() - OPEN_CALL_MICROSECONDS)
    if calls:
        with recorder.changing(durable=False) as store:
            store.open_calls.close_if_before(calls, cutoff)
    return bool(calls)


CHORES: Sequence[tuple[Chore, float]] = (
    (index_batch, TICK_SECONDS),
    (seal, 3),
    (drop_archived_batch, 60),
    (erase_expired_values, 60),
    (sweep_open_calls, 3600),
)
"""Each with the seconds between its turns."""


@asynccontextmanager
async def upkeep(service: Service) -> AsyncIterator[None]:
    """Threads of their own, so that no request waits behind them."""
    settings, stop = service.settings, threading.Event()
    plans: dict[str, tuple[Recorder, Sequence[tuple[Chore, float]]]] = {
        "chores": (Recorder(settings.state_dir, settings.database), CHORES),
        "verifying": (Verifier(settings, stop), [(Verifier.take_turn, 30)]),
    }
    threads = [
        threading.Thread(target=_work, args=(*plan, stop), name=f"gatepost-{name}", daemon=True)
        for name, plan in plans.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            await asyncio.to_thread(thread.join, _EXIT_SECONDS)


def _work(recorder: Recorder, chores: Sequence[tuple[Chore, float]], stop: threading.Event) -> None:
    due, failing, rest = dict[Chore, float](), set[Chore](), TICK_SECONDS
    with closing(recorder):
        while not stop.wait(rest):
            rest = TICK_SECONDS
            for chore, every in chores:
                if (began := time.monotonic()) < due.get(chore, 0) or stop.is_set():
                    continue
                try:
                    if chore(recorder):
                        rest = min(rest, _RESTS_AFTER_CHORE * (time.monotonic() - began))
                    else:
                        due[chore] = began + every
                    failing.discard(chore)
                except Exception as error:
                    due[chore] = time.monotonic() + min(every, 60)
                    if chore not in failing and not stop.is_set():
                        failing.add(chore)
                        _report(chore, error)


def _report(chore: Chore, error: Exception) -> None:
    if isinstance(error, StoreError):
        log.warning("upkeep_put_off", extra={"fields": {"chore": chore.__name__, "cause": str(error)}})
    else:
        log.error("upkeep_failed", exc_info=error, extra={"fields": {"chore": chore.__name__}})


class _StoppedError(Exception):
    pass


class Verifier(Recorder):
    """While it verifies, it rests between reads, holds on to its turn, and gives up when the server stops."""

    def __init__(self, settings: Settings, stop: threading.Event) -> None:
        super().__init__(settings.state_dir, settings.database)
        self._stop = stop
        self._rested_at = self._renew_at = 0.0
        self._has_turn = False

    def take_turn(self) -> None:
        if not verification.claim_turn(self, now() + _TURN):
            return
        self._has_turn, self._rested_at, self._renew_at = True, time.thread_time(), now() + _TURN / 2
        try:
            with suppress(_StoppedError):
                faults = verification.verify_now(self).faults
                verification.put_off(self, now() + verification.VERIFY_EVERY)
                if faults:
                    log.error("record_does_not_verify", extra={"fields": {"fault": faults[0].message}})
        finally:
            self._has_turn = False

    @contextmanager
    def reading(self) -> Iterator[Store]:
        if self._has_turn and (worked := time.thread_time() - self._rested_at) > _WORK_SECONDS:
            if self._stop.wait(worked * _RESTS_WHILE_VERIFYING):
                raise _StoppedError
            if now() > self._renew_at:
                verification.put_off(self, now() + _TURN)
                self._renew_at = now() + _TURN / 2
            self._rested_at = time.thread_time()
        with super().reading() as store:
            yield store
