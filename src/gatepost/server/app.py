"""Putting the application together."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, closing

from litestar import Litestar, Router
from litestar.datastructures import CacheControlHeader
from litestar.di import Provide
from litestar.plugins.jinja import JinjaTemplateEngine
from litestar.static_files import create_static_files_router
from litestar.template import TemplateConfig

from gatepost.server import access, api, errors
from gatepost.server.access.door import Door
from gatepost.server.access.roles import ANYONE
from gatepost.server.console.router import console
from gatepost.server.edge import Edge
from gatepost.server.fleet.checking import Checker
from gatepost.server.fleet.fleet import Fleet
from gatepost.server.readiness import Readiness, announcing
from gatepost.server.routes import routes_in
from gatepost.server.service import Service
from gatepost.server.settings import Settings
from gatepost.server.templating import CONSOLE, ENVIRONMENT
from gatepost.server.upkeep import upkeep

LIFESPANS: Sequence[Callable[[Service], AbstractAsyncContextManager[object]]] = [
    announcing,
    upkeep,
]
"""Entered before the first request, and left after the last, while the store is still open. It may be down."""


def create_app(settings: Settings) -> Litestar:
    service = Service(settings)
    door, fleet = Door(service), Fleet(service)
    checker = Checker(fleet)

    @asynccontextmanager
    async def lifespan(_: Litestar) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.enter_context(closing(service))
            for each in LIFESPANS:
                await stack.enter_async_context(each(service))
            await stack.enter_async_context(fleet.running())
            stack.enter_context(closing(checker))
            yield

    app = Litestar(
        [*routes_in(api), *routes_in(access), console(), _static_files()],
        dependencies={"service": Provide(lambda: service, sync_to_thread=False)},
        middleware=[door.before],
        exception_handlers={Exception: errors.answer},
        lifespan=[lifespan],
        template_config=TemplateConfig(instance=JinjaTemplateEngine.from_environment(ENVIRONMENT)),
        request_max_body_size=None,  # The door has read the body, within the limit for its sender.
        openapi_config=None,
        logging_config=None,
    )
    app.state.update(service=service, door=door, fleet=fleet, checker=checker, readiness=Readiness(service))
    app.asgi_handler = Edge(app.asgi_handler, settings)
    return app


def _static_files() -> Router:
    return create_static_files_router(
        "/static", [CONSOLE / "static"], opt=dict(ANYONE), cache_control=CacheControlHeader(max_age=300)
    )
