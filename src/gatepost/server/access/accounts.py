"""Adding, changing and removing the people who sign in. A password arrives here already hashed."""

import time
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gatepost.model.errors import Absent
from gatepost.model.limits import LEASE_SECONDS
from gatepost.oversight.people import FROM_OIDC
from gatepost.record import scribe
from gatepost.record.entry import now
from gatepost.record.key import Key
from gatepost.record.moments import as_text
from gatepost.record.recorder import Recorder
from gatepost.record.settle import append
from gatepost.server.access import keys
from gatepost.server.access.names import local_name, person_name, person_role, role_named
from gatepost.server.access.roles import Role
from gatepost.server.errors import Refusal
from gatepost.store.accounts import Account, Accounts, WebSessions
from gatepost.store.store import Store

SUFFIX_DIGITS = 12
"""Of the subject's digest, added to a name from the OIDC provider that someone else has."""

_PROVIDER = "the OIDC provider"


class UserView(Struct):
    name: str
    role: Role
    kind: Literal["local", "oidc"]
    created: str


def add(recorder: Recorder, name: str, role: str, password_hash: str, *, by: str) -> UserView:
    account = Account(local_name(name), person_role(role), password_hash, None, now())
    with recorder.changing() as store:
        if not Accounts(store.database).add(account):
            raise Refusal(409, "conflict", f"there is an account named {account.name} already")
        _record(store, recorder.key, "user_added", account, by)
    return _view(account)


def listed(recorder: Recorder) -> list[UserView]:
    with recorder.reading() as store:
        return [_view(account) for account in Accounts(store.database).all()]


def remove(recorder: Recorder, name: str, *, by: str) -> UserView:
    """Their sessions and their keys end with the account."""
    with recorder.changing() as store:
        account = _find(store, name)
        Accounts(store.database).remove(account.name)
        WebSessions(store.database).end_all_of(account.name)
        _record(store, recorder.key, "user_removed", account, by)
        had_keys = keys.revoke_of_person(store, recorder.key, account.name, by)
    _wait_if(had_keys)
    return _view(account)


def set_role(recorder: Recorder, name: str, role: str, *, by: str) -> UserView:
    """Their keys with any other role are revoked."""
    with recorder.changing() as store:
        account = _find_local(store, name)
        had_keys = _change_role(store, recorder.key, account, person_role(role), by)
    _wait_if(had_keys)
    return _view(replace(account, role=person_role(role)))


def set_password(recorder: Recorder, name: str, password_hash: str, *, by: str) -> UserView:
    """Their sessions end."""
    with recorder.changing() as store:
        account = _find_local(store, name)
        Accounts(store.database).set_password(account.name, password_hash)
        WebSessions(store.database).end_all_of(account.name)
        _record(store, recorder.key, "password_changed", account, by)
    return _view(account)


def admit(recorder: Recorder, subject: str, wished_name: str, role: Role | None) -> Account | None:
    """Note what the OIDC provider says of a person. Without a role, they lose their sessions and their keys.

    The first name sticks to `subject`: whoever changes theirs at the provider does not become a second person.
    """
    had_keys = False
    with recorder.changing() as store:
        account = Accounts(store.database).by_subject(subject)
        if account and role:
            had_keys = _change_role(store, recorder.key, account, role, _PROVIDER)
        elif account:
            WebSessions(store.database).end_all_of(account.name)
            had_keys = keys.revoke_of_person(store, recorder.key, account.name, _PROVIDER)
        elif role:
            account = Account(FROM_OIDC + wished_name, role, None, subject, now())
            if not Accounts(store.database).add(account):
                account = replace(account, name=f"{account.name}-{subject[:SUFFIX_DIGITS]}")
                if not Accounts(store.database).add(account):
                    raise Refusal(409, "conflict", f"there is an account named {account.name} already")
            _record(store, recorder.key, "user_added", account, _PROVIDER)
    _wait_if(had_keys)
    return account if role else None


def _change_role(store: Store, key: Key, account: Account, role: Role, by: str) -> bool:
    if role == account.role:
        return False
    Accounts(store.database).set_role(account.name, role)
    _record(store, key, "role_changed", replace(account, role=role), by)
    return keys.revoke_of_person(store, key, account.name, by, but_for_role=role)


def _wait_if(revoked_keys: bool) -> None:
    if revoked_keys:
        time.sleep(LEASE_SECONDS)


def _find(store: Store, name: str) -> Account:
    if account := Accounts(store.database).find(person_name(name)):
        return account
    raise Absent(f"there is no account named {name!r}")


def _find_local(store: Store, name: str) -> Account:
    if (account := _find(store, name)).subject:
        raise Refusal(409, "conflict", f"the role and the password of {account.name} are set at {_PROVIDER}")
    return account


def _record(store: Store, key: Key, what: str, account: Account, by: str) -> None:
    append(store, key, scribe.changed(key, what, f"{account.role} {account.name}", "", by))


def _view(account: Account) -> UserView:
    kind: Literal["local", "oidc"] = "oidc" if account.subject else "local"
    return UserView(account.name, role_named(account.role), kind, as_text(account.time))
