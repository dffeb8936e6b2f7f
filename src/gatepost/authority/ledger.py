"""Making and ending grants. Each function runs inside its caller's transaction, and records what it changes."""

import os

from msgspec import json

from gatepost.authority.chain import Link
from gatepost.authority.terms import Terms
from gatepost.model.decision import Finding, objection
from gatepost.model.errors import Absent, AuthorityError, OversightError
from gatepost.model.limits import MAX_DELEGATION_DEPTH
from gatepost.model.mistakes import unknown
from gatepost.record import scribe
from gatepost.record.entry import now
from gatepost.record.key import Key
from gatepost.record.settle import append
from gatepost.store.grants import NEVER, Ending, GrantRow
from gatepost.store.store import Store

_ENDINGS: dict[Ending | None, tuple[str, str]] = {
    "revoked": ("revoked", "has been revoked"),
    "revoked_above": ("revoked", "has been revoked, with the grant that it came from"),
    "finished": ("grant_ended", "has ended, with the work that it was for"),
    "renewed": ("grant_ended", "has been replaced by a new one"),
    None: ("grant_ended", "is not in the store, which may have been replaced"),
}


def standing(store: Store, grant: str, agent: str) -> Finding | None:
    """The objection to a grant that has ended."""
    ending = store.grants.ending(grant)
    if ending == "":
        return None
    code, what = _ENDINGS[ending]
    return objection(code, f"The authority of {agent} {what}.", "Stop, and report that to whoever gave you the task.")


def mint(
    store: Store,
    key: Key,
    above: tuple[Link, ...],
    name: str,
    terms: tuple[Terms, ...],
    *,
    shared: bool = True,
    after_expiry: bool = True,
    case: str = "",
) -> Link:
    """The link for `name` below `above`. Raises `AuthorityError`.

    A shared grant of that name is resumed, with what it has spent. If it has expired, a new one starts only with
    `after_expiry`. A name that was revoked gives the revoked grant again.
    """
    time, parent = now(), above[-1].grant if above else ""
    agent = f"{above[-1].agent}/{name}" if above else name
    if above:
        check_may_delegate(above, time)
        if ended := standing(store, parent, above[-1].agent):
            raise AuthorityError(ended.rule, ended.message)
    if revoked := store.grants.revoked(agent):
        return Link(revoked.id, agent, NEVER, terms)
    if shared and (earlier := store.grants.shared(parent, agent)):
        link = Link(earlier.id, agent, expiry(above, terms, earlier.created), terms)
        if not after_expiry or time < min(link.expires, earlier.expires):
            store.grants.restate(link.grant, link.expires, json.encode(terms))
            return link
        store.grants.end(earlier.id, "renewed", "finished")
    link = Link(os.urandom(6).hex(), agent, expiry(above, terms, time), terms)
    register(store, key, above, link, shared=shared, time=time, case=case)
    if not shared:
        take_over(store, link, above)
    return link


def take_over(store: Store, link: Link, above: tuple[Link, ...]) -> None:
    """A process that is killed never finishes its grants, which would then fill their parent's places for good."""
    if above and above[-1].least("max_children") is not None:
        store.grants.tie_to_this_process(link.grant)


def register(
    store: Store, key: Key, above: tuple[Link, ...], link: Link, *, shared: bool, time: int, case: str = ""
) -> None:
    """Add a new link to the tree, if its parent has room for another delegate."""
    parent = above[-1].grant if above else ""
    most = above[-1].least("max_children") if above else None
    if most is not None and store.grants.live_children(parent, time) >= most:
        raise AuthorityError("too_many_children", f"{above[-1].agent} may have {most} live delegates, and no more.")
    store.grants.add(GrantRow(link.grant, parent, link.agent, shared, time, link.expires, "", json.encode(link.terms)))
    append(store, key, scribe.changed(key, "delegated" if above else "granted", link.grant, link.agent, case=case))


def check_may_delegate(above: tuple[Link, ...], time: int) -> None:
    """Raises `AuthorityError` if no link may be added below these."""
    holder = above[-1]
    if time >= min(link.expires for link in above):
        raise AuthorityError("grant_expired", f"The authority of {holder.agent} has expired.")
    if not all(terms.hand_on for terms in holder.terms):
        raise AuthorityError("delegation_not_granted", f"{holder.agent} may hand nothing on.")
    for levels, link in enumerate(reversed(above), 1):
        most = link.least("max_depth")
        most = MAX_DELEGATION_DEPTH if most is None else min(most, MAX_DELEGATION_DEPTH)
        if levels > most:
            raise AuthorityError("depth_exceeded", f"{link.agent} permits {most} levels of delegation below it.")


def expiry(above: tuple[Link, ...], terms: tuple[Terms, ...], created: int) -> int:
    """A child never outlives its parent."""
    return min([NEVER, *(link.expires for link in above), *(created + each.ttl for each in terms if each.ttl)])


def finish(store: Store, key: Key, link: Link, case: str) -> None:
    if store.grants.ending(link.grant) == "":
        store.grants.end(link.grant, "finished", "finished")
        append(store, key, scribe.changed(key, "finished", link.grant, link.agent, case=case))


def revoke(store: Store, key: Key, rows: list[GrantRow], by: str, why: str) -> list[GrantRow]:
    """Revoke these grants and all below them, and return those that were not revoked already.

    The name stays revoked until it is renewed, so it is enough to mark one of its grants that have ended.
    """
    newest = {row.agent: row for row in rows if not store.grants.revoked(row.agent)}
    changed = [row for row in rows if not row.ended or newest.get(row.agent) is row]
    for row in changed:
        store.grants.end(row.id, "revoked", "revoked_above")
        append(store, key, scribe.changed(key, "revoked", row.id, row.agent, by, why=why))
    return changed


def renew(store: Store, key: Key, rows: list[GrantRow], by: str, why: str) -> list[GrantRow]:
    """End these grants and lift their revocation, so that the next grant of each name starts afresh."""
    changed = [row for row in rows if row.ended in ("", "revoked")]
    for row in changed:
        store.grants.end(row.id, "renewed", "finished")
        append(store, key, scribe.changed(key, "renewed", row.id, row.agent, by, why=why))
    return changed


def find(store: Store, name: str) -> list[GrantRow]:
    """The grant with this id, or those of the agent whose path is `name` or ends in it. Raises `OversightError`."""
    name = name.strip()
    if row := store.grants.get(name.lower()):
        return [row]
    agents = store.grants.agents()
    fitting = [agent for agent in agents if f"/{agent}".casefold().endswith(f"/{name}".casefold())]
    if name not in fitting and len(fitting) > 1:
        raise OversightError(f"{name!r} could be {' or '.join(sorted(fitting)[:8])}; give the whole path")
    if not fitting:
        raise Absent(f"{unknown('grant', name, agents)}")
    return store.grants.named(name if name in fitting else fitting[0])
