"""Who is asking, and whether they may. Every route is behind this, and it refuses before the body is read."""

from collections.abc import Mapping
from functools import partial
from typing import Any
from urllib.parse import urlencode

from litestar.connection import ASGIConnection
from litestar.types import ASGIApp
from litestar.utils.scope.state import ScopeState

from gatepost.server.access import bodies, csrf, keys, sessions
from gatepost.server.access.rates import Rate, sender_at
from gatepost.server.access.roles import Principal, Role
from gatepost.server.edge import address_of
from gatepost.server.errors import FOR_PROGRAMS, Refusal
from gatepost.server.leases import Leases
from gatepost.server.service import Service

_NOBODY: frozenset[Role] = frozenset()
_ONLY_READING = ("GET", "HEAD")


class Door:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._settings = settings = service.settings
        self._keys = Leases(service, keys.holder)
        self._agents = Rate(settings.agent_rate, "requests from this agent")
        self._people = Rate(settings.person_rate, "requests from this person")
        self._failures = Rate(settings.failure_rate, "failed attempts from this address")
        self.attempts = Rate(settings.failure_rate, "attempts to sign in")

    def before(self, app: ASGIApp) -> ASGIApp:
        return partial(self._admit, app)

    async def _admit(self, app: ASGIApp, scope: Any, receive: Any, send: Any) -> None:
        headers: Mapping[bytes, bytes] = scope["header"]
        roles = scope["route_handler"].opt.get("roles", _NOBODY)
        user, session = None, ""
        scope["user"] = None
        if roles is not None:
            scheme, _, secret = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
            if scheme.lower() == "bearer":
                user = scope["user"] = await self._by_key(scope, secret.strip())
            else:
                session = ASGIConnection(scope).cookies.get(sessions.cookie_name(self._settings), "")
                user = scope["user"] = await self._by_session(scope, session)
            (self._agents if user.role == "agent" else self._people).take(user.name)
            if user.role not in roles:
                allowed = " or ".join(sorted(roles)) or "nobody"
                raise Refusal(
                    403, "forbidden", f"this needs the role {allowed}, and {user.name} has the role {user.role}"
                )
        if "\0" in scope["path"] or b"%00" in scope["query_string"]:
            raise Refusal(400, "bad_request", "the address holds a NUL character")
        if scope["method"] in _ONLY_READING:
            body = b""
        elif user is not None and not session:
            most = bodies.AGENT_BYTES if user.role == "agent" else bodies.PERSON_BYTES
            body = await bodies.read(receive, headers.get(b"content-length"), most)
        else:
            body = await self._from_browser(headers, receive, session)
        await app(scope, bodies.replaying(body, receive), send)

    async def _from_browser(self, headers: Mapping[bytes, bytes], receive: Any, session: str) -> bytes:
        csrf.require_same_origin(headers, self._settings.public_url)
        if not session:
            return await bodies.read_from_stranger(receive, headers.get(b"content-length"))
        body = await bodies.read(receive, headers.get(b"content-length"), bodies.PERSON_BYTES)
        csrf.require_token(session, headers, body)
        return body

    async def _by_key(self, scope: Any, secret: str) -> Principal:
        if secret in self._keys.known:  # So that a neighbour's wrong key does not shut this one out.
            user = await self._keys.get(secret)
        else:
            sender = sender_at(address_of(scope))
            self._failures.require_room(sender)
            user = await self._keys.get(secret) if keys.is_well_formed(secret) else None
            if user is None:
                self._failures.take(sender)
        if user is None:
            raise _unknown("this API key is unknown or revoked; `gatepost keys create` on the server's store makes one")
        return user

    async def _by_session(self, scope: Any, session: str) -> Principal:
        is_reading = scope["method"] in _ONLY_READING
        if session:
            # A page that refreshes itself is no sign that somebody is there.
            is_activity = not is_reading or scope["header"].get(b"sec-fetch-mode", b"navigate") == b"navigate"
            if user := await self._service.run(lambda recorder: sessions.holder(recorder, session, is_activity)):
                ScopeState.from_scope(scope).csrf_token = csrf.token_for(session)
                return user
            self._failures.take(sender_at(address_of(scope)))
        if scope["path"].startswith(FOR_PROGRAMS):
            raise _unknown("send an API key, as `Authorization: Bearer KEY`")
        query = scope["query_string"].decode("latin-1")
        wanted = scope["raw_path"].decode("latin-1") + (f"?{query}" if query else "") if is_reading else "/"
        raise Refusal(303, "unauthorized", "sign in first", {"Location": f"/sign-in?{urlencode({'next': wanted})}"})


def _unknown(message: str) -> Refusal:
    return Refusal(401, "unauthorized", message, {"WWW-Authenticate": "Bearer"})
