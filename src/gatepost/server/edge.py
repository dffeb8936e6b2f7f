"""What every request passes, whether or not it has a route: the Host check, headers, metrics and the log."""

from functools import cache, lru_cache
from ipaddress import ip_address
from time import perf_counter
from typing import Any
from urllib.parse import urlsplit

from litestar.types import ASGIApp
from msgspec.json import encode
from prometheus_client import Histogram

from gatepost.gate.remote.wire import NONCE
from gatepost.server.errors import Failure
from gatepost.server.logs import log
from gatepost.server.metrics import REQUESTS
from gatepost.server.settings import Settings, is_loopback

CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_FOR_BROWSERS = [
    (b"content-security-policy", CONTENT_POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_HTTPS_ONLY = (b"strict-transport-security", b"max-age=31536000")
_NONCE = NONCE.encode()
_NO_STORE = (b"cache-control", b"no-store")
_WRONG_HOST = encode(
    Failure("wrong_host", "this server is on loopback and does not go by that name; give it --public-url")
)


class Edge:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._headers = [*_FOR_BROWSERS, _HTTPS_ONLY] if settings.is_https else _FOR_BROWSERS
        self._checks_host = is_loopback(settings.host)
        self._public_host = urlsplit(settings.public_url or "").hostname
        self._logs_agents = settings.log_agent_requests

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        began = perf_counter()
        headers = scope["header"] = dict(scope["headers"])

        def sending(message: Any) -> Any:
            if message["type"] == "http.response.start":
                self._finish(scope, message, perf_counter() - began)
            return send(message)

        if self._checks_host and not _is_our_name(headers.get(b"host", b"localhost"), self._public_host):
            await sending(
                {"type": "http.response.start", "status": 421, "headers": [(b"content-type", b"application/json")]}
            )
            await send({"type": "http.response.body", "body": _WRONG_HOST})
        else:
            await self._app(scope, receive, sending)

    def _finish(self, scope: Any, start: Any, seconds: float) -> None:
        route, status, user = scope.get("path_template", "none") or "/", start["status"], scope.get("user")
        _timer(route, status).observe(seconds)
        if nonce := scope["header"].get(_NONCE):
            start["headers"] = [*start.get("headers", ()), (_NONCE, nonce)]
        # No browser holds an agent's key, so those answers need no headers for one.
        is_for_agent = user is not None and user.role == "agent"
        if not is_for_agent:
            own = list(start.get("headers", ()))
            says_caching = any(name == b"cache-control" for name, _ in own)
            start["headers"] = own + self._headers + ([] if says_caching else [_NO_STORE])
        if status >= 400 or (user is not None and (self._logs_agents or not is_for_agent)):
            fields = {"method": scope["method"], "route": route, "status": status, "ms": round(seconds * 1000, 1)}
            log.info("request", extra={"fields": fields | {"user": user and user.name, "address": address_of(scope)}})


def address_of(scope: Any) -> str:
    client = scope.get("client")
    return str(client[0]) if client else ""


@cache
def _timer(route: str, status: int) -> Histogram:
    return REQUESTS.labels(route, status)


@lru_cache(maxsize=64)
def _is_our_name(header: bytes, public_host: str | None) -> bool:
    """A page that points its own name at loopback (DNS rebinding) still sends that name. An address is no name."""
    try:
        host = urlsplit(f"//{header.decode()}").hostname or ""
        return host in ("localhost", public_host) or bool(ip_address(host))
    except ValueError:
        return False
