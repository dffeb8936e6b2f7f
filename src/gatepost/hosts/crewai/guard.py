"""The public face of the adapter. This module imports CrewAI only when it is needed."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from gatepost.gate import Gate
from gatepost.hosts.common.guard import Declared
from gatepost.hosts.common.host import Host, HostGuard
from gatepost.model.errors import PolicyError
from gatepost.model.patterns import listed

if TYPE_CHECKING:
    from types import ModuleType

_guards: "tuple[Guard, ...]" = ()
_lock = threading.Lock()


def install(gate: Gate | None = None, agent: str = "", **options: Any) -> "Guard":
    """Put every tool call of every CrewAI agent in this process through a gate.

    Give it a `Gate`, or the gate's own options, and those of `Guard`. Installing the same again returns the guard
    that is there. One with other options holds as well, so a later call never loosens an earlier one.
    """
    global _guards
    with _lock:
        guard = Guard(gate, agent, **options)
        if same := next((each for each in _guards if each.options == guard.options and guard.repeats(each)), None):
            same.times_installed += 1
            return same
        if len(enforced := {each.agent for each in (*_guards, guard) if each.enforce}) > 1:
            raise PolicyError(f"An agent has one envelope, not those of {' and '.join(sorted(enforced))}.")
        _guards += (guard,)
    return guard


def uninstall() -> None:
    """Remove every guard. An agent that is at work stays guarded until its task ends."""
    for guard in _guards:
        guard.uninstall()


def installed() -> "tuple[Guard, ...]":
    return _guards


class Guard(HostGuard):
    """What `install` returns. Leaving `with install():` undoes that one call.

    `tools` are your own tools that install a package or connect to a server. With `agent`, every agent that works for
    nobody acts under that name; without it, under its role. A string in `delegates` is a role, or a tool's name.
    """

    host = Host("crewai", "crewai 1.15.30", "crewai", "gatepost.hosts.crewai.seam")

    def __init__(self, gate: Gate | None = None, agent: str = "", *, tools: Sequence[object] = (), **options: Any):
        if options.get("interrupt"):
            raise PolicyError("A crew cannot be paused. Use wait=, or let the model send the call again once approved.")
        super().__init__(gate, agent, **options)
        self._vetted: frozenset[str] = self._names.normalised(tools)
        self.times_installed = 1
        self.options = self.agent, self._vetted, {**options, "on_finding": None}

    @property
    def vetted(self) -> frozenset[str]:
        """The keys of the tools to vet: those given to `install`, and the policy's."""
        return self._vetted.union(map(self._names.key, listed(self.gate.policy.settings.vet.tools)))

    @property
    def tool_patterns(self) -> frozenset[str]:
        return frozenset(self.exempt_tools).union(self._names.tool_patterns(self.gate.policy))

    def uninstall(self) -> None:
        self._release(self.times_installed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._release(1)

    def _release(self, times: int) -> None:
        global _guards
        with _lock:
            self.times_installed -= times
            _guards = tuple(each for each in _guards if each.times_installed > 0)

    def declarations(self, agent: object, tool: str) -> list[Declared]:
        """What `delegates` and the policy say of this agent, and of the tool that starts it."""
        names, role = self._names, self._name_of(agent)
        if id(agent) in self._by_object:
            found = [self._by_object[id(agent)][1]]
        else:
            # `kickoff_for_each`, `train` and `test` run copies, which must not shed their limits.
            found = [declared for each, declared in self._by_object.values() if names.is_copy(agent, each)]
        found += [self._by_tool[key] for key in dict.fromkeys(map(names.key, (role, tool))) if key in self._by_tool]
        if declared := self._in_policy(role):
            found.append(declared)
        return found

    def _tool_named_by(self, key: object) -> str | None:
        name: str | None = self._names.given(key)
        return name

    def _name_of(self, agent: object) -> str:
        name: str = self._names.of_agent(agent, self.gate.policy)
        return name

    @cached_property
    def _names(self) -> "ModuleType":
        self._adapter()
        from gatepost.hosts.crewai import names

        return names
