"""API keys and accounts."""

from typing import Annotated, Any, Literal

from litestar import Request, delete, get, post, put
from litestar.di import NamedDependency
from litestar.params import FromPath, JSONBody
from msgspec import Meta, Struct

from gatepost.server.access import accounts, keys, passwords
from gatepost.server.access.accounts import UserView
from gatepost.server.access.keys import KeyView
from gatepost.server.access.roles import ADMINS, KNOWN, Principal, Role
from gatepost.server.service import Service

Asker = Request[Principal, Any, Any]
PersonRole = Literal["reviewer", "auditor", "admin"]
Password = Annotated[str, Meta(min_length=passwords.SHORTEST, max_length=passwords.LONGEST)]


class NewKey(Struct, forbid_unknown_fields=True):
    """`agents` are those that an agent's key may act as, besides `name`."""

    name: str
    role: Role
    agents: list[str] = []


class NewUser(Struct, forbid_unknown_fields=True):
    name: str
    role: PersonRole
    password: Password


class NewRole(Struct, forbid_unknown_fields=True):
    role: PersonRole


class NewPassword(Struct, forbid_unknown_fields=True):
    password: Password


@get("/v1/me", opt=KNOWN, tags=["access"])
async def who_am_i(request: Asker) -> Principal:
    """The name and the role that the server takes you for."""
    return request.user


@get("/v1/keys", opt=ADMINS, tags=["access"])
async def list_keys(service: NamedDependency[Service]) -> list[KeyView]:
    """Every key, revoked ones too."""
    return await service.run(keys.listed)


@post("/v1/keys", opt=ADMINS, tags=["access"])
async def create_key(request: Asker, service: NamedDependency[Service], data: JSONBody[NewKey]) -> KeyView:
    """Make a key. This answer is the only one that holds it."""
    by = request.user.name
    return await service.run(lambda recorder: keys.create(recorder, data.name, data.role, data.agents, by=by))


@delete("/v1/keys/{key_id:str}", opt=ADMINS, tags=["access"], status_code=200)
async def revoke_key(request: Asker, service: NamedDependency[Service], key_id: FromPath[str]) -> list[KeyView]:
    """Revoke a key, or all the keys of a name. Once this answers, no replica accepts them."""
    return await service.run(lambda recorder: keys.revoke(recorder, key_id, by=request.user.name))


@get("/v1/users", opt=ADMINS, tags=["access"])
async def list_users(service: NamedDependency[Service]) -> list[UserView]:
    """Local accounts, and people who have signed in through OIDC."""
    return await service.run(accounts.listed)


@post("/v1/users", opt=ADMINS, tags=["access"])
async def add_user(request: Asker, service: NamedDependency[Service], data: JSONBody[NewUser]) -> UserView:
    """Add a local account."""
    hashed = await passwords.hashed_aside(data.password)
    return await service.run(
        lambda recorder: accounts.add(recorder, data.name, data.role, hashed, by=request.user.name)
    )


@delete("/v1/users/{name:str}", opt=ADMINS, tags=["access"], status_code=200)
async def remove_user(request: Asker, service: NamedDependency[Service], name: FromPath[str]) -> UserView:
    """Remove an account, with its sessions and its keys."""
    return await service.run(lambda recorder: accounts.remove(recorder, name, by=request.user.name))


@put("/v1/users/{name:str}/role", opt=ADMINS, tags=["access"])
async def set_role(
    request: Asker, service: NamedDependency[Service], name: FromPath[str], data: JSONBody[NewRole]
) -> UserView:
    """Change an account's role, and revoke its keys that have another."""
    return await service.run(lambda recorder: accounts.set_role(recorder, name, data.role, by=request.user.name))


@put("/v1/users/{name:str}/password", opt=ADMINS, tags=["access"])
async def set_password(
    request: Asker, service: NamedDependency[Service], name: FromPath[str], data: JSONBody[NewPassword]
) -> UserView:
    """Set a new password, and end the account's sessions."""
    hashed = await passwords.hashed_aside(data.password)
    return await service.run(lambda recorder: accounts.set_password(recorder, name, hashed, by=request.user.name))


ROUTES = [who_am_i, list_keys, create_key, revoke_key, list_users, add_user, remove_user, set_role, set_password]
