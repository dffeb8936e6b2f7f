"""What one replica keeps for its agents."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from gatepost.gate.remote.wire import Answer, Ask
from gatepost.model.errors import StoreError
from gatepost.record.recorder import Recorder
from gatepost.server import metrics
from gatepost.server.access.roles import Principal
from gatepost.server.fleet import policies
from gatepost.server.fleet.deciding import Deciding
from gatepost.server.fleet.lineages import Lineages
from gatepost.server.fleet.policies import Edition
from gatepost.server.fleet.writer import Writer
from gatepost.server.leases import Leases
from gatepost.server.service import Service

_MOST_TRIES = 3
_PATIENCE_AT_START_SECONDS = 2.0


class Fleet:
    """Raises `PolicyError` if the policy file is broken."""

    def __init__(self, service: Service) -> None:
        self.service, self.writer, self.lineages = service, Writer(service), Lineages()
        self._from_file = policies.read_file(service.settings.policy_file)
        self._editions = Leases(service, self._look_up)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with suppress(StoreError, TimeoutError):
            await asyncio.wait_for(self.edition(), _PATIENCE_AT_START_SECONDS)
        try:
            yield
        finally:
            await self.writer.close()

    async def edition(self) -> Edition:
        edition = await self._editions.get(None)
        assert edition
        return edition

    async def decide(self, caller: Principal, edition: Edition, ask: Ask) -> Answer:
        for _ in range(_MOST_TRIES):
            if answer := await self.writer.do(Deciding(caller, edition, self.lineages, ask)):
                if answer.fresh and not answer.again:
                    metrics.DECISIONS[answer.action].inc()
                if answer.opened and edition.webhook:
                    edition.webhook.announce(edition.key, answer.opened)
                return answer
        raise StoreError("the agent's grant keeps being renewed")

    def _look_up(self, recorder: Recorder, _: None) -> Edition:
        """No call is decided before the file is in the store, which may be away at the start."""
        if (file := self._from_file) is not None:
            policies.take_from_file(recorder, file)
            self._from_file = None
        return policies.in_force(recorder)
