"""Answers that are trusted for `LEASE_SECONDS`, counted from before the store was asked."""

import asyncio
from collections.abc import Callable
from time import monotonic
from typing import Generic, TypeVar

from gatepost.model.limits import LEASE_SECONDS
from gatepost.record.recorder import Recorder
from gatepost.server.service import Service

K = TypeVar("K")
V = TypeVar("V")


class Leases(Generic[K, V]):
    """Those who ask together share one look-up. A subject for which the store has nothing takes no memory."""

    def __init__(self, service: Service, look_up: Callable[[Recorder, K], V | None]) -> None:
        self._service = service
        self._look_up = look_up
        self._leases: dict[K, tuple[float, asyncio.Future[V | None]]] = {}
        self.known: set[K] = set()
        """The subjects that were found when last looked up."""

    async def get(self, subject: K) -> V | None:
        lease = self._leases.get(subject)
        if lease is None or lease[0] <= monotonic():
            lease = self._leases[subject] = monotonic() + LEASE_SECONDS, asyncio.ensure_future(self._ask(subject))
        return lease[1].result() if lease[1].done() else await asyncio.shield(lease[1])

    async def _ask(self, subject: K) -> V | None:
        found = None
        try:
            found = await self._service.run(lambda recorder: self._look_up(recorder, subject))
            (self.known.discard if found is None else self.known.add)(subject)
            return found
        finally:
            if found is None:
                self._leases.pop(subject, None)
