"""An agent's run: where it becomes an actor, and what a case sees of it and of its model."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from crewai import Agent
from crewai.execution import get_execution_uuid
from crewai.lite_agent import LiteAgent

from gatepost.hosts.common import steps, unseen
from gatepost.hosts.common.actors import Actor, Arrival
from gatepost.hosts.common.calls import refused_delegation
from gatepost.hosts.common.crossing import Crossing, is_declared
from gatepost.hosts.crewai import names, scope
from gatepost.hosts.crewai.guard import installed
from gatepost.hosts.crewai.scope import Run, Scope
from gatepost.model.errors import StoreError
from gatepost.witness.context import holding
from gatepost.witness.off_loop import off_loop


def is_guarded() -> bool:
    return bool(installed() or scope.here.get())


def new_crossing() -> Crossing:
    return Crossing(uuid.uuid4().hex)


def arrival_of(agent: object, parent: Actor, tool: str = "") -> Arrival:
    return Arrival(agent, (), names.of_agent(agent, parent.holds[0].gate.policy), tool)


def actor_for(agent: object, crossing: Crossing, *, afresh: bool = False) -> Actor:
    """Who an agent that starts here acts as. `None` is code that has no agent. Raises if it can have no grant."""
    enclosing = scope.here.get()
    call = enclosing.call if enclosing else None
    if call and agent is not None:
        made = None if afresh else call.delegate(agent)
        return made or crossing.enter(call.actor, arrival_of(agent, call.actor, call.name))
    if enclosing:
        above = enclosing.run.actor
    else:
        nobody = unbound(agent)
        above = crossing.enter(Actor(nobody.session), Arrival(agent, installed(), nobody.name))
    if agent is None:
        return above
    # With a task of its own, a declared agent is still bound by its declaration.
    arrival = arrival_of(agent, above)
    is_itself = names.key(arrival.label) == names.key(above.name) and not enclosing
    return above if is_itself or not is_declared(above, arrival) else crossing.enter(above, arrival)


def unbound(agent: object) -> Actor:
    """Enough of an actor to record a refusal."""
    if enclosing := scope.here.get():
        return enclosing.run.actor
    guards = installed()
    role = "agent" if agent is None else names.of_agent(agent, guards[0].gate.policy)
    return Actor.unbound(get_execution_uuid() or uuid.uuid4().hex, guards, role)


def is_unseen(agent: object) -> bool:
    """Whether it is of another framework, or hands work to remote agents."""
    remote = getattr(agent, "a2a", None) or []
    has_remote = any(hasattr(each, "endpoint") for each in (remote if isinstance(remote, list) else [remote]))
    return has_remote or not isinstance(agent, Agent | LiteAgent)


def unseen_role(agent: object, actor: Actor) -> str:
    """Its role if it is unseen, and otherwise nothing."""
    return arrival_of(agent, actor).label if is_unseen(agent) else ""


def around_run(agent: object, work: Callable[[], Any]) -> Any:
    # CrewAI retries a failed task from inside its run, and that must not renew a budget.
    if not is_guarded() or scope.run_of(agent):
        return work()
    life = _Life(agent)
    try:
        with holding(scope.here, life.start()):
            return life.finished(work())
    except Exception:
        life.stop_reason = "raised"
        raise
    finally:
        life.end()


async def around_async_run(agent: object, work: Callable[[], Awaitable[Any]]) -> Any:
    if not is_guarded() or scope.run_of(agent):
        return await work()
    life = _Life(agent)
    try:
        with holding(scope.here, await asyncio.to_thread(life.start)):
            return life.finished(await work())
    except Exception:
        life.stop_reason = "raised"
        raise
    finally:
        await off_loop(life.end)


def note_reply(llm: object, finish_reason: str) -> None:
    """Other models work inside a run too, such as memory's. Those are not the agent's."""
    enclosing = scope.here.get()
    if enclosing and not enclosing.call and llm is getattr(enclosing.run.agent, "llm", None):
        enclosing.run.replies += 1
        # CrewAI passes on nothing of the model that the provider says it served.
        steps.note_model_sync(enclosing.run.actor, str(getattr(llm, "model", "")), finish_reason, served=False)


def around_model(llm: object, ask: Callable[[], Any]) -> Any:
    """A custom model need not announce its replies."""
    enclosing = scope.here.get()
    if enclosing is None:
        return ask()
    before, finish_reason = enclosing.run.replies, "raised"
    try:
        reply = ask()
        finish_reason = "unknown"
        return reply
    finally:
        if enclosing.run.replies == before:
            note_reply(llm, finish_reason)


class _Life:
    def __init__(self, agent: object) -> None:
        self.stop_reason = "cancelled"
        self._agent, self._crossing = agent, new_crossing()
        self._enclosing, self._call = scope.here.get(), scope.current_call()
        self._run: Run | None = None

    def start(self) -> Scope | None:
        """Raises `DelegationRefused` or `Unguardable`, once that is recorded."""
        boundary, call_id = self._call.name if self._call else "task", uuid.uuid4().hex
        try:
            actor = actor_for(self._agent, self._crossing)
        except Exception as error:
            parent = unbound(self._agent)
            if isinstance(error, StoreError) and not scope.here.get():
                self._refuse_unseen(parent, boundary, call_id)
                return None  # Each of its calls asks again, and is refused while the store is away.
            raise refused_delegation(parent, boundary, call_id, error) from error
        self._refuse_unseen(actor, boundary, call_id)
        self._run, self._role = Run(self._agent, actor, keep_up=self._keep_up), self._role_for(actor)
        steps.note_sync(actor, "agent_start")
        return Scope(self._run)

    def _role_for(self, actor: Actor) -> tuple[str, bool]:
        role = arrival_of(self._agent, actor).label
        return role, role in actor.holds[0].gate.policy.authorities

    def _keep_up(self) -> None:
        assert self._run
        actor = self._run.actor
        if (role := self._role_for(actor)) != self._role and role[0] != actor.name.rpartition("/")[2]:
            with holding(scope.here, self._enclosing):
                self._run.actor = replace(actor_for(self._agent, self._crossing, afresh=True), session=actor.session)
        self._role = role

    def _refuse_unseen(self, actor: Actor, boundary: str, call_id: str) -> None:
        if role := unseen_role(self._agent, actor):
            unseen.refuse(actor, role, "agent", call_id, boundary)
        llm = getattr(self._agent, "llm", None)
        built_in = getattr(llm, "builtin_tools", None) or ()
        for name in (*built_in, *unseen.hosted_in(getattr(llm, "additional_params", {}))):
            unseen.refuse(actor, name, "tool", f"{call_id}/{name}")

    def finished(self, result: object) -> object:
        self.stop_reason = "end_turn"
        return result

    def end(self) -> None:
        if run := self._run:
            run.is_over = True
            for call in list(run.open_calls):
                call.end("cancelled")
            steps.note_sync(run.actor, "agent_end", stop_reason=self.stop_reason)
        if self.stop_reason == "raised" and self._call and self._call.coworker is self._agent:
            self._call.failed = True  # The delegation tool turns the exception into an ordinary result.
        self._crossing.close()
