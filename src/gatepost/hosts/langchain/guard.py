"""The public face of the adapter. This module imports LangGraph only when it is needed."""

from typing import TYPE_CHECKING, Any, TypeVar

from gatepost.gate import Gate
from gatepost.hosts.common.errors import HostMissing
from gatepost.hosts.common.guard import Declared
from gatepost.hosts.common.host import Host, HostGuard
from gatepost.model.extras import advice

if TYPE_CHECKING:
    from langchain.agents.middleware import AgentMiddleware
    from langgraph.prebuilt import ToolNode
    from langgraph.pregel import Pregel

T = TypeVar("T", bound="ToolNode | Pregel[Any, Any, Any, Any]")


class Guard(HostGuard):
    """Puts every tool call of an agent or a graph, and of each graph that it starts, through a gate.

    Give it a `Gate`, or the gate's own options. `agent` is the name in the record, by default the graph's.
    """

    host = Host("langgraph", "langgraph 1.3.6", "langchain", "gatepost.hosts.langchain.seam")

    def __init__(self, gate: Gate | None = None, agent: str = "", **options: Any) -> None:
        self._declared_graphs: dict[int, object] = {}
        super().__init__(gate, agent, **options)

    def as_middleware(self) -> "AgentMiddleware[Any, Any, Any]":
        """This guard for `create_agent(middleware=[...])`, in any place of the list."""
        self._adapter()
        try:
            from gatepost.hosts.langchain.middleware import GuardMiddleware
        except ImportError as error:
            raise HostMissing(advice("langchain", "Middleware")) from error
        return GuardMiddleware(self)

    def attach(self, owner: T) -> T:
        """Guard a `ToolNode`, or all of a compiled graph, and return it."""
        self._adapter().attachment.attach(self, owner)
        return owner

    def declarations(self, agent: object, tool: str) -> list[Declared]:
        """The adapter asks by a graph's identity, which its copies share."""
        return super().declarations(self._declared_graphs.get(id(agent)), tool)

    def _tool_named_by(self, key: object) -> str | None:
        from langchain_core.tools import BaseTool

        return key.name if isinstance(key, BaseTool) else super()._tool_named_by(key)

    def _name_of(self, agent: object) -> str:
        attachment = self._adapter().attachment
        name: str = attachment.given_name(agent)
        self._declared_graphs[id(attachment.identity(agent))] = agent
        return name
