"""The agent's half of the pipeline, which the server does for an agent that has no Gatepost of its own."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from gatepost.assess import assess, audited
from gatepost.gate.pending import Enforced, Manner, Pending
from gatepost.gate.remote.asking import Asking
from gatepost.gate.remote.governance import RemoteGovernance
from gatepost.gate.remote.wire import Welcome
from gatepost.gate.vetting import needs_vetting, vet_call, with_findings
from gatepost.model.call import Call, with_those_above
from gatepost.model.claim import Claim
from gatepost.model.decision import Action, Decision
from gatepost.model.errors import OverLimit
from gatepost.model.facts import Elsewhere
from gatepost.model.limits import BASE_STEPS
from gatepost.oversight.halts import halted
from gatepost.policy import Policy
from gatepost.policy.schema import PolicyFile
from gatepost.record import scribe
from gatepost.record.arguments import id_label
from gatepost.server.fleet.policies import Edition
from gatepost.store.halts import Halt
from gatepost.world.writes import WritesInMemory

QUICK_CHARACTERS = 4096
"""The most text that a quick look reads."""

_QUICK_STEPS = 200


class Question(Struct, frozen=True):
    """A call, whose folders are absolute and normalised, and all else that its agent said."""

    call: Call
    project_root: str | None
    enforced: Enforced | None
    dry_run: bool
    case: str
    idempotency_key: str


class AgentsFacts(Elsewhere):
    """Of the agent's files, only those are known that the session's own calls have written."""

    def __init__(self, question: Question, writes: WritesInMemory, owner: str) -> None:
        super().__init__(question.call.home, question.project_root)
        self._writes, self._session = writes, f"{owner}/{question.call.session}"
        self.characters_left: int | None = None
        """During a quick look. Below nothing, it has left a file out."""

    def written(self, path: str) -> tuple[str, ...]:
        content = self._writes.recall(self._session, path)
        if content is not None and self.characters_left is not None:
            self.characters_left -= len(content)
            content = content if self.characters_left >= 0 else None
        return () if content is None else (content,)

    def remember(self, files: Mapping[str, str]) -> None:
        self._writes.remember(self._session, files)


def governance_in(folder: str, edition: Edition, agents: tuple[str, ...]) -> RemoteGovernance:
    """Such an agent has no policy of its own, so it neither adds to the server's nor tightens it."""
    servers = edition.charter.policy.settings
    own = Policy(
        PolicyFile(mode=servers.mode, block_at=servers.block_at, fail_open=servers.fail_open), None, (), folder
    )
    own.workplace = folder
    return RemoteGovernance(own, Welcome(agents, edition.key.shared, edition.version.text, edition.tag), (), str)


class Inspection:
    """Its steps are apart, so that each can run where it holds nothing else up. Raises `PolicyError`."""

    def __init__(self, question: Question, facts: AgentsFacts, governance: RemoteGovernance, edition: Edition) -> None:
        self._question, self._facts, self._governance, self._edition = question, facts, governance, edition
        self._envelope = governance.envelope(question.call.agent, *question.enforced) if question.enforced else None
        self._inspected = Decision(Action.DENY)
        self._files: Mapping[str, str] = {}
        self._claim: Claim | None = None

    def read_quickly(self) -> bool:
        """False if it must be read again, since a short call can loop for long, or run a long script."""
        self._facts.characters_left = QUICK_CHARACTERS
        self.read(_QUICK_STEPS)
        left, self._facts.characters_left = self._facts.characters_left, None
        return left >= 0 and OverLimit.code not in self._inspected.reason_codes

    def read(self, steps: int = BASE_STEPS) -> None:
        call, governance, policy = self._question.call, self._governance, self._governance.policy
        rulebook = policy.rulebook(call.cwd, call.home)
        self._inspected, self._files = assess(call, self._facts, rulebook, policy.shapes, steps)
        if self._envelope or governance.binds_all:
            self._claim = governance.claim(call, self._inspected, self._facts, None, self._envelope, False)

    @property
    def needs_vetting(self) -> bool:
        return needs_vetting(self._inspected.effects)

    def vet(self, state_dir: str, halts: list[Halt]) -> None:
        call, policy = self._question.call, self._governance.policy
        if halt := halted(halts, self._governance.path_of(call.agent)):
            self._claim = with_findings(self._claim, [halt])
            return
        self._inspected, self._claim = vet_call(
            self._inspected, self._claim, call, self._facts, self._files, policy, state_dir
        )

    def asking(self) -> Asking:
        question, call, key, policy = self._question, self._question.call, self._edition.key, self._governance.policy
        inspected = audited(self._inspected) if policy.mode == "audit" else self._inspected
        entry = scribe.decided(key, call, inspected, policy.version, "gate", id_label(key, question.case), "")
        if question.idempotency_key:
            # Sending the same entry again is a retry. Unlike a call's id, this waits for no completion.
            entry = replace(entry, id=key.digest_of(call.session, question.idempotency_key)[:12].hex())
        manner = Manner(
            edition=self._edition.tag,
            names=with_those_above(call.agent),
            enforced=question.enforced,
            dry_run=question.dry_run,
        )
        return Asking(key, Pending(call, inspected, self._claim, entry, policy, manner))

    def note(self, decision: Decision) -> None:
        if self._files and decision.allowed and not self._question.dry_run:
            self._facts.remember(self._files)
