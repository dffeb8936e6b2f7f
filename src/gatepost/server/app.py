"""Putting the application together."""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from litestar import Litestar
from litestar.di import Provide
from litestar.types import ControllerRouterHandler

from gatepost.server import api
from gatepost.server.service import Service
from gatepost.server.settings import Settings


def create_app(settings: Settings) -> Litestar:
    service = Service(settings)
    return Litestar(
        routes_in(api),
        dependencies={"service": Provide(lambda: service, sync_to_thread=False)},
        on_shutdown=[service.close],
    )


def routes_in(package: ModuleType) -> list[ControllerRouterHandler]:
    modules = (import_module(f"{package.__name__}.{module.name}") for module in iter_modules(package.__path__))
    return [route for module in modules for route in getattr(module, "ROUTES", ())]
