"""The console's templates. Each is given `user`, which is None for a stranger, and `csrf_input` for its forms."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, Template
from markupsafe import Markup

from gatepost.server.console.showing import finalised
from gatepost.server.console.vocabulary import FILTERS, GLOBALS

CONSOLE = Path(__file__).parent / "console"


class _Page(Template):
    def render(self, *given: Any, **named: Any) -> str:
        context = dict(*given, **named)
        if "request" in context:
            context |= {"user": context["request"].scope.get("user"), "csrf_input": Markup(context["csrf_input"])}
        return super().render(context)


ENVIRONMENT = Environment(
    loader=FileSystemLoader(CONSOLE / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    finalize=finalised,
)
ENVIRONMENT.filters.update(FILTERS)
ENVIRONMENT.globals.update(GLOBALS)
ENVIRONMENT.template_class = _Page
