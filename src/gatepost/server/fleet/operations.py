"""Doing an operation for an agent, within what its key may touch and under the server's policy."""

from functools import lru_cache
from typing import Any

from msgspec import json
from msgspec.structs import replace

from gatepost.authority import ledger
from gatepost.authority.authority import grant_name
from gatepost.authority.chain import Link
from gatepost.authority.operations import Finish, Granted, Mint, Pause
from gatepost.authority.terms import Terms
from gatepost.gate.remote.agent_desk import Halts, Revoke, Watch
from gatepost.gate.remote.charter import Charter, is_own
from gatepost.gate.token_operations import Accept, Issue, TokenKey, Vouch
from gatepost.model.errors import Absent, AuthorityError, GatepostError
from gatepost.model.fields import as_number
from gatepost.model.paths import resolve
from gatepost.oversight.marks import Recall, Remember
from gatepost.oversight.requests import Request
from gatepost.record.entry import now
from gatepost.record.recorder import Recorder
from gatepost.server.access.roles import Principal
from gatepost.server.fleet.arrivals import halts_for
from gatepost.server.fleet.deciding import GRANT_LEASE
from gatepost.server.fleet.lineages import Lineages, declared_for, holding, links_of, wrong_agent
from gatepost.store.grants import NEVER
from gatepost.vet.definitions.pins import See, StateOf

OfGrants = Mint | Finish | Pause | Granted | Revoke | Issue | Accept
AnyOperation = OfGrants | Watch | Halts | Remember | Recall | See | StateOf | TokenKey | Vouch

_MAX_TERMS_BYTES = 256 * 1024
_LONGEST_LABEL, _LONGEST_FOLDER = 256, 4096

_charter_in = lru_cache(maxsize=16)(Charter)


