"""API keys and accounts."""

from litestar import get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, URLEncodedBody
from msgspec import Struct

from gatepost.gate.remote.views import Text
from gatepost.model.errors import GatepostError
from gatepost.server.access import accounts, keys, passwords
from gatepost.server.access.roles import ADMINS
from gatepost.server.console.visit import Page, Visit, see


class Fields(Struct):
    """Each of these forms sends some of them."""

    name: Text = ""
    role: Text = ""
    agents: Text = ""
    password: str = ""


@get("/keys", opt=ADMINS)
async def show_keys(visit: NamedDependency[Visit]) -> Page:
    return await _keys_page(visit, None, Fields())


@post("/keys", opt=ADMINS)
async def create_key(visit: NamedDependency[Visit], data: URLEncodedBody[Fields]) -> Page:
    name, agents = data.name.strip(), [each.strip() for each in data.agents.split(",") if each.strip()]
    made = await visit.attempt(lambda recorder: keys.create(recorder, name, data.role, agents, by=visit.user.name))
    if isinstance(made, GatepostError):
        return await _keys_page(visit, made, data)
    return await _keys_page(visit, None, Fields(), made=made)


@post("/keys/{key_id:str}/revoke", opt=ADMINS)
async def revoke_key(visit: NamedDependency[Visit], key_id: FromPath[str]) -> Page:
    await visit.run(lambda recorder: keys.revoke(recorder, key_id, by=visit.user.name))
    return see("/keys", done="key-revoked")


@get("/people", opt=ADMINS)
async def show_people(visit: NamedDependency[Visit]) -> Page:
    return await _people_page(visit, None, Fields())


@post("/people", opt=ADMINS)
async def add_person(visit: NamedDependency[Visit], data: URLEncodedBody[Fields]) -> Page:
    try:
        hashed = await passwords.hashed_aside(data.password)
        await visit.run(lambda recorder: accounts.add(recorder, data.name, data.role, hashed, by=visit.user.name))
    except GatepostError as error:
        return await _people_page(visit, error, data)
    return see("/people", done="person-added")


@post("/people/role", opt=ADMINS)
async def change_role(visit: NamedDependency[Visit], data: URLEncodedBody[Fields]) -> Page:
    await visit.run(lambda recorder: accounts.set_role(recorder, data.name, data.role, by=visit.user.name))
    return see("/people", done="role")


@post("/people/password", opt=ADMINS)
async def reset_password(visit: NamedDependency[Visit], data: URLEncodedBody[Fields]) -> Page:
    hashed = await passwords.hashed_aside(data.password)
    await visit.run(lambda recorder: accounts.set_password(recorder, data.name, hashed, by=visit.user.name))
    return see("/people", done="password")


@post("/people/remove", opt=ADMINS)
async def remove_person(visit: NamedDependency[Visit], data: URLEncodedBody[Fields]) -> Page:
    await visit.run(lambda recorder: accounts.remove(recorder, data.name, by=visit.user.name))
    return see("/people", done="person-removed")


async def _keys_page(visit: Visit, error: GatepostError | None, typed: Fields, **values: object) -> Page:
    return await visit.page("keys.html", error, keys=await visit.run(keys.listed), typed=typed, **values)


async def _people_page(visit: Visit, error: GatepostError | None, typed: Fields) -> Page:
    return await visit.page("people.html", error, people=await visit.run(accounts.listed), typed=typed)


ROUTES = [show_keys, create_key, revoke_key, show_people, add_person, change_role, reset_password, remove_person]
