"""Parsing a command line and running its command."""

from importlib import import_module
from pkgutil import iter_modules

from cyclopts import CycloptsError, Group

from gatepost.cli import commands
from gatepost.cli.root import app
from gatepost.model.errors import GatepostError

_SECTIONS = {
    "Inspect": ("demo", "inspection", "vetting", "vetting_lists"),
    "Guard coding agents and MCP servers": ("coding", "proxy"),
    "Oversee": ("oversight", "authority"),
    "Policy and record": ("policy", "record"),
    "Server": ("server", "store"),
}
"""Where `--help` lists the commands of each module."""
_GROUPS = {title: Group(title, sort_key=place) for place, title in enumerate(_SECTIONS)}

for module in iter_modules(commands.__path__):
    known = set(app)
    import_module(f"{commands.__name__}.{module.name}")
    for name in set(app) - known:
        app[name].group = tuple(_GROUPS[title] for title, modules in _SECTIONS.items() if module.name in modules)


def run(arguments: list[str]) -> int:
    try:
        status: int | None = app(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        command = " ".join(("gatepost", *(error.command_chain or ())))
        raise GatepostError(f"{str(error).strip()} See `{command} --help`.") from None
    return status or 0