class Operating:
    def __init__(self, recorder: Recorder, caller: Principal, charter: Charter, lineages: Lineages) -> None:
        self._recorder, self._caller, self._charter, self._lineages = recorder, caller, charter, lineages

    def do(self, operation: AnyOperation) -> Any:
        recorder = self._recorder
        if len(getattr(operation, "case", "")) > _LONGEST_LABEL:
            raise GatepostError("the id of the case is too long")
        match operation:
            case Watch():
                return self._watch(operation)
            case Halts():
                return halts_for(self._caller, operation.run(recorder))
            case Remember(marks, expires):
                return Remember(tuple(map(self._mark, marks[:16])), min(max(expires, 0), NEVER)).run(recorder)
            case Recall(mark):
                return Recall(self._mark(mark)).run(recorder)
            case See() | StateOf() | TokenKey() | Vouch():
                return operation.run(recorder)
        return self._with_grants(operation)

    def _with_grants(self, operation: OfGrants) -> Any:
        recorder = self._recorder
        match operation:
            case Mint():
                return self._mint(operation)
            case Finish(link):
                *above, last = self._links(link.grant)
                # Ending the term that the policy gives would let the agent start another, with whole budgets.
                is_given = not above and self._charter.terms_of(last.agent)
                return None if is_given else replace(operation, link=last).run(recorder)
            case Pause(grant, label):
                return Pause(self._links(grant)[-1].grant, label[:_LONGEST_LABEL]).run(recorder)
            case Granted(agent):
                return self._granted(agent)
            case Revoke(grant, _, why):
                return Revoke(self._links(grant)[-1].grant, f"the agent {self._caller.name}"[:128], why).run(recorder)
            case Issue():
                return self._issue(operation)
            case Accept():
                return self._accept(operation)

    def _links(self, grant: str, own: tuple[Link, ...] = ()) -> tuple[Link, ...]:
        for link in own:
            _check(link.terms, link.expires)
        return links_of(self._charter, self._lineages.of(self._recorder, self._caller, grant).places, own)

    def _own_root(self) -> tuple[Link, ...]:
        return links_of(self._charter, (self._lineages.root_now(self._recorder, self._charter, self._caller.name),))

    def _mint(self, asked: Mint) -> Link:
        recorder, name = self._recorder, grant_name(asked.name)
        _check(asked.terms)
        if asked.above:
            above = self._links(asked.above[-1].grant, asked.above)
        elif not is_own(path := self._charter.path_of(name, self._caller.agents), self._caller.agents):
            raise wrong_agent(self._caller, path)
        else:
            above = () if path == name else self._own_root()
        declared = declared_for(self._charter, name)
        mint = replace(asked, above=above, terms=(*asked.terms, *declared))
        if declared and not above:
            # Its term is the policy's, so no `ttl` of the agent's own may end it, and only a person starts the next.
            timeless = tuple(replace(terms, ttl=None) for terms in asked.terms)
            mint = replace(mint, terms=(*timeless, *declared), shared=True, after_expiry=False)
        if asked.renew:
            with recorder.reading() as store:
                if (declared and not above) or store.grants.revoked(mint.agent):
                    raise AuthorityError("renewal_not_permitted", f"On a server, only an admin can renew {mint.agent}.")
        link = mint.run(recorder)
        if self._lineages.of(recorder, self._caller, link.grant).leased:
            with recorder.changing() as store:
                store.grants.tie_until([link.grant], now() + GRANT_LEASE)
        return Link(link.grant, asked.agent, min(link.expires, ledger.expiry((), asked.terms, now())), asked.terms)

    def _issue(self, issue: Issue) -> str:
        """Whoever accepts the token may know nothing of this policy, so it carries the policy's places too."""
        if len(issue.folder) > _LONGEST_FOLDER:
            raise GatepostError("the name of the folder is too long")
        in_folder, links = _charter_in(self._charter.text, resolve("/", issue.folder or "/")), []
        for link in self._links(issue.links[-1].grant if issue.links else "", issue.links):
            placed = in_folder.terms_of(link.agent)
            links.append(replace(link, terms=(*link.terms, placed)) if placed and placed not in link.terms else link)
        return replace(issue, links=tuple(links)).run(self._recorder)

    def _granted(self, agent: str) -> list[Link]:
        path = self._charter.path_of(agent, self._caller.agents)
        stored = Granted(path).run(self._recorder) if is_own(path, self._caller.agents) else []
        # The last terms are the policy's as it was then. The agent has them as they are now.
        links = [
            replace(each, terms=each.terms[:-1]) if self._charter.terms_of(each.agent) else each for each in stored
        ]
        return links if path == agent else _as_the_agent_names(links[1:])

    def _accept(self, accept: Accept) -> tuple[Link, ...]:
        recorder = self._recorder
        if accept.is_foreign(recorder):
            # Anyone can sign a token, so it goes below the key's own agent, whose limits it cannot escape.
            return tuple(_as_the_agent_names(accept.run_below(recorder, self._own_root())))
        links = accept.run(recorder)
        with recorder.changing() as store:
            for what in (links[-1].grant, f"/{links[0].agent}"):
                store.marks.add(holding(recorder.key, self._caller, what))
        return links

    def _watch(self, watch: Watch) -> Request:
        request = watch.run(self._recorder)
        with self._recorder.reading() as store:
            borrowed = holding(self._recorder.key, self._caller, f"/{request.agent.partition('/')[0]}")
            if is_own(request.agent, self._caller.agents) or store.marks.has(borrowed):
                return request
        raise Absent(f"there is no request {watch.request!r}")

    def _mark(self, mark: bytes) -> bytes:
        return holding(self._recorder.key, self._caller, f"#{mark.hex()}")


def _as_the_agent_names(links: tuple[Link, ...] | list[Link]) -> list[Link]:
    return [replace(link, agent=link.agent.partition("/")[2]) for link in links]


def _check(terms: tuple[Terms, ...], expires: int = 0) -> None:
    """They are stored, and people's pages will add them up."""
    counts = [expires]
    for each in terms:
        counts += (number or 0 for number in (each.max_calls, each.ttl, each.max_depth, each.max_children))
        counts += (number for rate in each.rates.values() for number in rate)
    totals = (as_number(total) for each in terms for total in each.max_total.values())
    if min(counts) < 0 or None in totals or len(json.encode(terms)) > _MAX_TERMS_BYTES:
        raise GatepostError("the terms are not ones that Gatepost would send")
