"""Signing in through an OpenID Connect provider."""

import asyncio
import re
from collections.abc import Mapping
from hmac import compare_digest
from typing import Any
from urllib.parse import quote, unquote

from litestar import Response, get
from litestar.di import NamedDependency
from litestar.response import Redirect

from gatepost.model.errors import Absent
from gatepost.server.access import accounts, provider, sessions
from gatepost.server.access.names import LONGEST_NAME, folded
from gatepost.server.access.roles import ANYONE, Role
from gatepost.server.access.sign_in import AnyRequest, count_attempt, let_in, on_this_server, turned_away
from gatepost.server.access.tokens import digest_of
from gatepost.server.errors import Refusal
from gatepost.server.service import Service
from gatepost.server.settings import Oidc
from gatepost.store.accounts import Account

CALLBACK = "/oidc/callback"
_FLOW_SECONDS = 600
_STRONGEST_FIRST: tuple[Role, ...] = ("admin", "reviewer", "auditor")


@get("/oidc/start", opt=ANYONE)
async def start(request: AnyRequest, service: NamedDependency[Service]) -> Response[Any]:
    oidc, settings, seed = _configured(service), service.settings, provider.new_seed()
    wanted = on_this_server(request.query_params.get("next", ""))
    try:
        count_attempt(request)
        url = await asyncio.to_thread(provider.authorization_url, oidc, provider.Flow.of(seed), settings.url + CALLBACK)
    except Refusal as refusal:
        return turned_away(request, service, wanted, refusal)
    cookie = sessions.cookie(settings, f"{seed}.{quote(wanted, '')}", "oidc", _FLOW_SECONDS)
    return Redirect(url, status_code=303, cookies=[cookie])


@get(CALLBACK, opt=ANYONE)
async def callback(request: AnyRequest, service: NamedDependency[Service]) -> Response[Any]:
    oidc = _configured(service)
    seed, _, wanted = request.cookies.get(sessions.cookie_name(service.settings, "oidc"), "").partition(".")
    response: Response[Any]
    try:
        count_attempt(request)
        response = await let_in(request, service, await _account(request, service, oidc, seed), unquote(wanted))
    except Refusal as refusal:
        response = turned_away(request, service, unquote(wanted), refusal)
    response.set_cookie(sessions.cookie(service.settings, "", "oidc"))
    return response


async def _account(request: AnyRequest, service: Service, oidc: Oidc, seed: str) -> Account:
    flow = provider.Flow.of(seed)
    if not seed or not compare_digest(request.query_params.get("state", "").encode(), flow.state.encode()):
        raise Refusal(401, "oidc_state", "this sign-in was not started in this browser, or took too long; try again")
    if not (code := request.query_params.get("code")):
        raise Refusal(401, "oidc_declined", "the provider did not sign you in")
    claims = await asyncio.to_thread(provider.claims_for, oidc, flow, service.settings.url + CALLBACK, code)
    subject, name, role = digest_of(claims["iss"], claims["sub"]), _name_in(claims), _role_in(claims, oidc)
    if account := await service.run(lambda recorder: accounts.admit(recorder, subject, name, role)):
        return account
    raise Refusal(403, "no_role", "you have no role on this server; ask its admin for one")


def _role_in(claims: Mapping[str, Any], oidc: Oidc) -> Role | None:
    if oidc.role_claim == "email":
        given = [role for role, value in oidc.roles if value.lower() == _verified_email(claims)]
    else:
        held = _claim(claims, oidc.role_claim)
        given = [role for role, value in oidc.roles if value in (held if isinstance(held, list) else [held])]
    return next((role for role in _STRONGEST_FIRST if role in given), None)


def _claim(claims: Any, name: str) -> object:
    """A name with dots is a claim of its own, such as a URL, or else a path."""
    if not isinstance(claims, dict):
        return None
    first, _, rest = name.partition(".")
    return claims[name] if name in claims else _claim(claims.get(first), rest)


def _verified_email(claims: Mapping[str, Any]) -> str:
    email = claims.get("email")
    is_sound = isinstance(email, str) and email.isascii() and claims.get("email_verified") in (True, "true")
    return str(email).lower() if is_sound else ""


def _name_in(claims: Mapping[str, Any]) -> str:
    wished = _verified_email(claims) or str(claims.get("preferred_username") or claims["sub"])
    plain = re.sub(r"[^a-z0-9._@+-]", "_", folded(wished)).lstrip("._@+-")
    return plain[: LONGEST_NAME - 1 - accounts.SUFFIX_DIGITS] or "person"


def _configured(service: Service) -> Oidc:
    if service.settings.oidc is None:
        raise Absent("this server has no OIDC provider")
    return service.settings.oidc


ROUTES = [start, callback]
