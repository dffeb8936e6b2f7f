"""What governs a call in an agent that has a server: its own policy, and the server's as well."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from msgspec import field
from msgspec.structs import astuple, replace

from gatepost.assess import is_refusal
from gatepost.authority.authority import Authority
from gatepost.authority.chain import NO_EASING, Chain, Easing
from gatepost.authority.sessions import sends_out
from gatepost.gate.governance import Envelopes, Governance
from gatepost.gate.remote.charter import Charter
from gatepost.gate.remote.wire import Welcome
from gatepost.model.call import Call, with_those_above
from gatepost.model.claim import Claim
from gatepost.model.decision import Action, Decision, Finding, Severity, strictest_first
from gatepost.model.facts import Facts
from gatepost.model.fields import MISSING, as_number, values_at
from gatepost.oversight.envelope import Envelope
from gatepost.policy import Policy
from gatepost.policy.trust import laid_over

_SET_FOR_ALL = ("mode", "block_at", "fail_open", "severity", "allow", "tools", "rule", "record", "vet")
_LONGEST_VALUE = 1024


class ServerClaim(Claim, frozen=True, gc=False):
    """The agent's own claim, with what the server needs in order to work out its own."""

    foreseen: tuple[Finding, ...] = ()
    """What the server will object, as far as that needs no store."""
    conditional: bool = False
    """Whether the server may hold the call for what its store says."""
    fields: dict[str, list[Any]] = field(default_factory=dict)
    sends: bool = False
    easing: Easing = NO_EASING
    follows: bool = False


class RemoteGovernance(Governance):
    def __init__(
        self,
        own: Policy,
        welcome: Welcome,
        borrowed: Collection[str],
        real_path: Callable[[str], str] = os.path.realpath,
    ) -> None:
        """`borrowed` are the grants at the root of the tokens that this gate has accepted."""
        self.welcome, self.edition, self._borrowed = welcome, welcome.edition, borrowed
        self.charter = Charter(welcome.policy, own.project_root or own.workplace or os.getcwd(), real_path)
        super().__init__(_under(own, self.charter))
        self._own_binds_all = self.binds_all
        above = self.charter.policy
        self.binds_all |= bool(above.authorities or above.envelopes or above.session_rules)
        self._reads_otherwise = self.policy.shapes != above.shapes
        may_excuse = (
            self._reads_otherwise or own.settings.allow or own.settings.severity or own.block_at > above.block_at
        )
        named = (*(rule.name for rule in above.own_rules), *(name.strip().lower() for name in above.settings.severity))
        self._guarded_rules = frozenset(named if may_excuse else ())
        """Those that the server's policy names, if the agent's own could get round them."""

    def inspect(self, call: Call, facts: Facts, vet_tools: Sequence[str]) -> tuple[Decision, Mapping[str, str]]:
        inspected, files = super().inspect(call, facts, vet_tools)
        if not self._guarded_rules:
            return inspected, files
        servers, _ = self.charter.governance.inspect(call, facts, ())
        stops = [each for each in servers.findings if each.rule in self._guarded_rules and each.action != Action.ALLOW]
        rules = {each.rule for each in stops}
        own = (each for each in inspected.findings if each.action != Action.ALLOW or each.rule not in rules)
        findings = strictest_first((*own, *stops))
        return Decision(findings[0].action, findings, inspected.effects) if stops else inspected, files

    def path_of(self, agent: str, chain: Chain | None = None) -> str:
        if chain and chain.links[0].grant in self._borrowed:
            return agent
        return self.charter.path_of(agent, self.welcome.agents)

    def servers_chain(self, agent: str, chain: Chain | None, on_server: bool = False) -> Chain | None:
        paths = with_those_above(self.path_of(agent, chain))
        granted = {self.path_of(link.agent, chain) for link in chain.links} if chain else ()
        places = tuple(("", path, 0) for path in paths if path in granted or self.charter.terms_of(path))
        return self.charter.chain(places, chain.easing if chain else NO_EASING, on_server)

    def claim(
        self,
        call: Call,
        inspected: Decision,
        facts: Facts,
        chain: Chain | None,
        envelope: Envelopes | None,
        delegates: bool,
        sends: bool = False,
    ) -> Claim | None:
        has_own = chain or envelope or self._own_binds_all
        own = super().claim(call, inspected, facts, chain, envelope, delegates) if has_own else None
        charter, path = self.charter, self.path_of(call.agent, chain)
        above, envelopes = self.servers_chain(call.agent, chain), charter.envelopes(path)
        servers = None
        if above or envelopes or charter.governance.binds_all:
            inspected = self._as_the_server_reads(call, inspected, facts, above)
            servers = charter.governance.claim(replace(call, agent=path), inspected, facts, above, envelopes, delegates)
        if servers is None and own is None:
            return None
        own, servers = own or Claim(), servers or Claim()
        # A refusal may rest on what only the agent can see. The server comes to the other findings by itself.
        refusals = tuple(each for each in servers.findings if each.action is Action.DENY)
        findings = (*refusals, *(each for each in own.findings if each not in servers.findings))
        claim = ServerClaim(findings, *astuple(own)[1:])
        claim = replace(claim, follows=True) if chain and chain.follows else claim
        if refusals:
            return claim
        counted = self.servers_chain(call.agent, chain, on_server=True)
        signals = [name for each in envelopes if not each.is_exempt(call.tool) for name in each.fields]
        fields = _fields(call, signals, _plain_number) | _fields(
            call, counted.fields(call.tool) if counted else (), _plain
        )
        return replace(
            claim,
            foreseen=servers.findings,
            conditional=bool(servers.conditions),
            fields=fields,
            sends=sends_out(inspected.effects),
            easing=chain.easing if chain else NO_EASING,
        )

    def _as_the_server_reads(self, call: Call, inspected: Decision, facts: Facts, chain: Chain | None) -> Decision:
        """The agent's own `[tools]` may show the server's limits more effects, and never fewer."""
        has_limits = chain and any(terms.effects for link in chain.links for terms in link.terms)
        if not self._reads_otherwise or is_refusal(inspected) or not (has_limits or self.charter.policy.session_rules):
            return inspected
        servers, _ = self.charter.governance.inspect(call, facts, ())
        if has_limits and is_refusal(servers):
            return servers
        return Decision(inspected.action, inspected.findings, (*inspected.effects, *servers.effects))

    def _declared_for(self, agent: str, has_options: bool) -> list[Envelope]:
        """The server's hold as they are. With a caller's options they hold once more, which can only be stricter."""
        if servers := self.charter.envelopes(self.path_of(agent)):
            return [*self.policy.envelopes_of(agent), *(servers if has_options else ())]
        return super()._declared_for(agent, has_options)


