"""What the scenes need of a host. To add one, write `drivers/<name>.py` with a `Driver`, and list it in `hosts.py`.

A driver builds real agents of its framework, on a model that asks `Plan.next_turn` what to do. It holds no checks.
"""

import asyncio
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

FINAL_ANSWER = "Done."
MODEL = "scripted"


@dataclass(frozen=True)
class Use:
    """The model calls a tool."""

    tool: str
    input: dict


@dataclass(frozen=True)
class Ask:
    """The model gives a task to a child, in the host's usual way that comes back to the parent."""

    child: "Plan"


@dataclass(eq=False)
class Plan:
    """An agent. `tools` are plain functions with types and a docstring.

    `rewrite` takes a call's arguments and returns others. Put it in the latest place where the host lets a user's
    hook change arguments, registered after the guard.
    """

    name: str
    script: Sequence[Use | Ask]
    tools: Sequence[Callable]
    rewrite: Callable[[dict], dict] | None = None
    heard: list[str] = field(default_factory=list)
    before_turn: Callable[[Sequence[str]], object] | None = None

    @property
    def children(self) -> list["Plan"]:
        return list(dict.fromkeys(turn.child for turn in self.script if isinstance(turn, Ask)))

    def next_turn(self, results: Sequence[str]) -> Use | Ask | None:
        """Give it the text of every tool result in the conversation so far. On `None`, say `FINAL_ANSWER`."""
        self.heard = list(results)
        if self.before_turn:
            self.before_turn(results)
        return self.script[len(results)] if len(results) < len(self.script) else None


class BaseDriver:
    """One guarded agent. With `is_async`, use the host's async entry point and async tools."""

    def __init__(self, plan: Plan, gate, options: dict, is_async: bool):
        self.plan, self.gate, self.is_async = plan, gate, is_async
        self.build(**options)

    @staticmethod
    def delegation_tools(*children: str) -> list[str]:
        """What an authority must list for its agent to ask these children."""
        return list(children)

    def build(self, *, delegates=None, interrupt=False, **options) -> None:
        """Build the agent and its children, and guard the agent alone, as `Guard(self.gate, self.plan.name, …)`.

        `delegates` maps a child's `Plan` to its authority. `interrupt` asks for the host's own pause on a review.
        The rest are the options of `BaseGuard`.
        """
        raise NotImplementedError

    def run(self) -> bool:
        """Run it once. True if it finished, and False if it paused."""
        raise NotImplementedError

    def resume(self) -> bool:
        """Go on after a pause, as a user does who has answered the request at the gate's desk. Returns as `run`."""
        raise NotImplementedError

    def body(self, function: Callable) -> Callable:
        """A plan's tool as a coroutine function if `is_async`, and otherwise as it is."""
        if not self.is_async:
            return function

        @functools.wraps(function)
        async def awaited(*args, **kwargs):
            return await asyncio.to_thread(function, *args, **kwargs)

        return awaited
