"""What a policy says of a call without the store: the verdict of inspection, and one claim for all that governs it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gatepost.assess import assess, is_refusal, refusal
from gatepost.authority.sessions import sends_out
from gatepost.model.call import Call
from gatepost.model.claim import Claim
from gatepost.model.decision import Decision, Finding, objection
from gatepost.model.errors import AuthorityError, PolicyError
from gatepost.model.facts import Facts
from gatepost.oversight.envelope import Envelope, EnvelopeTable
from gatepost.policy import Policy
from gatepost.policy.policy import with_vetted
from gatepost.record.entry import now

if TYPE_CHECKING:
    from gatepost.authority.chain import Chain

Envelopes = tuple[Envelope, ...]


class Governance:
    edition = ""
    """Which of a server's policies is in it, if any."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._envelope = lru_cache(maxsize=256)(self._make_envelope)
        self.binds_all = bool(policy.session_rules or policy.cedar)
        """Whether a call with no grant and no envelope may be governed too."""

    def inspect(self, call: Call, facts: Facts, vet_tools: Sequence[str]) -> tuple[Decision, Mapping[str, str]]:
        """As `assess`."""
        policy = self.policy
        shapes = with_vetted(policy.shapes, vet_tools) if vet_tools else policy.shapes
        return assess(call, facts, policy.rulebook(call.cwd, call.home), shapes)

    def envelope(
        self, agent: str, exempt: Sequence[str], stakes: Sequence[str], confidence: Sequence[str]
    ) -> Envelopes:
        """The agent's own, and those of the agents above it. Raises `PolicyError`."""
        if not agent or not isinstance(agent, str):
            raise PolicyError("enforce=True needs an agent, whose envelope is to be enforced")
        if not (exempt or stakes or confidence):
            return self._envelope(agent)
        names = _names("exempt_tools", exempt), _names("stakes_fields", stakes), _names("confidence_fields", confidence)
        return self._envelope(agent, *names)

    def claim(
        self,
        call: Call,
        inspected: Decision,
        facts: Facts,
        chain: "Chain | None",
        envelope: Envelopes | None,
        delegates: bool,
        sends: bool = False,
    ) -> Claim | None:
        """`None` for a call that nothing governs. `sends` stands in for effects that stayed with the agent."""
        if inspected.findings and is_refusal(inspected):
            # Audit mode would let it through, and no limit could be tested on it.
            return Claim(inspected.findings, chain.grant if chain else "")
        try:
            claim = chain.claim(call, inspected.effects, facts, now(), delegates) if chain else None
            if rules := self.policy.session_rules:
                claim = rules.add_to(claim, call, sends or sends_out(inspected.effects))
            if self.policy.cedar and (found := self.policy.cedar.objection(call)):
                claim = replace(claim, findings=(*claim.findings, found)) if claim else Claim((found,))
            for each in envelope or ():
                claim = each.add_to(claim, call)
            return claim
        except Exception as error:
            return Claim(refusal(error).findings)

    def _make_envelope(self, agent: str, *named: Sequence[str]) -> Envelopes:
        found = self._declared_for(agent, bool(named))
        return tuple(each.with_options(*named) if named else each for each in found)

    def _declared_for(self, agent: str, has_options: bool) -> list[Envelope]:
        """An agent with no envelope gets an empty one, which sends every call to a person."""
        return self.policy.envelopes_of(agent) or [Envelope(EnvelopeTable())]


def cannot_be_granted(error: AuthorityError | PolicyError) -> Finding:
    """The objection to a call whose agent has a declared authority that its parent cannot give it."""
    code, message = error.args if isinstance(error, AuthorityError) else ("delegation_not_granted", f"{error}.")
    return objection(code, message, "Stop, and report that to whoever gave you the task.")


def _names(option: str, names: Sequence[str]) -> tuple[str, ...]:
    names = (names,) if isinstance(names, str) else names or ()
    if not isinstance(names, list | tuple | set | frozenset) or not all(isinstance(name, str) for name in names):
        raise PolicyError(f"{option}: expected a list of names")
    return tuple(names)
