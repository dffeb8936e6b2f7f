"""Effects on MCP servers."""

import re

from gatepost.model.effects.base import Effect

_HOST = re.compile(r"(?:[^/?#]*//)?(?:[^/?#]*@)?([^/?#]*)")


class AddServer(Effect):
    """An MCP server is connected to, or put in the settings of a program that will connect to it.

    It has a `url`, without credentials, or a `command` that starts it in `cwd`. Neither, if that cannot be told.
    `env` holds only the variables that steer a package manager.
    """

    url: str = ""
    command: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    cwd: str = ""

    @property
    def target(self) -> str:
        # A token can stand in a path, a query or an argument.
        host = _HOST.match(self.url)
        return self.command[0] if self.command else host[1] if host else ""

    def __str__(self) -> str:
        return f"adds the MCP server {self.target}" if self.target else "adds an unknown MCP server"
