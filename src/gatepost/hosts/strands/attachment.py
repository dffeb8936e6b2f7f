"""Which guards are attached to an agent, a swarm or a graph. Attaching only marks it: `seam` is where they act."""

import itertools
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from strands import Agent
from strands.hooks import BaseHookEvent, BeforeToolCallEvent, HookRegistry
from strands.interventions import InterventionHandler, Proceed
from strands.multiagent import Swarm
from strands.multiagent.graph import Graph

from gatepost.hosts.strands import seam
from gatepost.hosts.strands.guard import Guard
from gatepost.model.errors import PolicyError

_ATTRIBUTE = "_gatepost_attachment"
_serial = itertools.count(1)


@dataclass(slots=True)
class _Attachment:
    """Kept on the owner's hook registry, so that identity is the object and nothing here outlives it."""

    guards: list[Guard] = field(default_factory=list)
    callbacks: set[object] = field(default_factory=set)
    session: str = field(default_factory=lambda: uuid.uuid4().hex)


class GuardIntervention(InterventionHandler):
    """A guard in an agent's `interventions`."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self._name = f"gatepost-{next(_serial)}"

    @property
    def name(self) -> str:
        """Strands rejects two handlers with one name."""
        return self._name

    def before_tool_call(self, event: BeforeToolCallEvent, **kwargs: Any) -> Proceed:
        """Mark the agent, for when another handler wraps this one and so hides it from `guards_of`."""
        attach(self.guard, event.agent.hooks)
        return Proceed()


def attach(guard: Guard, registry: HookRegistry) -> None:
    guards = _attachment_of(registry).guards
    if guard not in guards:
        guards.append(guard)


def guards_of(owner: object) -> list[Guard]:
    attachment: _Attachment | None = getattr(getattr(owner, "hooks", None), _ATTRIBUTE, None)
    # The handlers are read directly because an earlier one's Deny, which a hook can then clear, skips ours.
    listed = [handler.guard for handler in seam.interventions(owner) if isinstance(handler, GuardIntervention)]
    return attachment.guards + listed if attachment else listed


def hook_last(registry: HookRegistry, event: type[BaseHookEvent], callback: Callable[..., Any]) -> None:
    """Add a callback after all others, unless it has been added."""
    callbacks = _attachment_of(registry).callbacks
    if callback not in callbacks:
        callbacks.add(callback)
        registry.add_callback(event, callback, order=float("inf"))


def session_of(team: Swarm | Graph) -> str:
    return getattr(team.session_manager, "session_id", None) or _attachment_of(team.hooks).session


def given_name(agent: object) -> str:
    if isinstance(agent, Swarm | Graph):
        return ""
    if not isinstance(agent, Agent):
        raise PolicyError(f"a key is an Agent, a Swarm, a Graph, a tool or a tool's name, not {type(agent).__name__}")
    return "" if agent.name == seam.DEFAULT_AGENT_NAME else agent.name


def _attachment_of(registry: HookRegistry) -> _Attachment:
    found: _Attachment = vars(registry).get(_ATTRIBUTE) or vars(registry).setdefault(_ATTRIBUTE, _Attachment())
    return found
