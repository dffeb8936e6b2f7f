"""Reading a request's body, within limits."""

import asyncio
from array import array
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from gatepost.model.limits import MAX_ARGUMENT_DEPTH
from gatepost.server.errors import Refusal

AGENT_BYTES = 16 * 1024 * 1024
PERSON_BYTES = 1024 * 1024
STRANGER_BYTES = 16 * 1024
STRANGER_SECONDS = 10
MAX_NESTING = 2 * MAX_ARGUMENT_DEPTH
"""Above the limit on a call's arguments, so that a call just past that one gets a verdict."""

PIECE_BYTES = 64 * 1024
"""How much of a body is looked at before other requests get a turn."""

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")


async def read(receive: Any, announced: bytes | None, most: int) -> bytes:
    if announced is not None and int(announced) > most:
        raise _too_large(most)
    parts, size, more = [], 0, True
    while more:
        message = await receive()
        if message["type"] != "http.request":
            raise Refusal(400, "bad_request", "the connection closed before the body was complete")
        parts.append(message.get("body", b""))
        size, more = size + len(parts[-1]), message.get("more_body", False)
        if size > most:
            raise _too_large(most)
    body = b"".join(parts)
    if size > MAX_NESTING and (size > PIECE_BYTES or body.count(b"[") + body.count(b"{") > MAX_NESTING):
        for depth in nesting(body):
            if depth > MAX_NESTING:
                raise Refusal(400, "over_limit", f"the body has lists and objects more than {MAX_NESTING} deep")
            await asyncio.sleep(0)
    return body


async def read_from_stranger(receive: Any, announced: bytes | None) -> bytes:
    try:
        async with asyncio.timeout(STRANGER_SECONDS):
            return await read(receive, announced, STRANGER_BYTES)
    except TimeoutError:
        raise Refusal(408, "request_timeout", f"the body did not arrive in {STRANGER_SECONDS} seconds") from None


def nesting(body: bytes, piece_bytes: int = PIECE_BYTES) -> Iterator[int]:
    """How deep each piece of JSON goes. Parsers have no such setting, and fail only near the stack's end."""
    if body.lstrip()[:1] not in (b"[", b"{"):
        return
    depth, unclosed = 0, b""
    for start in range(0, len(body), piece_bytes):
        text = (unclosed + body[start : start + piece_bytes]).replace(b"\\\\", b"").replace(b'\\"', b"")
        parts = text.translate(_AS_STEPS, _NOT_STRUCTURE).replace(b'""', b"").split(b'"')
        # The next piece may start inside a string, and there after a backslash.
        unclosed = b"" if len(parts) % 2 else b'"\\' if text.endswith(b"\\") else b'"'
        steps = b"".join(parts[::2])
        yield max(accumulate(array("b", steps), initial=depth))
        depth += 2 * steps.count(1) - len(steps)


def replaying(body: bytes, receive: Any) -> Any:
    """A `receive` that gives the body once more."""
    waiting = [{"type": "http.request", "body": body, "more_body": False}]

    async def again() -> Any:
        return waiting.pop() if waiting else await receive()

    return again


def _too_large(most: int) -> Refusal:
    return Refusal(413, "too_large", f"the body is larger than {most:,} bytes", {"Connection": "close"})
