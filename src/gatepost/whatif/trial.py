"""Trying a call as an agent, at no cost to that agent."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from gatepost.gate import CheckOptions, Gate
from gatepost.gate.embedded import EmbeddedPipeline
from gatepost.gate.pending import Manner
from gatepost.gate.pipeline import Pipeline
from gatepost.gate.settling import Settled
from gatepost.model.call import Call
from gatepost.model.claim import Claim
from gatepost.model.decision import Decision
from gatepost.model.durations import SECOND
from gatepost.model.errors import PolicyError
from gatepost.oversight.words import TRIAL
from gatepost.policy import Policy
from gatepost.record import scribe
from gatepost.record.settle import Settlement
from gatepost.store.folder import state_folder
from gatepost.world.local import LocalFacts

if TYPE_CHECKING:
    from gatepost.authority.chain import Chain
    from gatepost.gate.grant import Grant
    from gatepost.gate.grants import Grants
    from gatepost.oversight.webhook import Webhook

REQUEST_SECONDS = 15 * 60


class TrialGate(Gate):
    """Gives the verdict that the agent would get, and records it under the name `AGENT/gatepost-check`.

    A request that it opens is that name's own, so approving it releases one more trial and never a real call.
    On a server every trial is a dry run, because only real calls reach its record.
    """

    def __init__(self, *, as_agent: bool, **options: Any) -> None:
        super().__init__(**options)
        self.pipeline.grants = self.grants if as_agent else None
        self.webhook_problem = self.pipeline.webhook_problem if isinstance(self.pipeline, _TrialPipeline) else ""

    def _make_pipeline(self, policy: Policy) -> Pipeline:
        if self.server:
            return super()._make_pipeline(policy)
        policy.breakers = ()
        policy.reviews.request_ttl = min(policy.reviews.request_ttl, REQUEST_SECONDS * SECOND)
        return _TrialPipeline(policy, self.state_dir)

    def _decide(self, tool: str, input: Mapping[str, object], grant: "Grant | None", options: CheckOptions) -> Settled:
        return super()._decide(tool, input, grant, {**options, "dry_run": True} if self.server else options)


class _TrialPipeline(EmbeddedPipeline):
    webhook_problem = ""

    def __init__(self, policy: Policy, state_dir: str) -> None:
        super().__init__(policy, state_dir)
        # Also where the store is a scratch one, the folder to protect is the real one.
        self._facts = LocalFacts(policy.project_root, state_folder(), policy.files)

    def _chain_for(self, grants: "Grants", agent: str, dry_run: bool) -> "Chain | None":
        return super()._chain_for(grants, agent, True)

    def _make_webhook(self) -> "Webhook | None":
        try:
            return super()._make_webhook()
        except PolicyError as error:
            self.webhook_problem = str(error)
            return None

    def _settle(self, call: Call, inspected: Decision, claim: Claim | None, policy: Policy, manner: Manner) -> Settled:
        real = super()._settle(call, inspected, claim, policy, replace(manner, dry_run=True))
        if manner.dry_run:
            return real
        call, decision = replace(call, agent=f"{call.agent}/{TRIAL}".lstrip("/")), real.decision
        if decision.review:
            # The agent has a request of its own for this call, which stays as it is.
            entry = scribe.decided(self.recorder.key, call, decision, policy.version, manner.decided_by, "", "")
            self.recorder.settle(Settlement(entry))
            return real
        of_inspection = set(inspected.findings)
        objections = tuple(finding for finding in decision.findings if finding not in of_inspection)
        unpaid = (
            Claim(objections, claim.grant, stakes=claim.stakes) if claim else Claim(objections) if objections else None
        )
        return super()._settle(call, inspected, unpaid, policy, manner)
