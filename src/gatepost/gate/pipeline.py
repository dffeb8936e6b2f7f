"""The path of one call: assess it, claim what governs it, vet what it installs, and settle."""

import os
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from gatepost.assess import StrPath, absolute, audited, refusal
from gatepost.gate.governance import Governance, cannot_be_granted
from gatepost.gate.pending import Manner, Pending
from gatepost.gate.settling import Settled, deferral
from gatepost.gate.vetting import needs_vetting, vet_call, with_findings
from gatepost.model.call import Call, with_those_above
from gatepost.model.claim import Claim
from gatepost.model.decision import Decision, Finding
from gatepost.model.errors import AuthorityError, PolicyError, StoreError, Unreadable
from gatepost.oversight.desk import Desk
from gatepost.policy import Policy
from gatepost.record import scribe
from gatepost.record.recording import Recording
from gatepost.witness.current import case_id
from gatepost.world.local import LocalFacts, SessionFacts
from gatepost.world.writes import Writes

if TYPE_CHECKING:
    from gatepost.authority.chain import Chain
    from gatepost.gate.grant import Grant
    from gatepost.gate.grants import Grants
    from gatepost.gate.remote.desk import RemoteDesk
    from gatepost.oversight.webhook import Webhook

_MOST_RUNNING = 10_000
"""A caller need not complete its calls. Past this many, the oldest is taken to be abandoned."""


