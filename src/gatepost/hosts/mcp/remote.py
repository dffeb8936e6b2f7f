"""A server that is reached over streamable HTTP. No message holds its address or a header, since both hold secrets."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urljoin, urlsplit

import urllib3
from urllib3 import BaseHTTPResponse as Response

from gatepost.connections import pool_through, proxy_for
from gatepost.hosts.mcp.catalogue import LISTING_SECONDS, Unanswered
from gatepost.hosts.mcp.events import Event, read_events
from gatepost.hosts.mcp.headers import EVENTS, JSON, Headers, end_to_end, media_type, mirrored
from gatepost.hosts.mcp.messages import MAX_MESSAGE_BYTES, BadMessage, Message, TooLarge
from gatepost.hosts.mcp.replies import read_reply

_CONNECT_SECONDS = 10
_FAILURES = (urllib3.exceptions.HTTPError, OSError, ValueError)


class Remote:
    """`headers` go with every request, in place of the client's own."""

    def __init__(self, url: str, headers: Headers) -> None:
        self._url, self._headers = url, headers
        self._pool = pool_through(proxy_for(url))

    @contextmanager
    def request(
        self, method: str, headers: Headers, body: bytes | None = None, patience: float | None = None
    ) -> Iterator[Response]:
        """Raises `Unanswered`. Nothing is retried, because a call that may have run must not run again."""
        headers = {**headers, **self._headers, **({"content-type": JSON} if body else {})}
        response = self._open(method, self._url, headers, body, patience)
        if location := response.get_redirect_location():
            response.close()
            target = urljoin(self._url, location)
            if response.status in (307, 308) and urlsplit(target)[:2] == urlsplit(self._url)[:2]:
                response = self._open(method, target, headers, body, patience)
        try:
            if response.get_redirect_location():
                raise Unanswered("redirects to an address that was not vetted; give that address to --url")
            yield response
        finally:
            response.close()
            response.release_conn()

    def ask(self, headers: Headers, request: Message) -> bytes:
        headers = {**headers, **mirrored(request, {}), "accept": f"{JSON}, {EVENTS}"}
        with self.request("POST", headers, request.raw, LISTING_SECONDS) as response:
            for event in parts_of(response):
                with suppress(BadMessage):
                    if read_reply(event.data).id == request.id:
                        return event.data
            if response.status >= 400:
                headers_back = tuple(end_to_end(response.headers.items()))
                raise Unanswered(f"answered with status {response.status}", response.status, headers_back)
        raise Unanswered("did not answer when asked for its tools")

    def _open(self, method: str, url: str, headers: Headers, body: bytes | None, patience: float | None) -> Response:
        timeout = urllib3.Timeout(connect=_CONNECT_SECONDS, read=patience)
        try:
            return self._pool.urlopen(
                method, url, False, body=body, headers=headers, timeout=timeout, retries=False, preload_content=False
            )
        except _FAILURES as error:
            raise Unanswered(f"cannot be reached ({type(error).__name__})") from None


def is_stream(response: Response) -> bool:
    return media_type(response.headers) == EVENTS


def parts_of(response: Response) -> Iterator[Event]:
    """Each event as it arrives, or else the whole body as one. Raises `Unanswered`."""
    try:
        if is_stream(response):
            response.auto_close = False  # type: ignore[attr-defined]
            yield from read_events(response)
        elif len(body := response.read(MAX_MESSAGE_BYTES + 1)) > MAX_MESSAGE_BYTES:
            raise TooLarge
        else:
            yield Event(body, body, {})
    except TooLarge as error:
        raise Unanswered(f"sent a message that {error}") from None
    except _FAILURES as error:
        raise Unanswered(f"broke off its answer ({type(error).__name__})") from None


def break_off(response: Response) -> None:
    """From another thread. The server takes that as a cancellation."""
    with suppress(ValueError, RuntimeError, OSError):
        response.shutdown()
