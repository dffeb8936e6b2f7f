"""Who is running, and inside which call. CrewAI carries context variables to its own threads."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gatepost.hosts.common.actors import Actor

if TYPE_CHECKING:
    from gatepost.hosts.crewai.calls import Call


@dataclass(eq=False, slots=True)
class Run:
    """An agent at work on one task or kickoff."""

    agent: object
    actor: Actor
    open_calls: "set[Call]" = field(default_factory=set)
    is_over: bool = False
    replies: int = 0
    """How many of its model's replies have been witnessed."""
    keep_up: Callable[[], None] | None = None
    """Renames `actor` if a server's policy has come to spell its role in another way."""


@dataclass(frozen=True, slots=True)
class Scope:
    """An agent that starts inside `call` is a delegate of whoever made it."""

    run: Run
    call: "Call | None" = None


here: ContextVar[Scope | None] = ContextVar("gatepost-crewai", default=None)


def run_of(agent: object) -> Run | None:
    """The run that this code is directly part of, if it is this agent's."""
    scope = here.get()
    return scope.run if scope and not scope.call and scope.run.agent is agent else None


def current_call() -> "Call | None":
    scope = here.get()
    return scope.call if scope else None
