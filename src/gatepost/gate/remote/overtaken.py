"""Calls that a server's new policy overtakes, for an adapter that names a call after what the policy says."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_overtaken: ContextVar[list[str] | None] = ContextVar("gatepost-overtaken", default=None)


@contextmanager
def unspent_if_overtaken() -> Iterator[list[str]]:
    """In here, a call that hears of a new policy ends as a dry run. Its tool is listed, to be asked again."""
    tools: list[str] = []
    token = _overtaken.set(tools)
    try:
        yield tools
    finally:
        _overtaken.reset(token)


def will_be_asked_again(tool: str) -> bool:
    """Say that a new policy has overtaken this call."""
    if (tools := _overtaken.get()) is not None:
        tools.append(tool)
    return tools is not None
