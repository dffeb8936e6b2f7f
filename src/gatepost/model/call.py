"""One tool call, as a host hands it over."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate

from msgspec import Struct

from gatepost.model.limits import MAX_DELEGATION_DEPTH


class Call(Struct, frozen=True):
    """A call about to run. `cwd` and `home` are absolute, and need not exist on this machine."""

    tool: str
    input: Mapping[str, object]
    cwd: str
    home: str
    session: str = ""
    call_id: str = ""
    agent: str = ""


@lru_cache(maxsize=256)
def with_those_above(agent: str) -> tuple[str, ...]:
    """The paths that a grant could have, from the root down to `agent`."""
    names = agent.split("/")[: MAX_DELEGATION_DEPTH + 1]
    return tuple(filter(str.isprintable, accumulate(names, "{}/{}".format)))


class Span(Struct, frozen=True, gc=False):
    """Characters `start` to `end` of one argument. `field` is its key, dotted when nested (`command.0`)."""

    field: str = ""
    start: int = 0
    end: int = 0


class ToolShape(Struct, frozen=True, forbid_unknown_fields=True):
    """Which argument of a tool holds what. Each value is an argument's key, dotted when nested."""

    shell: str | None = None
    """A shell command."""
    python: str | None = None
    """Python code."""
    sql: str | None = None
    """SQL."""
    read: str | None = None
    """A path that it reads."""
    write: str | None = None
    """A path that it writes."""
    content: str | None = None
    """What it writes there."""
    delete: str | None = None
    """A path that it deletes."""
    url: str | None = None
    """An address that it contacts."""
    cwd: str | None = None
    """The folder that it runs in."""
    vetted: bool = False
    """The tool installs or connects, and names its targets under the usual keys."""


VETTED = ToolShape(vetted=True)
