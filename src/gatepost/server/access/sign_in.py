"""Signing in with a password, changing it, and signing out."""

import re
import secrets
from typing import Any

from litestar import Request, Response, get, post
from litestar.di import NamedDependency
from litestar.response import Redirect, Template

from gatepost.server.access import accounts, attempts, passwords, sessions
from gatepost.server.access.rates import sender_at
from gatepost.server.access.roles import ANYONE, READERS
from gatepost.server.edge import address_of
from gatepost.server.errors import Refusal
from gatepost.server.logs import log
from gatepost.server.metrics import SIGN_INS
from gatepost.server.service import Service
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
        account = await _owner(request, service, name, password)
        return await let_in(request, service, account, wanted)
    except Refusal as refusal:
        return turned_away(request, service, wanted, refusal)


@post("/sign-out", opt=READERS)
async def sign_out(request: AnyRequest, service: NamedDependency[Service]) -> Redirect:
    await _end_session(request, service)
    return Redirect("/sign-in", status_code=303, cookies=[sessions.cookie(service.settings, "")])


@get("/password", opt=READERS)
async def password_page() -> Template:
    return _password_form()


@post("/password", opt=READERS)
async def change_password(request: AnyRequest, service: NamedDependency[Service]) -> Response[Any]:
    current, new, again = await _fields(request, "current", "new", "again")
    name = request.user.name
    try:
        if new != again:
            raise Refusal(400, "bad_request", "the two new passwords differ")
        await _owner(request, service, name, current)
        hashed = await passwords.aside(lambda: passwords.hashed(new))
    except Refusal as refusal:
        return _password_form(refusal)
    await service.run(lambda recorder: accounts.set_password(recorder, name, hashed, by=name))
    return await let_in(request, service, Account(name, request.user.role, hashed, None, 0), "/account?done=password")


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
    return _page("sign_in.html", refusal, next=on_this_server(wanted), oidc=bool(service.settings.oidc))


def count_attempt(request: AnyRequest) -> None:
    request.app.state.door.attempts.take(sender_at(address_of(request.scope)))


def on_this_server(wanted: str) -> str:
    return wanted if _ON_THIS_SERVER.fullmatch(wanted) else "/"


def _password_form(refusal: Refusal | None = None) -> Template:
    return _page("password.html", refusal, shortest=passwords.SHORTEST)


def _page(template: str, refusal: Refusal | None, **context: object) -> Template:
    if refusal is None:
        return Template(template, context={**context, "error": None})
    context["error"] = refusal.sentence
    return Template(template, context=context, status_code=refusal.status, headers=refusal.headers)


async def _owner(request: AnyRequest, service: Service, name: str, password: str) -> Account:
    sender = sender_at(address_of(request.scope))
    device = request.cookies.get(sessions.cookie_name(service.settings, "device"), "")
    count_attempt(request)
    if account := await attempts.checked(service, name, password, sender, device):
        return account
    raise _wrong()


async def _end_session(request: AnyRequest, service: Service) -> None:
    if session := request.cookies.get(sessions.cookie_name(service.settings)):
        await service.run(lambda recorder: sessions.end(recorder, session))


async def _fields(request: AnyRequest, *names: str) -> list[str]:
    given = await request.form()
    return [value if isinstance(value := given.get(name), str) else "" for name in names]


def _wrong() -> Refusal:
    return Refusal(401, "unauthorized", "the name or the password is wrong")


ROUTES = [sign_in_page, sign_in, sign_out, password_page, change_password]
