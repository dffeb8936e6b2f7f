"""`gatepost keys` and `gatepost users`. They work on the store, whether or not a server runs."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from getpass import getpass

from msgspec import to_builtins
from msgspec.json import encode

from gatepost.cli import state
from gatepost.cli.output import complain, say, say_json
from gatepost.connections import LOOPBACK
from gatepost.gate.remote.address import URL
from gatepost.model.errors import GatepostError
from gatepost.model.extras import needs
from gatepost.model.wording import counted
from gatepost.oversight.people import person
from gatepost.record.recorder import Recorder
from gatepost.server.access.names import local_name, person_role
from gatepost.store.folder import state_folder
from gatepost.vet.settings import host_of

with needs("server", "managing a server's keys and users"):
    from gatepost.server.access import accounts, keys, passwords


def create_key(
    name: str, role: str, agents: tuple[str, ...], *, database: str | None, by: str | None, json: bool
) -> int:
    with _opened("keys", database) as recorder:
        made = keys.create(recorder, name, role, agents, by=person(by))
    print(encode(made).decode() if json else made.key)  # The one place where a secret is not masked.
    return 0


def list_keys(*, all: bool, database: str | None, json: bool) -> int:
    with _opened("keys", database) as recorder:
        found = [key for key in keys.listed(recorder) if all or not key.revoked]
    for key in found:
        if json:
            say_json(to_builtins(key))
        else:
            others = f" (also {', '.join(key.agents[1:])})" if key.agents[1:] else ""
            mark = ("  revoked", "red") if key.revoked else ""
            say(f"{key.id}  {key.role:8}  ", (key.name, "bold"), others, (f"  {key.created[:10]}", "dim"), mark)
    if not found:
        complain("there is no live key; `gatepost keys create NAME --role agent` makes one")
    return 0


def revoke_key(id_or_name: str, *, database: str | None, by: str | None, json: bool) -> int:
    with _opened("keys", database) as recorder:
        revoked = keys.revoke(recorder, id_or_name, by=person(by))
    if json:
        for key in revoked:
            say_json(to_builtins(key))
    else:
        say(f"Revoked {counted(len(revoked), 'key')} of {revoked[0].name}.")
    return 0


def add_user(name: str, role: str, *, database: str | None, by: str | None, json: bool) -> int:
    name, role = local_name(name), person_role(role)
    with _opened("users", database) as recorder:
        user = accounts.add(recorder, name, role, _new_password_hash(), by=person(by))
    return _report(user, f"Added {user.name} as {user.role}.", json)


def list_users(*, database: str | None, json: bool) -> int:
    with _opened("users", database) as recorder:
        found = accounts.listed(recorder)
    for user in found:
        _report(user, f"{user.role:8}  {user.name}", json)
    if not found:
        complain("there is no account; `gatepost users add NAME --role admin` makes one")
    return 0


def remove_user(name: str, *, database: str | None, by: str | None, json: bool) -> int:
    with _opened("users", database) as recorder:
        user = accounts.remove(recorder, name, by=person(by))
    return _report(user, f"Removed {user.name}.", json)


def set_password(name: str, *, database: str | None, by: str | None, json: bool) -> int:
    with _opened("users", database) as recorder:
        user = accounts.set_password(recorder, name, _new_password_hash(), by=person(by))
    return _report(user, f"Changed the password of {user.name}.", json)


def set_role(name: str, role: str, *, database: str | None, by: str | None, json: bool) -> int:
    with _opened("users", database) as recorder:
        user = accounts.set_role(recorder, name, role, by=person(by))
    return _report(user, f"The role of {user.name} is now {user.role}.", json)


@contextmanager
def _opened(command: str, database: str | None) -> Iterator[Recorder]:
    with closing(Recorder(state_folder(), database)) if database else state.opened() as recorder:
        # A server's own machine may name it too. Elsewhere, a key would be made that no server knows.
        is_elsewhere = state.names_a_server() and host_of(os.environ[URL]) not in LOOPBACK
        if not database and is_elsewhere and not (state.folder_is_used() and _is_a_servers(recorder)):
            state.refuse_a_server(command)
        yield recorder


def _is_a_servers(recorder: Recorder) -> bool:
    return bool(keys.listed(recorder) or accounts.listed(recorder))


def _new_password_hash() -> str:
    if not sys.stdin.isatty():
        return passwords.hashed(sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n"))
    password = getpass("Password: ")
    hashed = passwords.hashed(password)
    if getpass("Once more: ") != password:
        raise GatepostError("the two passwords differ")
    return hashed


def _report(user: accounts.UserView, line: str, json: bool) -> int:
    if json:
        say_json(to_builtins(user))
    else:
        say(line)
    return 0
