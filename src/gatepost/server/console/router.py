"""The console's part of the application."""

from litestar import Router
from litestar.di import Provide

from gatepost.server.console import pages
from gatepost.server.console.visit import Visit
from gatepost.server.routes import routes_in


def console() -> Router:
    visit = Provide(Visit, sync_to_thread=False)
    return Router("/", route_handlers=routes_in(pages), dependencies={"visit": visit}, include_in_schema=False)
