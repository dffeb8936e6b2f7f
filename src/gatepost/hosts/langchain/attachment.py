"""Which guards are attached to a graph or a `ToolNode`. Attaching only marks it: `seam` is where they act."""

from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, MethodType
from typing import Any

from langgraph.prebuilt import ToolNode
from langgraph.pregel import Pregel

from gatepost.hosts.common.guard import BaseGuard
from gatepost.model.errors import PolicyError

Graph = Pregel[Any, Any, Any, Any]

_GUARDS = "_gatepost_guards"
_UNNAMED = "LangGraph"


class Carrier:
    """Something in a `ToolNode`'s chain of wrappers that brings a guard."""

    guard: BaseGuard


def attach(guard: BaseGuard, owner: object) -> None:
    if not isinstance(owner, ToolNode | Pregel):
        raise PolicyError(f"A guard attaches to a ToolNode or a compiled graph, not {type(owner).__name__}.")
    marked = owner if isinstance(owner, ToolNode) else identity(owner)
    already = guards_of_node(owner) if isinstance(owner, ToolNode) else vars(marked).get(_GUARDS, ())
    vars(marked)[_GUARDS] = tuple(dict.fromkeys((*already, guard)))


def identity(graph: Graph) -> object:
    """`with_config` makes a new graph of the same nodes, and that is still the same agent."""
    return next(iter(graph.nodes.values()), graph)


def guards_of_node(node: ToolNode) -> tuple[BaseGuard, ...]:
    if _GUARDS not in vars(node):
        vars(node)[_GUARDS] = tuple(dict.fromkeys(_carried_by(node._wrap_tool_call)))
    guards: tuple[BaseGuard, ...] = vars(node)[_GUARDS]
    return guards


def guards_of_graph(graph: Graph) -> tuple[BaseGuard, ...]:
    """Its own, and those that all of its `ToolNode`s have. One that only some have makes each an agent of its own."""
    first, *rest = [guards_of_node(node) for node in tool_nodes(graph)] or [()]
    shared = (guard for guard in first if all(guard in guards for guards in rest))
    return tuple(dict.fromkeys((*vars(identity(graph)).get(_GUARDS, ()), *shared)))


def tool_nodes(graph: Graph) -> list[ToolNode]:
    return [node.bound for node in graph.nodes.values() if isinstance(node.bound, ToolNode)]


def given_name(graph: object) -> str:
    if not isinstance(graph, Pregel):
        raise PolicyError(f"a key is a compiled graph, a tool or a tool's name, not {type(graph).__name__}")
    return "" if graph.name == _UNNAMED else graph.name or ""


def _carried_by(wrapper: object) -> Iterator[BaseGuard]:
    """`create_agent` keeps its middleware nowhere but in the closures that chain their hooks."""
    found, seen = [wrapper], {id(wrapper)}
    for each in found:
        if isinstance(each, MethodType) and isinstance(each.__self__, Carrier):
            yield each.__self__.guard
        for cell in (each.__closure__ or ()) if isinstance(each, FunctionType) else ():
            with suppress(ValueError):  # The cell is empty.
                if id(held := cell.cell_contents) not in seen:
                    seen.add(id(held))
                    found.append(held)