def _under(own: Policy, charter: Charter) -> Policy:
    """The agent's policy, with what the server's says about inspection laid over it."""
    above, written = charter.policy, {key: value for key, value in charter.written.items() if key in _SET_FOR_ALL}
    settings = laid_over(own.settings, above.settings, written)
    added = {rule.name for rule in above.settings.rule}
    settings = replace(
        settings,
        mode=own.mode if above.mode == "audit" else settings.mode,
        block_at=min(own.block_at, Severity.parse(settings.block_at)).name,
        fail_open=own.settings.fail_open and settings.fail_open,
        rule=[*above.settings.rule, *(rule for rule in own.settings.rule if rule.name not in added)],
        # Adapters look for the name. Its terms stay with the charter, so that no grant holds an old copy of them.
        authority={**dict.fromkeys(above.authorities, Authority(tools=["*"])), **own.settings.authority},
    )
    elsewhere = {place: folder for place, folder in own.elsewhere.items() if place.startswith("authority.")}
    for key in ("rule", "allow"):
        mine = getattr(own.settings, key)
        for index, table in enumerate(getattr(settings, key)):
            is_mine = table in mine and table not in getattr(above.settings, key)
            folder = own.elsewhere.get(f"{key}[{mine.index(table)}]", own.folder) if is_mine else above.folder
            elsewhere[f"{key}[{index}]"] = folder
    policy = Policy(settings, own.path, own.files, own.folder, elsewhere)
    policy.above = above
    return policy


def _fields(call: Call, names: Iterable[str], plain: Callable[[object], object]) -> dict[str, list[Any]]:
    return {name: list(map(plain, found)) for name in names if (found := values_at(call.input, name))}


def _plain_number(value: object) -> object:
    """Text where a number should be could say anything, so it stays with the agent."""
    return {} if isinstance(value, str) and as_number(value) is None else _plain(value)


def _plain(value: object) -> object:
    """JSON that reads as the same number or the same choice. An empty table is neither, and an empty list is absent."""
    if value is MISSING:
        return []
    if isinstance(value, str):
        return str.__str__(value) if _is_text(value) else {}
    if isinstance(value, float | Decimal):
        return float.__repr__(value) if isinstance(value, float) else str(value)
    if value is None or isinstance(value, bool):
        return value
    return int(value) if isinstance(value, int) and value.bit_length() <= _LONGEST_VALUE else {}


def _is_text(value: str) -> bool:
    return len(value) <= _LONGEST_VALUE and value.encode(errors="replace").decode() == value
