"""Making, finding and revoking API keys."""

import re
import secrets
import time
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from gatepost.authority.authority import grant_name
from gatepost.model.errors import Absent, GatepostError
from gatepost.model.limits import LEASE_SECONDS
from gatepost.record import scribe
from gatepost.record.entry import now
from gatepost.record.key import Key
from gatepost.record.moments import as_text
from gatepost.record.recorder import Recorder
from gatepost.record.settle import append
from gatepost.server.access.names import folded, person_name, role_named
from gatepost.server.access.roles import Principal, Role
from gatepost.server.access.tokens import digest_of
from gatepost.store.api_keys import ApiKey, ApiKeys
from gatepost.store.store import Store

PREFIX = "gatepost_"
_ID_BYTES, _SECRET_BYTES = 6, 24
_FORMAT = re.compile(rf"{PREFIX}[0-9a-f]{{{2 * _ID_BYTES}}}_[0-9a-f]{{{2 * _SECRET_BYTES}}}")


class KeyView(Struct, omit_defaults=True):
    """An API key. The `key` itself is given once, when it is made."""

    id: str
    name: str
    role: Role
    agents: tuple[str, ...]
    by: str
    created: str
    revoked: str | None
    key: str | None = None


def create(recorder: Recorder, name: str, role: str, agents: Iterable[str] = (), *, by: str) -> KeyView:
    role, agents = role_named(role), tuple(agents)
    if role == "agent":
        agents = tuple(dict.fromkeys(map(grant_name, (name, *agents))))
    elif agents:
        raise GatepostError("only a key with the role agent can act as other agents")
    else:
        name = person_name(name)
    row = ApiKey(secrets.token_hex(_ID_BYTES), name, role, agents, by, now())
    secret = f"{PREFIX}{row.id}_{secrets.token_hex(_SECRET_BYTES)}"
    with recorder.changing() as store:
        ApiKeys(store.database).add(row, digest_of(secret))
        _record(store, recorder.key, "key_created", row, by)
    return replace(_view(row), key=secret)


def listed(recorder: Recorder) -> list[KeyView]:
    with recorder.reading() as store:
        return [_view(row) for row in ApiKeys(store.database).all()]


def revoke(recorder: Recorder, id_or_name: str, *, by: str) -> list[KeyView]:
    """Revoke one key, or all of a name. It returns once no replica trusts them."""
    with recorder.changing() as store:
        every = ApiKeys(store.database).all()
        chosen = (
            [row for row in every if row.id == folded(id_or_name)]
            or [row for row in every if row.name == id_or_name]
            or [row for row in every if folded(row.name) == folded(id_or_name)]
        )
        if not chosen:
            raise Absent(f"no key has the id or the name {id_or_name!r}")
        revoked = [row if row.revoked else _revoke(store, recorder.key, row, by) for row in chosen]
    time.sleep(LEASE_SECONDS)
    return [_view(row) for row in revoked]


def revoke_of_person(store: Store, key: Key, name: str, by: str, but_for_role: str = "") -> bool:
    """If there were any, the caller waits out the lease after it commits."""
    rows = [row for row in ApiKeys(store.database).live() if row.name == name]
    return bool([_revoke(store, key, row, by) for row in rows if row.role not in ("agent", but_for_role)])


def is_well_formed(secret: str) -> bool:
    return bool(_FORMAT.fullmatch(secret))


def holder(recorder: Recorder, secret: str) -> Principal | None:
    with recorder.reading() as store:
        row = ApiKeys(store.database).find_live(digest_of(secret))
    return Principal(row.name, role_named(row.role), row.agents) if row else None


def _revoke(store: Store, key: Key, row: ApiKey, by: str) -> ApiKey:
    moment = now()
    ApiKeys(store.database).revoke(row.id, moment)
    _record(store, key, "key_revoked", row, by)
    return replace(row, revoked=moment)


def _record(store: Store, key: Key, what: str, row: ApiKey, by: str) -> None:
    subject, agent = f"{row.role} key {row.id}", row.name
    if row.role != "agent":
        subject, agent = f"{subject} of {row.name}", ""
    append(store, key, scribe.changed(key, what, subject, agent, by, agents=list(row.agents[1:])))


def _view(row: ApiKey) -> KeyView:
    revoked = as_text(row.revoked) if row.revoked else None
    return KeyView(row.id, row.name, role_named(row.role), row.agents, row.by, as_text(row.time), revoked)
