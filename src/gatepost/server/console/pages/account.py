"""One's own account and password."""

from litestar import get, post
from litestar.di import NamedDependency
from litestar.params import URLEncodedBody
from msgspec import Struct

from gatepost.server.access import accounts, passwords, sign_in
from gatepost.server.access.names import is_local
from gatepost.server.access.roles import READERS
from gatepost.server.console.visit import Page, Visit
from gatepost.server.errors import Refusal
from gatepost.store.accounts import Account


class PasswordChange(Struct):
    current: str = ""
    new: str = ""
    again: str = ""


@get("/account", opt=READERS)
async def show_account(visit: NamedDependency[Visit]) -> Page:
    return await _account_page(visit)


@post("/account", opt=READERS)
async def change_password(visit: NamedDependency[Visit], data: URLEncodedBody[PasswordChange]) -> Page:
    name = visit.user.name
    try:
        if data.new != data.again:
            raise Refusal(400, "bad_request", "the two new passwords differ")
        await sign_in.owner(visit.request, visit.service, name, data.current)
        hashed = await passwords.hashed_aside(data.new)
    except Refusal as refusal:
        return await _account_page(visit, refusal)
    await visit.run(lambda recorder: accounts.set_password(recorder, name, hashed, by=name))
    account = Account(name, visit.user.role, hashed, None, 0)
    return await sign_in.let_in(visit.request, visit.service, account, "/account?done=password")


async def _account_page(visit: Visit, refusal: Refusal | None = None) -> Page:
    return await visit.page("account.html", refusal, is_local=is_local(visit.user.name))


ROUTES = [show_account, change_password]
