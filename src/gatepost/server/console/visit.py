"""What the handlers of pages share: each asks for a `visit`, and answers with a page or a redirect."""

from collections.abc import Callable
from typing import Any, TypeVar

from litestar import Request, Response
from litestar.di import NamedDependency
from litestar.enums import MediaType
from litestar.response import Redirect
from litestar.utils.scope.state import ScopeState
from markupsafe import Markup
from msgspec import Struct

from gatepost.model.errors import GatepostError, StoreError
from gatepost.record.recorder import Recorder
from gatepost.server.access import csrf
from gatepost.server.access.roles import Principal
from gatepost.server.console import queues
from gatepost.server.console.wording import DONE
from gatepost.server.errors import as_refusal
from gatepost.server.service import Service
from gatepost.server.templating import ENVIRONMENT
from gatepost.store.halts import Halt

T = TypeVar("T")

Page = Response[Any]
_TOKEN = Markup('<input type="hidden" name="{}" value="{}">')


class Status(Struct, frozen=True):
    """What every page shows."""

    halts: list[Halt]
    waiting: int
    held_tools: int


class Visit:
    def __init__(self, request: Request[Principal, Any, Any], service: NamedDependency[Service]) -> None:
        self.request, self.service, self.user = request, service, request.user

    async def run(self, work: Callable[[Recorder], T]) -> T:
        return await self.service.run(work)

    async def attempt(self, work: Callable[[Recorder], T]) -> T | GatepostError:
        """An error that the person can mend is returned, for the page to show beside what they typed."""
        try:
            return await self.run(work)
        except StoreError:
            raise
        except GatepostError as error:
            return error

    async def page(self, template: str, error: GatepostError | None = None, /, **values: object) -> Page:
        """It is rendered off the event loop, because a call can be megabytes long."""
        refusal = as_refusal(error) if error else None
        query = dict(self.request.query_params)
        shared = {
            "user": self.user,
            "csrf_input": _TOKEN.format(csrf.FIELD, ScopeState.from_scope(self.request.scope).csrf_token),
            "here": self.request.url.path,
            "query": query,
            "done": DONE.get(query.get("done", "")),
            "problem": refusal and str(refusal),
        }
        render = ENVIRONMENT.get_template(template).render
        text = await self.run(lambda recorder: render(shared | values, status=_status(recorder)))
        status, headers = (refusal.status, refusal.headers) if refusal else (200, {})
        return Response(text, media_type=MediaType.HTML, status_code=status, headers=headers)


def see(path: str, **query: str) -> Page:
    return Redirect(path, status_code=303, query_params=query)


def _status(recorder: Recorder) -> Status:
    with recorder.reading() as store:
        halts = sorted(store.halts.all(), key=lambda halt: halt.time)
        return Status(halts, queues.count(store, False), store.pins.count("held"))
