"""The pipeline of a gate whose store is a server."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from gatepost.authority.chain import Chain, Link
from gatepost.gate.grant import Grant
from gatepost.gate.pending import Pending
from gatepost.gate.pipeline import Pipeline
from gatepost.gate.remote.address import Address
from gatepost.gate.remote.charter import below
from gatepost.gate.remote.courier import Courier
from gatepost.gate.remote.governance import RemoteGovernance, ServerClaim
from gatepost.gate.remote.inquiries import Inquiries
from gatepost.gate.remote.overtaken import will_be_asked_again
from gatepost.gate.settling import Settled, unsettled
from gatepost.model.call import Call
from gatepost.model.claim import Claim
from gatepost.model.decision import Action, Finding
from gatepost.model.errors import GatepostError, PolicyError, StoreError
from gatepost.model.mistakes import at
from gatepost.oversight.halts import halted
from gatepost.policy import Policy

if TYPE_CHECKING:
    from gatepost.gate.remote.agent_desk import AgentDesk

_MOST_TRIES = 3


class RemotePipeline(Pipeline):
    """Every call is put to the server, except an ungoverned one that comes within a lease, or while it is away."""

    recorder: Courier

    def __init__(self, policy: Policy, state_dir: str, address: Address) -> None:
        courier = Courier(state_dir, address)
        super().__init__(policy, courier)
        self._own = policy
        self._borrowed: set[str] = set()
        self._inquiries = Inquiries(courier, policy.settings)
        with suppress(StoreError):
            courier.greet()
        self._adopt()

    def decide(self, tool: str, input: Mapping[str, object], grant: Grant | None, **options: Any) -> Settled:
        for _ in range(_MOST_TRIES):
            settled = super().decide(tool, input, grant, **options)
            if not settled.again:
                break
            if settled.again == "grant":
                grant = self._moved_on(grant)
            elif settled.again == "edition" and not options.get("dry_run") and will_be_asked_again(tool):
                options["dry_run"] = True
        return settled

    def refuse(self, call: Call, why: Finding, governed: bool) -> Settled:
        settled = super().refuse(call, why, governed)
        return super().refuse(call, why, governed) if settled.again else settled

    def make_desk(self) -> "AgentDesk":
        from gatepost.gate.remote.agent_desk import AgentDesk

        return AgentDesk(self.recorder)

    def may_stand(self, grant: str) -> bool:
        """Asking would cost a round trip. The server says so if it does not."""
        return True

    def notice_model(self, agent: str, model: str) -> None:
        self._inquiries.notice_model(agent, model)

    def note_accepted(self, chain: Chain) -> None:
        if type(chain.links[0]) is Link:
            self._borrowed.add(chain.links[0].grant)

    @property
    def knows_policy(self) -> bool:
        return self._above is not None

    def learn_policy(self) -> None:
        if self._above is None:
            self.recorder.ensure_key()
            self._adopt()

    def host_agent(self, name: str) -> str:
        if not self.recorder.is_away:
            with suppress(StoreError):
                self.learn_policy()
        return below(self._above.welcome.agents, name) if self._above else name

    def permits(self, chain: Chain, tool: str) -> bool:
        above = self._above.servers_chain(chain.agent, chain) if self._above else None
        return chain.permits(tool) and (above is None or above.permits(tool))

    def binds(self, agent: str) -> bool:
        above = self._above
        return super().binds(agent) or (above is not None and above.charter.policy.binds(above.path_of(agent)))

    @property
    def _above(self) -> RemoteGovernance | None:
        return governance if isinstance(governance := self.governance, RemoteGovernance) else None

    def _moved_on(self, grant: Grant | None) -> Grant | None:
        if grant is None:
            if self.grants:
                self.grants.forget_declared()
            return None
        with suppress(GatepostError):
            if grant.follow:
                return grant.follow().eased(grant.chain.easing)
        return Grant(grant.gate, Chain(grant.chain.links, grant.chain.easing))

    def _adopt(self) -> None:
        """Raises `PolicyError`."""
        if (welcome := self.recorder.welcome) is None or welcome.edition == self.governance.edition:
            return
        with at(f"the policy of {self.recorder.client.url}"):
            self.governance = RemoteGovernance(self._own, welcome, self._borrowed)
        if self.grants:
            self.grants.forget_declared()

    def _settled(self, pending: Pending) -> Settled:
        courier = self.recorder
        if pending.entry.decided_by == "adapter" and pending.inspected.action is Action.DEFER:
            pending.claim = None  # It has just found the server away, and says so itself.
            return self._alone(pending)
        if courier.is_refused or self._must_ask(pending):
            insist = True
        elif courier.is_away or pending.entry.decided_by == "adapter" or self._inquiries.has_lease(pending):
            return self._alone(pending)
        else:
            insist = False
        try:
            return self._by_server(pending, insist)
        except StoreError as error:
            return self._alone(pending, error)

    def _must_ask(self, pending: Pending) -> bool:
        action = pending.inspected.action
        if pending.claim is not None or action is Action.REVIEW:
            return True
        if self.recorder.is_away or (action is Action.ALLOW and pending.entry.decided_by == "adapter"):
            return False
        # Only the server can count for a breaker, and only it knows whether a halt has been lifted.
        has_breakers = self.policy.breakers or (self._above and self._above.charter.policy.breakers)
        return bool(has_breakers or self._halt(pending.call.agent))

    def _halt(self, agent: str) -> Finding | None:
        halts = self.recorder.halts
        return halted(halts, self._above.path_of(agent) if self._above else agent) if halts else None

    def _halt_before_vetting(self, agent: str) -> Finding | None:
        if self._halt(agent) and not self.recorder.is_away:
            with suppress(StoreError):
                self.recorder.learn_halts()  # It may have been lifted.
        return self._halt(agent)

    def _by_server(self, pending: Pending, insist: bool) -> Settled:
        settled = self._inquiries.put(pending, insist=insist)
        if settled.again == "edition" and pending.manner.edition == self.governance.edition:
            self.recorder.greet()
            try:
                self._adopt()
            except PolicyError as error:
                pending.claim = pending.claim or Claim()
                raise StoreError(str(error)) from None
        return settled

    def _alone(self, pending: Pending, error: StoreError | None = None) -> Settled:
        courier, claim = self.recorder, pending.claim
        if isinstance(claim, ServerClaim):
            pending.claim = replace(claim, findings=(*claim.findings, *claim.foreseen))
        elif courier.is_refused:
            pending.claim = claim or Claim()
        decision = unsettled(pending, self._halt(pending.call.agent), error or StoreError(courier.problem))
        if not pending.manner.dry_run:
            courier.settle(pending.settlement(courier.key, decision))
            # If the server did charge for it, that must stay open for the next try.
            pending.needs_no_closing = decision.action is Action.DEFER and pending.entry.call_id != ""
        return Settled(decision)
