"""Finding the routes of a package."""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from litestar.types import ControllerRouterHandler


def routes_in(package: ModuleType) -> list[ControllerRouterHandler]:
    modules = (import_module(f"{package.__name__}.{module.name}") for module in iter_modules(package.__path__))
    return [route for module in modules for route in getattr(module, "ROUTES", ())]
