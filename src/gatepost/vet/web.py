"""The one HTTP client of vetting."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from msgspec import Struct

from gatepost.connections import pool_through, proxy_for
from gatepost.model.errors import GatepostError
from gatepost.vet.settings import host_of

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse

MAX_REPLY_BYTES = 64 * 1024 * 1024
"""After decompression. The documents of some npm packages pass 30 MB."""

_CHUNK_BYTES = 256 * 1024


class LookupFailed(GatepostError):
    """A service gave no usable answer. The text names at most the host of its address."""


class NoAnswer(LookupFailed):
    """It reads the same whether a connection or the deadline gave out first, which can differ between retries."""

    def __init__(self) -> None:
        super().__init__("it could not be reached, or did not answer in time")


class NotAuthorised(LookupFailed):
    """The service wants credentials that we do not have."""


class Reply(Struct, frozen=True):
    """`status` is 200 or 404."""

    status: int
    content_type: str
    body: bytes


def fetch(
    url: str,
    deadline: float,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    limit: int = MAX_REPLY_BYTES,
    follow: bool = True,
) -> Reply:
    """GET, or POST a JSON `body`. `deadline` is by `time.monotonic`. Raises `LookupFailed`."""
    with streamed(url, deadline - time.monotonic(), headers=headers, body=body, follow=follow) as response:
        content = bytearray()
        for chunk in chunks(response):
            content += chunk
            if len(content) > limit:
                raise LookupFailed(f"{host_of(url)} sent more than {limit:,} bytes")
            if time.monotonic() > deadline:
                raise NoAnswer
        return Reply(response.status, response.headers.get("Content-Type", ""), bytes(content))


@contextmanager
def streamed(
    url: str,
    patience: float,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    follow: bool = True,
) -> Iterator["BaseHTTPResponse"]:
    """A reply of status 200 or 404, not yet read. `patience` is the longest silence, in seconds."""
    import urllib3

    if patience <= 0:
        raise NoAnswer
    try:
        parts = urllib3.util.parse_url(url)
        login = parts.auth and unquote(parts.auth if ":" in parts.auth else f"{parts.auth}:")
        sent = urllib3.make_headers(accept_encoding="gzip", user_agent=_user_agent(), basic_auth=login)
        response = pool_through(proxy_for(parts.url)).request(
            "GET" if body is None else "POST",
            parts._replace(auth=None).url,
            body=body,
            headers={**sent, **({} if body is None else {"Content-Type": "application/json"}), **(headers or {})},
            timeout=patience,
            # One more try covers a kept connection that the server has closed.
            retries=urllib3.Retry(connect=0, read=1, other=0, redirect=5, respect_retry_after_header=False),
            redirect=follow,
            preload_content=False,
        )
        try:
            if response.status not in (200, 404):
                failure = NotAuthorised if response.status in (401, 403) else LookupFailed
                raise failure(f"{host_of(url)} answered with status {response.status}")
            yield response
        finally:
            response.close()
            response.release_conn()
    except (urllib3.exceptions.HTTPError, UnicodeError):
        # The library's own text repeats the address.
        raise NoAnswer from None


def chunks(response: "BaseHTTPResponse") -> Iterator[bytes]:
    """Each piece as it arrives, so that a reply that trickles cannot outlast a deadline."""
    return iter(lambda: response.read1(_CHUNK_BYTES, decode_content=True), b"")


@cache
def _user_agent() -> str:
    from importlib.metadata import version

    return f"gatepost/{version('gatepost')}"
