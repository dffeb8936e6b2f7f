"""Signing in with a password, and signing out."""

import re
import secrets
from typing import Any

from litestar import Request, Response, get, post
from litestar.di import NamedDependency
from litestar.response import Redirect, Template

from gatepost.server.access import attempts, sessions
from gatepost.server.access.rates import sender_at
from gatepost.server.access.roles import ANYONE, READERS
from gatepost.server.edge import address_of
from gatepost.server.errors import Refusal
from gatepost.server.logs import log
from gatepost.server.metrics import SIGN_INS
from gatepost.server.service import Service
from gatepost.server.settings import Settings, is_private_channel
from gatepost.store.accounts import Account

AnyRequest = Request[Any, Any, Any]

_DEVICE_SECONDS = 180 * 24 * 3600
# Browsers read `//` and `/\` as the start of another host, and drop tabs and line breaks first.
_ON_THIS_SERVER = re.compile(r"/(?!/)[!-\[\]-~]{0,2000}")


@get("/sign-in", opt=ANYONE)
async def sign_in_page(request: AnyRequest, service: NamedDependency[Service]) -> Template:
    return form(service, request.query_params.get("next", ""))


@post("/sign-in", opt=ANYONE)
async def sign_in(request: AnyRequest, service: NamedDependency[Service]) -> Response[Any]:
    name, password, wanted = await _fields(request, "name", "password", "next")
    wanted = wanted or request.query_params.get("next", "")
    try:
        _require_cookies_to_hold(request, service.settings)
        account = await owner(request, service, name, password)
        return await let_in(request, service, account, wanted)
    except Refusal as refusal:
        return turned_away(request, service, wanted, refusal)


@post("/sign-out", opt=READERS)
async def sign_out(request: AnyRequest, service: NamedDependency[Service]) -> Redirect:
    await _end_session(request, service)
    return Redirect("/sign-in", status_code=303, cookies=[sessions.cookie(service.settings, "")])


async def let_in(request: AnyRequest, service: Service, account: Account, wanted: str) -> Redirect:
    await _end_session(request, service)
    session = await service.run(lambda recorder: sessions.begin(recorder, account))
    if session is None:
        raise _wrong()
    cookies = [sessions.cookie(service.settings, session)]
    if account.password:
        mark = attempts.device_mark(account, secrets.token_hex(16))
        cookies.append(sessions.cookie(service.settings, mark, "device", _DEVICE_SECONDS))
    SIGN_INS.labels("accepted").inc()
    log.info("signed_in", extra={"fields": {"user": account.name, "address": address_of(request.scope)}})
    return Redirect(on_this_server(wanted), status_code=303, cookies=cookies)


def turned_away(request: AnyRequest, service: Service, wanted: str, refusal: Refusal) -> Template:
    SIGN_INS.labels("limited" if refusal.status == 429 else "refused").inc()
    log.warning("sign_in_refused", extra={"fields": {"error": refusal.code, "address": address_of(request.scope)}})
    return form(service, wanted, refusal)


def form(service: Service, wanted: str, refusal: Refusal | None = None) -> Template:
    context = {
        "next": on_this_server(wanted),
        "oidc": bool(service.settings.oidc),
        "error": refusal and refusal.sentence,
    }
    status, headers = (refusal.status, refusal.headers) if refusal else (200, {})
    return Template("sign_in.html", context=context, status_code=status, headers=headers)


def count_attempt(request: AnyRequest) -> None:
    request.app.state.door.attempts.take(sender_at(address_of(request.scope)))


def on_this_server(wanted: str) -> str:
    return wanted if _ON_THIS_SERVER.fullmatch(wanted) else "/"


async def owner(request: AnyRequest, service: Service, name: str, password: str) -> Account:
    sender = sender_at(address_of(request.scope))
    device = request.cookies.get(sessions.cookie_name(service.settings, "device"), "")
    count_attempt(request)
    if account := await attempts.checked(service, name, password, sender, device):
        return account
    raise _wrong()


def _require_cookies_to_hold(request: AnyRequest, settings: Settings) -> None:
    """A browser drops a `Secure` cookie that comes over plain HTTP, and would show the form again without a word."""
    origin = request.headers.get("origin", "")
    if settings.is_https and origin.startswith("http:") and not is_private_channel(origin):
        raise Refusal(400, "bad_request", f"this address is not HTTPS; sign in at {settings.url}")


async def _end_session(request: AnyRequest, service: Service) -> None:
    if session := request.cookies.get(sessions.cookie_name(service.settings)):
        await service.run(lambda recorder: sessions.end(recorder, session))


async def _fields(request: AnyRequest, *names: str) -> list[str]:
    given = await request.form()
    return [value if isinstance(value := given.get(name), str) else "" for name in names]


def _wrong() -> Refusal:
    return Refusal(401, "unauthorized", "the name or the password is wrong")


ROUTES = [sign_in_page, sign_in, sign_out]
