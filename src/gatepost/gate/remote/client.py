"""Requests to a server, and what its refusals mean."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from http import HTTPStatus
from typing import IO, Any, TypeVar
from urllib.parse import urlsplit

import urllib3
from msgspec import MsgspecError, Struct, json

from gatepost.connections import pool_through, proxy_for, whole_body
from gatepost.gate.remote.address import API_KEY, URL
from gatepost.gate.remote.wire import NONCE
from gatepost.model.errors import Absent, GatepostError, OversightError, StoreError

PATIENCE_SECONDS = 30.0
MAX_REPLY_BYTES = 256 * 1024 * 1024
_CONNECT_SECONDS = 3.0
_CHUNK_BYTES = 256 * 1024

T = TypeVar("T")


class KeyRefused(StoreError):
    """The server does not know this key, or has revoked it."""


class Forbidden(OversightError):
    """The key's role may not do this."""


class Conflict(OversightError):
    """What was asked for does not fit the state that things are in."""


class Interrupted(StoreError):
    """The connection or the replica failed at once, so another try may well work."""


class _Problem(Struct):
    error: str
    message: str


class Client:
    """Threads and forked children may share it."""

    def __init__(self, url: str, api_key: str) -> None:
        self.url = url
        self._proxy = proxy_for(url)
        self._headers = {"Authorization": f"Bearer {api_key}", "Content-Type": "application/json"}

    def ask(self, method: str, path: str, body: object, answer_type: type[T], patience: float = PATIENCE_SECONDS) -> T:
        """Raises `OversightError` if the server refuses, and `StoreError` if it gives no usable answer in time."""
        deadline = time.monotonic() + patience
        with self._response(method, path, body, patience) as response:
            content = whole_body(response, deadline, MAX_REPLY_BYTES)
        try:
            answer: T = _decoder(answer_type).decode(content or b"null")
        except (MsgspecError, UnicodeError, RecursionError):
            raise StoreError(f"{self.url} sent an answer that is not a Gatepost server's of this version") from None
        return answer

    def download(self, path: str, file: IO[bytes], patience: float = 3600) -> Mapping[str, str]:
        """Gives the answer's headers."""
        with self._response("GET", path, None, patience) as response:
            file.writelines(response.stream(_CHUNK_BYTES))
            return response.headers

    @contextmanager
    def _response(self, method: str, path: str, body: object, patience: float) -> Iterator[urllib3.BaseHTTPResponse]:
        deadline, nonce = time.monotonic() + patience, os.urandom(8).hex()
        try:
            response = pool_through(self._proxy).urlopen(
                method,
                self.url + path,
                body=None if body is None else json.encode(body),
                headers={**self._headers, NONCE: nonce},
                timeout=urllib3.Timeout(connect=min(patience, _CONNECT_SECONDS), read=patience),
                retries=False,
                redirect=False,  # The key must go nowhere else.
                preload_content=False,
            )
            try:
                if not 200 <= response.status < 300:
                    raise self._refusal(response.status, whole_body(response, deadline, _CHUNK_BYTES))
                if response.headers.get(NONCE) != nonce:
                    raise StoreError(f"{self.url} sent an answer that no Gatepost server made for this request")
                yield response
            finally:
                if not response.closed:
                    response.close()
                response.release_conn()
        except (urllib3.exceptions.NewConnectionError, urllib3.exceptions.ProtocolError) as error:
            raise Interrupted(f"{self.url} cannot be reached ({_cause(error)})") from None
        except urllib3.exceptions.TimeoutError:
            raise StoreError(f"{self.url} did not answer within {patience:.2g} s") from None
        except urllib3.exceptions.HTTPError as error:
            raise StoreError(f"{self.url} cannot be reached ({_cause(error)})") from None

    def _refusal(self, status: int, content: bytes) -> GatepostError:
        try:
            message = json.decode(content, type=_Problem).message
        except (MsgspecError, UnicodeError, RecursionError):
            # Whatever stands in front of the server has no say on keys.
            return (Interrupted if status >= 500 else StoreError)(f"{self.url} answered with status {status}")
        if status == 401:
            return KeyRefused(f"{self.url} does not accept this key: check {API_KEY}, or ask for a new one")
        if status == 404 and message == HTTPStatus.NOT_FOUND.phrase:
            # The router's own words: what is missing is the route, and no request or agent.
            return self._wrong_address()
        if status >= 500 or status == 429:
            return (StoreError if status == 429 else Interrupted)(f"{self.url} answered: {message.rstrip('.')}")
        return {403: Forbidden, 404: Absent, 409: Conflict}.get(status, OversightError)(message)

    def _wrong_address(self) -> StoreError:
        parts = urlsplit(self.url)
        if not parts.path:
            return StoreError(f"{self.url} does not know this request, so it may run another version of Gatepost")
        root = f"{parts.scheme}://{parts.netloc}"
        return StoreError(f"the server has no API below {self.url}: leave {parts.path} out of {URL}, as in {root}")


_decoder: Callable[[Any], json.Decoder[Any]] = cache(json.Decoder)


def _cause(error: BaseException) -> str:
    """The system's own words, since the library's hold the address of a proxy."""
    while inner := error.__cause__ or next((each for each in error.args if isinstance(each, BaseException)), None):
        error = inner
    return getattr(error, "strerror", None) or type(error).__name__