class Pipeline(ABC):
    """A subclass says where calls are settled."""

    def __init__(self, policy: Policy, recorder: Recording) -> None:
        self.governance = Governance(policy)
        """Replaced whenever a server's policy changes, so a call reads it once."""
        self.recorder = recorder
        self.grants: Grants | None = None
        """Set once an agent's name may stand for a grant."""
        self.running: OrderedDict[tuple[str, str], bool] = OrderedDict()
        """By session and id, the calls that have not completed and that the store keeps nothing open for."""
        self._webhook = self._make_webhook()
        self._session = os.urandom(8).hex()
        self._home = absolute("~")
        self.writes = Writes(recorder)
        self._facts = LocalFacts(policy.project_root, recorder.folder, policy.files)

    @property
    def policy(self) -> Policy:
        return self.governance.policy

    @abstractmethod
    def make_desk(self) -> "Desk | RemoteDesk": ...

    @abstractmethod
    def may_stand(self, grant: str) -> bool:
        """False if a grant has surely given way to a new term."""

    @abstractmethod
    def notice_model(self, agent: str, model: str) -> None: ...

    @abstractmethod
    def _halt_before_vetting(self, agent: str) -> Finding | None:
        """A halted agent must not get names out by having them looked up."""

    @abstractmethod
    def _settled(self, pending: Pending) -> Settled: ...

    def note_accepted(self, chain: "Chain") -> None:  # noqa: B027
        """A chain has come in a token."""

    @property
    def knows_policy(self) -> bool:
        """False until a server has answered for the first time."""
        return True

    def learn_policy(self) -> None:  # noqa: B027
        """Make `knows_policy` true. Raises `StoreError`."""

    def host_agent(self, name: str) -> str:
        """The agent for a name that many users share, such as a coding agent's."""
        return name

    def permits(self, chain: "Chain", tool: str) -> bool:
        return chain.permits(tool)

    def binds(self, agent: str) -> bool:
        """Whether the policy has an authority, an envelope or session rules for this agent."""
        return self.policy.binds(agent)

    def session_of(self, session: str | None) -> str:
        return str(session) if session else self._session

    def decide(
        self,
        tool: str,
        input: Mapping[str, object],
        grant: "Grant | None",
        *,
        agent: str = "",
        session: str | None = None,
        call_id: str | None = None,
        new_id: bool = False,
        cwd: StrPath | None = None,
        home: StrPath | None = None,
        enforce: bool = False,
        exempt_tools: Sequence[str] = (),
        stakes_fields: Sequence[str] = (),
        confidence_fields: Sequence[str] = (),
        delegates: bool = False,
        dry_run: bool = False,
        vet_tools: Sequence[str] = (),
    ) -> Settled:
        agent = grant.agent if grant else agent if type(agent) is str else str(agent or "")
        session, governance = str(session) if session else self._session, self.governance
        enforced = (exempt_tools, stakes_fields, confidence_fields) if enforce else None
        envelope = governance.envelope(agent, *enforced) if enforced else None
        facts = SessionFacts(self._facts, self.writes, session)
        files: Mapping[str, str] = {}
        try:
            cwd, home = absolute(cwd) if cwd else os.getcwd(), absolute(home) if home else self._home
        except (OSError, TypeError, ValueError) as error:
            call = Call(tool, input, "", "", session, call_id or "", agent)
            inspected = refusal(Unreadable(f"Its folder cannot be told: {error}."))
        else:
            call = Call(tool, input, cwd, home, session, call_id or "", agent)
            try:
                inspected, files = governance.inspect(call, facts, vet_tools)
            except Exception as error:
                inspected = refusal(error)
        claim = None
        try:
            chain = grant.chain if grant else self._chain_for(self.grants, agent, dry_run) if self.grants else None
            if chain or envelope or governance.binds_all:
                claim = governance.claim(call, inspected, facts, chain, envelope, delegates)
        except StoreError as error:
            claim = Claim((deferral(error),))
        except (AuthorityError, PolicyError) as error:
            claim = Claim((cannot_be_granted(error),))
        except Exception as error:
            claim = Claim(refusal(error).findings)
        if needs_vetting(inspected.effects):
            if halt := self._halt_before_vetting(agent):
                # It must stand even if the agent is resumed before the call settles, since nothing was vetted.
                claim = with_findings(claim, [halt])
            else:
                policy, state_dir = governance.policy, self.recorder.folder
                inspected, claim = vet_call(inspected, claim, call, facts, files, policy, state_dir)
        manner = Manner(
            edition=governance.edition,
            names=with_those_above(agent) if agent and not grant else (),
            enforced=enforced,
            delegates=delegates,
            dry_run=dry_run,
            new_id=new_id,
        )
        settled = self._settle(call, inspected, claim, governance.policy, manner)
        if settled.opened and self._webhook:
            self._webhook.announce(self.recorder.key, settled.opened)
        if files and settled.decision.allowed and not dry_run:
            self.writes.remember(session, files)
        return settled

    def refuse(self, call: Call, why: Finding, governed: bool) -> Settled:
        claim, governance = Claim((why,)) if governed else None, self.governance
        manner = Manner(decided_by="adapter", edition=governance.edition)
        return self._settle(call, Decision(why.action, (why,)), claim, governance.policy, manner)

    def _make_webhook(self) -> "Webhook | None":
        if self.policy.reviews.webhook is None:
            return None
        from gatepost.oversight.webhook import Webhook

        return Webhook(self.policy.reviews.webhook)

    def _chain_for(self, grants: "Grants", agent: str, dry_run: bool) -> "Chain | None":
        return grants.chain_for(agent, only_look=dry_run)

    def _settle(self, call: Call, inspected: Decision, claim: Claim | None, policy: Policy, manner: Manner) -> Settled:
        recorder, decided_by = self.recorder, manner.decided_by
        if policy.mode == "audit":
            inspected = audited(inspected)
        grant, case = claim.grant if claim else "", case_id(recorder.folder)
        try:
            entry = scribe.decided(recorder.key, call, inspected, policy.version, decided_by, case, grant)
            pending = Pending(call, inspected, claim, entry, policy, manner)
            settled = self._settled(pending)
            if pending.needs_no_closing:
                self.running[call.session, call.call_id] = True
                if len(self.running) > _MOST_RUNNING:
                    self.running.popitem(last=False)
            elif self.running and not manner.dry_run:
                self.running.pop((call.session, call.call_id), None)
            return settled
        except Exception as error:
            failed = refusal(error)
            if not manner.dry_run:
                recorder.settle(scribe.failed(recorder.key, call, failed, policy.version, decided_by, case, grant))
            return Settled(failed)
