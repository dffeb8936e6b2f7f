"""Whether the store answers, and what an operator should know as a replica starts."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gatepost.model.errors import StoreError
from gatepost.record.recorder import Recorder
from gatepost.server.leases import Leases
from gatepost.server.logs import log
from gatepost.server.service import Service
from gatepost.server.settings import Settings
from gatepost.store.accounts import Accounts
from gatepost.store.api_keys import has_keys
from gatepost.store.frozen import moved_to

_PATIENCE_SECONDS = 2
_RETRY_SECONDS = 1


class Readiness:
    """Anyone may ask, so the store is asked only once in a lease."""

    def __init__(self, service: Service) -> None:
        self._asked = Leases(service, _ask)

    async def require(self) -> None:
        try:
            await asyncio.wait_for(self._asked.get(None), _PATIENCE_SECONDS)
        except TimeoutError:
            raise StoreError(f"the store gave no answer in {_PATIENCE_SECONDS} seconds") from None


@asynccontextmanager
async def announcing(service: Service) -> AsyncIterator[None]:
    task = asyncio.create_task(_announce(service))
    try:
        yield
    finally:
        task.cancel()


async def _announce(service: Service) -> None:
    problem = ""
    while True:
        try:
            return await service.run(lambda recorder: _advise(recorder, service.settings))
        except StoreError as error:
            if problem != str(error):
                log.error("not_ready", extra={"fields": {"cause": (problem := str(error))}})
        await asyncio.sleep(_RETRY_SECONDS)


def _ask(recorder: Recorder, _: None) -> bool:
    with recorder.reading() as store:
        if target := moved_to(store.database):
            raise StoreError(f"this store has moved to {target}: start the server with GATEPOST_DATABASE_URL")
        return has_keys(store)


def _advise(recorder: Recorder, settings: Settings) -> None:
    any_key = _ask(recorder, None)
    with recorder.reading() as store:
        any_account = Accounts(store.database).all()
    log.info("ready", extra={"fields": {"store": "postgresql" if settings.database else "sqlite"}})
    if not any_account and not settings.oidc:
        advice = "nobody can sign in yet; run `gatepost users add NAME --role admin`"
        log.warning("no_account", extra={"fields": {"message": advice}})
    if not any_key:
        advice = "no agent can connect yet; run `gatepost keys create NAME --role agent`"
        log.warning("no_key", extra={"fields": {"message": advice}})
