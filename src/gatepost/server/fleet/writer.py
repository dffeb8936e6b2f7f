"""Group commit. Writers take turns on the store, so all that arrives during one turn shares the next."""

import asyncio
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

from gatepost.model.errors import StoreError
from gatepost.record.recorder import INSISTENCE_SECONDS, Recorder
from gatepost.server import metrics
from gatepost.server.fleet.batch import Batch, Needs
from gatepost.server.service import Service

MOST_WAITING = 10_000
MOST_IN_A_BATCH = 4096
"""Entries, which keeps each look-up within what one statement may hold."""

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Job(Protocol[T_co]):
    """Doing it twice must change no more than doing it once, since a commit can fail and yet have happened."""

    @property
    def size(self) -> int: ...

    def plan(self, recorder: Recorder, needs: Needs) -> None:
        """All that can be done before the lock is taken."""

    def run(self, batch: Batch) -> T_co: ...


class Writer:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._thread = ThreadPoolExecutor(1, "gatepost-writer")
        self._waiting: deque[tuple[Job[Any], asyncio.Future[Any], float]] = deque()
        self._task: asyncio.Task[None] | None = None

    async def do(self, job: Job[T]) -> T:
        """Its result, once that is durable."""
        if len(self._waiting) >= MOST_WAITING:
            raise StoreError(f"{MOST_WAITING:,} requests are waiting for the store")
        loop = asyncio.get_running_loop()
        done: asyncio.Future[T] = loop.create_future()
        self._waiting.append((job, done, time.monotonic() + INSISTENCE_SECONDS))
        self._task = self._task or loop.create_task(self._drain())
        return await done

    async def close(self) -> None:
        if self._task:
            await self._task
        self._thread.shutdown()

    async def _drain(self) -> None:
        try:
            while taken := self._take():
                jobs = [job for job, _ in taken]
                results = await asyncio.get_running_loop().run_in_executor(self._thread, self._commit, jobs)
                for (_, done), result in zip(taken, results, strict=True):
                    if done.cancelled():
                        continue
                    if isinstance(result, Exception):
                        done.set_exception(result)
                    else:
                        done.set_result(result)
        finally:
            self._task = None

    def _take(self) -> list[tuple[Job[Any], asyncio.Future[Any]]]:
        taken, size, now = [], 0, time.monotonic()
        while self._waiting and size < MOST_IN_A_BATCH:
            job, done, deadline = self._waiting.popleft()
            if now < deadline:
                taken.append((job, done))
                size += job.size
            elif not done.done():  # Its sender has given up, and must not be charged.
                done.set_exception(StoreError("the store is too slow for the requests that wait"))
        return taken

    def _commit(self, jobs: list[Job[Any]]) -> list[object]:
        recorder = self._service.recorder()
        try:
            return self._together(recorder, jobs)
        except Exception as error:
            if len(jobs) == 1 or not _is_usable(recorder):
                return [error] * len(jobs)
        # One bad request must not fail those that came with it.
        half = len(jobs) // 2
        return [*self._commit(jobs[:half]), *self._commit(jobs[half:])]

    def _together(self, recorder: Recorder, jobs: list[Job[Any]]) -> list[object]:
        needs = Needs()
        for job in jobs:
            job.plan(recorder, needs)
        with recorder.changing() as store:
            batch = Batch(store, needs)
            results = [job.run(batch) for job in jobs]
            batch.write()
        metrics.ENTRIES.inc(len(batch.entries.rows))
        return results


def _is_usable(recorder: Recorder) -> bool:
    try:
        recorder.require()
    except StoreError:
        return False
    return True
