"""Whose a grant is, and which grants bind a call. What is remembered here never changes in the store."""

from msgspec import Struct, json

from gatepost.authority import ledger
from gatepost.authority.chain import Link
from gatepost.authority.terms import Terms
from gatepost.authority.tree import link_of, rows_down_to
from gatepost.gate.remote.charter import ANY_TERMS, Charter, Place, is_own, placeless
from gatepost.model.call import with_those_above
from gatepost.model.errors import AuthorityError
from gatepost.record.key import Key
from gatepost.record.recorder import Recorder
from gatepost.server.access.roles import Principal
from gatepost.store.grants import NEVER

_MOST_REMEMBERED = 100_000


class Lineage(Struct, frozen=True):
    """From the root down."""

    places: tuple[Place, ...] = ()
    leased: tuple[str, ...] = ()
    """Those that count against their parent's `max_children` only while their process is heard from."""


class Lineages:
    def __init__(self) -> None:
        self._by_grant: dict[tuple[tuple[str, ...], str], Lineage] = {}
        self._by_name: dict[tuple[str, str, str], Place] = {}

    def of(self, recorder: Recorder, caller: Principal, grant: str) -> Lineage:
        """Raises `AuthorityError` unless the caller may use this grant."""
        if (known := self._by_grant.get((caller.agents, grant))) is None:
            with recorder.reading() as store:
                rows = rows_down_to(store, grant)
                held = (store.marks.has(holding(recorder.key, caller, row.id)) for row in rows)
                if not rows or not (is_own(rows[0].agent, caller.agents) or any(held)):
                    raise AuthorityError("grant_ended", "The server has no such grant for this key.")
            limited = {row.id for row in rows if link_of(row).least("max_children") is not None}
            leased = tuple(row.id for row in rows if not row.shared and row.parent in limited)
            known = Lineage(tuple((row.id, row.agent, row.created) for row in rows), leased)
            if len(self._by_grant) >= _MOST_REMEMBERED:
                self._by_grant.clear()
            self._by_grant[caller.agents, grant] = known
        return known

    def extended(
        self, recorder: Recorder, charter: Charter, places: tuple[Place, ...], path: str, *, only_look: bool
    ) -> tuple[Place, ...]:
        """`places`, and the present term of each name further down `path` that the policy declares."""
        paths = with_those_above(path)
        for each in paths[_names_used(path, places[-1][1]) if places else 0 :]:
            if charter.terms_of(each):
                places = places or (self.present(recorder, charter, (), paths[0], only_look=only_look),)
                if each != paths[0]:
                    places += (self.present(recorder, charter, places, each, only_look=only_look),)
        return places

    def present(
        self, recorder: Recorder, charter: Charter, above: tuple[Place, ...], path: str, *, only_look: bool = False
    ) -> Place:
        """An agent's term, as last seen. If a person has renewed it since, `forget` and ask again."""
        parent = above[-1][0] if above else ""
        if place := self._by_name.get(name := (charter.policy.version, parent, path)):
            return place
        # The ledger knows a delegate by its parent's name and its own, without any that only label a call.
        own_name = path.rpartition("/")[2]
        agent, terms = f"{above[-1][1]}/{own_name}" if above else path, declared_for(charter, path)
        with recorder.reading() if only_look else recorder.changing() as store:
            row = store.grants.revoked(agent) or store.grants.shared(parent, agent)
            if only_look:
                return (row.id, agent, row.created) if row else ("", agent, 0)
            links = links_of(charter, above)
            if row is None:
                link = ledger.mint(store, recorder.key, links, own_name, terms or (ANY_TERMS,), after_expiry=False)
                row = rows_down_to(store, link.grant)[-1]
            elif terms and terms[0] not in link_of(row).terms:
                store.grants.restate(row.id, ledger.expiry(links, terms, row.created), json.encode(terms))
        if len(self._by_name) >= _MOST_REMEMBERED:
            self.forget()
        place = self._by_name[name] = row.id, row.agent, row.created
        return place

    def root_now(self, recorder: Recorder, charter: Charter, agent: str) -> Place:
        """Asks the store, for work in which no transaction would tell later that the term has been renewed."""
        self._by_name.pop((charter.policy.version, "", agent), None)
        return self.present(recorder, charter, (), agent)

    def forget(self) -> None:
        self._by_name.clear()


def links_of(charter: Charter, places: tuple[Place, ...], own: tuple[Link, ...] = ()) -> tuple[Link, ...]:
    """Each with the terms that the agent gave its `own` link, and then those that the policy declares now."""
    links: tuple[Link, ...] = ()
    asked = {link.grant: link for link in own}
    for grant, path, created in places:
        mine, declared = asked.get(grant) or Link(grant, path, NEVER, ()), declared_for(charter, path)
        expires = min(mine.expires, ledger.expiry(links, declared, created))
        links += (Link(grant, path, expires, (*mine.terms, *declared) or (ANY_TERMS,)),)
    return links


def declared_for(charter: Charter, path: str) -> tuple[Terms, ...]:
    """Without places, which start in each agent's own folder and are tested there."""
    return (placeless(terms),) if (terms := charter.terms_of(path)) else ()


def holding(key: Key, caller: Principal, what: str) -> bytes:
    """The mark left when the caller accepts a token, for its grant and for the agent at its root."""
    return key.mac(f"holds {len(caller.name)} {caller.name}{what}".encode())[:16]


def wrong_agent(caller: Principal, path: str) -> AuthorityError:
    other = path.partition("/")[0]
    advice = f"It needs a key of its own, or one made with `--agent {other}`."
    return AuthorityError("wrong_agent", f"The key of {caller.name} cannot act as {other}. {advice}")


def _names_used(path: str, granted: str) -> int:
    """How many names of `path` it takes to reach the grant of `granted`, which lacks those that only label a call."""
    wanted = granted.split("/")
    for used, name in enumerate(path.split("/"), 1):
        if name == wanted[0]:
            del wanted[0]
        if not wanted:
            return used
    return granted.count("/") + 1
