"""The public face of the adapter. This module imports Strands only when it is needed."""

from typing import TYPE_CHECKING, Any

from gatepost.hosts.common.host import Host, HostGuard

if TYPE_CHECKING:
    from strands.hooks import HookRegistry
    from strands.interventions import InterventionHandler


class Guard(HostGuard):
    """Puts every tool call of a Strands agent, and of each agent that it starts, through a gate.

    Give it a `Gate`, or the gate's own options. `agent` is the name in the record, by default the Strands agent's.
    One guard can serve many agents, and a `Swarm` or `Graph` takes it as a hook.

    It takes the options of `BaseGuard` and `HostGuard`.
    """

    host = Host("strands", "strands-agents 1.72", "strands", "gatepost.hosts.strands.adapter")

    def register_hooks(self, registry: "HookRegistry", **kwargs: Any) -> None:
        """Called by Strands for each entry of `hooks=[...]`."""
        self._adapter().attachment.attach(self, registry)

    def as_intervention(self) -> "InterventionHandler":
        """This guard for `interventions=[...]`. It protects exactly as the hook does."""
        handler: InterventionHandler = self._adapter().attachment.GuardIntervention(self)
        return handler

    def _tool_named_by(self, key: object) -> str | None:
        from strands.types.tools import AgentTool

        return key.tool_name if isinstance(key, AgentTool) else super()._tool_named_by(key)

    def _name_of(self, agent: object) -> str:
        name: str = self._adapter().attachment.given_name(agent)
        return name
