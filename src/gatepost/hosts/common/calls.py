"""One tool call, from its first check to its outcome."""

import logging
import uuid
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import Any, Literal

from gatepost.gate import Gate, Outcome
from gatepost.gate.crossings import for_crossing
from gatepost.hosts.common.actors import Actor, Hold
from gatepost.hosts.common.errors import DelegationRefused
from gatepost.hosts.common.refusals import Objection, explain, objection_to
from gatepost.model.decision import Action, Decision, objection
from gatepost.model.durations import Duration
from gatepost.witness.current import current_case

Role = Literal["work", "delegation", "declared delegation", "handoff"]
"""All but `work` are for tools that do nothing but start an agent, or pass the task to one."""

_Answer = tuple[Gate, Decision]
_STATUSES = {"ok": "ok", "error": "raised", "cancelled": "cancelled"}

_decided: ContextVar["GuardedCall | None"] = ContextVar("gatepost-call", default=None)
_taken_ids: dict[tuple[str, str], "GuardedCall"] = {}

logger = logging.getLogger("gatepost")


class GuardedCall:
    """Set `arguments`, ask `decide` until the answer is final, and `end` it. A call that pauses is not ended."""

    def __init__(self, actor: Actor, tool: str, call_id: str) -> None:
        self.actor, self.tool, self.call_id = actor, tool, call_id
        self.arguments: Any = {}
        self.cwd: str | None = None
        self.role: Role = "work"
        self.vet_tools: Sequence[str] = ()
        """The developer's own tools that install or connect."""
        self.stop: Decision | None = None
        """What stops the call, as last decided."""
        self.review: tuple[Gate, str] | None = None
        """The request that the last decision hangs on."""
        self.entered = False
        """Whether a guarded function has taken this call for its own. Only one can."""
        self._owed: dict[str, Gate] = {}
        self._case = current_case()
        self._outer = running_call()

    @property
    def is_held(self) -> bool:
        return self.stop is not None and self.stop.action is Action.REVIEW and self.review is not None

    @property
    def wait(self) -> Duration | None:
        """How long its guards give a person to answer. The outermost one that says decides."""
        return next((guard.wait for guard in self.actor.guards if guard.wait), None)

    def take_id(self) -> None:
        """For an id that a model chose. To the gate, one id with the same arguments is one call, but both will run."""
        if _taken_ids.setdefault((self.actor.session, self.call_id), self) is not self:
            self.call_id += f"~{uuid.uuid4().hex[:8]}"

    def release_id(self) -> None:
        _taken_ids.pop((self.actor.session, self.call_id), None)

    async def decide(self, *, wait: Duration | None = None, dry_run: bool = False) -> bool:
        """Whether every gate allows it. Asking again spends nothing more."""
        answers: list[_Answer] = []
        for gate, options in self._questions(answers, dry_run):
            answers.append((gate, await gate.acheck(self.tool, self.arguments, wait=wait, **options)))
        return self.stop is None

    def decide_sync(self, *, wait: Duration | None = None, dry_run: bool = False) -> bool:
        """`decide`, in the caller's thread."""
        answers: list[_Answer] = []
        for gate, options in self._questions(answers, dry_run):
            answers.append((gate, gate.check(self.tool, self.arguments, wait=wait, **options)))
        return self.stop is None

    def refuse(self, why: Objection, *, governed: bool = True, hold: Hold | None = None) -> bool:
        """Stop it for a reason of the adapter's, and record that. False if audit mode lets an ungoverned one go."""
        gate, actor = (hold or self.actor.holds[0]).gate, self.actor
        try:
            decision = gate.refuse(
                self.tool, {}, *why, agent=actor.name, session=actor.session, call_id=self.call_id, governed=governed
            )
        except Exception as failure:
            logger.error("A refusal of %s was not recorded (%s).", self.tool, type(failure).__name__)
            decision = Decision(why.action, (objection(*why),))
        if not decision.allowed:
            self.stop, self.review, self._owed[self.call_id] = decision, None, gate
        return not decision.allowed

    def end(self, outcome: Outcome) -> None:
        """Record how it ended. This never raises: hiding a tool's result would invite the model to run it again."""
        while self._owed:
            call_id, gate = self._owed.popitem()
            try:
                gate.complete(call_id, outcome, session=self.actor.session)
            except Exception as error:
                logger.error("The outcome of %s was not recorded (%s).", self.tool, type(error).__name__)
        if self._case and self.stop is not None:
            self._case.tool_blocked(self.tool, self.stop.reason_codes, agent=self.actor.name)
        elif self._case:
            self._case.tool_call(self.tool, self.arguments, _STATUSES[outcome], agent=self.actor.name)

    def _questions(self, answers: list[_Answer], dry_run: bool) -> Iterator[tuple[Gate, dict[str, Any]]]:
        """What to ask each gate in turn, until one objects. The caller adds each answer to `answers`."""
        stop, review = None, None
        _decided.set(self)
        for hold, call_id in _ids_by_hold(self.actor, self.call_id):
            if not dry_run:
                self._owed[call_id] = hold.gate
            yield hold.gate, {**self._options(hold, call_id), "dry_run": dry_run}
            gate, decision = answers[-1]
            review = (gate, decision.review) if decision.review else review
            if not decision.allowed:
                stop = decision
                break
        # Only now, so that a wait that is cut short leaves the call stopped.
        self.stop, self.review = stop, review

    def _options(self, hold: Hold, call_id: str) -> dict[str, Any]:
        grant, role = hold.grant, self.role
        if grant and role != "work" and (role != "delegation" or grant.permits(self.tool)):
            grant = for_crossing(grant, self.tool, counted=role != "handoff")
        return {
            "grant": grant,
            "agent": self.actor.name,
            "session": self.actor.session,
            "call_id": call_id,
            "cwd": self.cwd,
            "vet_tools": self.vet_tools,
            "delegates": role != "work",
            **hold.envelope(self.tool),
        }


def running_call() -> GuardedCall | None:
    """The innermost call that was allowed in this context and has not ended."""
    call = _decided.get()
    while call and (call.stop is not None or not call._owed):
        call = call._outer
    return call


def abandon(actor: Actor, call_id: str) -> None:
    """End a paused call that was turned down through the host, which will not come back to it."""
    for hold, its_id in _ids_by_hold(actor, call_id):
        hold.gate.complete(its_id, "cancelled", session=actor.session)


def refused_delegation(parent: Actor, boundary: str, call_id: str, error: Exception) -> DelegationRefused:
    """Record that a child of `parent` could have no grant, and return what to raise."""
    call = GuardedCall(parent, boundary, call_id)
    call.refuse(objection_to(error))
    call.end("cancelled")
    assert call.stop is not None
    return DelegationRefused(explain(call.stop))


def _ids_by_hold(actor: Actor, call_id: str) -> Iterator[tuple[Hold, str]]:
    """Two gates may share a record, where an outcome has one decision."""
    return ((hold, call_id + "+" * index) for index, hold in enumerate(actor.holds))
