"""Making a gate's grants, and finding the one that binds an agent."""

import os
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from gatepost.authority.authority import Authority, grant_name
from gatepost.authority.chain import Chain, Link
from gatepost.authority.operations import Granted, Mint
from gatepost.authority.terms import Terms
from gatepost.gate.grant import Grant
from gatepost.model.errors import AuthorityError, PolicyError
from gatepost.model.mistakes import at, unknown
from gatepost.witness.current import case_id

if TYPE_CHECKING:
    from gatepost.gate.gate import Gate

ANYTHING = Authority(tools=["*"])
"""Below a grant, this comes to what that grant may hand on."""

_MOST_DECLARED = 4096


class Grants:
    def __init__(self, gate: "Gate") -> None:
        self._gate = gate
        self._held: dict[str, Grant] = {}
        """Those that the user's code asked for by name."""
        self._declared: dict[tuple[str, str], Grant] = {}
        """Those made only because the policy declares them, by their parent's id and their name."""

    def named(self, above: tuple[Link, ...], name: str, authority: Authority | None, *, renew: bool = False) -> Grant:
        """A shared grant, which from now on binds the calls that name its agent."""
        grant = self.mint(above, name, authority, renew=renew)
        earlier, self._held[grant.agent] = self._held.get(grant.agent), grant
        if earlier and earlier.id == grant.id and earlier.chain.links != grant.chain.links:
            self._follow(grant)
        return grant

    def _follow(self, restated: Grant) -> None:
        """Put the names below a grant under its new terms, so that none stands for more than its parent has."""
        links = restated.chain.links
        self._declared.clear()
        for agent, held in list(self._held.items()):
            if held is not restated and any(link.grant == restated.id for link in held.chain.links):
                self._held[agent] = Grant(self._gate, Chain((*links, *held.chain.links[len(links) :])))

    def forget(self, grant: Grant) -> None:
        if "/" in grant.agent and (held := self._held.get(grant.agent)) and held.id == grant.id:
            del self._held[grant.agent]

    def binding(self, agent: str) -> Grant | None:
        """The grant of `agent`, or of the nearest one above it. Raises `StoreError`."""
        root = agent.partition("/")[0]
        held = self._nearest_held(agent)
        return self._as_declared(None, root) if held is None and root in self._gate.policy.authorities else held

    def chain_for(self, agent: str, *, only_look: bool) -> Chain | None:
        """What binds a call that names `agent`: `binding`, and what the policy declares for each name below that.

        With `only_look` nothing is granted, so no `ttl` starts. Raises `StoreError` and `AuthorityError`.
        """
        if only_look and agent not in self._held:
            from gatepost.gate.standing import chain_under

            granted = self._gate.recorder.perform(Granted(agent.encode(errors="replace").decode()))
            return chain_under(self._gate.policy, agent, granted, self._gate.policy.authorities)
        try:
            return self._declared_chain(agent)
        except AuthorityError as error:
            if error.code != "grant_ended":
                raise
        self.forget_declared()  # A server says only now that a term above has been renewed.
        return self._declared_chain(agent)

    def _declared_chain(self, agent: str) -> Chain | None:
        names, declared = agent.split("/"), self._gate.policy.authorities
        grant = self.binding(agent)
        for depth in range(grant.agent.count("/") + 1 if grant else 1, len(names)):
            if names[depth] in declared:
                grant = self._as_declared(grant or self._as_declared(None, names[0]), names[depth])
        return grant.chain if grant else None

    def _nearest_held(self, agent: str) -> Grant | None:
        while agent and agent not in self._held:
            agent = agent.rpartition("/")[0]
        return self._held.get(agent)

    def _as_declared(self, parent: Grant | None, name: str) -> Grant:
        place = parent.id if parent else "", name
        authority = None if name in self._gate.policy.authorities else ANYTHING
        if len(self._declared) >= _MOST_DECLARED:
            self.forget_declared()
        grant = self._declared[place] = self.present(self._declared.get(place), parent, name, authority)
        return grant

    def forget_declared(self) -> None:
        self._declared.clear()

    def present(self, known: Grant | None, parent: Grant | None, name: str, authority: Authority | None) -> Grant:
        """The agent's present term, which `known` may still be. It moves on to the next once a person renews it."""
        if known and self._gate.pipeline.may_stand(known.id):
            return known
        # A hook starts a process for each call. If that began a new term, no `ttl` would ever bind.
        above = parent.chain.links if parent else ()
        return self.following(self.mint(above, name, authority, after_expiry=False), authority)

    def following(self, term: Grant, authority: Authority | None) -> Grant:
        """`term`, as a grant that `present` can take for known."""
        grant = Grant(self._gate, Chain(term.chain.links, follows=True))

        def follow() -> Grant:
            grant.chain = Chain(self.mint((), term.agent, authority, after_expiry=False).chain.links, follows=True)
            grant.id = grant.chain.grant
            return grant

        grant.follow = follow if len(term.chain.links) == 1 else None
        return grant

    def mint(self, above: tuple[Link, ...], name: str, authority: Authority | None, **how: Any) -> Grant:
        """`how` is as for `Mint`."""
        return self.make(Mint(above, name, self.terms(name, authority), **how))

    def make(self, mint: Mint) -> Grant:
        above = tuple(Link(link.grant, link.agent, link.expires, link.terms) for link in mint.above)
        link = self._gate.recorder.perform(replace(mint, above=above, case=case_id(self._gate.state_dir)))
        return Grant(self._gate, Chain((*mint.above, link)))

    def terms(self, name: str, authority: Authority | None) -> tuple[Terms, ...]:
        """What the policy declares for `name` and what the code asks for. Both hold. Raises `PolicyError`."""
        policy = self._gate.policy
        terms = [policy.authorities[name]] if grant_name(name) in policy.authorities else []
        if authority is not None:
            with at(f"the authority of {name}"):
                terms.append(policy.terms(authority, os.getcwd()))
        if not terms:
            raise PolicyError(f"give an Authority, or declare one: {unknown('authority', name, policy.authorities)}")
        return tuple(terms)
